"""The card around a view: a title, tools, a badge while unfinished, and a hint when empty."""

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QFrame, QLabel, QStackedLayout, QTabBar, QWidget

from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.text import ElidedLabel, describe, label, tip
from rnca_gui.ui.widgets.theme import snug


class _Title(ElidedLabel):
    """The last of a heading to give way."""

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class Badge(QLabel):
    """A word of warning, which shrinks to a dot where it does not fit."""

    DOT = "●"

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "note")

    def setText(self, text: str | None) -> None:
        super().setText(text)
        self.setToolTip(tip(text or ""))

    def minimumSizeHint(self) -> QSize:
        dot = self.fontMetrics().horizontalAdvance(self.DOT)
        return QSize(dot if self.text() else 0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent | None) -> None:
        fits = self.fontMetrics().horizontalAdvance(self.text()) <= self.width()
        place = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        QPainter(self).drawText(self.rect(), place, self.text() if fits else self.DOT)


class Panel(QFrame):
    """`key` names the view for lessons and exports. `add_page` turns the title into tabs."""

    def __init__(self, key: str, title: str, body: QWidget, help_text: str = "") -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setAccessibleName(title)
        self.pages = {key: body}
        self.title = _Title(title, "title")
        self.title.setToolTip(tip(help_text or title))
        self.tabs = QTabBar()
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.addTab(title)
        self.tabs.setTabToolTip(0, tip(help_text))
        describe(self.tabs, f"{title} and other views", "Choose what this panel shows.")
        self.tabs.hide()
        self.caption = ElidedLabel(role="small")
        self.badge = Badge()
        self.tools = row(spacing=2)
        self.hint = label(wrap=True)
        self.hint.setObjectName("hint")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedLayout()
        self.tabs.currentChanged.connect(self._show_page)
        header = row(self.title, self.tabs, (self.caption, 1), self.badge, self.tools, spacing=8)
        layout = column(header, (self._stack, 1), spacing=2)
        layout.setContentsMargins(*map(snug, (10, 6, 8, 6)))
        self.setLayout(layout)
        # A stack shows its first page at once, which without a parent would flash as a window.
        self._stack.addWidget(self.hint)
        self._stack.addWidget(body)
        self._show_page()

    @property
    def key(self) -> str:
        """The key of the page on show."""
        return list(self.pages)[self.tabs.currentIndex()]

    def add_page(self, key: str, title: str, body: QWidget, help_text: str = "") -> None:
        self.pages[key] = body
        self._stack.addWidget(body)
        self.tabs.setTabToolTip(self.tabs.addTab(title), tip(help_text))
        self.show_tabs(True)

    def show_tabs(self, shown: bool) -> None:
        """Without them, it is its first page under a plain title."""
        self.title.setHidden(shown)
        self.tabs.setVisible(shown)
        if not shown:
            self.tabs.setCurrentIndex(0)

    def turn_to(self, key: str) -> None:
        self.tabs.setCurrentIndex(list(self.pages).index(key))

    def set_caption(self, text: str) -> None:
        self.caption.setText(text)

    def set_hint(self, text: str) -> None:
        """Show a hint in place of the view. Empty text brings the view back."""
        self.hint.setText(text)
        self._show_page()

    def _show_page(self) -> None:
        self._stack.setCurrentWidget(self.hint if self.hint.text() else self.pages[self.key])
