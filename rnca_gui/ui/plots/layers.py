"""Paints the layers of a Plot2D. A costly layer is painted once, into an image that is kept."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from rnca_gui.arrays import Floats, Ints
from rnca_gui.render.plot import (
    ImageLayer,
    Layer,
    LineLayer,
    MarkLayer,
    PointLayer,
    RegionLayer,
    TextLayer,
    ViewLayers,
    Viewport,
    boosted,
    layers_in,
)
from rnca_gui.ui.plots.markers import marker_path, render_markers
from rnca_gui.ui.widgets.painting import blank_image, smooth_painter
from rnca_gui.ui.widgets.theme import Theme, colour, font, theme

Hint = QPainter.RenderHint
DASHES = {
    "-": Qt.PenStyle.SolidLine,
    "--": Qt.PenStyle.DashLine,
    "-.": Qt.PenStyle.DashDotLine,
    ":": Qt.PenStyle.DotLine,
}
# Up to this many points get an edge, and in a small plot twice the resolution.
SMOOTH_POINTS, SMOOTH_AREA = 3000, 500**2
# With more vertices or marks than these, a layer's image is kept.
FEW_VERTICES, FEW_MARKS = 200, 20
DARK_BOOST = 0.15
# The dots of the dark theme must not be taken for samples.
DOTS_OPACITY = 0.85
# Plots share an image for as long as one of them shows it.
_images: WeakValueDictionary[object, QImage] = WeakValueDictionary()


def ink_of(name: str) -> str:
    """A colour or a colour's role, as "#rrggbb"."""
    return getattr(theme(), name, name)


def polygon_of(pixels: Floats) -> QPolygonF:
    polygon = QPolygonF()
    polygon.resize(len(pixels))
    memory: Any = polygon.data()
    memory.setsize(16 * len(pixels))
    np.frombuffer(memory).reshape(-1, 2)[:] = pixels
    return polygon


