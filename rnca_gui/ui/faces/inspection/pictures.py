"""A sample as a small picture: its image, or a bar for each feature of a table's row."""

from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QImage, QPainter

from rnca_gui.arrays import Array, Floats
from rnca_gui.render.image_grid import bars_mask
from rnca_gui.render.style import Marker
from rnca_gui.studies.faces.inspection import NewPhoto, Sample, mean_of
from rnca_gui.ui.plots.grid_view import image_of
from rnca_gui.ui.plots.markers import paint_marker
from rnca_gui.ui.widgets.painting import blank_image, smooth_painter
from rnca_gui.ui.widgets.theme import colour, scaled, theme


def picture_of(who: Sample | NewPhoto) -> QImage:
    if isinstance(who, Sample) and who.pixels is None:
        return bars_image(who.features - mean_of(who.task))
    return photo_image(np.asarray(who.pixels))


def photo_image(pixels: Array) -> QImage:
    return image_of(pixels / 127.5 - 1, (pixels.shape[0], pixels.shape[1]), 1)


def bars_image(values: Floats) -> QImage:
    """Up for a positive value and down for a negative one, the longest filling the height."""
    mask = bars_mask(values)
    side = len(mask)
    image = QImage(mask.tobytes(), side, side, side, QImage.Format.Format_Indexed8)
    image.setColorTable([colour(theme().window).rgb(), colour(theme().muted).rgb()])
    return image.convertToFormat(QImage.Format.Format_RGB32)


def paint_badge(painter: QPainter, marker: Marker, centre: QPointF, size: float, edge: str) -> None:
    """A marker with an edge that sets it off from whatever lies beneath."""
    device = painter.device()
    badge = _badge(marker, round(size), edge, device.devicePixelRatioF() if device else 1.0)
    half = round(size) + 2
    painter.drawImage(centre - QPointF(half, half), badge)


@lru_cache(maxsize=256)
def _badge(marker: Marker, size: int, edge: str, ratio: float) -> QImage:
    half = size + 2
    badge = blank_image(2 * half, 2 * half, ratio)
    with smooth_painter(badge) as painter:
        paint_marker(painter, Marker(edge, marker.shape), QPointF(half, half), 1.42 * size)
        paint_marker(painter, marker, QPointF(half, half), size)
    return badge


def paint_picture(
    painter: QPainter, box: QRectF, image: QImage, marker: Marker | None = None, smooth: bool = True
) -> QRectF:
    """As large as fits in `box`, with the marker on its lower left corner. Gives its place."""
    zoom = min(box.width() / image.width(), box.height() / image.height())
    place = QRectF(0, 0, zoom * image.width(), zoom * image.height())
    place.moveCenter(box.center())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
    painter.drawImage(place, image)
    if marker is not None:
        size = min(scaled(8), box.height() / 4)
        centre = place.bottomLeft() + QPointF(0.6 * size, -0.6 * size)
        paint_badge(painter, marker, centre, size, theme().card)
    return place
