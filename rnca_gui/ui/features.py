"""Builds the window with all that attaches to it, in the order of the menus."""

from collections.abc import Callable

from rnca_gui.ui import commands
from rnca_gui.ui.opening import Opening
from rnca_gui.ui.theme import looks
from rnca_gui.ui.window import Window

FEATURES: tuple[Callable[[Window], object], ...] = (
    Opening,
    commands.add_editing,
    commands.add_viewing,
    commands.add_running,
    commands.add_quitting,
)


def build_window() -> Window:
    """The whole window, with no workspace on show yet."""
    looks.apply()
    window = Window()
    for attach in FEATURES:
        attach(window)
    return window
