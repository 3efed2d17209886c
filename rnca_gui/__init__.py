"""RNCA Explorer: see regularization work."""

__version__ = "1.0.0"
