"""The layers of a map, each painted once into an image and kept while it stays the same."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QImage, QPainter, QPainterPath, QPen, QPolygonF

from rnca_gui.arrays import Floats
from rnca_gui.render.style import FAN_OPACITY, SUREST_OPACITY, class_colour, class_shape
from rnca_gui.render.view import Square
from rnca_gui.studies.boundaries.scene import Points, Scene
from rnca_gui.studies.boundaries.snapshot import Fan, MapFit
from rnca_gui.studies.boundaries.support import fading
from rnca_gui.studies.boundaries.tracing import Regions
from rnca_gui.ui.plots.dots import keep_dots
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
        made: QPolygonF = pg.functions.arrayToQPolygonF(*self.to_pixels(plane).T)
        return made

    def marker_size(self, points: Points) -> float:
        """Markers grow with the picture, and shrink in a crowd."""
        offsets = np.abs(points.X[:, :2] - (self.square.x, self.square.y))
        on_show = int((offsets <= self.square.side / 2).all(axis=1).sum())
        roomy = 0.21 * self.side / max(on_show, 1) ** 0.42
        # Presenting enlarges them only where there is room, or they would hide the boundary.
        return float(np.clip(roomy, 3.0, (6 + self.side / 120) * self.look.scale))

    def line_width(self, width: float) -> float:
        return width * math.sqrt(max(1.0, self.side / 360) * self.look.scale)


@dataclass(frozen=True)
class Stroke:
    """A boundary, and how to draw it."""

    regions: Regions
    ink: str
    width: float = 1.7
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    # With an SVM's margin, if its regions have one.
    margins: bool = False


@lru_cache(KEPT_LAYERS)
def tint_layer(sheet: MapGeometry, regions: Regions) -> QImage:
    image, dotted = sheet.blank(), sheet.look.dark
    with QPainter(image) as painter:
        if regions.shades is not None:
            classes, lead = regions.shades
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            shades = class_image(classes[::-1], (1 if dotted else SUREST_OPACITY) * lead[::-1])
            painter.drawImage(sheet.rect_of(regions.square), shades)
        # The boundary's stroke covers the edges, so they need no smoothing.
        for label, rings in enumerate(() if regions.shades else regions.areas):
            path = QPainterPath()
            for ring in rings:
                path.addPolygon(sheet.polygon(ring))
            painter.fillPath(path, colour(class_colour(label), 1 if dotted else 0.17))
        if dotted:
            keep_dots(painter, sheet.side, sheet.side)
    return image


@lru_cache(2 * KEPT_LAYERS)
def stroke_layer(sheet: MapGeometry, stroke: Stroke) -> QImage:
    image = sheet.blank()
    cap, join = Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.BevelJoin
    ink, width = colour(stroke.ink), sheet.line_width(stroke.width)
    with smooth_painter(image) as painter:
        painter.setPen(QPen(ink, width, stroke.style, cap, join))
        draw_lines(painter, sheet, stroke.regions.lines)
        if stroke.margins:
            painter.setPen(QPen(ink, 0.65 * width, Qt.PenStyle.DashLine, cap, join))
            draw_lines(painter, sheet, stroke.regions.margins)
    return image


@lru_cache(2)
def fan_layer(sheet: MapGeometry, fan: Fan, ink: str) -> QImage:
    """Stale boundaries are fainter. Many boundaries are each fainter than a few."""
    image, opacity = sheet.blank(), FAN_OPACITY * min(1.0, 30 / len(fan.boundaries)) ** 0.5
    # Qt draws a line of one pixel ten times as fast as a wider one.
    with smooth_painter(image) as painter:
        for index, lines in enumerate(fan.boundaries):
            shade = colour(ink, opacity * (0.85 if index in fan.stale else 1.3))
            painter.setPen(QPen(shade, 1 if sheet.side < 420 else sheet.line_width(1)))
            draw_lines(painter, sheet, lines)
    return image


@lru_cache(4)
def fading_layer(sheet: MapGeometry, scene: Scene) -> QImage:
    """The card's colour, laid over what is far from every training point."""
    alpha = np.ascontiguousarray(255 * fading(scene, sheet.square)[::-1], np.uint8)
    cells, image = len(alpha), sheet.blank()
    veil = QImage(alpha.tobytes(), cells, cells, cells, QImage.Format.Format_Indexed8)
    veil.setColorTable([colour(sheet.look.card, level / 255).rgba() for level in range(256)])
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(0, 0, sheet.side, sheet.side), veil)
    return image


@lru_cache(2)
def support_layer(sheet: MapGeometry, fit: MapFit) -> QImage:
    """A ring round each support vector."""
    image, points = sheet.blank(), fit.scene.train
    radius = 0.62 * sheet.marker_size(points) + 1
    with smooth_painter(image) as painter:
        painter.setPen(QPen(colour(sheet.look.text, 0.62), sheet.line_width(0.8)))
        for x, y in sheet.to_pixels(points.X[fit.classifier.support, :2]).tolist():
            painter.drawEllipse(QPointF(x, y), radius, radius)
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
