"""Samples as cards, of which several can be selected."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, QRect, QRectF, QSize, Qt
from PyQt6.QtGui import (
    QFocusEvent,
    QFontMetrics,
    QImage,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PyQt6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from rnca_gui.render.style import Marker
from rnca_gui.ui.faces.tiles import paint_picture
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import draw_elided, tip
from rnca_gui.ui.widgets.theme import colour, font, looks, pen, scaled, theme

Role, Align, State = Qt.ItemDataRole, Qt.AlignmentFlag, QStyle.StateFlag
Elide = Qt.TextElideMode
NARROWEST, WIDEST = 112, 200
SMALLEST_PICTURE, LARGEST_PICTURE, LINE, MARGIN = 24, 96, 14, 4
KEPT_CARDS = 512


@dataclass(frozen=True)
class Card:
    picture: QImage | None
    marker: Marker | None
    # The three lines beneath the picture.
    change: str
    detail: str
    name: str
    # For the tooltip, and for screen readers.
    words: str
    # The detail says what the user has done.
    decided: bool = False
    faded: bool = False


def _no_card(_: int) -> Card:
    return Card(None, None, "", "", "", "")


class _Model(QAbstractListModel):
    count = 0
    card: Callable[[int], Card] = staticmethod(_no_card)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return self.count

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if role == Role.ToolTipRole:
            return tip(self.card(index.row()).words)
        return self.card(index.row()).words if role == Role.AccessibleTextRole else None


class _Painter(QStyledItemDelegate):
    size = QSize(1, 1)

    def __init__(self, model: _Model) -> None:
        super().__init__()
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self.size

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        card, look, line = self._model.card(index.row()), theme(), scaled(LINE)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected, focused = (
            s in option.state for s in (State.State_Selected, State.State_HasFocus)
        )
        if selected or focused:
            painter.setBrush(colour(look.tint, float(selected)))
            painter.setPen(pen(look.accent, 2 if focused else 1, alpha=1 if focused else 0.5))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(1, 1, -1, -1), 5, 5)
        box = option.rect.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        if card.picture is not None:
            painter.setOpacity(0.3 if card.faded else 1)
            area = QRectF(box.adjusted(0, 0, 0, -3 * line - 1))
            paint_picture(painter, area, card.picture, card.marker)
            painter.setOpacity(1)
        lines = (
            (card.change, look.muted if card.faded else look.text, False, Elide.ElideMiddle),
            (
                card.detail,
                look.accent if card.decided else look.muted,
                card.decided,
                Elide.ElideRight,
            ),
            (card.name, look.muted, False, Elide.ElideLeft),
        )
        for number, (text, ink, bold, elision) in enumerate(lines):
            painter.setFont(font(0.92, bold=bold))
            painter.setPen(colour(ink))
            place = QRect(box.left(), box.bottom() + 1 - (3 - number) * line, box.width(), line)
            draw_elided(
                painter, place, Align.AlignCenter | Qt.TextFlag.TextSingleLine, text, elision
            )
        painter.restore()


class Cards(QListView):
    """Only those in view are made. Without any, it shows its hint."""

    # The keyboard's focus has come or gone.
    focus_changed = Signal()

    def __init__(self, name: str, help_text: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAccessibleDescription(help_text)
        self.hint = self._widest_text = ""
        # What each key does.
        self.keys: dict[int, Callable[[], object]] = {}
        self._model = _Model(self)
        self._painter = _Painter(self._model)
        self.setModel(self._model)
        self.setItemDelegate(self._painter)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setSelectionRectVisible(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # The cards' width would otherwise depend on whether they need it.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        looks.follow(self._fit)

    @property
    def count(self) -> int:
        return self._model.count

    @property
    def chosen(self) -> Sequence[int]:
        return sorted(index.row() for index in self.selectedIndexes())

    def card(self, index: int) -> Card:
        return self._model.card(index)

    def set_cards(self, count: int, card: Callable[[int], Card], hint: str = "") -> None:
        """The selection and the scrolling stay, as far as there are cards."""
        model, old = self._model, self._model.count
        if count < old:
            model.beginRemoveRows(QModelIndex(), count, old - 1)
            model.count = count
            model.endRemoveRows()
        model.card, self.hint = lru_cache(KEPT_CARDS)(card), "" if count else hint
        if count > old:
            model.beginInsertRows(QModelIndex(), old, count - 1)
            model.count = count
            model.endInsertRows()
        viewport = self.viewport()
        if viewport is not None:
            viewport.update()

    def make_room_for(self, classes: Sequence[str]) -> None:
        """Widen the cards for a change from one of these classes to another."""
        text = " → ".join(heapq.nlargest(2, classes, key=len))
        if text != self._widest_text:
            self._widest_text = text
            self._fit()

    def clear(self, hint: str) -> None:
        self.set_cards(0, _no_card, hint)

    def go_to(self, index: int) -> None:
        """Select this card alone, or the last if there are not so many."""
        selection = self.selectionModel()
        if self.count and selection is not None:
            at = self._model.index(min(index, self.count - 1))
            selection.setCurrentIndex(at, selection.SelectionFlag.ClearAndSelect)

    def moveCursor(
        self, action: QListView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        """Left and right go on to the next line."""
        step = {self.CursorAction.MoveLeft: -1, self.CursorAction.MoveRight: 1}.get(action)
        if step is None:
            return super().moveCursor(action, modifiers)
        return self._model.index(min(max(self.currentIndex().row() + step, 0), self.count - 1))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        held = event and event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if event is not None and not held and event.key() in self.keys:
            self.keys[event.key()]()
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent | None) -> None:
        super().focusInEvent(event)
        self.focus_changed.emit()

    def focusOutEvent(self, event: QFocusEvent | None) -> None:
        super().focusOutEvent(event)
        self.focus_changed.emit()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        viewport = self.viewport()
        if self.hint and viewport is not None:
            painter = QPainter(viewport)
            painter.setPen(colour(theme().accent if self.hasFocus() else theme().muted))
            painter.drawText(
                viewport.rect(), Align.AlignCenter | Qt.TextFlag.TextWordWrap, self.hint
            )

    def minimumSizeHint(self) -> QSize:
        return QSize(scaled(NARROWEST), scaled(3 * LINE + SMALLEST_PICTURE))

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        """Whole cards fill the view, across and down."""
        room = self.maximumViewportSize()
        words = 3 * scaled(LINE) + 2 * MARGIN
        lines = max(1, round(room.height() / (words + scaled(LARGEST_PICTURE)) + 0.2))
        height = max(room.height() // lines, words + scaled(SMALLEST_PICTURE) // 2)
        needed = QFontMetrics(font(0.92)).horizontalAdvance(self._widest_text) + 3 * MARGIN
        across = room.width() // min(max(needed, scaled(NARROWEST)), scaled(WIDEST))
        width = (room.width() - 1) // max(1, across)
        self._painter.size = QSize(max(width, 1), height)
        self.scheduleDelayedItemsLayout()