@dataclass(frozen=True)
class Canvas:
    """All that a layer's picture depends on, besides the layer."""

    view: Viewport
    pixel_ratio: float
    look: Theme
    # Marks may take their size from these.
    samples: PointLayer | None = None

    def paint(self, painter: QPainter, layers: Iterable[Layer | ViewLayers]) -> list[QImage]:
        """Returns the images that it used. They are kept for as long as they are held."""
        used = []
        for layer in layers_in(layers, self.view):
            painter.save()
            painter.setRenderHint(Hint.Antialiasing)
            if isinstance(layer, PointLayer):
                painter.setOpacity(boosted(layer.opacity, DARK_BOOST if self.look.dark else 0))
                layer = replace(layer, opacity=1.0)
            if _is_costly(layer):
                used.append(self._image(layer))
                painter.setRenderHint(Hint.Antialiasing, False)
                painter.setRenderHint(Hint.SmoothPixmapTransform)
                painter.drawImage(0, 0, used[-1])
            else:
                self._draw(painter, layer)
            painter.restore()
        return used

    def point_size(self, layer: PointLayer | None) -> float:
        """Markers grow with the picture, and shrink in a crowd."""
        view, on_show = self.view, 1
        if layer is not None:
            stride = 1 + len(layer.points) // 300
            x, y = layer.points[::stride, :2].T
            left, bottom, right, top = view.bounds
            inside = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
            on_show = max(1, stride * int(inside.sum()))
        roomy: float = 1.4 * (view.width * view.height / on_show) ** 0.25
        largest = max(9, 6 + min(view.width, view.height) / 120)
        return min(max(roomy, 2), largest) * self.look.scale

    def _image(self, layer: Layer) -> QImage:
        key = (layer, self if isinstance(layer, MarkLayer) else replace(self, samples=None))
        image = _images.get(key)
        if image is None:
            image = self._points(layer) if isinstance(layer, PointLayer) else self._render(layer)
            _images[key] = image
        return image

    def _render(self, layer: Layer) -> QImage:
        width, height = self.view.width, self.view.height
        image = blank_image(width, height, self.pixel_ratio)
        with smooth_painter(image) as painter:
            if isinstance(layer, RegionLayer | ImageLayer) and layer.tint and self.look.dark:
                self._draw(painter, replace(layer, opacity=DOTS_OPACITY))
                _keep_dots(painter, width, height)
            else:
                self._draw(painter, layer)
        return image

    def _points(self, layer: PointLayer) -> QImage:
        view, size = self.view, layer.scale * self.point_size(layer)
        few = len(layer.points) <= SMOOTH_POINTS
        zoom = max(self.pixel_ratio, 2 if few and view.width * view.height <= SMOOTH_AREA else 1)
        # A fixed shuffle, so that no class buries another.
        order = _shuffle(len(layer.points))
        image = render_markers(
            zoom * view.to_pixels(layer.points.take(order, axis=0)),
            layer.kinds.take(order),
            layer.markers,
            size * zoom,
            self.look.card if few and size >= 4.5 else None,
            round(view.width * zoom),
            round(view.height * zoom),
        )
        image.setDevicePixelRatio(zoom)
        return image

    def _draw(self, painter: QPainter, layer: Layer) -> None:
        view = self.view
        match layer:
            case MarkLayer():
                self._draw_marks(painter, layer)
            case LineLayer():
                ink, width = _colour(layer.colour, layer.opacity), self._line_width(layer.width)
                cap, join = Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.BevelJoin
                painter.setPen(QPen(ink, width, DASHES[layer.dash], cap, join))
                for line in layer.lines:
                    painter.drawPolyline(polygon_of(view.to_pixels(line)))
            case RegionLayer():
                # A boundary's line covers the edge of a tint.
                painter.setRenderHint(Hint.Antialiasing, not layer.tint)
                for rings, name in zip(layer.regions, layer.colours, strict=False):
                    path = QPainterPath()
                    for ring in rings:
                        path.addPolygon(polygon_of(view.to_pixels(ring)))
                    painter.fillPath(path, _colour(name, layer.opacity))
            case ImageLayer():
                rows, columns = layer.strength.shape
                pixels = layer.pixels(ink_of).tobytes()
                image = QImage(pixels, columns, rows, QImage.Format.Format_RGBA8888)
                image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
                corners = polygon_of(view.to_pixels(np.reshape(layer.bounds, (2, 2))))
                painter.setRenderHint(Hint.Antialiasing, False)
                painter.setRenderHint(Hint.SmoothPixmapTransform)
                painter.setOpacity(layer.opacity)
                painter.drawImage(corners.boundingRect(), image)
            case TextLayer():
                painter.setFont(font(0.85))
                painter.setPen(colour(self.look.muted))
                x, y = view.to_pixels(np.array([layer.x, layer.y])).tolist()
                for words in layer.wordings:
                    width = painter.fontMetrics().horizontalAdvance(words)
                    if width + 3 <= layer.room / view.unit:
                        painter.drawText(QPointF(x - width / 2, y - 5), words)
                        break

    def _draw_marks(self, painter: QPainter, layer: MarkLayer) -> None:
        scale = self.look.scale
        size = layer.size * (self.point_size(self.samples) if layer.relative else scale)
        shape = marker_path(layer.marker.shape, size)
        ink = _colour(layer.marker.colour, layer.opacity)
        for x, y in self.view.to_pixels(layer.points).tolist():
            path = shape.translated(x, y)
            if layer.edge:
                painter.strokePath(path, QPen(_colour(layer.edge), scale * (layer.outline + 2.4)))
            if layer.outline:
                painter.strokePath(path, QPen(ink, scale * layer.outline))
            else:
                painter.fillPath(path, ink)

    def _line_width(self, width: float) -> float:
        if width > 1:
            side = min(self.view.width, self.view.height)
            width *= math.sqrt(max(1.0, side / 360) * self.look.scale)
        # Qt draws a line of one pixel ten times as fast as a wider one.
        return width if width > 1.2 else min(width, 1.0)


def _is_costly(layer: Layer) -> bool:
    match layer:
        case LineLayer():
            return sum(map(len, layer.lines)) > FEW_VERTICES
        case MarkLayer():
            return len(layer.points) > FEW_MARKS
        case RegionLayer():
            return layer.tint
    return isinstance(layer, PointLayer | ImageLayer)


def _keep_dots(painter: QPainter, width: int, height: int) -> None:
    """Reduce all that was painted on a transparent image to a grid of dots."""
    size = 1 + min(width, height) // 500
    tile = blank_image(4 * size, 4 * size)
    tile.fill(colour("#000000", 0.04))
    with QPainter(tile) as dot:
        dot.fillRect(size, size, size, size, colour("#000000", 0.9))
    painter.setOpacity(1)
    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
    painter.fillRect(QRectF(0, 0, width, height), QBrush(tile))


def _colour(name: str, opacity: float = 1.0) -> QColor:
    return colour(ink_of(name), opacity)


@lru_cache(maxsize=8)
def _shuffle(count: int) -> Ints:
    return np.random.default_rng(0).permutation(count)
