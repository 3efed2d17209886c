"""Faces, or the names of a table's rows, in place of as many points as there is room for."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QImage, QPainter

from rnca_gui.arrays import Floats
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection import Sample, parts_of
from rnca_gui.studies.faces.shapes import thin_out
from rnca_gui.ui.faces.inspection.pictures import paint_picture, picture_of
from rnca_gui.ui.faces.scatter import Scatter
from rnca_gui.ui.plots.markers import paint_marker
from rnca_gui.ui.widgets.painting import blank_image, smooth_painter
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, pen, scaled, theme

NAME_TAG = (56, 15)
CENTRED = Qt.AlignmentFlag.AlignCenter
SMALLEST, LARGEST = 26, 44


class Portraits:
    def __init__(self, scatter: Scatter, part: str) -> None:
        self._scatter, self._part = scatter, part
        self._task: Task | None = None
        # The positions of the samples on show.
        self.shown: list[int] = []
        self._sheet = QImage()
        self._drawn: tuple[object, ...] = ()
        scatter.overlays.append(self._paint)

    def show(self, task: Task | None) -> None:
        """None brings the points back."""
        if task is not self._task:
            self._task, self.shown, self._drawn = task, [], ()
            self._scatter.set_dimmed(task is not None)

    def at(self, pixel: Floats) -> int | None:
        if not self.shown or not self._is_current():
            return None
        apart = np.abs(self._scatter.to_pixels(self._scatter.points[self.shown]) - pixel)
        hits = np.flatnonzero((apart <= self._tile() / 2).all(axis=1))
        return self.shown[hits[0]] if len(hits) else None

    def _tile(self) -> Floats:
        if self._task is None or (pictures := self._task.train.dataset.pictures) is None:
            return np.array([scaled(side) for side in NAME_TAG], float)
        side = np.clip(self._scatter.room.min() / 8, scaled(SMALLEST), scaled(LARGEST))
        shape = np.array(pictures.shape[:0:-1])
        tile: Floats = np.rint(side * shape / shape.max())
        return tile

    def _state(self) -> tuple[object, ...]:
        scatter = self._scatter
        return (scatter.points, scatter.kinds, scatter.lit, theme(), scatter.camera.view)

    def _is_current(self) -> bool:
        state = self._state()
        return state[-1:] == self._drawn[-1:] and all(
            now is then for now, then in zip(state[:-1], self._drawn, strict=False)
        )

    def _paint(self, painter: QPainter) -> None:
        if self._task is not None:
            if not self._is_current():
                self._drawn = self._state()
                self._draw_sheet(self._task)
            painter.drawImage(0, 0, self._sheet)

    def _draw_sheet(self, task: Task) -> None:
        scatter, tile = self._scatter, self._tile()
        pixels = scatter.to_pixels(scatter.points)
        pool = np.arange(len(parts_of(task)[self._part].y)) if scatter.lit is None else scatter.lit
        # In a fixed shuffle, so that no class or subject takes all the places.
        shuffled = np.random.default_rng(0).permutation(pool)
        self.shown = thin_out(pixels, shuffled, scatter.room, tile + 2)
        self._sheet = blank_image(scatter.width(), scatter.height(), scatter.devicePixelRatioF())
        painter = smooth_painter(self._sheet)
        painter.setFont(font(0.75))
        for position in self.shown:
            sample = Sample(task, self._part, position)
            marker = scatter.markers[scatter.kinds[position]]
            box = QRectF(*np.rint(pixels[position] - tile / 2).tolist(), *tile.tolist())
            painter.setPen(pen(marker.colour, 1))
            if sample.pixels is not None:
                painter.fillRect(box.adjusted(-1, -1, 1, 1), colour(marker.colour))
                paint_picture(painter, box.adjusted(1, 1, -1, -1), picture_of(sample), marker)
                continue
            painter.setBrush(colour(theme().card))
            painter.drawRoundedRect(box, 3, 3)
            centre = QPointF(box.left() + scaled(6), box.center().y())
            paint_marker(painter, marker, centre, scaled(6))
            box.setLeft(box.left() + scaled(11))
            painter.setPen(colour(theme().text))
            draw_elided(painter, box, CENTRED, sample.name, Qt.TextElideMode.ElideLeft)
        painter.end()
