"""The three studies: a Spec goes in, Snapshots come out."""
