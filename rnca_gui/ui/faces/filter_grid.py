"""The paper's Figure 1: the learned filters, a column for each method and λ."""

import numpy as np
from PyQt6.QtCore import QPoint, QRect, QRectF, Qt
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen

from rnca_gui.learners.registry import method_info
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.panels.tables import STEP_LIMIT
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, method_title
from rnca_gui.ui.faces.filter_rows import ROW_GAP, BarRows, PictureRows, rows_of
from rnca_gui.ui.widgets.painting import ScrollCanvas
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

Align = Qt.AlignmentFlag
HEADER = 22
FOOTER = 17
# The gap before the column of the current λ.
GAP = 14


class FilterGrid(ScrollCanvas):
    """The chosen methods and the grid of λ values, then the fit at the current λ."""

    lam_chosen = Signal(float)
    # A filter was asked for: the index into `fits`, and the row.
    filter_chosen = Signal(int, int)

    def __init__(self) -> None:
        super().__init__("Filters")
        # The stage gives it a row of its own.
        self.setProperty("wide", True)
        self._kept_height = 0
        self.fits: tuple[Fit, ...] = ()
        # The index of the current λ's column.
        self.current = 0
        self._snapshot: FacesSnapshot | None = None
        self._rows: PictureRows | BarRows
        self._canvas.setCursor(Qt.CursorShape.PointingHandCursor)
        self.keep_size(False)

    def draw(
        self,
        snapshot: FacesSnapshot,
        components: tuple[int, int],
        diverging: bool,
        shared_scale: bool,
    ) -> None:
        self._snapshot = snapshot
        before, after = ([fit for fit in fits if fit.linear] for fits in snapshot.beside_rnca)
        self.fits = (*before, *snapshot.grid, snapshot.rnca, *after)
        self.current = len(before) + len(snapshot.grid)
        self._rows = rows_of(snapshot, components, diverging, shared_scale)
        self.lay_out()
        self._canvas.update()

    def picture_height(self) -> int:
        """Of one filter, in pixels. 0 without pictures."""
        if self._snapshot is None or not isinstance(self._rows, PictureRows):
            return 0
        return self._rows.tile(QRect(0, 0, self._column_width(), self._row_height())).height()

    def keep_size(self, kept: bool) -> None:
        """While it is kept, less room shows fewer rows of pictures, not smaller ones."""
        self._kept_height = (self._kept_height or self.picture_height()) if kept else 0
        least = scaled(HEADER) + scaled(FOOTER) + scaled(ROW_GAP) + self._kept_height
        self.setMinimumHeight(least if self._kept_height else HEADER + FOOTER + 48)
        self.lay_out()

    def column_box(self, index: int) -> QRect:
        width = self._column_width()
        left = self._margin() + index * width + scaled(GAP) * (index >= self.current)
        return QRect(left, 0, width, self._canvas.height())

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self._snapshot is None:
            return
        painter, look = QPainter(self._canvas), theme()
        boxes = [self.column_box(index) for index in range(len(self.fits))]
        self._paint_marks(painter, self._snapshot)
        margin = QRect(0, 0, self._margin(), self._canvas.height())
        self._paint_ends(painter, margin, self._rows.margin_title, "Test error", look.muted, False)
        for index, fit in enumerate(self.fits):
            current = index == self.current
            ink = look.accent if current else look.text
            self._paint_ends(painter, boxes[index], heading(fit), footing(fit), ink, fit.done)
        height, top = self._row_height(), scaled(HEADER) - self._bar.value()
        painter.setClipRect(0, scaled(HEADER), self._canvas.width(), self._room())
        painter.setPen(colour(look.muted))
        painter.setFont(font(0.85))
        first = self._bar.value() // height
        for row in range(first, min(self._rows.count, first + self._room() // height + 2)):
            y = top + row * height
            self._rows.paint_margin(painter, QRect(0, y, margin.width(), height), row)
            for column, fit in zip(boxes, self.fits, strict=True):
                self._rows.paint(painter, QRect(column.left(), y, column.width(), height), row, fit)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """A click chooses a column's λ or, where that changes nothing, its filter."""
        if event is None or self._snapshot is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if (cell := self._cell_at(event.position().toPoint())) is None:
            return
        fit = self.fits[cell[0]]
        if fit.method in ("nca", "rnca") and fit.lam != self._snapshot.rnca.lam:
            self.lam_chosen.emit(fit.lam)
        else:
            self.filter_chosen.emit(*cell)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        cell = event and event.buttons() and self._cell_at(event.position().toPoint())
        if cell and cell[0] in self._lambda_columns():
            self.lam_chosen.emit(self.fits[cell[0]].lam)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Left and Right go from column to column, and Enter opens the current filter."""
        key = event.key() if event is not None and self._snapshot is not None else None
        current = self.current
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            lam, lams = self.fits[current].lam, self._lambda_columns().values()
            lower = max((each for each in lams if each < lam), default=lam)
            higher = min((each for each in lams if each > lam), default=lam)
            self.lam_chosen.emit(lower if key == Qt.Key.Key_Left else higher)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.filter_chosen.emit(current, self._bar.value() // self._row_height())
        else:
            super().keyPressEvent(event)

    def tip_at(self, point: QPoint) -> str:
        cell = self._cell_at(point)
        return about(self.fits[cell[0]]) if cell else ""

    def lambda_mark(self, lam: float) -> QRectF:
        """A line under the heading that has this λ, or else an upright one between the headings."""
        columns = self._lambda_columns()
        index = next((index for index, own in columns.items() if own >= lam), None)
        box = self.column_box(max(columns) if index is None else index)
        if index is not None and columns[index] == lam:
            return QRectF(box.center().x() - scaled(12), scaled(HEADER - 4), scaled(24), scaled(3))
        edge = box.right() if index is None else box.left()
        return QRectF(edge - scaled(3) / 2, scaled(3), scaled(3), scaled(HEADER - 7))

    def _paint_marks(self, painter: QPainter, snapshot: FacesSnapshot) -> None:
        """The current column, and the place of its λ among the others."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(theme().accent))
        painter.drawRoundedRect(self.lambda_mark(snapshot.rnca.lam), 1.5, 1.5)
        painter.setBrush(colour(theme().tint))
        painter.setPen(QPen(colour(theme().accent), 2.5 if self.hasFocus() else 1))
        current = QRectF(self.column_box(self.current)).adjusted(0.5, 0.5, -0.5, -0.5)
        painter.drawRoundedRect(current, 6, 6)
        painter.restore()

    def _paint_ends(
        self, painter: QPainter, box: QRect, head: str, foot: str, ink: str, done: bool
    ) -> None:
        for text, top, height, bold in (
            (head, 0, HEADER - 3, ink != theme().muted),
            (foot, box.height() - scaled(FOOTER) - 1, FOOTER, False),
        ):
            painter.setFont(font(0.95, bold=bold))
            painter.setPen(colour(ink if done or bold else theme().muted))
            line = QRect(box.left(), top, box.width(), scaled(height))
            crowded = painter.fontMetrics().horizontalAdvance(text) > box.width() - scaled(4)
            short = "Mean" if text.startswith("Mean ") else text.replace(" = ", "=")
            draw_elided(painter, line, Align.AlignCenter, short if crowded else text)

    def _cell_at(self, point: QPoint) -> tuple[int, int] | None:
        if self._snapshot is None:
            return None
        row = (point.y() - scaled(HEADER) + self._bar.value()) // self._row_height()
        for index in range(len(self.fits)):
            if self.column_box(index).contains(point):
                return index, min(max(row, 0), self._rows.count - 1)
        return None

    def _lambda_columns(self) -> dict[int, float]:
        """The λ of each column that sets it."""
        fits = enumerate(self.fits[: self.current])
        return {index: fit.lam for index, fit in fits if fit.method in ("nca", "rnca")}

    def _margin(self) -> int:
        return self._rows.margin_width((self._canvas.width() - scaled(GAP)) // (len(self.fits) + 1))

    def _column_width(self) -> int:
        room = self._canvas.width() - scaled(GAP) - self._margin()
        return max(1, room // max(len(self.fits), 1))

    def _room(self) -> int:
        return self._canvas.height() - scaled(HEADER) - scaled(FOOTER)

    def _row_height(self) -> int:
        room, width = self._room(), self._column_width()
        height, least = self._rows.height(room, width), self._kept_height + scaled(ROW_GAP)
        if isinstance(self._rows, PictureRows) and self._kept_height and height < least:
            return max(least, room // max(1, room // least))
        return height

    def lay_out(self) -> None:
        if self._snapshot is not None:
            height = self._row_height()
            self.set_scrolling(self._rows.count * height, self._room(), height // 2)


def heading(fit: Fit) -> str:
    if fit.method == "rnca":
        return f"λ = {format_number(fit.lam)}"
    return "Kernel" if fit.method == "kernel_rnca" else method_title(fit.method)


def footing(fit: Fit) -> str:
    if fit.scores is None:
        return {"waiting": "waiting", "blended": "provisional"}.get(fit.state, "training")
    if fit.collapsed:
        return "collapsed"
    return f"{100 * fit.error('test'):.1f} %" + " (limit)" * (not fit.converged)


def about(fit: Fit) -> str:
    if fit.projection is None:
        return f"{fit.title} waits for the fit that it starts from."
    values = ", ".join(f"{value:.3g}" for value in fit.singular_values[:8])
    zeros = float(np.mean(fit.projection.filters == 0))
    lines = [
        method_info(fit.method).about,
        f"Norm: {np.linalg.norm(fit.singular_values):.3g}",
        f"Singular values: {values}{', …' * (len(fit.singular_values) > 8)}",
    ]
    if not fit.converged:
        lines.append(STEP_LIMIT)
    if zeros:
        lines.append(f"Weights that are exactly zero: {100 * zeros:.0f} %")
    if fit.method == "kernel_rnca":
        lines.append("Each picture shows how much its component responds to each feature.")
    return "\n".join(lines)
