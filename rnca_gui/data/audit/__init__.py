"""Finds what would make a test error look better than it is."""
