"""The rows of the filter grid: pictures when the features are pixels, otherwise bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QRect, QRectF, Qt
from PyQt6.QtGui import QImage, QPainter

from rnca_gui.arrays import Floats
from rnca_gui.render.style import filter_colours
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, scaled, theme

Align = Qt.AlignmentFlag
SMALLEST_TILE = 16
ROW_GAP = 4


def weights_image(
    weights: Floats, shape: tuple[int, int], diverging: bool = False, reach: float = 0.0
) -> QImage:
    """On a scale symmetric about zero, out to `reach` or else to the largest weight."""
    reach = reach or float(np.abs(weights).max()) or 1.0
    return shades_image(weights / (2 * reach) + 0.5, shape, diverging)


def picture_image(values: Floats, shape: tuple[int, int]) -> QImage:
    """From black at the lowest value to white at the highest."""
    return shades_image((values - values.min()) / (float(np.ptp(values)) or 1.0), shape)


def shades_image(shades: Floats, shape: tuple[int, int], diverging: bool = False) -> QImage:
    pixels = filter_colours(diverging).take((255 * shades + 0.5).astype(np.intp), 0, mode="clip")
    height, width = shape
    image = QImage(pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888)
    # Qt scales this format several times faster.
    return image.convertToFormat(QImage.Format.Format_RGB32)


@lru_cache(maxsize=64)
def _tile_image(weights: bytes, shape: tuple[int, int], diverging: bool, reach: float) -> QImage:
    return weights_image(np.frombuffer(weights, np.float32), shape, diverging, reach)


@dataclass(frozen=True)
class PictureRows:
    """A row for each component. The margin shows the mean image."""

    snapshot: FacesSnapshot
    shape: tuple[int, int]
    diverging: bool
    shared_scale: bool

    @property
    def margin_title(self) -> str:
        return "Mean face" if self.snapshot.task.train.dataset.has_faces else "Mean"

    @property
    def count(self) -> int:
        return self.snapshot.n_components

    def margin_width(self, even_share: int) -> int:
        return even_share

    def height(self, room: int, column_width: int) -> int:
        tallest = (column_width - 8) * self.shape[0] // self.shape[1] + scaled(ROW_GAP)
        shown = min(self.count, max(2, room // max(tallest, 1)))
        return max(min(room // shown, tallest), SMALLEST_TILE + scaled(ROW_GAP))

    def paint_margin(self, painter: QPainter, box: QRect, row: int) -> None:
        if row == 0:
            painter.drawImage(self.tile(box), picture_image(self.snapshot.mean, self.shape))
        elif self.count > 2:
            painter.drawText(self.tile(box), Align.AlignCenter, f"{row + 1}")

    def paint(self, painter: QPainter, box: QRect, row: int, fit: Fit) -> None:
        tile = self.tile(box)
        if fit.projection is None:
            painter.fillRect(tile, colour(theme().window))
            return
        if row >= len(fit.projection.filters):
            return
        weights = np.asarray(fit.projection.filters[row], np.float32)
        reach = self.snapshot.filter_reach(fit, weights, self.shared_scale)
        painter.drawImage(tile, _tile_image(weights.tobytes(), self.shape, self.diverging, reach))

    def tile(self, box: QRect) -> QRect:
        height = min(box.height() - scaled(ROW_GAP), box.width() * self.shape[0] // self.shape[1])
        width = height * self.shape[1] // self.shape[0]
        return QRect(box.center().x() - width // 2 + 1, box.top(), width, height)


@dataclass(frozen=True)
class BarRows:
    """A row for each feature, with a bar for each of the two components on show."""

    snapshot: FacesSnapshot
    components: tuple[int, int]
    shared_scale: bool
    margin_title = "Feature"

    @property
    def names(self) -> Sequence[str]:
        return self.snapshot.task.train.dataset.feature_names

    @property
    def count(self) -> int:
        return len(self.names)

    def margin_width(self, even_share: int) -> int:
        return min(scaled(170), 2 * even_share)

    def height(self, room: int, column_width: int) -> int:
        return min(max(room // self.count, scaled(14)), scaled(28))

    def paint_margin(self, painter: QPainter, box: QRect, row: int) -> None:
        box, right = box.adjusted(0, 0, -6, 0), Align.AlignRight | Align.AlignVCenter
        draw_elided(painter, box, right, self.names[row], Qt.TextElideMode.ElideMiddle)

    def paint(self, painter: QPainter, box: QRect, row: int, fit: Fit) -> None:
        look, middle = theme(), box.center().x()
        painter.fillRect(middle, box.top(), 1, box.height(), colour(look.line))
        if fit.projection is None or fit.collapsed:
            return
        filters = fit.projection.filters
        shown = filters[[r for r in dict.fromkeys(self.components) if r < len(filters)] or [0]]
        reach = self.snapshot.filter_reach(fit, shown, self.shared_scale)
        thickness = (box.height() - 3) / max(len(shown), 1)
        for index, (weights, ink) in enumerate(zip(shown, (look.accent, look.muted), strict=False)):
            length = float(weights[row]) / reach * (box.width() / 2 - 8)
            bar = QRectF(middle, box.top() + 1 + index * thickness, length, thickness)
            painter.fillRect(bar.normalized(), colour(ink))


def rows_of(
    snapshot: FacesSnapshot, components: tuple[int, int], diverging: bool, shared_scale: bool
) -> PictureRows | BarRows:
    if snapshot.image_shape is None:
        return BarRows(snapshot, components, shared_scale)
    return PictureRows(snapshot, snapshot.image_shape, diverging, shared_scale)
