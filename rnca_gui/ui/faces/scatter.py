"""One scatter of projected samples, with equal axis scales and a range that eases."""

import math
from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt, QTimer
from PyQt6.QtGui import QMouseEvent, QPainter, QResizeEvent

from rnca_gui.arrays import Floats, Ints
from rnca_gui.setting_text import format_number
from rnca_gui.studies.faces.shapes import Ridges, ridges
from rnca_gui.ui.faces.inspection.ridges import paint_ridges
from rnca_gui.ui.plots.markers import Marker
from rnca_gui.ui.plots.plot import Plot, pen
from rnca_gui.ui.plots.point_cloud import PointCloud
from rnca_gui.ui.signals import Signal
from rnca_gui.ui.theme import colour, font, scaled, theme

EASE_MILLISECONDS = 33
# The share of the remaining way that each frame covers.
EASE_SHARE = 0.45
FAINTEST_NAMED_RIDGE = 0.2
PADDING = 1.12
# As a share of the scatter's shorter side.
RIDGE_HEIGHT = 0.17
DIMMED = 0.16


class Scatter(Plot):
    """The wheel zooms, a drag pans, and a double click shows everything again."""

    view_changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(name, axes=False)
        self.setMinimumSize(60, 60)
        self.box.setMouseEnabled(True, True)
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.connect(self._hold_view)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.cloud, self._lit_cloud = PointCloud(), PointCloud()
        for cloud in (self.cloud, self._lit_cloud):
            self.addItem(cloud, ignoreBounds=True)
        self.points: Floats = np.empty((0, 2))
        self.kinds: Ints = np.empty(0, np.intp)
        self.markers: tuple[Marker, ...] = ()
        # The points that stand out from the dimmed rest. None: nothing is dimmed.
        self.lit: Ints | None = None
        # Painters in pixel coordinates, beneath and above the points.
        self.underlays: list[Callable[[QPainter], None]] = []
        self.overlays: list[Callable[[QPainter], None]] = []
        self.caption = self.message = self.remark = ""
        self.flatness = 0.0
        self._ridges: Ridges | None = None
        self._veiled = False
        self.finished = True
        self._bounds: Floats | None = None
        self._guest: Floats = np.empty((0, 2))
        # Centre x, centre y, and data units per pixel.
        self._view: Floats | None = None
        self._held = False
        self._easing = QTimer(self)
        self._easing.setInterval(EASE_MILLISECONDS)
        self._easing.timeout.connect(self._quicken)
        self._easing.timeout.connect(self._ease)

    @property
    def at_rest(self) -> bool:
        return not self._easing.isActive()

    @property
    def view(self) -> tuple[float, ...]:
        """Changes whenever points move on the screen without new ones being set."""
        return (*(() if self._view is None else self._view.tolist()), self.width(), self.height())

    @property
    def room(self) -> Floats:
        return np.array([self.width(), self.height()], float)

    def to_pixels(self, points: Floats) -> Floats:
        x, y, unit = (0, 0, 1) if self._view is None else self._view
        return np.asarray((points - np.array([x, y])) / np.array([unit, -unit]) + self.room / 2)

    def to_data(self, pixels: Floats) -> Floats:
        x, y, unit = (0, 0, 1) if self._view is None else self._view
        return np.asarray((pixels - self.room / 2) * np.array([unit, -unit]) + np.array([x, y]))

    def set_points(
        self, points: Floats, kinds: Ints, markers: tuple[Marker, ...], flatness: float = 0.0
    ) -> None:
        """With a `flatness` above 0, the densities along the points' line show that strongly."""
        self.points, self.kinds, self.markers, self.flatness = points, kinds, markers, flatness
        self.cloud.set_points(points, kinds, markers)
        self._ridges = ridges(points, kinds) if flatness else None
        self.light(None)

    def light(self, positions: Ints | None) -> None:
        if positions is not self.lit:
            self.lit = positions
            lit = np.empty(0, np.intp) if positions is None else positions
            self._lit_cloud.set_points(self.points[lit], self.kinds[lit], self.markers)
            self._fade()

    def veil(self, veiled: bool) -> None:
        """Dim the points, for something else is drawn in their place."""
        self._veiled = veiled
        self._fade()

    def zoom(self, factor: float, centre: Floats | None = None) -> None:
        if self._view is not None:
            self._held = True
            self._easing.stop()
            middle = self._view[:2] if centre is None else centre
            self._show(np.append(middle, self._view[2] / factor))

    def set_words(self, caption: str, remark: str, message: str, finished: bool) -> None:
        """`caption` goes in a corner with `remark` under it, and `message` in the middle."""
        words = (caption, remark, message, finished)
        if words != (self.caption, self.remark, self.message, self.finished):
            self.caption, self.remark, self.message, self.finished = words
            self._fade()
            self.viewport().update()

    def frame(self, bounds: Floats) -> None:
        """Ease towards showing [[left, bottom], [right, top]], unless the user has zoomed."""
        if self._bounds is None or not np.array_equal(bounds, self._bounds):
            self._bounds = bounds
            if self._view is None:
                self._ease()
            elif not self._held:
                # This frame takes a step too, so that easing adds no frames between the run's own.
                self._easing.start(3 * EASE_MILLISECONDS)
                self._ease()

    def make_room(self, point: Floats | None) -> None:
        """Keep one more point in the frame, however far it lies from the samples."""
        guest = np.empty((0, 2)) if point is None else point[None]
        if not np.array_equal(guest, self._guest):
            self._guest = guest
            if not self._held and self.at_rest:
                self._easing.start()

    def release_view(self) -> None:
        self._held = False
        self._easing.start()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.release_view()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        # pyqtgraph's constructor resizes before ours has run.
        if "_easing" in vars(self):
            if not self._held:
                self._view = None
                self._ease()
            elif self._view is not None:
                self._show(self._view)

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        super().drawBackground(painter, area)
        self._paint_layers(painter, [*self.underlays, self._paint_ridges])

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        look, box = theme(), QRectF(self.viewport().rect())
        self._paint_layers(painter, self.overlays)
        painter.save()
        painter.resetTransform()
        painter.setPen(
            pen(look.accent if self.hasFocus() else look.line, 1, dashed=not self.finished)
        )
        painter.drawRect(box.adjusted(0, 0, -1, -1))
        painter.setFont(font(0.92))
        painter.setPen(colour(look.muted))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.message)
        corner = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft
        words = painter.boundingRect(box.adjusted(5, 3, -5, -3), corner, self.caption)
        painter.fillRect(words, colour(look.card, 0.75))
        painter.setPen(colour(look.text if self.finished else look.muted))
        painter.drawText(words, corner, self.caption)
        painter.setFont(font(0.85))
        painter.setPen(colour(look.muted))
        if not 0 < self.flatness < FAINTEST_NAMED_RIDGE:
            painter.drawText(box.adjusted(5, scaled(14) + 3, -5, -3), corner, self.remark)
        if len(self.points) and self._view is not None:
            self._paint_scale_bar(painter, box, float(self._view[2]))
        painter.restore()

    def _fade(self) -> None:
        full = 1 if self.finished else 0.7
        self.cloud.setOpacity(DIMMED if self.lit is not None else 0.35 if self._veiled else full)

    def _paint_layers(self, painter: QPainter, layers: list[Callable[[QPainter], None]]) -> None:
        for paint in layers if len(self.points) else ():
            painter.save()
            painter.resetTransform()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint(painter)
            painter.restore()

    def _paint_ridges(self, painter: QPainter) -> None:
        if self._ridges is not None:
            painter.setOpacity(self.flatness * (1 if self.lit is None else 0.5))
            line, height = self.to_pixels(self._ridges.line), RIDGE_HEIGHT * self.room.min()
            paint_ridges(painter, self._ridges, line, self.markers, height)

    def _paint_scale_bar(self, painter: QPainter, box: QRectF, unit: float) -> None:
        longest = unit * box.width() / 5
        power = 10.0 ** math.floor(math.log10(longest))
        length = max(step * power for step in (1, 2, 5) if step * power <= longest * 1.001)
        end = box.bottomRight() - QPointF(7, 7)
        start = end - QPointF(length / unit, 0)
        painter.setPen(pen(theme().muted, 1))
        painter.drawLine(start, end)
        painter.setFont(font(0.8))
        words = QRectF(end.x() - 80, end.y() - scaled(14), 80, scaled(13))
        painter.drawText(words, Qt.AlignmentFlag.AlignRight, format_number(length))

    def _quicken(self) -> None:
        """No new frame has come to carry the easing on, so it takes frames of its own."""
        self._easing.setInterval(EASE_MILLISECONDS)

    def _ease(self) -> None:
        if self._bounds is None:
            self._easing.stop()
            return
        room = np.maximum([self.width(), self.height()], 1)
        extremes = np.vstack([self._bounds, self._guest])
        span = np.ptp(extremes, axis=0)
        unit = float(np.max(PADDING * span / room)) or 1.0
        target = np.append(extremes.min(axis=0) + span / 2, unit)
        view = target if self._view is None else self._view
        apart = max(np.abs(view[:2] - target[:2]).max() / unit, 100 * abs(math.log(view[2] / unit)))
        if apart < 1.5:
            self._easing.stop()
            self._show(target)
        else:
            centre = view[:2] + EASE_SHARE * (target[:2] - view[:2])
            self._show(np.append(centre, view[2] * (unit / view[2]) ** EASE_SHARE))

    def _show(self, view: Floats) -> None:
        self._view = view
        x, y, unit = view.tolist()
        width, height = unit * self.width(), unit * self.height()
        self.box.setRange(QRectF(x - width / 2, y - height / 2, width, height), padding=0)
        # Left to the paint, this would ask for a second one.
        self.box.updateMatrix()
        self.view_changed.emit()

    def _hold_view(self) -> None:
        self._held = True
        self._easing.stop()
        seen = self.box.viewRect()
        # The box can also be stretched along one axis; the scales must stay equal.
        self._show(np.array([seen.center().x(), seen.center().y(), seen.width() / self.width()]))
