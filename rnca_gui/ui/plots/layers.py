"""Paints markers, and the layers of a Plot2D. A costly layer is kept as an image."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast
from weakref import WeakValueDictionary

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.render.plot import (
    Bounds,
    ImageLayer,
    Layer,
    LineLayer,
    MarkLayer,
    PictureLayer,
    PointLayer,
    RegionLayer,
    TextLayer,
    ViewLayers,
    Viewport,
    boosted,
    layers_in,
)
from rnca_gui.render.style import Dash, Marker, Shape
from rnca_gui.ui.widgets.painting import blank_image, picture_image, smooth_painter
from rnca_gui.ui.widgets.theme import Theme, colour, font, theme

Hint, Align = QPainter.RenderHint, Qt.AlignmentFlag
ACROSS = {"left": Align.AlignLeft, "center": Align.AlignHCenter, "right": Align.AlignRight}
UP = {"top": Align.AlignTop, "center": Align.AlignVCenter, "bottom": Align.AlignBottom}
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


@lru_cache(maxsize=64)
def marker_path(shape: Shape, size: float) -> QPainterPath:
    """A shape around the origin, about as heavy as a circle of diameter `size`. It is shared."""
    path = QPainterPath()
    if shape == "circle":
        path.addEllipse(QPointF(0, 0), 0.5, 0.5)
    elif shape in ("square", "diamond"):
        path.addRect(QRectF(-0.44, -0.44, 0.88, 0.88))
    elif shape in ("triangle", "down"):
        path.addPolygon(QPolygonF([QPointF(0, -0.66), QPointF(0.62, 0.44), QPointF(-0.62, 0.44)]))
        path.closeSubpath()
    else:
        path.setFillRule(Qt.FillRule.WindingFill)
        path.addRect(QRectF(-0.6, -0.2, 1.2, 0.4))
        path.addRect(QRectF(-0.2, -0.6, 0.4, 1.2))
        path = path.simplified()
    turn = {"diamond": 45, "cross": 45, "down": 180}.get(shape, 0)
    return QTransform().scale(size, size).rotate(turn).map(path)


def paint_marker(painter: QPainter, marker: Marker, centre: QPointF, size: float) -> None:
    painter.fillPath(marker_path(marker.shape, size).translated(centre), QColor(marker.colour))


def render_markers(
    pixels: Floats,
    kinds: Ints,
    markers: tuple[Marker, ...],
    size: float,
    edge: str | None,
    width: int,
    height: int,
) -> QImage:
    """Stamp `markers[kinds[i]]` at `pixels[i]`, later ones on top, into a clear image.

    One array assignment draws every point, which is many times faster than a call for each.
    """
    shifts, inks = _stamps(markers, round(size * 2) / 2, edge)
    reach = int(np.abs(shifts).max()) + 1
    stride = width + 4 * reach
    canvas = np.zeros((height + 4 * reach, stride), np.uint32)
    x, y = pixels[:, 0], pixels[:, 1]
    seen = (x > -reach) & (x < width + reach) & (y > -reach) & (y < height + reach)
    centres = (y[seen] + 2 * reach).astype(np.intp) * stride + (x[seen] + 2 * reach).astype(np.intp)
    # Of the markers on one pixel, only the last would show.
    numbers = np.arange(1, len(centres) + 1, dtype=np.uint32)
    canvas.ravel()[centres] = numbers
    on_top = canvas.ravel()[centres] == numbers
    centres, kinds = centres[on_top], kinds[seen][on_top]
    offsets = shifts[..., 0] * stride + shifts[..., 1]
    canvas.ravel()[centres[:, None] + offsets.take(kinds, 0)] = inks.take(kinds, 0)
    layout = QImage.Format.Format_ARGB32_Premultiplied
    image = QImage(cast(bytes, canvas.data), stride, len(canvas), layout)
    return image.copy(2 * reach, 2 * reach, width, height)


@lru_cache(maxsize=32)
def _stamps(markers: tuple[Marker, ...], size: float, edge: str | None) -> tuple[Array, Array]:
    """For each marker, the (row, column) shifts of its pixels and their colours, equally long."""
    distinct = {marker: _stamp(marker, size, edge) for marker in set(markers)}
    longest = max(len(inks) for _, inks in distinct.values())
    stamps = [distinct[marker] for marker in markers]
    return (
        np.stack([np.resize(shifts, (longest, 2)) for shifts, _ in stamps]),
        np.stack([np.resize(inks, longest) for _, inks in stamps]),
    )


def _stamp(marker: Marker, size: float, edge: str | None) -> tuple[Array, Array]:
    reach = int(size) + 2
    side = 2 * reach + 1
    image = blank_image(side, side)
    painter = QPainter(image)
    path = marker_path(marker.shape, size).translated(side / 2, side / 2)
    if edge is not None:
        painter.strokePath(path, QPen(QColor(edge), max(2.0, size / 6)))
    painter.fillPath(path, QColor(marker.colour))
    painter.end()
    image.setPixelColor(reach, reach, QColor(marker.colour))
    bits = image.constBits()
    assert bits is not None
    inks = np.frombuffer(bits.asstring(image.sizeInBytes()), np.uint32).reshape(side, side)
    return np.argwhere(inks) - reach, inks[inks != 0]


def ink_of(name: str) -> str:
    """A colour or a colour's role, as "#rrggbb"."""
    return getattr(theme(), name, name)


