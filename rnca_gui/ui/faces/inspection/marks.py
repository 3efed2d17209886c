"""What is drawn over a scatter: rings, lines to a sample's neighbours, and a new photo."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QImage, QPainter, QPen

from rnca_gui.arrays import Floats
from rnca_gui.ui.faces.inspection.pictures import paint_badge, paint_picture
from rnca_gui.ui.faces.scatter import Scatter
from rnca_gui.ui.widgets.theme import colour, scaled, theme

PICTURE_SIDE = 28


@dataclass(frozen=True, eq=False)
class Focus:
    """The place of what is being inspected. It shows in both scatters of a column."""

    point: Floats
    # Its position, if it is one of this scatter's own samples.
    position: int | None = None
    neighbours: tuple[int, ...] = ()
    # For what is not in the data: a new photo, or the mean face on its walk.
    picture: QImage | None = None


class Marks:
    def __init__(self, scatter: Scatter) -> None:
        self._scatter = scatter
        self.pointed: int | None = None
        self.focus: Focus | None = None
        scatter.overlays.append(self._paint)

    def point_at(self, position: int | None) -> None:
        if position != self.pointed:
            self.pointed = position
            self._scatter.update()

    def set_focus(self, focus: Focus | None) -> None:
        if focus is not self.focus:
            self.focus = focus
            self._scatter.camera.make_room(focus.point if focus and focus.picture else None)
            self._scatter.update()

    def _paint(self, painter: QPainter) -> None:
        if self.focus is not None:
            self._paint_focus(painter, self.focus)
        if self.pointed is not None and self.pointed < len(self._scatter.points):
            _ring(painter, self._raise(painter, [self.pointed])[0], 7, theme().text)

    def _paint_focus(self, painter: QPainter, focus: Focus) -> None:
        scatter, look = self._scatter, theme()
        pixel = scatter.to_pixels(focus.point)
        centre = QPointF(*pixel.tolist())
        painter.setPen(colour(look.text, 0.55))
        for end in self._raise(painter, list(focus.neighbours)):
            painter.drawLine(centre, end)
        if focus.position is not None:
            self._raise(painter, [focus.position])
        else:
            _ring(painter, centre, 1, look.accent)
        _ring(painter, centre, 8, look.accent)
        if focus.picture is not None:
            # Below the ring and to its right, or as near as the frame allows.
            side = scaled(PICTURE_SIDE)
            corner = np.clip(pixel + scaled(8), 3, scatter.room - side - 3)
            if (np.abs(corner + side / 2 - pixel) < side / 2 + scaled(6)).all():
                corner = np.clip(pixel - scaled(8) - side, 3, scatter.room - side - 3)
            box = QRectF(corner[0], corner[1], side, side)
            painter.fillRect(box.adjusted(-2, -2, 2, 2), colour(look.accent))
            paint_picture(painter, box, focus.picture)

    def _raise(self, painter: QPainter, positions: list[int]) -> list[QPointF]:
        """Draw points above the others, and give their pixels."""
        scatter = self._scatter
        centres = [QPointF(x, y) for x, y in scatter.to_pixels(scatter.points[positions]).tolist()]
        for centre, kind in zip(centres, scatter.kinds[positions].tolist(), strict=True):
            paint_badge(painter, scatter.markers[kind], centre, scaled(6), theme().text)
        return centres


def _ring(painter: QPainter, centre: QPointF, radius: float, ink: str) -> None:
    for shade, width in ((theme().card, 4), (ink, 2)):
        painter.setPen(QPen(colour(shade), scaled(width)))
        painter.drawEllipse(centre, scaled(radius), scaled(radius))
