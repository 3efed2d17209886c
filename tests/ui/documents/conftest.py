import pytest
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QApplication, QFileDialog, QMessageBox

from rnca_gui.files.study.writing import write_study
from rnca_gui.ui.shell.features import build_window
from tests.study_files import small_specs, trained


class User:
    """Answers the questions that are expected, and notes the text of every one that is asked."""

    def __init__(self, qtbot, monkeypatch):
        self._qtbot = qtbot
        self.answers, self.files, self.asked = [], [], []
        self.timer = QTimer(interval=10, timeout=self._answer)
        self.timer.start()
        for chooser in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, chooser, lambda *_: (str(self.files.pop(0)), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(self.files.pop(0)))

    def press(self, window, key, shift=False):
        window.activateWindow()
        self._qtbot.waitUntil(window.isActiveWindow)
        held = Qt.KeyboardModifier
        self._qtbot.keyClick(
            window, key, held.ControlModifier | held(shift * held.ShiftModifier.value)
        )

    def choose(self, menu, text):
        next(each for each in menu.actions() if each.text().replace("&", "") == text).trigger()

    def click(self, buttons, text):
        [found] = [
            each for each in buttons if each.text().replace("&", "") == text and each.isVisible()
        ]
        self._qtbot.mouseClick(found, Qt.MouseButton.LeftButton)

    def _answer(self):
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            self.asked.append(box.text())
            self.click(box.buttons(), self.answers.pop(0) if self.answers else "Cancel")


@pytest.fixture
def user(qtbot, monkeypatch):
    made = User(qtbot, monkeypatch)
    yield made
    made.timer.stop()
    assert made.answers == made.files == []


@pytest.fixture
def another_window(qtbot):
    """Makes further windows, not yet shown."""
    made = []

    def make():
        made.append(build_window())
        made[-1].resize(1366, 740)
        return made[-1]

    yield make
    for window in made:
        window.close_guards.clear()
        window.close()
        window.deleteLater()


@pytest.fixture(scope="package")
def small(tmp_path_factory):
    return trained(small_specs(tmp_path_factory.mktemp("data")))[0]


@pytest.fixture
def saved(small, tmp_path):
    write_study(tmp_path / "a.rnca", small)
    return tmp_path / "a.rnca"
