"""The main window, its menus, and the frame that every workspace shares."""
