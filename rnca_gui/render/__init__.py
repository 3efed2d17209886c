"""Descriptions of tables and pictures, and how they are drawn on paper and as text."""
