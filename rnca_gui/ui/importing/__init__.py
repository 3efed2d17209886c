"""The import dialog: a preview of what was understood, which the user can correct."""
