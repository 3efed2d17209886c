"""One filter of each resample, side by side, and their mean."""

from PyQt6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QImage, QPainter, QPaintEvent

from rnca_gui.studies.faces.panels import resamples
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Resampled
from rnca_gui.ui.faces.filter_rows import Align, weights_image
from rnca_gui.ui.widgets.painting import ScrollCanvas
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

GAP, FOOT = 5, 17
LOWEST_BAR, HIGHEST_BAR, NAMES = 14, 36, 170
SIMILARITY = "Similarity is the mean cosine between two of the matrices: 1 if all are alike."


class ResampledFilters(ScrollCanvas):
    """Pictures with their test errors. For a table: a dot for each resample, on the mean's bar."""

    def __init__(self) -> None:
        super().__init__("Resampled filters")
        self.found: Resampled | None = None
        # The resamples' pictures, then the mean's.
        self.pictures: list[QImage] = []
        self._names: tuple[str, ...] = ()
        self._count = self._component = 0
        self._drawn: object = None

    def draw(
        self, snapshot: FacesSnapshot, component: int, diverging: bool, shared_scale: bool
    ) -> None:
        found, shape = snapshot.resampled_now, snapshot.image_shape
        if (drawn := (found, component, diverging, shared_scale)) == self._drawn:
            return
        self._drawn, self.found, self._component = drawn, found, component
        self._count, self.pictures = snapshot.spec.resamples, []
        self._names = () if shape else tuple(snapshot.task.train.dataset.feature_names)
        if found is not None and shape is not None:
            for weights in (*found.filters[:, component], found.mean[component]):
                reach = resamples.reach_of(found, weights, component, shared_scale)
                self.pictures.append(weights_image(weights, shape, diverging, reach))
        self.lay_out()
        self._canvas.update()

    def lay_out(self) -> None:
        height = self._bar_height()
        self.set_scrolling(len(self._names) * height, self._canvas.height(), height)

    def tip_at(self, point: QPoint) -> str:
        shown = (
            "Each dot is one resample's weight, and the bar is their mean."
            if self._names
            else "Each small picture is one resample's filter, above its test error."
        )
        return f"{shown} {SIMILARITY}"

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, room = QPainter(self._canvas), self._canvas.rect()
        painter.setFont(font(0.9))
        painter.setPen(colour(theme().muted))
        if self.found is None:
            painter.drawText(room, Align.AlignCenter, "No resample is trained yet.")
        elif self._names:
            self._paint_bars(painter, self.found)
        else:
            self._paint_pictures(painter, self.found)
        if self.hasFocus():
            painter.setPen(colour(theme().accent))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(room.adjusted(0, 0, -1, -1))

    def _paint_pictures(self, painter: QPainter, found: Resampled) -> None:
        *each, mean = self.pictures
        room, gap, foot = self._canvas.rect(), scaled(GAP), scaled(FOOT)
        aspect = mean.width() / mean.height()
        tiles = resamples.tiling(self._count, aspect, room.width(), room.height(), gap, foot)
        if tiles.small < 2 * foot:
            # The errors give way to the pictures.
            tiles = resamples.tiling(self._count, aspect, room.width(), room.height() - foot, 2, 2)
            gap = foot = 2
        small, large = int(tiles.small), int(tiles.large)
        wide, large_wide = max(1, int(small * aspect)), int(large * aspect)
        used = tiles.across * (wide + gap) + 2 * gap + large_wide
        tall = tiles.rows * (small + foot) - foot
        left, top = (room.width() - used) // 2, (room.height() - tall - scaled(FOOT)) // 2
        for index in range(self._count):
            row, column = divmod(index, tiles.across)
            box = QRect(left + column * (wide + gap), top + row * (small + foot), wide, small)
            if index >= len(each):
                painter.fillRect(box, colour(theme().window))
                continue
            painter.drawImage(box, each[index])
            if foot == scaled(FOOT):
                line = QRect(box.left() - gap // 2, box.bottom(), wide + gap, foot - 2)
                draw_elided(painter, line, Align.AlignCenter, resamples.error_words(found, index))
        box = QRect(left + used - large_wide, top + (tall - large) // 2, large_wide, large)
        painter.drawImage(box, mean)
        painter.setFont(font(0.95, bold=True))
        painter.setPen(colour(theme().accent))
        line = QRect(box.left(), box.bottom() + 1, large_wide, scaled(FOOT))
        draw_elided(painter, line, Align.AlignCenter, "Their mean")

    def _paint_bars(self, painter: QPainter, found: Resampled) -> None:
        look, height, weights = theme(), self._bar_height(), found.filters[:, self._component]
        margin = min(scaled(NAMES), self._canvas.width() // 4)
        half = (self._canvas.width() - margin) / 2
        unit = (half - scaled(8)) / resamples.reach_of(found, weights, self._component, True)
        middle, radius = margin + half, height / 7 + 0.5
        painter.fillRect(QRectF(middle, 0, 1, len(self._names) * height), colour(look.line))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(colour(look.accent, 0.55))
        first = self._bar.value() // height
        for row in range(first, min(len(self._names), first + self._canvas.height() // height + 2)):
            y = row * height - self._bar.value()
            painter.setPen(colour(look.muted))
            right = Align.AlignRight | Align.AlignVCenter
            draw_elided(painter, QRect(0, y, margin - 6, height), right, self._names[row])
            length = unit * float(found.mean[self._component, row])
            bar = QRectF(middle, y + 0.1 * height, length, 0.8 * height).normalized()
            painter.fillRect(bar, colour(look.accent, 0.3))
            painter.setPen(Qt.PenStyle.NoPen)
            for weight in weights[:, row].tolist():
                painter.drawEllipse(QPointF(middle + unit * weight, y + height / 2), radius, radius)

    def _bar_height(self) -> int:
        even = self._canvas.height() // max(len(self._names), 1)
        return min(max(even, scaled(LOWEST_BAR)), scaled(HIGHEST_BAR))
