"""The three studies. Each takes a Spec and produces Snapshots."""
