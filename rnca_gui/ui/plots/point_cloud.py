"""A scatter item that stays quick at tens of thousands of points."""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QImage, QPainter, QTransform

from rnca_gui.arrays import Floats, Ints
from rnca_gui.ui.plots.markers import Marker, render_markers
from rnca_gui.ui.theme import theme

# Up to this many points are drawn at twice the resolution, for smooth edges.
SMOOTH_UP_TO = 3000


class PointCloud(pg.GraphicsObject):
    """Add it with `ignoreBounds=True`: it always covers the whole view."""

    def __init__(self) -> None:
        super().__init__()
        self._points: Floats = np.empty((0, 2))
        self._kinds: Ints = np.empty(0, np.intp)
        self._markers: tuple[Marker, ...] = ()
        self._size: float | None = None
        self._edge: str | None = None
        self._image: QImage | None = None
        self._drawn_for: object = None

    def set_points(
        self,
        points: Floats,
        kinds: Ints,
        markers: tuple[Marker, ...],
        size: float | None = None,
        edge: str | None = None,
    ) -> None:
        """Draw `markers[kinds[i]]` at `points[i]`. The default size suits their number."""
        # A fixed shuffle, so that no class buries another.
        order = _shuffle(len(points))
        self._points, self._kinds = points.take(order, axis=0), kinds.take(order)
        self._markers, self._size, self._edge = markers, size, edge
        self._drawn_for = None
        self.update()

    def marker_size(self) -> float:
        if self._size is not None:
            return self._size * theme().scale
        box = self.getViewBox()
        room = np.sqrt(box.width() * box.height() / max(len(self._points), 1))
        return float(np.clip(1.4 * np.sqrt(room), 2.0, 9.0)) * theme().scale

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        if not len(self._points):
            return
        to_screen = painter.transform()
        area = to_screen.mapRect(self.boundingRect()).toAlignedRect()
        device = painter.device()
        smooth = len(self._points) <= SMOOTH_UP_TO
        zoom = max(device.devicePixelRatioF() if device else 1.0, 2.0 if smooth else 1.0)
        wanted = (QTransform(to_screen), area, zoom, theme())
        if area.isEmpty():
            return
        if self._image is None or wanted != self._drawn_for:
            self._drawn_for = wanted
            stretch = np.array([to_screen.m11(), to_screen.m22()]) * zoom
            shift = np.array([to_screen.dx() - area.x(), to_screen.dy() - area.y()]) * zoom
            size = self.marker_size()
            self._image = render_markers(
                self._points * stretch + shift,
                self._kinds,
                self._markers,
                size * zoom,
                self._edge or (theme().card if smooth and size >= 4.5 else None),
                round(area.width() * zoom),
                round(area.height() * zoom),
            )
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(area), self._image)


@lru_cache(maxsize=8)
def _shuffle(count: int) -> Ints:
    return np.random.default_rng(0).permutation(count)
