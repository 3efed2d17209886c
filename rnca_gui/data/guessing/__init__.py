"""Chooses what the user has left open: the label, the subject and the features."""
