"""Buttons that carry a name and a tooltip, and follow the theme."""

from collections.abc import Callable

import qtawesome
from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QPushButton, QToolButton

from rnca_gui.ui.theme import looks, scaled, theme
from rnca_gui.ui.widgets.text import describe


def button(
    text: str, help_text: str, on_click: Callable[[], object], *, primary: bool = False
) -> QPushButton:
    made = QPushButton(text)
    made.setProperty("primary", primary)
    describe(made, text.replace("&", ""), help_text)
    made.clicked.connect(lambda: on_click())
    return made


class IconButton(QToolButton):
    """`icon` is a Material Design name, such as "play"; `ink` names a colour of the theme."""

    def __init__(
        self,
        icon: str,
        name: str,
        help_text: str,
        on_click: Callable[[], object] | None = None,
        *,
        checkable: bool = False,
        size: int = 16,
        ink: str = "muted",
    ) -> None:
        super().__init__()
        self._icon, self._size, self._ink = icon, size, ink
        self.setCheckable(checkable)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        describe(self, name, help_text)
        if on_click is not None:
            self.clicked.connect(lambda: on_click())
        looks.changed.connect(self._restyle)
        self._restyle()

    def set_icon(self, icon: str) -> None:
        if icon != self._icon:
            self._icon = icon
            self._restyle()

    def _restyle(self) -> None:
        look = theme()
        self.setIcon(
            qtawesome.icon(
                f"mdi6.{self._icon}",
                color=getattr(look, self._ink),
                color_on=look.accent,
                color_disabled=look.line,
            )
        )
        self.setIconSize(QSize(scaled(self._size), scaled(self._size)))
