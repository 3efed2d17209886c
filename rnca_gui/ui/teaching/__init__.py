"""Lessons, presentation mode and help."""
