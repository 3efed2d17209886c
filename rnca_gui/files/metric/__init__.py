"""A learned metric outside the window: its file, and its use on new samples."""
