"""Buttons whose words wrap: a lesson in the list, or one of a question's choices."""

from collections.abc import Callable

from PyQt6.QtCore import QSize
from PyQt6.QtWidgets import QPushButton, QSizePolicy

from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.text import describe, label
from rnca_gui.ui.widgets.theme import set_look


class LessonCard(QPushButton):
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

    def set_state(self, state: str, mark: str) -> None:
        """States: "", chosen, right, wrong."""
        self.mark.setText(mark)
        if state != self.property("state"):
            set_look(self, "state", state)
            self.setAccessibleName(f"{self.words.text()} ({state})" if state else self.words.text())
