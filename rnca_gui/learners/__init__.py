"""Every method behind one interface, for all three workspaces."""
