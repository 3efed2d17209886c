"""Study files in the window: saving, opening, recovery, and what is remembered."""
