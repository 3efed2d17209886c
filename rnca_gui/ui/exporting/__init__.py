"""The Export menu, and each panel's right-click menu."""
