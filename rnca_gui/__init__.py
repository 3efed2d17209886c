"""RNCA Explorer: an interactive tool for regularized metric learning."""

__version__ = "1.0.0"
