"""The Boundaries workspace."""
