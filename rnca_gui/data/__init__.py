"""Data sets: reading, aligning, splitting and generating them."""
