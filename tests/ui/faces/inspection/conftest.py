import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest

from rnca_gui.studies.faces import baselines
from rnca_gui.studies.faces.spec import FacesSpec

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Drives the Faces workspace through the window's own mouse events."""

    def __init__(self, window, qtbot, settle):
        self.window, self._qtbot, self._settle = window, qtbot, settle
        self.faces = window.workspace("faces")
        self._handle = window.windowHandle()

    @property
    def inspector(self):
        return self.faces.inspector

    def open(self, **changes):
        self.faces.load(FacesSpec(size=16, lams=(9.0,)).replace(**changes))
        self.window.show_workspace("faces")
        self.window.activateWindow()
        return self.rest()

    def change(self, **changes):
        self.faces.change(**changes)
        return self.rest()

    def rest(self):
        snapshot = self._settle(self.faces)
        assert snapshot.final, self.faces.banner.message.text()
        self.wait()
        return snapshot

    def wait(self):
        def still():
            lenses = self.inspector.lenses
            busy = [lens.shading.worker.busy or not lens.scatter.camera.at_rest for lens in lenses]
            return not any([*busy, self.inspector.scrubber.worker.busy])

        self._qtbot.wait(1)
        self._qtbot.waitUntil(still, timeout=30_000)
        self.window.grab()

    def lens(self, column, part):
        return self.inspector.lenses[2 * column + (part == "test")]

    def outlier(self, lens):
        """The position of the point that stands most alone, and its pixel."""
        pixels = lens.scatter.to_pixels(lens.scatter.points)
        position = int(np.sort(np.linalg.norm(pixels[:, None] - pixels, axis=2))[:, 1].argmax())
        return position, pixels[position]

    def hover(self, lens, pixel):
        QTest.mouseMove(self._handle, self._place(lens, pixel))

    def click(self, lens, pixel, held=PLAIN):
        QTest.mouseClick(self._handle, LEFT, held, self._place(lens, pixel))

    def drag(self, lens, pixels, held=PLAIN):
        QTest.mousePress(self._handle, LEFT, held, self._place(lens, pixels[0]))
        for pixel in pixels[1:]:
            self._qtbot.wait(12)
            self.hover(lens, pixel)
        QTest.mouseRelease(self._handle, LEFT, held, self._place(lens, pixels[-1]))

    def click_cell(self, view, row, column):
        centre = view.visualRect(view.model().index(row, column)).center()
        QTest.mouseClick(view.viewport(), LEFT, pos=centre)

    def press(self, key, held=PLAIN):
        QTest.keyClick(self._handle, key, held)

    def colour_by(self, words):
        next(
            each for each in self.inspector.tools.colours.actions() if each.text() == words
        ).trigger()

    def _place(self, lens, pixel):
        return lens.scatter.mapTo(self.window, QPoint(round(pixel[0]), round(pixel[1])))


@pytest.fixture
def user(window, qtbot, settle, monkeypatch):
    # Tuning the SVMs would take most of each test's time.
    monkeypatch.setattr(baselines, "suits_svms", lambda task: False)
    return User(window, qtbot, settle)
