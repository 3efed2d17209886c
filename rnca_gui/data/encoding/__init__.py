"""Turns samples into values: those of training, and any others in the same way."""
