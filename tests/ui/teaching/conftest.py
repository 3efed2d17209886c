import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QApplication

from rnca_gui.studies.boundaries.spec import BoundariesSpec


@pytest.fixture
def boundaries(window):
    """The quickest workspace, on show in the active window."""
    workspace = window.workspace("boundaries")
    workspace.load(BoundariesSpec(size=20))
    window.show_workspace("boundaries")
    return workspace


@pytest.fixture
def press(qtbot, window):
    """Presses keys such as "Alt+Right" wherever the focus is."""

    def send(keys):
        if QApplication.activeWindow() is not window:
            window.activateWindow()
            qtbot.waitUntil(window.isActiveWindow)
        combination = QKeySequence(keys)[0]
        key, held = Qt.Key(combination.key()), combination.keyboardModifiers()
        qtbot.keyClick(QApplication.focusWidget() or window, key, held)

    return send
