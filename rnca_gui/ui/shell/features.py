"""Builds the window with all that attaches to it, in the order of the menus."""

import os
import sys
from collections.abc import Callable

from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.exporting.menus import ExportMenus, add_copying
from rnca_gui.ui.shell import commands
from rnca_gui.ui.shell.opening import Opening
from rnca_gui.ui.shell.staging import Staging
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.teaching.help import add_help, add_launcher_entry
from rnca_gui.ui.teaching.lessons import Lessons
from rnca_gui.ui.teaching.presentation import Presentation
from rnca_gui.ui.widgets.theme import looks

# After each NumPy or Qt call, the window waits this long for a busy worker to hand back Python's
# lock. The default of 5 ms adds up to a visible stall within one frame.
SWITCH_SECONDS = 0.0005

FEATURES: tuple[Callable[[Window], object], ...] = (
    Opening,
    Documents,
    commands.add_editing,
    add_copying,
    commands.add_inspecting,
    commands.add_correcting,
    commands.add_viewing,
    commands.add_running,
    commands.add_examples,
    Lessons,
    Staging,
    Presentation,
    ExportMenus,
    add_help,
    add_launcher_entry,
    commands.add_quitting,
)


def build_window() -> Window:
    """The whole window, with no workspace on show yet."""
    sys.setswitchinterval(SWITCH_SECONDS)
    # Qt would share out each large fill among threads, and wait for cores that the workers hold.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    looks.apply()
    window = Window()
    for attach in FEATURES:
        attach(window)
    return window
