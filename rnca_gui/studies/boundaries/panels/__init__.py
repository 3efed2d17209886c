"""What the panels of Boundaries show."""
