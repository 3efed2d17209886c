"""One scatter of projected samples."""

import math
from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from rnca_gui.arrays import Floats, Ints
from rnca_gui.render.style import RIDGE_FILL, RIDGE_GAP, RIDGE_HEIGHT
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.shapes import Ridges, ridges
from rnca_gui.ui.plots.camera import NOTCH_ZOOM, Camera
from rnca_gui.ui.plots.markers import Marker
from rnca_gui.ui.plots.point_cloud import PointCloud
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, looks, pen, scaled, theme

ROOM_FOR_REMARKS = 140
DIMMED, BENEATH_PICTURES = 0.16, 0.35
PANNING_BUTTONS = Qt.MouseButton.LeftButton | Qt.MouseButton.MiddleButton
# In pixels: how far a click may slip.
SLIP = 4
HELD = "Double-click to see all"
CORNER = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft


class Scatter(QWidget):
    """The wheel zooms, a drag pans, and a double click shows everything again."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(60, 60)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.camera = Camera(self)
        self.camera.moved.connect(self.update)
        looks.changed.connect(self.update)
        # The points that stand out from the dimmed rest. None: nothing is dimmed.
        self.lit: Ints | None = None
        # Painters beneath and above the points.
        self.underlays: list[Callable[[QPainter], None]] = []
        self.overlays: list[Callable[[QPainter], None]] = []
        self.caption = self.message = self.remark = self.aside = ""
        self.finished = True
        # Whether distances mean anything, so that it has a scale bar.
        self.to_scale = True
        self._lit_cloud: PointCloud | None = None
        self._dimmed = self._panning = False
        self._dragged_from: QPointF | None = None
        self.clear()

    @property
    def room(self) -> Floats:
        return np.array([self.width(), self.height()], float)

    def to_pixels(self, points: Floats) -> Floats:
        return self.camera.view.to_pixels(points)

    def to_data(self, pixels: Floats) -> Floats:
        return self.camera.view.to_data(pixels)

    def set_points(
        self, points: Floats, kinds: Ints, markers: tuple[Marker, ...], flat: bool = False
    ) -> None:
        """Points that are `flat` get ridges: the densities along their line."""
        self.points, self.kinds, self.markers = points, kinds, markers
        self._cloud = PointCloud(points, kinds, markers)
        self._ridges: Ridges | None = ridges(points, kinds) if flat else None
        self.light(None)
        self.update()

    def clear(self) -> None:
        self.set_points(np.empty((0, 2)), np.empty(0, np.intp), ())

    def light(self, positions: Ints | None) -> None:
        if positions is not self.lit:
            self.lit, self._lit_cloud = positions, None
            if positions is not None:
                lit = self.points[positions], self.kinds[positions]
                self._lit_cloud = PointCloud(*lit, self.markers)
            self.update()

    def set_dimmed(self, dimmed: bool) -> None:
        """Dim the points, for something else is drawn in their place."""
        self._dimmed = dimmed
        self.update()

    def set_words(
        self, caption: str, remark: str, message: str, finished: bool, aside: str = ""
    ) -> None:
        """`caption` goes in a corner with `remark` under it and `aside` opposite it.

        `message` goes in the middle.
        """
        words = (caption, remark, message, finished, aside)
        if words != (self.caption, self.remark, self.message, self.finished, self.aside):
            self.caption, self.remark, self.message, self.finished, self.aside = words
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(240, 160)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.camera.resize(self.width(), self.height())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._dragged_from, self._panning = event.position() if event else None, False

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is None or not event.buttons() & PANNING_BUTTONS:
            self._dragged_from = None
        elif self._dragged_from is not None:
            shift = event.position() - self._dragged_from
            # A click that slips a little must not stop the view from following the fit.
            if self._panning or max(abs(shift.x()), abs(shift.y())) > SLIP:
                self._dragged_from, self._panning = event.position(), True
                self.camera.pan(shift.x(), shift.y())

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self._dragged_from = None
        self.camera.release()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event is not None and (turned := event.angleDelta().y()):
            pixel = np.array([event.position().x(), event.position().y()])
            self.camera.zoom(NOTCH_ZOOM ** (turned / 120), self.to_data(pixel))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        look = theme()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour(look.card))
            if len(self.points):
                layers = (*self.underlays, self._paint_ridges, self._paint_points, *self.overlays)
                for paint in layers:
                    painter.save()
                    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                    paint(painter)
                    painter.restore()
                self._paint_scale_bar(painter)
            self._paint_words(painter)
            edge = look.accent if self.hasFocus() else look.line
            painter.setPen(pen(edge, 1, dashed=not self.finished))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def _paint_points(self, painter: QPainter) -> None:
        view, ratio = self.camera.view, self.devicePixelRatioF()
        plain = BENEATH_PICTURES if self._dimmed else 1
        painter.setOpacity(plain if self.lit is None else DIMMED)
        self._cloud.paint(painter, view, ratio)
        if self._lit_cloud is not None:
            painter.setOpacity(1)
            self._lit_cloud.paint(painter, view, ratio)

    def _paint_ridges(self, painter: QPainter) -> None:
        if self._ridges is not None:
            painter.setOpacity(1 if self.lit is None else 0.5)
            line, height = self.to_pixels(self._ridges.line), RIDGE_HEIGHT * self.room.min()
            paint_ridges(painter, self._ridges, line, self.markers, height)

    def _paint_words(self, painter: QPainter) -> None:
        look, box = theme(), QRectF(self.rect()).adjusted(5, 3, -5, -3)
        painter.setFont(font(0.92))
        words = painter.boundingRect(box, CORNER, self.caption)
        painter.fillRect(words, colour(look.card, 0.75))
        painter.setPen(colour(look.text if self.finished else look.muted))
        painter.drawText(words, CORNER, self.caption)
        painter.setPen(colour(look.muted))
        if self.message:
            centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(box, centred, self.message)
        painter.setFont(font(0.85))
        if self.aside:
            room = box.adjusted(words.width() + 6, 1, 0, 0)
            fits = painter.fontMetrics().horizontalAdvance(self.aside) <= room.width()
            text = self.aside if fits else self.aside.replace("of variance", "var.")
            behind = painter.boundingRect(room, Qt.AlignmentFlag.AlignRight, text)
            painter.fillRect(behind.intersected(room), colour(look.card, 0.75))
            draw_elided(painter, room, Qt.AlignmentFlag.AlignRight, text)
        if self.remark:
            # In a small scatter, a second line would run into the points.
            roomy = min(self.width(), self.height()) >= scaled(ROOM_FOR_REMARKS)
            remark = self.remark if roomy else self.remark.partition("\n")[0]
            painter.drawText(box.adjusted(0, scaled(14), 0, 0), CORNER, remark)

    def _paint_scale_bar(self, painter: QPainter) -> None:
        unit = self.camera.view.unit
        longest = unit * self.width() / 5
        power = 10.0 ** math.floor(math.log10(longest))
        length = max(step * power for step in (1, 2, 5) if step * power <= longest * 1.001)
        end = QPointF(self.width() - 7, self.height() - 7)
        painter.setPen(pen(theme().muted, 1))
        painter.setFont(font(0.8))
        words = QRectF(end.x() - 80, end.y() - scaled(14), 80, scaled(13))
        if self.to_scale:
            painter.drawLine(end - QPointF(length / unit, 0), end)
            painter.drawText(words, Qt.AlignmentFlag.AlignRight, format_number(length))
        if self.camera.held:
            room = QRectF(5, words.top() + 4, 0.75 * self.width() - 12, words.height())
            fitted = painter.fontMetrics().elidedText(
                HELD, Qt.TextElideMode.ElideRight, int(room.width())
            )
            painter.fillRect(painter.boundingRect(room, CORNER, fitted), colour(theme().card, 0.85))
            painter.drawText(room, CORNER, fitted)


def paint_ridges(
    painter: QPainter, found: Ridges, line: Floats, markers: tuple[Marker, ...], height: float
) -> None:
    """Each class's density along a scatter that has shrunk to a line.

    `line` is in pixels. The height stays the same at any zoom: it is no coordinate.
    """
    # It is not loaded before the window shows.
    from pyqtgraph import arrayToQPath

    along = line[-1] - line[0]
    upwards = np.array([along[1], -along[0]]) / np.linalg.norm(along)
    tallest = max(density.max() for density in found.densities.values())
    base = line + RIDGE_GAP * height * upwards
    crests = [
        base + np.outer(height * each / tallest, upwards) for each in found.densities.values()
    ]
    areas = [arrayToQPath(*np.vstack([base[:1], crest, base[-1:]]).T) for crest in crests]
    # The card beneath, so that the regions' colours do not mix with a ridge's.
    for area in areas:
        painter.fillPath(area, colour(theme().card))
    for kind, crest, area in zip(found.densities, crests, areas, strict=True):
        painter.fillPath(area, colour(markers[kind].colour, RIDGE_FILL))
        painter.strokePath(arrayToQPath(*crest.T), pen(markers[kind].colour, 1))
    painter.strokePath(arrayToQPath(*base[[0, -1]].T), pen(theme().muted, 1))
