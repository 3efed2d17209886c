"""Remembers the window's place and size, and where the user left the splitters."""

from contextlib import suppress
from functools import partial

from PyQt6.QtCore import QByteArray, Qt
from PyQt6.QtWidgets import QSplitter, QWidget

from rnca_gui.ui.app.preferences import preferences
from rnca_gui.ui.shell.window import Window

# Splitter sizes are restored as fractions of this oversized total, which Qt scales down to fit.
ROOM = 100_000


def remember_layout(window: Window) -> None:
    """Restore what was remembered, and remember it again when the window closes."""
    moved: dict[str, list[int]] = {}

    def note(splitter: QSplitter, *_: int) -> None:
        moved[splitter.objectName()] = splitter.sizes()

    def watch(workspace: QWidget) -> None:
        for splitter in workspace.findChildren(QSplitter):
            if splitter.objectName():
                _restore(splitter)
                splitter.splitterMoved.connect(partial(note, splitter))

    def store() -> None:
        stored = preferences()
        stored.setValue("layout/window", bytes(window.saveGeometry().data()).hex())
        for name, sizes in moved.items():
            stored.setValue(f"splitters/{name}", " ".join(map(str, sizes)))

    with suppress(TypeError, ValueError):
        window.restoreGeometry(QByteArray(bytes.fromhex(preferences().value("layout/window"))))
    # Do not remember full screen, which is used only by presentation mode.
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
    for workspace in window.workspaces.values():
        watch(workspace)
    window.workspace_built.connect(watch)
    window.closed.connect(store)


def _restore(splitter: QSplitter) -> None:
    with suppress(TypeError, ValueError):
        words = str(preferences().value(f"splitters/{splitter.objectName()}")).split()
        sizes = [int(word) for word in words]
        if len(sizes) == splitter.count() and min(sizes) >= 0 < max(sizes):
            # A hidden pane has size 0, and needs a non-zero size for when it is shown.
            sizes = [size or max(sizes) for size in sizes]
            splitter.setSizes([ROOM * size // sum(sizes) for size in sizes])
