"""Lists of cards: in lines that scroll, or in a single row."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from PyQt6.QtCore import QEvent, QItemSelectionModel, QModelIndex, QRectF, QSize, Qt
from PyQt6.QtGui import QFontMetrics, QKeyEvent, QPainter, QPaintEvent, QStandardItemModel
from PyQt6.QtWidgets import (
    QListView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from rnca_gui.studies.faces.inspection.samples import Sample
from rnca_gui.ui.faces.card import LINE, Card, paint_card
from rnca_gui.ui.faces.pointing import Pointing
from rnca_gui.ui.widgets.signals import Watcher
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import SCROLL_BAR, colour, font, looks, pen, scaled, theme

Role, State, Type = Qt.ItemDataRole, QStyle.StateFlag, QEvent.Type
# In pixels: a card's width; its usual and least height, with words beneath; room for the bar.
NARROWEST, WIDEST, USUAL_HEIGHT, LEAST_HEIGHT, MARGIN = 112, 200, 146, 62, 3
KEPT_CARDS = 512
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _Model(QStandardItemModel):
    """Its rows hold no items, so that there can be very many."""

    card: Callable[[int], Card]
    card_size = QSize(1, 1)

    def data(self, index: QModelIndex, role: int = 0) -> str | QSize | None:
        if role in (Role.ToolTipRole, Role.AccessibleTextRole):
            words = self.card(index.row()).words
            return tip(words) if role == Role.ToolTipRole else words
        return self.card_size if role == Role.SizeHintRole else None


class _Painter(QStyledItemDelegate):
    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        cards, box, state = option.widget, QRectF(option.rect), option.state
        assert painter is not None and isinstance(cards, Cards)
        card, focused = cards.card(index.row()), State.State_HasFocus in state
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = State.State_Selected in state
        if focused or selected or (card.sample and State.State_MouseOver in state):
            painter.setBrush(colour(theme().tint, float(selected)))
            painter.setPen(pen(theme().accent, 2 if focused else 1))
            painter.drawRoundedRect(box.adjusted(1, 1, -1, -1), 5, 5)
        painter.setFont(font(cards.type_size))
        paint_card(
            painter, box.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN), card, scaled(cards.beside)
        )


class Cards(QListView):
    """Only those in view are made. Without any, it shows its hint. Enter inspects a sample.

    With `beside`, the words stand beside pictures with that side.
    """

    type_size = 0.9

    def __init__(self, name: str, pointing: Pointing, beside: int = 0) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.beside, self._pointing = beside, pointing
        self.hint = ""
        self._texts: Sequence[str] = ()
        # What each key does.
        self.keys: dict[int, Callable[[], object]] = dict.fromkeys(ENTER, self.inspect)
        self._model, canvas = _Model(0, 1, self), QWidget()
        self.selection = QItemSelectionModel(self._model)
        self.setViewport(canvas)
        self.setModel(self._model)
        self.setSelectionModel(self.selection)
        self.setItemDelegate(_Painter(self))
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMouseTracking(True)
        canvas.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.entered.connect(lambda index: pointing.point_at(self.card(index.row()).sample))
        self.selection.currentChanged.connect(self._point_at_current)
        Watcher(self, self._point_at_current, Type.FocusIn, Type.FocusOut, Type.Leave)
        Watcher(self, self._fit, Type.Resize)
        looks.changed.connect(self._fit)

    @property
    def count(self) -> int:
        return self._model.rowCount()

    @property
    def chosen(self) -> list[int]:
        return sorted(index.row() for index in self.selectedIndexes())

    @property
    def current(self) -> Sample | None:
        index = self.currentIndex().row()
        return self.card(index).sample if 0 <= index < self.count else None

    def card(self, index: int) -> Card:
        return self._model.card(index)

    def set_cards(self, count: int, card: Callable[[int], Card], hint: str = "") -> None:
        """The selection and the scrolling stay, as far as there are cards."""
        # Removing rows moves the cursor, which asks for the cards that they had.
        self._model.setRowCount(min(count, self.count))
        self._model.card, self.hint = lru_cache(KEPT_CARDS)(card), "" if count else hint
        self._model.setRowCount(count)
        self._fit()

    def list_cards(self, cards: Sequence[Card], hint: str = "") -> None:
        self.set_cards(len(cards), cards.__getitem__, hint)

    def make_room_for(self, *texts: str) -> None:
        """Widen the next cards for lines such as these."""
        self._texts = texts

    def go_to(self, index: int) -> None:
        """Move the cursor to this card, or to the last if there are not so many."""
        at = self._model.index(min(index, self.count - 1), 0)
        selects = self.selectionMode() != self.SelectionMode.NoSelection
        flags = self.selection.SelectionFlag
        self.selection.setCurrentIndex(at, flags.ClearAndSelect if selects else flags.Clear)
        self.scrollTo(at)

    def inspect(self) -> None:
        self._pointing.chosen.emit(self.current)

    def moveCursor(
        self, action: QListView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        """Left and right go on to the next line."""
        step = {self.CursorAction.MoveLeft: -1, self.CursorAction.MoveRight: 1}.get(action)
        if step is None:
            return super().moveCursor(action, modifiers)
        return self._model.index(self.currentIndex().row() + step, 0)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        held = event and event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if event is not None and not held and event.key() in self.keys:
            self.keys[event.key()]()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        painter = QPainter(self.viewport())
        painter.setPen(colour(theme().accent if self.hasFocus() else theme().muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect(), flags, self.hint)

    def _point_at_current(self) -> None:
        self._pointing.point_at(self.current if self.hasFocus() else None)

    def _fit(self) -> None:
        self._model.card_size = self._card_size()
        self.scheduleDelayedItemsLayout()

    def _card_size(self) -> QSize:
        """Whole cards fill the view across and, with their words beneath, down too."""
        text = max(map(QFontMetrics(font(0.9)).horizontalAdvance, self._texts), default=0)
        needed = min(max(text + scaled(1.08 * self.beside + 5), scaled(NARROWEST)), scaled(WIDEST))
        room = self.width() - SCROLL_BAR - MARGIN
        lines = round(self.height() / scaled(USUAL_HEIGHT) + 0.2)
        height = max(self.height() // max(1, lines), scaled(LEAST_HEIGHT))
        if self.beside:
            height = scaled(self.beside) + 2 * MARGIN
        return QSize(room // max(1, room // needed), height)


class Strip(Cards):
    """One row with room for so many cards, whose pictures have at most this side."""

    type_size = 0.82

    def __init__(self, name: str, pointing: Pointing, side: int, across: int) -> None:
        super().__init__(name, pointing)
        self._side, self._across = side, across
        self.setWrapping(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def _card_size(self) -> QSize:
        width, lines = self.width() // self._across, len(self.card(0).lines) if self.count else 1
        self.setFixedHeight(min(width, scaled(self._side)) + lines * scaled(LINE))
        return QSize(width, self.height())
