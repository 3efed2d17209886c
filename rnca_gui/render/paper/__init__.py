"""Draws descriptions with matplotlib. Import it only inside the functions that draw."""
