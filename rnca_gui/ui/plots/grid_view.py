"""Draws an ImageGrid on screen. Where its columns have a λ, a click, a drag or a key chooses it."""

import numpy as np
from PyQt6.QtCore import QEvent, QPoint, QRect, QRectF, Qt
from PyQt6.QtGui import QHelpEvent, QImage, QKeyEvent, QMouseEvent, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QAbstractScrollArea, QScrollBar, QToolTip, QWidget

from rnca_gui.arrays import Floats, ImageShape
from rnca_gui.render.grid_layout import FOOTER, HEADER, Columns, wrapped_layers
from rnca_gui.render.image_grid import ImageGrid, pixels_of
from rnca_gui.render.plot import Viewport
from rnca_gui.ui.plots.layers import Canvas, image_from
from rnca_gui.ui.widgets.painting import smooth_painter
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import colour, scaled, theme

Key = Qt.Key


def image_of(
    values: Floats, shape: ImageShape, reach: float = 0.0, diverging: bool = False
) -> QImage:
    """On a scale symmetric about zero, out to `reach` or else to the largest value."""
    return image_from(
        pixels_of(values, shape, reach or float(np.abs(values).max()) or 1, diverging)
    )


class GridView(QAbstractScrollArea):
    # A setting, and the value that the user gave it.
    handled = Signal(str, object)
    # A picture was asked for: the index of its cell, and its row.
    picture_chosen = Signal(int, int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(self.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        # It scrolls by whole rows.
        self._canvas, self._bar = QWidget(), QScrollBar()
        self.setViewport(self._canvas)
        self.setVerticalScrollBar(self._bar)
        self._canvas.setAutoFillBackground(False)
        self.grid = ImageGrid()
        self.setMinimumHeight(HEADER + FOOTER + 48)

    def set_picture(self, grid: ImageGrid) -> None:
        if self.grid.current is None and grid.current is not None:
            self._canvas.setCursor(Qt.CursorShape.PointingHandCursor)
        self.grid = grid
        self._fit_bar()
        self._canvas.update()

    @property
    def columns(self) -> Columns:
        return self._columns_in(self._canvas.width())

    def column_box(self, index: int) -> QRect:
        left, width = map(scaled, self.columns.span(index))
        return QRect(left, 0, width, self._canvas.height())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit_bar()

    def viewportEvent(self, event: QEvent | None) -> bool:
        if not isinstance(event, QHelpEvent) or not self.grid.cells:
            return super().viewportEvent(event)
        cells = self.grid.cells
        index = 0 if len(cells) == 1 or self.grid.wrapped else self._cell_at(event.pos())
        QToolTip.showText(event.globalPos(), "" if index is None else tip(cells[index].tip()))
        return True

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """A click chooses a column's λ or, where that changes nothing, its picture."""
        if event is None or event.button() != Qt.MouseButton.LeftButton or self.grid.lam is None:
            super().mousePressEvent(event)
            return
        index, columns = self._cell_at(event.pos()), self.columns
        if index is None:
            return
        if self.grid.cells[index].lam in (None, self.grid.lam):
            place = int((event.pos().y() / theme().scale - columns.top) / columns.row_height)
            self.picture_chosen.emit(index, min(self._bar.value() + place, self.grid.rows - 1))
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        choosing = self.grid.lam is not None
        index = self._cell_at(event.pos()) if choosing and event and event.buttons() else None
        if index is not None and self.grid.cells[index].lam not in (None, self.grid.lam):
            self.handled.emit("lam", self.grid.cells[index].lam)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Left and Right go from column to column, and Enter opens the current picture."""
        lam, lams = self.grid.lam, [cell.lam for cell in self.grid.cells if cell.lam is not None]
        if event is None or lam is None:
            super().keyPressEvent(event)
        elif event.key() == Key.Key_Left:
            self.handled.emit("lam", max((each for each in lams if each < lam), default=lam))
        elif event.key() == Key.Key_Right:
            self.handled.emit("lam", min((each for each in lams if each > lam), default=lam))
        elif event.key() in (Key.Key_Return, Key.Key_Enter):
            self.picture_chosen.emit(self.grid.current, self._bar.value())
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, grid, look = smooth_painter(self._canvas), self.grid, theme()
        whole, unit = self._canvas.rect(), 1 / look.scale
        painter.setPen(QPen(colour(look.accent), 2.5 if self.hasFocus() else 1))
        if grid.current is not None:
            painter.setBrush(colour(look.tint))
            box = QRectF(self.column_box(grid.current))
            painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        elif self.hasFocus():
            painter.drawRect(whole)
        if not grid.cells:
            painter.setPen(colour(look.muted))
            painter.drawText(whole, Qt.AlignmentFlag.AlignCenter, grid.hint)
            return
        if grid.wrapped:
            layers, bounds = wrapped_layers(grid, unit * whole.width(), unit * whole.height())
        else:
            layers, bounds = list(self.columns.layers(self._bar.value())), self.columns.bounds
        x, y = np.reshape(bounds, (2, 2)).mean(axis=0)
        view = Viewport(x, y, unit, whole.width(), whole.height(), aspect=-1)
        Canvas(view, self.devicePixelRatioF(), look).paint(painter, layers)

    def _fit_bar(self) -> None:
        # The whole width decides. Beside a bar the pictures are lower, which can make it needless.
        policy = Qt.ScrollBarPolicy
        fits = self._rows_in_view(self.width()) >= self.grid.rows
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOff if fits else policy.ScrollBarAlwaysOn
        )
        shown = self._rows_in_view(self._canvas.width())
        self._bar.setRange(0, max(0, self.grid.rows - shown))
        self._bar.setPageStep(shown)

    def _rows_in_view(self, width: int) -> int:
        if not self.grid.cells or self.grid.wrapped:
            return self.grid.rows
        return self._columns_in(width).rows_in_view

    def _columns_in(self, width: int) -> Columns:
        """In pixels before the theme's scale."""
        scale = theme().scale
        return Columns(self.grid, width / scale, self._canvas.height() / scale)

    def _cell_at(self, point: QPoint) -> int | None:
        columns = self.columns
        place = int((point.x() / theme().scale - columns.margin) // columns.pitch)
        return columns.order[place] if 0 <= place < len(columns.order) else None
