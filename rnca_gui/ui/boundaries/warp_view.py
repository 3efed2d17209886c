"""The warp: the points and a grid in the learned space, and one point's soft neighbours."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QShowEvent
from PyQt6.QtWidgets import QWidget

from rnca_gui.arrays import Floats
from rnca_gui.studies.boundaries.scene import Points, Scene
from rnca_gui.studies.boundaries.warp import Warp, picked_row
from rnca_gui.ui.boundaries import layers
from rnca_gui.ui.boundaries.gestures import ARROWS
from rnca_gui.ui.boundaries.layers import MapGeometry
from rnca_gui.ui.widgets.controls import Slider
from rnca_gui.ui.widgets.painting import smooth_painter
from rnca_gui.ui.widgets.signals import Signal, timer
from rnca_gui.ui.widgets.text import ElidedLabel, describe
from rnca_gui.ui.widgets.theme import colour, theme

FRAME_MILLISECONDS = 30
# Each frame goes this share of the way that is left. It ends this near, in widths of the map.
EASING, ARRIVED = 0.16, 0.002
BLEND_STEPS = 50


@dataclass(frozen=True, eq=False)
class _Learned:
    scene: Scene
    plain: Warp
    warp: Warp


class WarpView(QWidget):
    """Its owner places `blend` and `footer`."""

    # The row of a training point.
    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setMinimumSize(60, 60)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        describe(self, name, "Click a point, or use the arrow keys, to see its soft neighbours.")
        self.setToolTip("")
        self.blend = Slider(
            f"{name}: input to learned", "Left: the input plane. Right: the learned space."
        )  # fmt: skip
        self.blend.setRange(0, BLEND_STEPS)
        self.blend.setValue(BLEND_STEPS)
        self.footer = ElidedLabel(role="small")
        self.shown: Warp | None = None
        self.row = 0
        self._learned: _Learned | None = None
        self._timer = timer(self, self._ease, FRAME_MILLISECONDS)
        self.blend.valueChanged.connect(lambda: self._timer.start())

    def show_warp(self, scene: Scene, warp: Warp | None, wanted: int | None) -> None:
        """`warp` was learned from `scene`. Other points begin again from the input plane."""
        before = self._learned
        if warp is None:
            self._learned = self.shown = None
        else:
            plain = before.plain if before and before.scene is scene else Warp.of(scene)
            self._learned, self.row = _Learned(scene, plain, warp), picked_row(scene, wanted)
            if self.shown is None or before is None or before.scene.test is not scene.test:
                self.shown = plain
            elif len(self.shown.points) != len(warp.points):
                self.shown = self._target(self._learned)
            if not self._timer.isActive():
                self._timer.start()
        self._show()

    def sizeHint(self) -> QSize:
        return QSize(240, 240)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._timer.start()

    @property
    def frame(self) -> QRectF:
        side = max(1, min(self.width(), self.height()))
        return QRectF((self.width() - side) // 2, (self.height() - side) // 2, side, side)

    def pixels(self) -> Floats:
        """Where the training points are, within the widget."""
        assert self.shown is not None
        corner = self.frame.topLeft()
        return np.add(self._sheet().to_pixels(self.shown.points), [corner.x(), corner.y()])

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self.shown and event.buttons() & Qt.MouseButton.LeftButton:
            offsets = self.pixels() - (event.position().x(), event.position().y())
            self.picked.emit(int(np.linalg.norm(offsets, axis=1).argmin()))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event is None or self.shown is None or event.key() not in ARROWS:
            super().keyPressEvent(event)
            return
        offsets = self.shown.points - self.shown.points[self.row]
        distances = np.linalg.norm(offsets, axis=1)
        ahead = np.flatnonzero(offsets @ ARROWS[Qt.Key(event.key())] > distances / 2)
        if len(ahead):
            self.picked.emit(int(ahead[distances[ahead].argmin()]))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        look, whole = theme(), QRectF(QPointF(), self.frame.size())
        with smooth_painter(self) as painter:
            painter.translate(self.frame.topLeft())
            painter.setClipRect(whole)
            painter.fillRect(whole, colour(look.card))
            if self.shown is not None and self._learned is not None:
                _draw(painter, self._sheet(), self.shown, self._learned.scene, self.row)
            painter.setPen(QPen(colour(look.accent if self.hasFocus() else look.line), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(whole.adjusted(0.5, 0.5, -0.5, -0.5))

    def _sheet(self) -> MapGeometry:
        assert self.shown is not None and self._learned is not None
        square, side = self.shown.square(self._learned.scene), int(self.frame.width())
        return MapGeometry(square, side, self.devicePixelRatioF(), theme())

    def _target(self, learned: _Learned) -> Warp:
        return learned.plain.towards(learned.warp, self.blend.value() / BLEND_STEPS)

    def _ease(self) -> None:
        if self.shown is None or self._learned is None or not self.isVisible():
            self._timer.stop()
            return
        target = self._target(self._learned)
        if (
            np.abs(target.points - self.shown.points).max()
            < ARRIVED * self._learned.scene.home.side
        ):
            self.shown = target
            self._timer.stop()
        else:
            self.shown = self.shown.towards(target, EASING)
        self._show()

    def _show(self) -> None:
        shown, learned = self.shown, self._learned
        self.footer.setText(shown.words(learned.scene, self.row) if shown and learned else "")
        self.update()


def _draw(painter: QPainter, sheet: MapGeometry, warp: Warp, scene: Scene, row: int) -> None:
    look, points = sheet.look, Points(warp.points, scene.train.y)
    painter.setPen(QPen(colour(look.muted, 0.38), 1))
    layers.draw_lines(painter, sheet, list(warp.grid))
    places = [QPointF(x, y) for x, y in sheet.to_pixels(warp.points).tolist()]
    for other, weight in zip(*warp.links(row), strict=True):
        width = sheet.line_width(0.6 + 0.8 * weight)
        painter.setPen(QPen(colour(look.text, 0.1 + 0.55 * weight), width))
        painter.drawLine(places[row], places[other])
    painter.drawImage(0, 0, layers.points_layer(sheet, points, faint=False))
    size, edge = 1.5 * sheet.marker_size(points), QPen(colour(look.text), sheet.line_width(3))
    layers.draw_marker(painter, places[row], int(points.y[row]), size, edge)
