"""A lesson's prose as a label, with live numbers and typeset formulas."""

import html
import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QBuffer, QEvent, QPointF, Qt
from PyQt6.QtGui import QFontMetricsF, QImage, QPainter, QPainterPath, QPolygonF
from PyQt6.QtWidgets import QLabel

from rnca_gui.lessons.formulas import outlines
from rnca_gui.lessons.markup import Block, Prose, Span, contents
from rnca_gui.lessons.visit import Reading
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

TEXT_SIZE = 1.08
# The formula font's letters are smaller than the text's at the same size.
FORMULA_SIZE = 1.2 * TEXT_SIZE
LINE = 18
# A formula's picture is padded, and would otherwise push its line away from the others.
FIXED_LINES = "line-height: {}px; -qt-line-height-type: fixed"
Read = Callable[[str], Reading]


class ProseLabel(QLabel):
    def __init__(self, room: Callable[[], int]) -> None:
        """`room` gives the width that a formula may take."""
        super().__init__()
        self._room = room
        self._shown: tuple[Prose, Read] | None = None
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setWordWrap(True)
        # For the subscripts of the last line.
        self.setContentsMargins(0, 0, 0, 2)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)

    def set_prose(self, prose: Prose, read: Read, *, bold: bool = False) -> None:
        self._shown, self._bold = (prose, read), bold
        self.setVisible(bool(prose))
        blocks = "".join(self._block(block, read, index) for index, block in enumerate(prose))
        style = f"font-size: {font(TEXT_SIZE).pixelSize()}px; font-weight: {600 if bold else 400}"
        self.setText(f'<div style="{style}">{blocks}</div>')
        self.setAccessibleName("\n".join(_plain(block, read) for block in prose))

    def event(self, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.DevicePixelRatioChange and self._shown:
            hidden = self.isHidden()
            self.set_prose(*self._shown, bold=self._bold)
            self.setHidden(hidden)
        return super().event(event)

    def _block(self, block: Block, read: Read, index: int) -> str:
        inside = "".join(self._span(span, read) for span in block.spans)
        gap = scaled(7) if index else 0
        lines = "" if block.kind == "formula" else FIXED_LINES.format(_line_height(block))
        style = f'style="margin-top: {gap}px; margin-bottom: 0; {lines}"'
        if block.kind == "item":
            cells = f'<td width="{scaled(14)}">•</td><td>{inside}</td>'
            return f'<table {style} cellspacing="0"><tr>{cells}</tr></table>'
        return f'<p {style} align="{"center" if block.kind == "formula" else "left"}">{inside}</p>'

    def _span(self, span: Span, read: Read) -> str:
        look = theme()
        if span.kind == "formula":
            x_height = QFontMetricsF(font(TEXT_SIZE)).xHeight()
            size, ratio = font(FORMULA_SIZE).pixelSize(), self.devicePixelRatioF()
            return _formula_tag(span.content, size, x_height, self._room(), look.text, ratio)
        words = html.escape(span.content)
        if span.kind == "value":
            reading = read(span.content)
            style = f"color: {look.accent}" if reading.final else f"color: {look.muted}"
            style += "" if reading.final else "; font-style: italic"
            words = f'<span style="{style}">{html.escape(reading.words)}</span>'
        words = f"<b>{words}</b>" if span.bold else words
        return f"<i>{words}</i>" if span.italic else words


def _line_height(block: Block) -> int:
    formulas = [np.concatenate(outlines(each)) for each in contents((block,), "formula")]
    tallest = max((np.ptp(corners[:, 1]) for corners in formulas), default=0)
    return max(scaled(LINE), math.ceil(tallest * font(FORMULA_SIZE).pixelSize()))


def _plain(block: Block, read: Read) -> str:
    return "".join(read(s.content).words if s.kind == "value" else s.content for s in block.spans)


def typeset(
    formula: str, size: float, x_height: float, room: int, ink: str, ratio: float
) -> QImage:
    """Padded so that its baseline meets the text's when Qt aligns it by the middle."""
    polygons = outlines(formula)
    corners = np.concatenate(polygons)
    (left, bottom), (right, top) = corners.min(axis=0), corners.max(axis=0)
    size = min(size, (room - 2) / max(right - left, 1e-3))
    # A picture taller than the text has its middle a quarter of the x-height above the baseline.
    lift = x_height / 4
    half = math.ceil(max(top * size - lift, lift - bottom * size, 1.4 * x_height) + 0.5)
    width = math.ceil((right - left) * size) + 2
    image = QImage(round(width * ratio), round(2 * half * ratio), QImage.Format.Format_ARGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for polygon in polygons:
        places = (polygon - (left, 0)) * (size, -size) + (1, round(half + lift))
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in places.tolist()]))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(path, colour(ink))
    return image


@lru_cache(maxsize=128)
def _formula_tag(
    formula: str, size: float, x_height: float, room: int, ink: str, ratio: float
) -> str:
    image, buffer = typeset(formula, size, x_height, room, ink, ratio), QBuffer()
    image.save(buffer, "PNG")
    data, shown = buffer.data().toBase64().data().decode(), image.deviceIndependentSize().toSize()
    return (
        f'<img src="data:image/png;base64,{data}" width="{shown.width()}" '
        f'height="{shown.height()}" style="vertical-align: middle">'
    )
