"""A part of a workspace that a lesson can point at or cover."""

from collections.abc import Callable
from dataclasses import dataclass

from PyQt6.QtCore import QMargins, QPoint, QRect
from PyQt6.QtWidgets import QWidget


@dataclass(frozen=True)
class Target:
    # Some widgets come and go with the results, so they are asked for each time.
    widgets: Callable[[], list[QWidget]]
    # From the box around the widgets to the box that is meant.
    shape: Callable[[QRect], QRect] = QRect

    @classmethod
    def around(cls, *widgets: QWidget, margins: tuple[int, ...] = (0, 0, 0, 0)) -> "Target":
        return cls(lambda: list(widgets), lambda box: box.marginsAdded(QMargins(*margins)))

    def area(self, within: QWidget) -> QRect:
        """Empty while none of it is on screen."""
        box = QRect()
        for widget in self.widgets():
            if widget.isVisible():
                box |= _unclipped(widget, within)
        return box if box.isEmpty() else self.shape(box)


def _unclipped(widget: QWidget, within: QWidget) -> QRect:
    """What its ancestors, such as a scrolled panel, leave of a widget."""
    box = within.rect()
    part: QWidget | None = widget
    while part is not None and part is not within:
        box &= QRect(part.mapTo(within, QPoint()), part.size())
        part = part.parentWidget()
    return box
