"""Rings around what a lesson points at, and covers over what would give its answer away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QEvent, QMargins, QObject, QPoint, QRect, QRectF, Qt
from PyQt6.QtGui import QBrush, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from rnca_gui.ui.widgets.focus import mark_as_cover
from rnca_gui.ui.widgets.painting import smooth_painter
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

COVER_WORDS = "Covered until you predict"
GLOW = 3
_Type = QEvent.Type
MOVES = (_Type.Move, _Type.Resize, _Type.Show, _Type.Hide, _Type.LayoutRequest)


@dataclass(frozen=True)
class Target:
    """A part of a workspace that a lesson can point at or cover."""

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


class Mark(QWidget):
    def __init__(self, workspace: QWidget, target: Target, covering: bool) -> None:
        super().__init__(workspace)  # type: ignore[arg-type, unused-ignore]
        self.target, self.covering = target, covering
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not covering)
        if covering:
            self.setAccessibleName(COVER_WORDS)
            mark_as_cover(self)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        look, painter = theme(), smooth_painter(self)
        box = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        if not self.covering:
            for alpha, width in ((0.22, 2 * GLOW), (1.0, scaled(2.4))):
                painter.setPen(QPen(colour(look.accent, alpha), width))
                painter.drawRoundedRect(box.adjusted(GLOW, GLOW, -GLOW, -GLOW), 7, 7)
            return
        painter.setPen(colour(look.line))
        for brush in (QBrush(colour(look.card)), QBrush(colour(look.tint, 0.55))):
            painter.setBrush(brush)
            painter.drawRoundedRect(box, 7, 7)
        painter.setPen(colour(look.muted))
        painter.setFont(font())
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, COVER_WORDS)


class LessonMarks(QObject):
    """Keeps the marks on their targets as the layout moves."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)  # type: ignore[arg-type, unused-ignore]
        self.shown: list[Mark] = []
        self._watched: set[QWidget] = set()
        self._soon = timer(self, self.place, once=True)

    def show(self, workspace: QWidget, rings: Sequence[Target], covers: Sequence[Target]) -> None:
        self.clear()
        self.shown = [Mark(workspace, target, True) for target in covers]
        self.shown += [Mark(workspace, target, False) for target in rings]
        self.place()

    def clear(self) -> None:
        for widget in self._watched:
            widget.removeEventFilter(self)  # type: ignore[arg-type, unused-ignore]
        for mark in self.shown:
            mark.hide()
            mark.deleteLater()
        self.shown, self._watched = [], set()

    def place(self) -> None:
        ring: Mark | None = None
        for mark in self.shown:
            workspace = mark.parentWidget()
            assert workspace is not None
            area, glow = mark.target.area(workspace), 0 if mark.covering else GLOW
            mark.setGeometry(area.adjusted(-glow, -glow, glow, glow))
            mark.setVisible(not area.isEmpty())
            if not mark.covering and not area.isEmpty():
                # Settings in adjacent rows share one ring.
                if ring and ring.x() == mark.x() and ring.geometry().intersects(area):
                    ring.setGeometry(ring.geometry() | mark.geometry())
                    mark.hide()
                else:
                    ring = mark
            for widget in mark.target.widgets():
                self._watch(widget)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event is not None and event.type() in MOVES:
            self._soon.start(0)
        return False

    def _watch(self, widget: QWidget | None) -> None:
        while widget is not None and widget not in self._watched:
            self._watched.add(widget)
            widget.installEventFilter(self)  # type: ignore[arg-type, unused-ignore]
            widget = widget.parentWidget()
