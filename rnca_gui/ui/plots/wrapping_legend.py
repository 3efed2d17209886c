"""A legend that takes another line rather than leave a name out."""

from collections.abc import Sequence

from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from rnca_gui.ui.plots.legend import Legend, LegendEntry
from rnca_gui.ui.widgets.layouts import column, holder
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.theme import looks


class WrappingLegend(QWidget):
    # The height that it needs has changed.
    rewrapped = Signal()

    def __init__(self, entries: Sequence[LegendEntry] = ()) -> None:
        super().__init__()
        self.entries = tuple(entries)
        self.lines: list[Legend] = []
        self._ruler = Legend()
        self._height = 0
        self._column = column(spacing=0)
        self.setLayout(self._column)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        looks.changed.connect(self._wrap)
        self._wrap()

    def set_entries(self, entries: Sequence[LegendEntry]) -> None:
        if tuple(entries) != self.entries:
            self.entries = tuple(entries)
            self._wrap()

    def beneath(self, plot: QWidget) -> QWidget:
        return holder(column((plot, 1), self, spacing=0))

    def needed_height(self) -> int:
        return len(self.lines) * self._ruler.sizeHint().height()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._wrap()

    def _wrap(self) -> None:
        rows: list[list[LegendEntry]] = [[]]
        for entry in self.entries:
            self._ruler.set_entries([*rows[-1], entry])
            if rows[-1] and self._ruler.sizeHint().width() > self.width():
                rows.append([])
            rows[-1].append(entry)
        while len(self.lines) > len(rows):
            spare = self.lines.pop()
            spare.hide()
            spare.deleteLater()
        while len(self.lines) < len(rows):
            self.lines.append(Legend())
            self._column.addWidget(self.lines[-1])
        for line, entries in zip(self.lines, rows, strict=True):
            line.set_entries(entries)
        if self._height != self.needed_height():
            self._height = self.needed_height()
            self.setFixedHeight(self._height)
            self.rewrapped.emit()
