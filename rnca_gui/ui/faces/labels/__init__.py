"""Finding suspect labels, and correcting labels."""
