"""Runs studies and their analyses, and keeps their fits."""
