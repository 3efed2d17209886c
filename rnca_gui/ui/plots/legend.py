"""The legend of a chart."""

from collections.abc import Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from rnca_gui.render.style import Shape
from rnca_gui.ui.plots.markers import Marker, class_markers, paint_marker
from rnca_gui.ui.widgets.layouts import column, holder
from rnca_gui.ui.widgets.painting import smooth_painter
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import colour, font, looks, pen, scaled, theme

LONGEST_NAME = 140
LINE = 18


@dataclass(frozen=True)
class LegendEntry:
    name: str
    colour: str
    # None: a line.
    shape: Shape | None = None
    dashed: bool = False


def class_entries(names: Sequence[str]) -> list[LegendEntry]:
    markers = class_markers(len(names))
    return [LegendEntry(name, m.colour, m.shape) for name, m in zip(names, markers, strict=True)]


class Legend(QWidget):
    """Entries that do not fit take another line."""

    # The height that it needs has changed.
    rewrapped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.entries: tuple[LegendEntry, ...] = ()
        self.lines: list[list[LegendEntry]] = []
        self._zoom = 1.0
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        looks.follow(self._break_lines)

    def set_entries(self, entries: Sequence[LegendEntry]) -> None:
        if tuple(entries) != self.entries:
            self.entries = tuple(entries)
            names = ", ".join(entry.name for entry in self.entries)
            self.setAccessibleName(f"Legend: {names}")
            self.setToolTip(tip(names))
            self._break_lines()
            self.updateGeometry()
            self.update()

    def set_zoom(self, zoom: float) -> None:
        """Draw it larger by this factor."""
        self._zoom = zoom
        self._break_lines()
        self.update()

    def beneath(self, plot: QWidget) -> QWidget:
        return holder(column((plot, 1), self, spacing=0))

    def sizeHint(self) -> QSize:
        return QSize(self.width_of(self.entries[:8]), self.height())

    def width_of(self, entries: Sequence[LegendEntry]) -> int:
        return round(self._zoom * sum(map(entry_width, entries)))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._break_lines()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = smooth_painter(self)
        painter.setFont(font(0.92))
        painter.scale(self._zoom, self._zoom)
        for entries in self.lines:
            self._paint_line(painter, entries)
            painter.translate(0, scaled(LINE))

    def _break_lines(self) -> None:
        self.lines = [[]]
        for entry in self.entries:
            line = self.lines[-1]
            if line and self.width_of([*line, entry]) > self.width():
                self.lines.append([])
            self.lines[-1].append(entry)
        if (height := round(self._zoom * len(self.lines) * scaled(LINE))) != self.maximumHeight():
            self.setFixedHeight(height)
            self.rewrapped.emit()

    def _paint_line(self, painter: QPainter, entries: Sequence[LegendEntry]) -> None:
        x, y = 0, scaled(LINE) / 2
        for entry in entries:
            if entry.shape is None:
                painter.setPen(pen(entry.colour, dashed=entry.dashed))
                painter.drawLine(QPointF(x + 1, y), QPointF(x + scaled(15), y))
            else:
                marker = Marker(entry.colour, entry.shape)
                paint_marker(painter, marker, QPointF(x + scaled(10), y), scaled(8))
            painter.setPen(colour(theme().muted))
            box = QRectF(x + scaled(19), 0, entry_width(entry), scaled(LINE))
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, elided_name(entry.name))
            x += entry_width(entry)


def entry_width(entry: LegendEntry) -> int:
    return text_width(entry.name) + scaled(27)


def text_width(text: str) -> int:
    return QFontMetrics(font(0.92)).horizontalAdvance(elided_name(text))


def elided_name(name: str) -> str:
    metrics = QFontMetrics(font(0.92))
    return metrics.elidedText(name, Qt.TextElideMode.ElideRight, scaled(LONGEST_NAME))
