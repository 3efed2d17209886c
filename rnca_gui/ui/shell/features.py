"""Builds the window, with its workspaces and the entries of its menus."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

# No worker may be the first to import it. On Windows its allocator crashes once that thread has
# ended, and scikit-learn fails while another thread is importing it.
import polars  # noqa: F401
from PyQt6.QtGui import QActionGroup, QKeySequence

from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.examples import EXAMPLES, Example, opening_specs
from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.exporting.menus import ExportMenus, add_copying
from rnca_gui.ui.shell.opening import Opening
from rnca_gui.ui.shell.staging import Staging
from rnca_gui.ui.shell.window import Window, add_appearance
from rnca_gui.ui.shell.workspace import AnyWorkspace
from rnca_gui.ui.teaching.help import add_help, add_launcher_entry
from rnca_gui.ui.teaching.lessons import Lessons
from rnca_gui.ui.teaching.presentation import Presentation
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import looks

if TYPE_CHECKING:
    from rnca_gui.ui.faces.workspace import FacesWorkspace


def add_editing(window: Window) -> None:
    histories = window.histories
    undo = window.command("Edit", "&Undo", histories.undo, "Ctrl+Z")
    redo = window.command("Edit", "&Redo", histories.redo)
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    for action, changed in ((undo, histories.canUndoChanged), (redo, histories.canRedoChanged)):
        action.setEnabled(False)
        changed.connect(action.setEnabled)
    window.command(
        "Edit",
        "Reset these &settings",
        lambda: window.current.set_scene(opening_specs()[window.current.kind.name]),
    )


def add_viewing(window: Window) -> None:
    for number, kind in enumerate(KINDS.values(), 1):
        show = partial(window.show_workspace, kind.name)
        window.command("View", kind.title, show, f"Ctrl+{number}")
    window.menus["View"].addSeparator()
    add_appearance(window)


def add_running(window: Window) -> None:
    window.command("Run", "&Play or pause", lambda: window.current.transport.toggle(), "Ctrl+P")
    window.command("Run", "One &step", lambda: window.current.transport.take_step(), "Ctrl+.")
    window.command("Run", "&Restart", lambda: window.current.run(restart=True), "Ctrl+R")
    slow = window.command(
        "Run", "Slow &motion", lambda: window.current.transport.slow.toggle(), "Ctrl+T"
    )
    slow.setCheckable(True)
    window.menus["Run"].aboutToShow.connect(
        lambda: slow.setChecked(window.current.transport.slow.isChecked())
    )
    window.command("Run", "&Cancel", lambda: window.current.transport.stop(), "Ctrl+K")


def add_examples(window: Window) -> None:
    def show(name: str, example: Example) -> None:
        window.workspace(name).set_scene(example.spec)
        window.show_workspace(name)

    menu = window.menus["Examples"]
    menu.setToolTipsVisible(True)
    for name, examples in EXAMPLES.items():
        menu.addSeparator()
        for example in examples.values():
            title = f"{KINDS[name].title}: {example.title}"
            window.command(menu, title, partial(show, name, example)).setToolTip(tip(example.watch))


def add_quitting(window: Window) -> None:
    window.menus["File"].addSeparator()
    window.command("File", "&Quit", window.close, "Ctrl+Q")


def add_inspecting(window: Window) -> None:
    """The entries that only Faces has, and a photo that is opened or dropped."""

    def faces() -> "FacesWorkspace":
        return cast("FacesWorkspace", window.workspace("faces"))

    def take_photo(path: Path) -> bool:
        from rnca_gui.data.readers.annotations import named_as_image

        if window.current.kind.name != "faces" or not named_as_image(path.name) or path.is_dir():
            return False
        faces().inspector.place_photo(path)
        return True

    window.menus["Edit"].addSeparator()
    group = QActionGroup(window)
    for text, handler, shortcut in (
        ("&Find a sample…", lambda: faces().inspector.begin_search(), "Ctrl+F"),
        ("Find suspect &labels", lambda: faces().labels.find_suspects(), "Ctrl+Shift+D"),
        ("Relabel or e&xclude…", lambda: faces().labels.open_menu(), "Ctrl+D"),
    ):
        group.addAction(window.command("Edit", text, handler, shortcut))
    window.workspace_shown.connect(lambda shown: group.setEnabled(shown.kind.name == "faces"))
    window.openers.append(take_photo)


# After each NumPy or Qt call, the window waits this long for a busy worker to hand back Python's
# lock. The default of 5 ms adds up to a visible stall within one frame. Windows waits in whole
# milliseconds, so less than one would be no wait at all, and the waiting thread would spin.
SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0005


def _build_workspace(name: str) -> AnyWorkspace:
    """A workspace's code is imported when it is first shown."""
    if name == "faces":
        from rnca_gui.ui.faces.workspace import FacesWorkspace

        return FacesWorkspace()
    if name == "boundaries":
        from rnca_gui.ui.boundaries.workspace import BoundariesWorkspace

        return BoundariesWorkspace()
    from rnca_gui.ui.benchmarks import BenchmarksWorkspace

    return BenchmarksWorkspace()


FEATURES: tuple[Callable[[Window], object], ...] = (
    Opening,
    Documents,
    add_editing,
    add_copying,
    add_inspecting,
    add_viewing,
    add_running,
    add_examples,
    Lessons,
    Staging,
    Presentation,
    ExportMenus,
    add_help,
    add_launcher_entry,
    add_quitting,
)


def build_window() -> Window:
    """The whole window, with no workspace on show yet."""
    sys.setswitchinterval(SWITCH_SECONDS)
    # Qt would share out each large fill among threads, and wait for cores that the workers hold.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    looks.apply()
    window = Window(_build_workspace)
    for attach in FEATURES:
        attach(window)
    return window
