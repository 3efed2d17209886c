"""The menu entries that act on the window itself or on the current workspace."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PyQt6.QtGui import QKeySequence

from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.examples import EXAMPLES, Example, opening_specs
from rnca_gui.ui.shell.appearance import add_appearance
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.widgets.text import tip

if TYPE_CHECKING:
    from rnca_gui.ui.faces.inspection.inspector import Inspector
    from rnca_gui.ui.faces.workspace import FacesWorkspace


def add_editing(window: Window) -> None:
    histories = window.histories
    undo = window.command("Edit", "&Undo", histories.undo, QKeySequence.StandardKey.Undo)
    redo = window.command("Edit", "&Redo", histories.redo, QKeySequence.StandardKey.Redo)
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
    """Find, and a photo that is opened or dropped."""

    def inspector() -> "Inspector":
        return cast("FacesWorkspace", window.workspace("faces")).inspector

    def take_photo(path: Path) -> bool:
        from rnca_gui.data.readers.images import named_as_image

        if window.current.kind.name != "faces" or not named_as_image(path.name) or path.is_dir():
            return False
        inspector().place_photo(path)
        return True

    window.menus["Edit"].addSeparator()
    action = window.command(
        "Edit", "&Find a sample…", lambda: inspector().begin_search(), QKeySequence.StandardKey.Find
    )
    window.workspace_shown.connect(lambda shown: action.setEnabled(shown.kind.name == "faces"))
    window.openers.append(take_photo)


def add_correcting(window: Window) -> None:
    def faces() -> "FacesWorkspace":
        return cast("FacesWorkspace", window.workspace("faces"))

    actions = (
        window.command(
            "Edit", "Find suspect &labels", lambda: faces().labels.find_suspects(), "Ctrl+Shift+D"
        ),
        window.command(
            "Edit", "Relabel or e&xclude…", lambda: faces().labels.open_menu(), "Ctrl+D"
        ),
    )
    for action in actions:
        window.workspace_shown.connect(
            lambda shown, action=action: action.setEnabled(shown.kind.name == "faces")
        )