def line_pen(ink: str, width: float, dash: Dash, opacity: float = 1.0) -> QPen:
    cap, join = Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.BevelJoin
    return QPen(_colour(ink, opacity), width, DASHES[dash], cap, join)


def image_from(pixels: Array) -> QImage:
    # Qt scales this format several times faster.
    return picture_image(pixels).convertToFormat(QImage.Format.Format_RGB32)


def polygon_of(pixels: Floats) -> QPolygonF:
    import pyqtgraph as pg

    polygon: QPolygonF = pg.functions.arrayToQPolygonF(pixels[:, 0], pixels[:, 1])
    return polygon


@dataclass(frozen=True)
class Canvas:
    """All that a layer's picture depends on, besides the layer."""

    view: Viewport
    pixel_ratio: float
    look: Theme
    # Marks may take their size from these.
    samples: PointLayer | None = None
    # Of type and marks, beyond the theme's scale.
    zoom: float = 1.0

    def paint(self, painter: QPainter, layers: Iterable[Layer | ViewLayers]) -> list[QImage]:
        """Returns the images that it used. They are kept for as long as they are held."""
        used = []
        for layer in layers_in(layers, self.view):
            painter.save()
            painter.setRenderHint(Hint.Antialiasing)
            if isinstance(layer, PointLayer):
                painter.setOpacity(boosted(layer.opacity, DARK_BOOST if self.look.dark else 0))
                layer = layer.opaque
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
        samples = self.samples if isinstance(layer, MarkLayer) else None
        key = layer, self.view, self.pixel_ratio, self.look, samples, self.zoom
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
                width = self._line_width(layer.width)
                painter.setPen(line_pen(layer.colour, width, layer.dash, layer.opacity))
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
                painter.setRenderHint(Hint.SmoothPixmapTransform)
                painter.setOpacity(layer.opacity)
                self._paste(painter, image, layer.bounds)
            case PictureLayer():
                self._paste(painter, image_from(layer.pixels), layer.bounds)
            case TextLayer() if layer.wordings[0]:
                self._write(painter, layer)

    def _paste(self, painter: QPainter, image: QImage, bounds: Bounds) -> None:
        corners = polygon_of(self.view.to_pixels(np.reshape(bounds, (2, 2))))
        painter.setRenderHint(Hint.Antialiasing, False)
        painter.drawImage(corners.boundingRect(), image)

    def _write(self, painter: QPainter, layer: TextLayer) -> None:
        painter.setFont(font(self.zoom * layer.size, bold=layer.bold))
        metrics, room = painter.fontMetrics(), layer.room / self.view.unit - 2
        if layer.needs and metrics.size(0, layer.needs).width() > room:
            return
        for words in layer.wordings:
            if metrics.size(0, words).width() <= room:
                break
        else:
            words = metrics.elidedText(words, Qt.TextElideMode.ElideMiddle, int(room))
        x, y = self.view.to_pixels(np.array([layer.x, layer.y]))
        flags = ACROSS[layer.across] | UP[layer.up]
        box = painter.boundingRect(QRectF(x, y, 0, 0), flags, words)
        if layer.backdrop:
            painter.fillRect(box.adjusted(-3, -1, 3, 1), _colour(layer.backdrop, 0.8))
        painter.setPen(_colour(layer.colour))
        painter.drawText(box, flags, words)

    def _draw_marks(self, painter: QPainter, layer: MarkLayer) -> None:
        scale = self.look.scale * self.zoom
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
