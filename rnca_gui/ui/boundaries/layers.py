"""The layers of a map, each painted once into an image and kept while it stays the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QImage, QPainter, QPainterPath, QPen, QPolygonF
from pyqtgraph.functions import arrayToQPolygonF

from rnca_gui.arrays import Floats
from rnca_gui.output.style import SUREST_OPACITY, class_colour, class_shape
from rnca_gui.studies.boundaries.scene import Points
from rnca_gui.studies.boundaries.tracing import Regions, Square
from rnca_gui.ui.plots.markers import class_image, marker_path
from rnca_gui.ui.widgets.painting import blank_image, smooth_painter
from rnca_gui.ui.widgets.theme import Theme, colour

# Enough for every map on screen, with its last picture too.
KEPT_LAYERS = 12


@dataclass(frozen=True)
class MapGeometry:
    """A square of the plane, as it appears on a square of pixels."""

    square: Square
    side: int
    pixel_ratio: float
    look: Theme

    @property
    def pixel(self) -> float:
        """The width of a pixel, on the plane."""
        return self.square.side / self.side

    def to_pixels(self, plane: Floats) -> Floats:
        pixels: Floats = (plane - self.square.corner) / self.pixel * (1, -1) + (0, self.side)
        return pixels

    def to_plane(self, x: float, y: float) -> Floats:
        return self.square.place(np.array([x, self.side - y]), self.side)

    def blank(self) -> QImage:
        return blank_image(self.side, self.side, self.pixel_ratio)

    def rect_of(self, square: Square) -> QRectF:
        ends = self.to_pixels(square.place(np.array([[0, 1], [1, 0]]), 1)).tolist()
        return QRectF(QPointF(*ends[0]), QPointF(*ends[1]))

    def polygon(self, plane: Floats) -> QPolygonF:
        made: QPolygonF = arrayToQPolygonF(*self.to_pixels(plane).T)
        return made

    def marker_size(self, points: Points) -> float:
        """Markers grow with the picture, and shrink in a crowd."""
        offsets = np.abs(points.X[:, :2] - (self.square.x, self.square.y))
        on_show = int((offsets <= self.square.side / 2).all(axis=1).sum())
        roomy = 0.21 * self.side / max(on_show, 1) ** 0.42
        return float(np.clip(roomy, 3.0, 6 + self.side / 120)) * self.look.scale


@dataclass(frozen=True)
class Stroke:
    """A boundary, and how to draw it."""

    regions: Regions
    ink: str
    width: float = 1.7
    style: Qt.PenStyle = Qt.PenStyle.SolidLine


@lru_cache(KEPT_LAYERS)
def tint_layer(sheet: MapGeometry, regions: Regions) -> QImage:
    image = sheet.blank()
    if regions.shades is not None:
        classes, lead = regions.shades
        with smooth_painter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            shades = class_image(classes[::-1], SUREST_OPACITY * lead[::-1])
            painter.drawImage(sheet.rect_of(regions.square), shades)
        return image
    # The boundary's stroke covers the edges, so they need no smoothing.
    with QPainter(image) as painter:
        for label, rings in enumerate(regions.areas):
            path = QPainterPath()
            for ring in rings:
                path.addPolygon(sheet.polygon(ring))
            painter.fillPath(path, colour(class_colour(label), 0.17))
    return image


@lru_cache(2 * KEPT_LAYERS)
def stroke_layer(sheet: MapGeometry, stroke: Stroke) -> QImage:
    image = sheet.blank()
    width = stroke.width * sheet.look.scale * max(1.0, sheet.side / 360) ** 0.5
    cap, join = Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.BevelJoin
    with smooth_painter(image) as painter:
        painter.setPen(QPen(colour(stroke.ink), width, stroke.style, cap, join))
        draw_lines(painter, sheet, stroke.regions.lines)
    return image


@lru_cache(4)
def points_layer(sheet: MapGeometry, points: Points, *, faint: bool) -> QImage:
    """Training points, or faint test points."""
    image = sheet.blank()
    size = sheet.marker_size(points) * (0.85 if faint else 1)
    sprites = {label: _sprite(sheet, label, size, faint) for label in set(points.y.tolist())}
    pixels = sheet.to_pixels(points.X[:, :2]) - _sprite_side(size) / 2
    seen = ((pixels > -2 * size) & (pixels < sheet.side)).all(axis=1)
    with smooth_painter(image) as painter:
        for (x, y), label in zip(pixels[seen].tolist(), points.y[seen].tolist(), strict=True):
            painter.drawImage(QPointF(x, y), sprites[label])
    return image


def draw_lines(painter: QPainter, sheet: MapGeometry, lines: Sequence[Floats]) -> None:
    for line in lines:
        painter.drawPolyline(sheet.polygon(line))


def draw_marker(painter: QPainter, at: QPointF, label: int, size: float, edge: QPen) -> None:
    path = marker_path(class_shape(label), size).translated(at)
    painter.strokePath(path, edge)
    painter.fillPath(path, colour(class_colour(label)))


def _sprite(sheet: MapGeometry, label: int, size: float, faint: bool) -> QImage:
    side = _sprite_side(size)
    image = blank_image(side, side, sheet.pixel_ratio)
    edge = QPen(Qt.PenStyle.NoPen) if faint else QPen(colour(sheet.look.card), size / 5)
    with smooth_painter(image) as painter:
        painter.setOpacity(0.45 if faint else 1.0)
        draw_marker(painter, QPointF(side / 2, side / 2), label, size, edge)
    return image


def _sprite_side(size: float) -> int:
    return round(2 * size) + 2
