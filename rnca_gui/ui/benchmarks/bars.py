"""Grouped bars of one kind of error: a group for each table, a bar for each method."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QFontMetricsF, QHelpEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QToolTip, QWidget

from rnca_gui.learners.registry import method_info
from rnca_gui.studies.benchmarks.panels.bars import Bar, BarChart
from rnca_gui.ui.widgets.text import draw_elided, tip
from rnca_gui.ui.widgets.theme import colour, font, pen, scaled, theme

Align = Qt.AlignmentFlag
# Of a group's width.
FILLED_SHARE = 0.78
WIDEST_BAR = 56
NUMBER_GAP = 3
# In a narrower group the name is turned on its side.
NARROWEST_NAME = 40


@dataclass(frozen=True)
class _Frame:
    """Where the chart's values lie in the widget."""

    area: QRectF
    chart: BarChart
    turned: bool

    def y(self, percent: float) -> float:
        return self.area.bottom() - self.area.height() * percent / self.chart.ticks[-1]

    def group(self, index: int) -> QRectF:
        width = self.area.width() / len(self.chart.groups)
        return QRectF(self.area.left() + index * width, self.area.top(), width, self.area.height())

    def slots(self) -> Iterator[tuple[Bar, QRectF]]:
        """Each bar with its strip, from the top of the chart to the bottom."""
        for index, (_, bars) in enumerate(self.chart.groups):
            box = self.group(index)
            width = min(FILLED_SHARE * box.width() / len(bars), scaled(WIDEST_BAR))
            left = box.center().x() - width * len(bars) / 2
            for place, bar in enumerate(bars):
                yield bar, QRectF(left + place * width, box.top(), width, box.height())


class Bars(QWidget):
    """Whiskers are one standard deviation, dots are single splits, and pale bars are unfinished."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.chart = BarChart((), (0.0, 1.0))

    def set_chart(self, chart: BarChart) -> None:
        if chart != self.chart:
            self.chart = chart
            self.setAccessibleDescription(
                " ".join(bar.words for _, bars in chart.groups for bar in bars)
            )
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(scaled(180), scaled(130))

    def bar_at(self, point: QPointF) -> Bar | None:
        return next((bar for bar, slot in self._frame().slots() if slot.contains(point)), None)

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            bar = self.bar_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tip(bar.words if bar else ""), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, frame = QPainter(self), self._frame()
        painter.setFont(font(0.92))
        self._paint_scale(painter, frame)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_names(painter, frame)
        painter.setFont(font(0.85))
        for bar, slot in frame.slots():
            if bar.splits:
                _paint_bar(painter, frame, bar, slot)

    def _frame(self) -> _Frame:
        width = self.width() - scaled(36)
        turned = width < scaled(NARROWEST_NAME) * len(self.chart.groups)
        foot = scaled(64 if turned else 34)
        area = QRectF(scaled(34), scaled(16), width, self.height() - scaled(16) - foot)
        return _Frame(area, self.chart, turned)

    def _paint_scale(self, painter: QPainter, frame: _Frame) -> None:
        look, area = theme(), frame.area
        for tick in self.chart.ticks:
            y = round(frame.y(tick))
            painter.setPen(pen(look.line, 1, alpha=0.6 if tick else 1))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            painter.setPen(colour(look.muted))
            box = QRectF(0, y - scaled(10), area.left() - scaled(4), scaled(20))
            painter.drawText(box, Align.AlignRight | Align.AlignVCenter, f"{tick:g} %")

    def _paint_names(self, painter: QPainter, frame: _Frame) -> None:
        metrics, top = QFontMetricsF(painter.font()), frame.area.bottom() + scaled(3)
        room = self.height() - top
        painter.setPen(colour(theme().text))
        for index, (name, _) in enumerate(self.chart.groups):
            box = frame.group(index)
            if frame.turned:
                painter.save()
                painter.translate(box.left(), self.height())
                painter.rotate(-90)
                line, right = QRectF(0, 0, room, box.width()), Align.AlignRight | Align.AlignVCenter
                draw_elided(painter, line, right, name, Qt.TextElideMode.ElideMiddle)
                painter.restore()
                continue
            words = name.split(" ")
            cut = len(words)
            while cut > 1 and metrics.horizontalAdvance(" ".join(words[:cut])) > box.width() - 4:
                cut -= 1
            lines = [" ".join(words[:cut]), " ".join(words[cut:])]
            text = "\n".join(
                metrics.elidedText(line, Qt.TextElideMode.ElideRight, box.width()) for line in lines
            )
            painter.drawText(QRectF(box.left(), top, box.width(), room), Align.AlignHCenter, text)


def _paint_bar(painter: QPainter, frame: _Frame, bar: Bar, slot: QRectF) -> None:
    look, middle, width = theme(), slot.center().x(), slot.width()
    # An error of zero still shows as a sliver, unlike a bar that has not arrived.
    top = min(frame.y(bar.mean), slot.bottom() - 1.5)
    body = QRectF(middle - 0.46 * width, top, 0.92 * width, slot.bottom() - top)
    painter.fillRect(body, colour(look.card))
    painter.fillRect(body, colour(method_info(bar.method).colour, 1.0 if bar.complete else 0.4))
    if not math.isnan(bar.deviation):
        low, high = frame.y(max(0, bar.mean - bar.deviation)), frame.y(bar.mean + bar.deviation)
        cap = min(0.18 * width, scaled(5))
        painter.setPen(pen(look.text, 1.1, alpha=0.85))
        painter.drawLine(QLineF(middle, low, middle, high))
        for y in (low, high):
            painter.drawLine(QLineF(middle - cap, y, middle + cap, y))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(look.text, 0.45))
        radius = min(0.08 * width, scaled(2))
        for value in bar.splits:
            painter.drawEllipse(QPointF(middle + 0.3 * width, frame.y(value)), radius, radius)
    # Narrow bars go without the decimal, and the narrowest without a number.
    width_of = QFontMetricsF(painter.font()).horizontalAdvance
    if width_of("00") + NUMBER_GAP <= width:
        decimals = int(width_of("00.0") + NUMBER_GAP <= width)
        painter.setPen(colour(look.muted))
        box = QRectF(slot.left(), frame.y(bar.highest) - scaled(16), width, scaled(14))
        painter.drawText(box, Align.AlignCenter, f"{bar.mean:.{decimals}f}")
