"""Lessons without a window: their files, their live numbers and their claims."""
