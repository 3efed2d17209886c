"""Buttons whose words wrap: a lesson in the list, or one of a question's choices."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, QSize, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QPushButton, QSizePolicy

from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.text import describe, label


def is_enter(event: QEvent | None) -> bool:
    """Outside a dialog, Qt's buttons answer only to the space bar."""
    if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
        return False
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Card(QPushButton):
    def __init__(
        self, mark: str, words: str, detail: str, help_text: str, on_click: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.mark = label(mark, "section")
        self.words = label(words, "title" if detail else "", wrap=True)
        lines = column(self.words, spacing=1)
        if detail:
            lines.addWidget(label(detail, "muted", wrap=True))
        self._layout = row(self.mark, (lines, 1), spacing=9)
        self._layout.setContentsMargins(10, 6, 8, 6)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        describe(self, words, help_text)
        self.clicked.connect(lambda: on_click())

    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._layout.minimumSize()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if is_enter(event):
            self.click()
        else:
            super().keyPressEvent(event)

    def set_state(self, state: str, mark: str) -> None:
        """States: "", chosen, right, wrong."""
        self.mark.setText(mark)
        if state != self.property("state") and (style := self.style()) is not None:
            self.setProperty("state", state)
            self.setAccessibleName(f"{self.words.text()} ({state})" if state else self.words.text())
            style.polish(self)
            self.update()
