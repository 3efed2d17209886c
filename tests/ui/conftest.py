import threading

import pytest
from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QApplication

from rnca_gui.ui.shell.features import build_window
from tests.ui.qt_state import clean_qt  # noqa: F401

# More than the layouts are ever nested.
LAYOUT_DEPTH = 30


@pytest.fixture(autouse=True)
def fewer_frames(monkeypatch):
    """Painting every frame of every training would take most of the suite's time."""
    monkeypatch.setattr("rnca_gui.ui.shell.workspace.Workspace.poll_milliseconds", 150)


@pytest.fixture
def window(qtbot):
    """The real window, with no workspace on show yet. It must leave no study thread behind."""
    made = build_window()
    made.resize(1366, 740)
    made.show()
    qtbot.waitExposed(made)
    yield made
    made.close_guards.clear()
    made.close()
    made.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [thread for thread in threading.enumerate() if thread.name == "study"]


@pytest.fixture
def settle(qtbot):
    """Waits until a workspace's run has ended and is drawn and laid out, and gives its snapshot."""

    def wait(workspace):
        qtbot.waitUntil(lambda: not workspace.runner.status.busy, timeout=120_000)
        workspace.poll()
        # Each pass takes a change of size up by one level.
        for _ in range(LAYOUT_DEPTH):
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return workspace.snapshot

    return wait
