"""A lesson's prose as a label, with live numbers and typeset formulas."""

import html
import math
import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from markdown_it.token import Token
from PyQt6.QtCore import QBuffer, QEvent, QPointF, Qt, QUrl
from PyQt6.QtGui import QDesktopServices, QFontMetricsF, QImage, QPainterPath, QPolygonF
from PyQt6.QtWidgets import QLabel

from rnca_gui.files.lesson.markup import Prose, contents, is_web_link, outlines
from rnca_gui.files.lesson.visit import Reading
from rnca_gui.ui.widgets.painting import blank_image, smooth_painter
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

TEXT_SIZE = 1.08
# The formula font's letters are smaller than the text's at the same size.
FORMULA_SIZE = 1.2 * TEXT_SIZE
HEADING_SIZES = {"h1": 1.25, "h2": 1.16}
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
        self.linkActivated.connect(_open_link)
        self.linkHovered.connect(self._show_address)

    def set_prose(self, prose: Prose, read: Read, *, bold: bool = False) -> None:
        self._shown, self._bold = (prose, read), bold
        self.setVisible(bool(prose))
        blocks = "".join(self._block(prose, index, read) for index in range(len(prose)))
        style = f"font-size: {font(TEXT_SIZE).pixelSize()}px; font-weight: {600 if bold else 400}"
        self.setText(f'<div style="{style}">{blocks}</div>')
        self.setAccessibleName("\n".join(_plain(block, read) for block in prose if block.children))
        if contents(prose, "link_open"):
            flags = Qt.TextInteractionFlag
            self.setTextInteractionFlags(
                flags.LinksAccessibleByMouse | flags.LinksAccessibleByKeyboard
            )

    def event(self, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.DevicePixelRatioChange and self._shown:
            hidden = self.isHidden()
            self.set_prose(*self._shown, bold=self._bold)
            self.setHidden(hidden)
        return super().event(event)

    def _show_address(self, url: str) -> None:
        self.setToolTip(url and f"<p>{html.escape(url)}</p>")

    def _block(self, prose: Prose, index: int, read: Read) -> str:
        token, gap = prose[index], scaled(7)
        if token.type == "inline":
            parent = prose[index - 1]
            inside = "".join(self._span(span, read) for span in token.children or ())
            if parent.tag in ("th", "td"):
                return inside
            is_first = index == token.level  # Only its own containers come before it.
            style = f"margin-top: {0 if is_first else gap}px; margin-bottom: 0; "
            if contents((token,), "display"):
                return f'<p style="{style}" align="center">{inside}</p>'
            if parent.type == "heading_open":
                size = font(HEADING_SIZES.get(parent.tag, TEXT_SIZE)).pixelSize()
                style += f"font-size: {size}px; font-weight: 600"
            else:
                style += FIXED_LINES.format(_line_height(token))
            return f'<p style="{style}">{inside}</p>'
        if token.type.startswith(("paragraph", "heading")):
            return ""
        if token.tag in ("ul", "ol"):
            indent = scaled(14 if token.tag == "ul" else 22)
            return _tag(token, f"-qt-list-indent: 0; margin: 0 0 0 {indent}px")
        if token.tag in ("th", "td"):
            return _tag(token, f"padding: {scaled(3)}px; border: 1px solid {theme().line}")
        table = f"margin-top: {gap}px; border-collapse: collapse"
        return _tag(token, table if token.tag == "table" else "")

    def _span(self, span: Token, read: Read) -> str:
        look = theme()
        if span.tag == "a":
            return _tag(span, f"color: {look.accent}")
        if span.type in ("formula", "display"):
            x_height = QFontMetricsF(font(TEXT_SIZE)).xHeight()
            size, ratio = font(FORMULA_SIZE).pixelSize(), self.devicePixelRatioF()
            return _formula_tag(span.content, size, x_height, self._room(), look.text, ratio)
        words = html.escape(span.content) if span.type == "text" else ""
        if span.type == "value":
            reading = read(span.content)
            style = f"color: {look.accent}" if reading.final else f"color: {look.muted}"
            style += "" if reading.final else "; font-style: italic"
            words = f'<span style="{style}">{html.escape(reading.words)}</span>'
        words = f"<b>{words}</b>" if span.meta["b"] else words
        return f"<i>{words}</i>" if span.meta["i"] else words


def _tag(token: Token, style: str) -> str:
    if token.nesting < 0:
        return f"</{token.tag}>"
    attributes = token.attrs | {"style": f"{style}; {token.attrs.get('style', '')}".strip("; ")}
    written = " ".join(f'{name}="{html.escape(str(value))}"' for name, value in attributes.items())
    return f"<{token.tag} {written}>"


def _open_link(url: str) -> None:
    if is_web_link(url):
        QDesktopServices.openUrl(QUrl(url))


def _line_height(block: Token) -> int:
    formulas = [np.concatenate(outlines(each)) for each in contents((block,), "formula")]
    tallest = max((np.ptp(corners[:, 1]) for corners in formulas), default=0)
    return max(scaled(LINE), math.ceil(tallest * font(FORMULA_SIZE).pixelSize()))


def _plain(block: Token, read: Read) -> str:
    spans = [span for span in block.children or () if span.type != "emphasis"]
    text = "".join(read(s.content).words if s.type == "value" else s.content for s in spans)
    return re.sub(r"[ \t\n]+", " ", text)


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
    image = blank_image(width, 2 * half, ratio)
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for polygon in polygons:
        places = (polygon - (left, 0)) * (size, -size) + (1, round(half + lift))
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in places.tolist()]))
    with smooth_painter(image) as painter:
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
