"""Marker shapes, and a painter for many markers at once."""

from functools import lru_cache
from typing import cast

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.render.style import Marker, Shape
from rnca_gui.ui.widgets.painting import blank_image


def marker_path(shape: Shape, size: float) -> QPainterPath:
    """A shape around the origin, about as heavy as a circle of diameter `size`."""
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
