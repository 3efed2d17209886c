"""What the panels of Faces show."""
