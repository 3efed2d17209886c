"""A one-line legend, for a panel's heading."""

from collections.abc import Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from rnca_gui.output.style import Shape
from rnca_gui.ui.plots.markers import Marker, class_markers, paint_marker
from rnca_gui.ui.plots.pens import pen
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

LONGEST_NAME = 140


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
    """Entries that do not fit are counted at the end, and listed in the tooltip."""

    def __init__(self, entries: Sequence[LegendEntry] = ()) -> None:
        super().__init__()
        self.entries: tuple[LegendEntry, ...] = ()
        self.title = ""
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.set_entries(entries)

    def set_entries(self, entries: Sequence[LegendEntry], title: str = "") -> None:
        title = title and f"{title}:"
        if (tuple(entries), title) != (self.entries, self.title):
            self.entries, self.title = tuple(entries), title
            names = f"{title} {', '.join(entry.name for entry in self.entries[:60])}".strip()
            self.setAccessibleName(f"Legend: {names}")
            self.setToolTip(tip(names))
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(self._title_width() + sum(map(self._width, self.entries[:8])), scaled(18))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, scaled(18))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, x, y = QPainter(self), self._title_width(), self.height() / 2
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(font(0.92))
        painter.setPen(colour(theme().muted))
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, _elided(self.title))
        for index, entry in enumerate(self.entries):
            left_over, width = len(self.entries) - index, self._width(entry)
            fits = x + width + (scaled(30) if left_over > 1 else 0) <= self.width()
            if fits and entry.shape is None:
                painter.setPen(pen(entry.colour, dashed=entry.dashed))
                painter.drawLine(QPointF(x + 1, y), QPointF(x + scaled(15), y))
            elif fits and entry.shape is not None:
                marker = Marker(entry.colour, entry.shape)
                paint_marker(painter, marker, QPointF(x + scaled(10), y), scaled(8))
            painter.setPen(colour(theme().muted))
            box = QRectF(x + scaled(19) * fits, 0, width, self.height())
            text = _elided(entry.name) if fits else f"+{left_over}"
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
            if not fits:
                break
            x += width

    def _title_width(self) -> int:
        return QFontMetrics(font(0.92)).horizontalAdvance(_elided(self.title))

    def _width(self, entry: LegendEntry) -> int:
        return QFontMetrics(font(0.92)).horizontalAdvance(_elided(entry.name)) + scaled(27)


def _elided(name: str) -> str:
    metrics = QFontMetrics(font(0.92))
    return metrics.elidedText(name, Qt.TextElideMode.ElideRight, scaled(LONGEST_NAME))
