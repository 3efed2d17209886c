"""Paints points, and stays quick at tens of thousands of them."""

from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QImage, QPainter

from rnca_gui.arrays import Floats, Ints
from rnca_gui.ui.plots.camera import Viewport
from rnca_gui.ui.plots.markers import Marker, render_markers
from rnca_gui.ui.widgets.theme import theme

# Up to this many points are drawn at twice the resolution, for smooth edges.
SMOOTH_UP_TO = 3000


class PointCloud:
    """`markers[kinds[i]]` at `points[i]`, in a size that suits their number."""

    def __init__(self, points: Floats, kinds: Ints, markers: tuple[Marker, ...]) -> None:
        self._points, self._kinds, self._markers = points, kinds, markers
        self._image = QImage()
        self._drawn_for: object = None

    def paint(self, painter: QPainter, view: Viewport, pixel_ratio: float) -> None:
        if not len(self._points):
            return
        if (wanted := (view, pixel_ratio, theme())) != self._drawn_for:
            self._drawn_for, self._image = wanted, self._render(view, pixel_ratio)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(0, 0, view.width, view.height), self._image)

    def _render(self, view: Viewport, pixel_ratio: float) -> QImage:
        count, look = len(self._points), theme()
        smooth = count <= SMOOTH_UP_TO
        zoom = max(pixel_ratio, 2.0 if smooth else 1.0)
        size = min(max(1.4 * (view.width * view.height / count) ** 0.25, 2.0), 9.0) * look.scale
        # A fixed shuffle, so that no class buries another.
        order = _shuffle(count)
        return render_markers(
            zoom * view.to_pixels(self._points.take(order, axis=0)),
            self._kinds.take(order),
            self._markers,
            size * zoom,
            look.card if smooth and size >= 4.5 else None,
            round(view.width * zoom),
            round(view.height * zoom),
        )


@lru_cache(maxsize=8)
def _shuffle(count: int) -> Ints:
    return np.random.default_rng(0).permutation(count)
