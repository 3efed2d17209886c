"""On a dark card a thin wash of orange is brown, so there a class's region is dotted instead."""

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QBrush, QPainter

from rnca_gui.ui.widgets.painting import blank_image
from rnca_gui.ui.widgets.theme import colour


def keep_dots(painter: QPainter, width: int, height: int) -> None:
    """Reduce all that was painted on a transparent image to a grid of dots."""
    size = 1 + min(width, height) // 500
    tile = blank_image(4 * size, 4 * size)
    tile.fill(colour("#000000", 0.04))
    with QPainter(tile) as dot:
        dot.fillRect(size, size, size, size, colour("#000000", 0.9))
    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
    painter.fillRect(QRectF(0, 0, width, height), QBrush(tile))
