"""Lets several pages of a panel share one tab, so that its heading stays short."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QMenu, QToolButton

from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.theme import scaled

# In a narrower panel, the button is only its arrow, and the first tab may have a shorter title.
WORD_FROM_WIDTH = 420


class MoreTabs(IconButton):
    """Its menu lists the pages. Of these, only the one that was last on show has a tab."""

    def __init__(self, panel: Panel, keys: Sequence[str], name: str, short_title: str = "") -> None:
        titles = "; ".join(panel.titles[key] for key in keys)
        super().__init__("chevron-down", name, f"{titles}.", size=14)
        self._short_title = short_title
        self.setObjectName("more")
        self.setText("More")
        self._panel, self._keys = panel, keys
        self.choices = QMenu(self)
        for key in keys:
            self.choices.addAction(panel.titles[key], partial(panel.turn_to, key))
        self.setMenu(self.choices)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        panel.tabs.currentChanged.connect(self._follow)
        panel.installEventFilter(self)
        self.give_tab(keys[0])

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QResizeEvent):
            style, roomy = Qt.ToolButtonStyle, event.size().width() >= scaled(WORD_FROM_WIDTH)
            self.setToolButtonStyle(
                style.ToolButtonTextBesideIcon if roomy else style.ToolButtonIconOnly
            )
            title = next(iter(self._panel.titles.values()))
            self._panel.tabs.setTabText(0, title if roomy else self._short_title or title)
        return False

    def give_tab(self, key: str) -> None:
        pages, tabs = list(self._panel.pages), self._panel.tabs
        # Qt lays the tabs out again only if the last call changes something.
        for each in sorted(
            self._keys, key=lambda k: tabs.isTabVisible(pages.index(k)) != (k == key)
        ):
            tabs.setTabVisible(pages.index(each), each == key)
        tabs.updateGeometry()

    def _follow(self) -> None:
        if self._panel.key in self._keys:
            self.give_tab(self._panel.key)
