"""One of RNCA's filters at the current λ, as large as its room allows."""

from PyQt6.QtCore import QPoint, QRect
from PyQt6.QtGui import QPainter, QPaintEvent

from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.ui.faces.filter_grid import about, footing, heading
from rnca_gui.ui.faces.filter_rows import Align, BarRows, PictureRows, rows_of
from rnca_gui.ui.widgets.painting import ScrollCanvas
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

# The line of words beneath the filter.
FOOTER = 24


class SingleFilter(ScrollCanvas):
    """A picture, or for a table a bar for each feature."""

    def __init__(self) -> None:
        super().__init__("RNCA's filter")
        self._rows: PictureRows | BarRows | None = None
        self._component = 0
        self._concealed = False

    def conceal(self, concealed: bool) -> None:
        """Leave out the test error."""
        self._concealed = concealed
        self._canvas.update()

    def draw(
        self, snapshot: FacesSnapshot, component: int, diverging: bool, shared_scale: bool
    ) -> None:
        self._component = component
        self._rows = rows_of(snapshot, (component, component), diverging, shared_scale)
        self.lay_out()
        self._canvas.update()

    def picture_box(self) -> QRect:
        """Empty for a table."""
        if not isinstance(self._rows, PictureRows):
            return QRect()
        box = self._rows.tile(self._room())
        return box.translated(0, (self._room().height() - box.height()) // 2)

    def lay_out(self) -> None:
        bars = self._rows.count if isinstance(self._rows, BarRows) else 0
        self.set_scrolling(bars * self._bar_height(), self._room().height(), self._bar_height())

    def tip_at(self, point: QPoint) -> str:
        return about(self._rows.snapshot.rnca) if self._rows else ""

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if (rows := self._rows) is None:
            return
        painter, room, fit = QPainter(self._canvas), self._room(), rows.snapshot.rnca
        painter.setFont(font(1.15, bold=True))
        painter.setPen(colour(theme().accent))
        scored = fit.scores is not None and not fit.collapsed
        words = f"{heading(fit)}  ·  {'test error ' * scored}{footing(fit)}"
        words = heading(fit) if scored and self._concealed else words
        line = QRect(0, room.height(), room.width(), scaled(FOOTER))
        draw_elided(painter, line, Align.AlignCenter, words)
        if self.hasFocus():
            painter.drawRect(self._canvas.rect().adjusted(0, 0, -1, -1))
        painter.setClipRect(room)
        if isinstance(rows, PictureRows):
            rows.paint(painter, room.translated(0, self.picture_box().top()), self._component, fit)
            return
        painter.setFont(font(0.95))
        painter.setPen(colour(theme().muted))
        height, margin = self._bar_height(), rows.margin_width(room.width() // 5)
        first = self._bar.value() // height
        for row in range(first, min(rows.count, first + room.height() // height + 2)):
            y = row * height - self._bar.value()
            rows.paint_margin(painter, QRect(0, y, margin, height), row)
            rows.paint(painter, QRect(margin, y, room.width() - margin, height), row, fit)

    def _room(self) -> QRect:
        return self._canvas.rect().adjusted(0, 0, 0, -scaled(FOOTER))

    def _bar_height(self) -> int:
        return self._rows.height(self._room().height(), self._canvas.width()) if self._rows else 1
