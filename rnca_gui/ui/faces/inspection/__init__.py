"""Finding out why a sample lands where it does. The launch needs little of this."""
