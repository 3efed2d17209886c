"""Samples as small pictures: singly, on a card beside the pointer, and in captioned rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
from PyQt6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QFontMetrics, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from rnca_gui.arrays import Array, Floats
from rnca_gui.render.image_grid import bars_mask
from rnca_gui.render.style import Marker, class_marker
from rnca_gui.studies.faces.inspection.samples import NewPhoto, Sample, mean_of
from rnca_gui.ui.plots.grid_view import image_of
from rnca_gui.ui.plots.layers import paint_marker
from rnca_gui.ui.widgets.painting import ScrollCanvas, blank_image, smooth_painter
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, pen, scaled, theme


def picture_of(who: Sample | NewPhoto) -> QImage:
    if isinstance(who, Sample) and who.pixels is None:
        return bars_image(who.features - mean_of(who.task))
    return photo_image(np.asarray(who.pixels))


def photo_image(pixels: Array) -> QImage:
    return image_of(pixels / 127.5 - 1, pixels.shape, 1)


def bars_image(values: Floats) -> QImage:
    """Up for a positive value and down for a negative one, the longest filling the height."""
    mask = bars_mask(values)
    side = len(mask)
    image = QImage(mask.tobytes(), side, side, side, QImage.Format.Format_Indexed8)
    image.setColorTable([colour(theme().window).rgb(), colour(theme().muted).rgb()])
    return image.convertToFormat(QImage.Format.Format_RGB32)


def paint_badge(painter: QPainter, marker: Marker, centre: QPointF, size: float, edge: str) -> None:
    """A marker with an edge that sets it off from whatever lies beneath."""
    device = painter.device()
    badge = _badge(marker, round(size), edge, device.devicePixelRatioF() if device else 1.0)
    half = round(size) + 2
    painter.drawImage(centre - QPointF(half, half), badge)


@lru_cache(maxsize=256)
def _badge(marker: Marker, size: int, edge: str, ratio: float) -> QImage:
    half = size + 2
    badge = blank_image(2 * half, 2 * half, ratio)
    with smooth_painter(badge) as painter:
        paint_marker(painter, Marker(edge, marker.shape), QPointF(half, half), 1.42 * size)
        paint_marker(painter, marker, QPointF(half, half), size)
    return badge


def paint_picture(
    painter: QPainter, box: QRectF, image: QImage, marker: Marker | None = None, smooth: bool = True
) -> QRectF:
    """As large as fits in `box`, with the marker on its lower left corner. Gives its place."""
    zoom = min(box.width() / image.width(), box.height() / image.height())
    place = QRectF(0, 0, zoom * image.width(), zoom * image.height())
    place.moveCenter(box.center())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
    painter.drawImage(place, image)
    if marker is not None:
        size = min(scaled(8), box.height() / 4)
        centre = place.bottomLeft() + QPointF(0.6 * size, -0.6 * size)
        paint_badge(painter, marker, centre, size, theme().card)
    return place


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


Key, Align, Elide = Qt.Key, Qt.AlignmentFlag, Qt.TextElideMode
CAPTION, SPACE = 14, 4
# Of text beside a picture.
LINES = 4
KEPT_TILES = 256


@dataclass(frozen=True)
class Tile:
    image: QImage
    caption: str
    # For the tooltip, and for screen readers.
    words: Callable[[], str]
    # Only samples have one. Other pictures are not smoothed.
    marker: Marker | None = None
    # Written into the picture.
    name: str = ""
    # Beside the picture, under the caption. `alarm` is the index of one in the colour of errors.
    lines: tuple[str, ...] = ()
    alarm: int | None = None


def sample_tile(sample: Sample, caption: str) -> Tile:
    def words() -> str:
        return "\n".join([sample.name, *fact_lines(sample)])

    # A row's bars, unlike a face, do not say which it is.
    name = sample.name if sample.pixels is None and caption != sample.name else ""
    return Tile(picture_of(sample), caption, words, class_marker(sample.code), name)


def _paint_lines(painter: QPainter, box: QRectF, tile: Tile) -> None:
    look, height = theme(), box.height() / LINES
    for number, text in enumerate((tile.caption, *tile.lines)):
        painter.setPen(
            colour(look.error if number - 1 == tile.alarm else look.muted if number else look.text)
        )
        line = QRectF(box.left(), box.top() + number * height, box.width(), height)
        # File names differ most at their end.
        mode = Elide.ElideRight if number else Elide.ElideMiddle
        draw_elided(painter, line, Align.AlignVCenter | Qt.TextFlag.TextDontClip, text, mode)


def _blank(_: int) -> Tile:
    return Tile(QImage(), "", str)


class Tiles(ScrollCanvas):
    """With `across`, it is a single row with room for that many.

    With `beside`, the captions stand beside the pictures, and have at least that many pixels.
    """

    chosen = Signal(int)
    # The tile under the pointer or the keyboard's cursor; -1 for none.
    pointed = Signal(int)

    def __init__(self, name: str, side: int, across: int = 0, beside: int = 0) -> None:
        super().__init__(name)
        self._beside = self._usual = beside
        self._canvas.setMouseTracking(True)
        self.count = self._cursor = 0
        self.tile: Callable[[int], Tile] = _blank
        self._side, self._across, self._pointed = side, across, -1
        if across:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def set_tiles(self, count: int, tile: Callable[[int], Tile]) -> None:
        self.count, self.tile = count, lru_cache(KEPT_TILES)(tile)
        self._cursor = min(self._cursor, max(count - 1, 0))
        self.lay_out()

    def fit_captions(self, longest: str) -> None:
        """Widen the room beside the pictures for this text, up to twice the usual."""
        width = QFontMetrics(font(0.9)).horizontalAdvance(longest) + SPACE
        self._beside = min(max(round(width / theme().scale), self._usual), 2 * self._usual)

    def clear(self) -> None:
        self.set_tiles(0, _blank)

    def to_top(self) -> None:
        self._cursor = 0
        self._bar.setValue(0)

    def box(self, index: int) -> QRect:
        line, place = divmod(index, self._columns())
        width, height = self._canvas.width() // self._columns(), self._height()
        return QRect(place * width, line * height - self._bar.value(), width, height)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, columns = QPainter(self._canvas), self._columns()
        painter.setFont(font(0.9 if self._beside else 0.82))
        metrics, muted = painter.fontMetrics(), colour(theme().muted)
        first = self._bar.value() // self._height() * columns
        last = first + (self._canvas.height() // self._height() + 2) * columns
        for index in range(first, min(last, self.count)):
            box = self.box(index)
            if not box.intersects(event.rect() if event else box):
                continue
            tile = self.tile(index)
            area = QRectF(box.adjusted(SPACE // 2, SPACE // 2, -SPACE // 2, -scaled(CAPTION)))
            if self._beside:
                area.setSize(QSizeF(scaled(self._side), scaled(self._side)))
            place = paint_picture(painter, area, tile.image, tile.marker, tile.marker is not None)
            if index == self._pointed or (self.hasFocus() and index == self._cursor):
                painter.setPen(pen(theme().accent))
                painter.drawRect(place)
            painter.setPen(muted)
            if tile.name:
                strip = QRectF(place.left(), place.top(), place.width(), metrics.height())
                painter.fillRect(strip, colour(theme().window, 0.85))
                draw_elided(painter, strip, Align.AlignCenter, tile.name, Elide.ElideLeft)
            if self._beside:
                _paint_lines(
                    painter, QRectF(box).adjusted(area.width() + SPACE + 2, 1, -2, -1), tile
                )
            else:
                draw_elided(painter, box, Align.AlignHCenter | Align.AlignBottom, tile.caption)

    def tip_at(self, point: QPoint) -> str:
        index = self._at(point)
        return self.tile(index).words() if index >= 0 else ""

    def viewportEvent(self, event: QEvent | None) -> bool:
        if isinstance(event, QMouseEvent):
            index = self._at(event.position().toPoint())
            self._point(index)
            pressed = event.type() == QEvent.Type.MouseButtonPress
            if pressed and event.button() == Qt.MouseButton.LeftButton and index >= 0:
                self._cursor = index
                self.chosen.emit(index)
        elif event is not None and event.type() == QEvent.Type.Leave:
            self._point(-1)
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        columns = self._columns()
        page = columns * max(1, self._canvas.height() // self._height())
        moves: dict[int, int] = {
            Key.Key_Left: -1,
            Key.Key_Right: 1,
            Key.Key_Up: -columns,
            Key.Key_Down: columns,
            Key.Key_PageUp: -page,
            Key.Key_PageDown: page,
            Key.Key_Home: -self.count,
            Key.Key_End: self.count,
        }
        key = event.key() if event and self.count else 0
        if key in moves:
            self._cursor = min(max(self._cursor + moves[key], 0), self.count - 1)
            box = self.box(self._cursor)
            beyond = min(box.top(), 0) + max(box.bottom() - self._canvas.height(), 0)
            self._bar.setValue(self._bar.value() + beyond)
            self.setAccessibleDescription(self.tile(self._cursor).words())
            self._point(self._cursor)
        elif key in (Key.Key_Return, Key.Key_Enter):
            self.chosen.emit(self._cursor)
        else:
            super().keyPressEvent(event)

    def _point(self, index: int) -> None:
        if index != self._pointed:
            self._pointed = index
            self.pointed.emit(index)
            self._canvas.update()

    def _at(self, point: QPoint) -> int:
        line, columns = (point.y() + self._bar.value()) // self._height(), self._columns()
        indices = range(max(line, 0) * columns, min((line + 1) * columns, self.count))
        return next((index for index in indices if self.box(index).contains(point)), -1)

    def _columns(self) -> int:
        return self._across or max(
            1, self._canvas.width() // (scaled(self._side + self._beside) + SPACE)
        )

    def _height(self) -> int:
        side = scaled(self._side)
        if self._across:
            side = min(side, max(self.width() // self._across - SPACE, 8))
        return side + (SPACE + 2 if self._beside else SPACE // 2 + scaled(CAPTION))

    def lay_out(self) -> None:
        if self._across:
            self.setFixedHeight(self._height())
        else:
            lines = -(-self.count // self._columns())
            self.set_scrolling(lines * self._height(), self._canvas.height(), self._height() // 3)
        self._canvas.update()
