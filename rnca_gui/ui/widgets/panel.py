"""The card around a view: a title, tools, a badge while unfinished, and a hint when empty."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QStackedLayout, QTabBar, QWidget

from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.text import ElidedLabel, describe, label, tip


class Panel(QFrame):
    """`key` names the view for lessons and exports. `add_page` turns the title into tabs."""

    def __init__(self, key: str, title: str, body: QWidget, help_text: str = "") -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setAccessibleName(title)
        self.pages = {key: body}
        self.title = label(title, "title")
        self.title.setToolTip(tip(help_text))
        self.tabs = QTabBar()
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.addTab(title)
        self.tabs.setTabToolTip(0, tip(help_text))
        describe(self.tabs, "Plot", "Choose what this panel shows.")
        self.tabs.hide()
        self.caption = ElidedLabel(role="small")
        self.badge = label(role="note")
        self.tools = row(spacing=2)
        self.hint = label(wrap=True)
        self.hint.setObjectName("hint")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedLayout()
        self.tabs.currentChanged.connect(self._show_page)
        header = row(self.title, self.tabs, (self.caption, 1), self.badge, self.tools, spacing=8)
        layout = column(header, (self._stack, 1), spacing=2)
        layout.setContentsMargins(10, 6, 8, 6)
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
        self.title.hide()
        self.tabs.show()

    def turn_to(self, key: str) -> None:
        self.tabs.setCurrentIndex(list(self.pages).index(key))

    def set_caption(self, text: str) -> None:
        self.caption.setText(text)
        self.caption.setToolTip(tip(text))

    def set_hint(self, text: str) -> None:
        """Show a hint in place of the view. Empty text brings the view back."""
        self.hint.setText(text)
        self._show_page()

    def _show_page(self) -> None:
        self._stack.setCurrentWidget(self.hint if self.hint.text() else self.pages[self.key])
