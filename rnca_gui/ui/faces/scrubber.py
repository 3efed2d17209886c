"""The slider beneath a chart by step, which takes the pictures and errors back through the fit."""

import math
from collections.abc import Callable
from dataclasses import replace

import pyqtgraph as pg
from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QWidget

from rnca_gui.studies.faces.inspection.rewinding import rewind
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.ui.faces.views import STEP_CHARTS, FacesViews
from rnca_gui.ui.widgets.background import LatestWorker
from rnca_gui.ui.widgets.controls import Slider
from rnca_gui.ui.widgets.layouts import row
from rnca_gui.ui.widgets.text import label
from rnca_gui.ui.widgets.theme import scaled, theme

# For each chart: from a step to its place on the axis, and back.
_AXES: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "steps": (float, float),
    "by_step": (math.log1p, math.expm1),
}


class Scrubber(QWidget):
    """At its right end, or away from the charts by step, the newest step is shown."""

    def __init__(self, workspace: FacesViews) -> None:
        super().__init__()
        self._workspace = workspace
        self.slider = Slider(
            "Step", "Take the filters, scatters and errors back to an earlier step."
        )
        self.words = label(role="muted")
        self.setLayout(row(label("Go back to step"), (self.slider, 1), self.words))
        # The chart that it lies beneath, and each chart's line at the step.
        self._home = "steps"
        self._lines: dict[str, pg.InfiniteLine] = {}
        self._line("steps")
        self.slider.valueChanged.connect(self._go)
        # The step that was asked for, and the last one that has been worked out.
        self.step: int | None = None
        self._past: tuple[int, FacesSnapshot] | None = None
        self.worker: LatestWorker[tuple[int, FacesSnapshot]] = LatestWorker(self, self._receive)
        workspace.curves.layouts["steps"].addWidget(self)
        workspace.spec_changed.connect(self.come_back)

    def rewound(self, snapshot: FacesSnapshot) -> tuple[FacesSnapshot, int | None]:
        """With the earlier step that it is at, if any."""
        last = snapshot.step
        # A restart leaves the step behind, and other settings leave everything.
        other = self._past is not None and (
            self._past[1].task is not snapshot.task or self._past[1].spec != snapshot.spec
        )
        # The charts learn of the slider before they are drawn.
        lines = [self._line(key) for key in self._charts(snapshot)]
        if not lines or (self.step or 0) >= last or other:
            self._forget()
        if self._past is None:
            return snapshot, None
        step, past = self._past
        shown = replace(
            snapshot, rca=past.rca, nca=past.nca, rnca=past.rnca, grid=past.grid, kernel=past.kernel
        )
        return shown, step

    def draw(self, snapshot: FacesSnapshot) -> None:
        last, kept = snapshot.step, any(fit.checkpoints for fit in snapshot.compared)
        step = last if self.step is None else self.step
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, last)
            self.slider.setValue(step)
        self.slider.setEnabled(kept)
        self.words.setText(f"{step} of {last}" if kept or not last else "after a restart")
        self.words.setMinimumWidth(scaled(66))
        curves, charts = self._workspace.curves, self._charts(snapshot)
        if charts and charts[0] != self._home:
            self._home = charts[0]
            curves.layouts[self._home].addWidget(self)
        for key in charts:
            line, place = self._line(key), _AXES[key][0]
            line.setVisible(kept)
            plot = curves.chart_view(key)
            if key == "steps":
                plot.box.setXRange(0, max(10, last), padding=0.02)
            line.setBounds((0, last if key == "steps" else plot.chart.x_range[1]))
            line.setValue(place(step))
            line.setPen(plot.pen(theme().accent, 2, alpha=0.6))
            line.setHoverPen(plot.pen(theme().accent, 3))

    def come_back(self) -> None:
        if self.step is not None:
            self._forget()
            self._workspace.redraw()

    def _charts(self, snapshot: FacesSnapshot) -> list[str]:
        """The charts by step that are on show."""
        keys = STEP_CHARTS if snapshot.spec.by_step else ("steps",)
        return [key for key in keys if key in self._workspace.curves.shown_keys]

    def _line(self, key: str) -> pg.InfiniteLine:
        if key not in self._lines:
            plot = self._workspace.curves.chart_view(key)
            line = self._lines[key] = pg.InfiniteLine(movable=True)
            plot.has_slider = True
            plot.addItem(line, ignoreBounds=True)
            line.sigDragged.connect(
                lambda: self.slider.setValue(round(_AXES[key][1](line.value())))
            )
        return self._lines[key]

    def _forget(self) -> None:
        self.step = self._past = None
        self.worker.cancel()

    def _go(self, step: int) -> None:
        snapshot = self._workspace.snapshot
        if snapshot is None or step == self.slider.maximum():
            self.come_back()
        else:
            self.step = step
            self.worker.ask(lambda: (step, rewind(snapshot, step)))
            self.draw(snapshot)

    def _receive(self, past: tuple[int, FacesSnapshot]) -> None:
        self._past = past
        self._workspace.redraw()
