"""The `rnca` command: the same studies without a window."""
