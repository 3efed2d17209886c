import threading

import pytest
from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QApplication

from rnca_gui.ui.shell.features import build_window
from rnca_gui.ui.widgets.theme import looks


@pytest.fixture(autouse=True)
def light_theme(qapp):
    looks.apply("light", 1.0)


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
    """Waits until a workspace's run has ended and is drawn, and gives its snapshot."""

    def wait(workspace):
        qtbot.waitUntil(lambda: not workspace.runner.status.busy, timeout=120_000)
        workspace.poll()
        return workspace.snapshot

    return wait
