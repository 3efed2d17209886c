"""Labels and tooltips in which users' text stays text: Qt would otherwise read it as HTML."""

import html

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QLabel, QWidget

from rnca_gui.ui.widgets.key_names import native_keys

SHORTEST_REMARK = 7


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A plain-text label. Roles: muted, small, note, section, title, large."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    return made


def tip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def describe(widget: QWidget, name: str, help_text: str) -> None:
    """Give a control its name for screen readers, and its tooltip."""
    help_text = native_keys(help_text)
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(help_text)
    widget.setToolTip(tip(help_text))


class ElidedLabel(QLabel):
    """One line of plain text that gives way when room is short. Its tooltip has all of it."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setToolTip(tip(text))
        self._text = text

    def text(self) -> str:
        return self._text

    def setText(self, text: str | None) -> None:
        """QLabel lays the window out again for each new text; here only a longer one does."""
        if (text or "") == self._text:
            return
        self._text = text or ""
        if len(self._text) > len(super().text()):
            super().setText(text)
        self.setAccessibleName(self._text)
        self.setToolTip(tip(self._text))
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent | None) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        # A stump of a remark, such as "o…", says nothing.
        if text == self._text or len(text) >= SHORTEST_REMARK or self.property("role") == "title":
            QPainter(self).drawText(area, self.alignment(), text)
