"""A sample's picture, name and labels, beside the pointer."""

from itertools import islice

from PyQt6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PyQt6.QtGui import QFontMetrics, QImage, QPaintEvent
from PyQt6.QtWidgets import QWidget

from rnca_gui.render.style import Marker, class_marker
from rnca_gui.studies.faces.inspection import Sample
from rnca_gui.ui.faces.inspection.pictures import paint_picture, picture_of
from rnca_gui.ui.widgets.painting import smooth_painter
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

MOST_FACTS = 7
PICTURE, LINE, MARGIN, WIDEST, OFFSET = 72, 15, 8, 240, 14


def fact_lines(sample: Sample, most: int = MOST_FACTS) -> list[str]:
    lines = [f"{name}: {value}" for name, value in islice(sample.facts(), most + 1)]
    return lines if len(lines) <= most else [*lines[: most - 1], "…"]


class HoverCard(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)  # type: ignore[arg-type, unused-ignore]
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.lines: list[str] = []
        self._image = QImage()
        self._marker: Marker | None = None
        self.hide()

    def present(self, sample: Sample, verdict: str, point: QPoint, frame: QRect) -> None:
        """Above `point`, and between the sides of `frame`. Both are in the parent's pixels."""
        self.lines = [sample.name, *fact_lines(sample), *filter(None, [verdict])]
        self._image, self._marker = picture_of(sample), class_marker(sample.code)
        text = max(map(QFontMetrics(font(0.92, bold=True)).horizontalAdvance, self.lines))
        size = QSize(
            scaled(PICTURE + 3 * MARGIN) + min(text, scaled(WIDEST)),
            scaled(max(PICTURE, LINE * len(self.lines)) + 2 * MARGIN),
        )
        box = QRect(QPoint(), size)
        box.moveCenter(point)
        box.moveBottom(point.y() - scaled(OFFSET))
        # Within its own scatter, it does not hide the same sample in the others.
        box.moveLeft(max(box.left(), frame.left()))
        # If it is the wider, it overhangs at the left: at the right, the drawer would hide it.
        box.moveRight(max(min(box.right(), frame.right()), box.width()))
        if box.top() < 0:
            box.moveTop(point.y() + scaled(OFFSET))
        self.setGeometry(box)
        self.raise_()
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, look, margin = smooth_painter(self), theme(), scaled(MARGIN)
        painter.setPen(colour(look.muted, 0.6))
        painter.setBrush(colour(look.field))
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
        picture = QRectF(margin, margin, scaled(PICTURE), scaled(PICTURE))
        paint_picture(painter, picture, self._image, self._marker)
        left = scaled(PICTURE + 2 * MARGIN)
        for index, line in enumerate(self.lines):
            painter.setFont(font(0.92, bold=index == 0))
            painter.setPen(colour(look.text if index < 2 else look.muted))
            box = QRect(left, margin + index * scaled(LINE), self.width() - left - 4, scaled(LINE))
            flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
            draw_elided(painter, box, flags, line, Qt.TextElideMode.ElideMiddle)
