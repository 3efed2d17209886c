"""The Faces workspace and its views."""
