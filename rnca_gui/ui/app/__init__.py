"""Starting the program, and what it needs from the system."""
