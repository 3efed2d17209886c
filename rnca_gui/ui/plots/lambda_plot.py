"""Errors against λ, with a cursor that is the same value as the slider."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QMouseEvent

from rnca_gui.arrays import Floats
from rnca_gui.settings.text import format_number
from rnca_gui.studies.lambda_scale import ZERO_SHARE, LambdaScale
from rnca_gui.ui.plots.pens import pen
from rnca_gui.ui.plots.plot import Plot
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import describe
from rnca_gui.ui.widgets.theme import colour, scaled, theme

SNAP_PIXELS = 6


@dataclass(frozen=True, eq=False)
class Curve:
    """Errors as shares of 1; NaN where there is none yet."""

    x: Sequence[float] | Floats
    errors: Sequence[float] | Floats
    colour: str
    dashed: bool = False
    dots: bool = True
    # Half the height of a band around the curve.
    band: Floats | None = None


class ErrorPlot(Plot):
    """Error curves in per cent. Extend `position` for another horizontal scale."""

    def __init__(self, name: str, x_title: str, y_title: str = "error, %") -> None:
        super().__init__(name, x_title, y_title)
        self._drawn: list[tuple[pg.PlotCurveItem, pg.ScatterPlotItem, pg.PlotCurveItem]] = []
        # What each line shows now: setting a pyqtgraph item again costs a millisecond.
        self._looks: dict[pg.PlotCurveItem, object] = {}
        self.box.disableAutoRange()

    def position(self, x: float) -> float:
        return x

    def set_curves(self, curves: Sequence[Curve]) -> None:
        while len(self._drawn) < len(curves):
            band = pg.PlotCurveItem(pen=None, fillLevel="enclosed")
            self._drawn.append((pg.PlotCurveItem(), pg.ScatterPlotItem(pen=None), band))
            for item in reversed(self._drawn[-1]):
                self.addItem(item)
        for index, items in enumerate(self._drawn):
            for item in items:
                item.setVisible(index < len(curves))
        top = 1.0
        for curve, (line, dots, band) in zip(curves, self._drawn, strict=False):
            y = 100 * np.asarray(curve.errors, float)
            known = np.isfinite(y)
            x, y = np.array([self.position(value) for value in curve.x])[known], y[known]
            half = 0 * y if curve.band is None else 100 * np.nan_to_num(curve.band[known])
            top = max(top, float(np.max(y + half, initial=0)))
            dots.setVisible(curve.dots)
            band.setVisible(curve.band is not None and len(x) > 1)
            look = (np.r_[x, y, half].tobytes(), curve.colour, curve.dashed, theme())
            if self._looks.get(line) == look:
                continue
            self._looks[line] = look
            line.setData(x, y, pen=pen(curve.colour, dashed=curve.dashed))
            dots.setData(x, y, size=scaled(6), brush=colour(curve.colour))
            band.setData(np.r_[x, x[::-1]], np.r_[y + half, (y - half)[::-1]])
            band.setBrush(colour(curve.colour, 0.16))
        # Whole steps, so that the axis does not shiver while the curves move.
        step = 10 if top > 20 else 5
        self.box.setYRange(0, step * math.ceil(top / step), padding=0.05)


class LambdaPlot(ErrorPlot):
    lam_chosen = Signal(float)

    def __init__(self, most_ticks: int = 9) -> None:
        super().__init__("Error against λ", "")
        self._most_ticks = most_ticks
        describe(self, "Error against λ", "Click or drag to set λ.")
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self._scale = LambdaScale(1, 10)
        self._cursor = pg.InfiniteLine(angle=90)
        self._cursor.setZValue(-1)
        self.addItem(self._cursor, ignoreBounds=True)

    def position(self, x: float) -> float:
        """As on the slider."""
        return self._scale.share_of(x) if x > 0 else ZERO_SHARE

    def set_scale(self, scale: LambdaScale, lam: float) -> None:
        """Call it before `set_curves`."""
        if scale != self._scale:
            self._scale = scale
            marks = (0.0,) * scale.zero_stop + scale.marks
            ticks = [(self.position(mark), format_number(mark)) for mark in marks]
            stride = math.ceil(len(ticks) / self._most_ticks) or 1
            self.plotItem.getAxis("bottom").setTicks([ticks[::stride]])
            left = self.position(0 if scale.zero_stop else scale.low)
            self.box.setXRange(left, self.position(scale.high), padding=0.05)
        self._cursor.setPen(pen(theme().accent, 2, alpha=0.45))
        self._cursor.setValue(self.position(lam))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons() & Qt.MouseButton.LeftButton:
            return
        x = self.box.mapSceneToView(self.mapToScene(event.position().toPoint())).x()
        scale, reach = self._scale, SNAP_PIXELS * self.box.viewPixelSize()[0]
        near = [mark for mark in scale.marks if abs(self.position(mark) - x) <= reach]
        if scale.zero_stop and x < (self.position(0) + self.position(scale.low)) / 2:
            self.lam_chosen.emit(0.0)
        else:
            self.lam_chosen.emit(near[0] if near else scale.lam_at(x))
