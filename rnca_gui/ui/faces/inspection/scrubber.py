"""The slider on the Steps tab that takes the filters and the scatters back through the fit."""

from dataclasses import replace

import pyqtgraph as pg
from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QWidget

from rnca_gui.studies.faces.inspection import rewind
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.ui.faces.views import FacesViews
from rnca_gui.ui.widgets.controls import Slider
from rnca_gui.ui.widgets.latest_worker import LatestWorker
from rnca_gui.ui.widgets.layouts import row
from rnca_gui.ui.widgets.text import label
from rnca_gui.ui.widgets.theme import pen, scaled, theme


class Scrubber(QWidget):
    """At its right end, or away from the Steps tab, the newest step is shown."""

    def __init__(self, workspace: FacesViews) -> None:
        super().__init__()
        self._workspace, self._plot = workspace, workspace.curves.chart_view("steps")
        self.slider = Slider("Step", "Take the filters and the scatters back to an earlier step.")
        self.words = label(role="muted")
        self.setLayout(row(label("Go back to step"), (self.slider, 1), self.words))
        self._plot.has_slider = True
        self._line = pg.InfiniteLine(movable=True)
        self._plot.addItem(self._line, ignoreBounds=True)
        self._line.sigDragged.connect(lambda: self.slider.setValue(round(self._line.value())))
        self.slider.valueChanged.connect(self._go)
        # The step that was asked for, and the last one that has been worked out.
        self.step: int | None = None
        self._past: tuple[int, FacesSnapshot] | None = None
        self.worker: LatestWorker[tuple[int, FacesSnapshot]] = LatestWorker(self, self._receive)
        workspace.curves.layouts["steps"].addWidget(self)
        workspace.spec_changed.connect(self.come_back)

    def rewound(self, snapshot: FacesSnapshot) -> FacesSnapshot:
        last = snapshot.step
        # A restart leaves the step behind, and other settings leave everything.
        other = self._past is not None and (
            self._past[1].task is not snapshot.task or self._past[1].spec != snapshot.spec
        )
        if "steps" not in self._workspace.curves.shown_keys or (self.step or 0) >= last or other:
            self._forget()
        if self._past is None:
            return snapshot
        past = self._past[1]
        return replace(
            snapshot, rca=past.rca, nca=past.nca, rnca=past.rnca, grid=past.grid, kernel=past.kernel
        )

    def draw(self, snapshot: FacesSnapshot) -> None:
        last, kept = snapshot.step, any(fit.checkpoints for fit in snapshot.compared)
        step = last if self.step is None else self.step
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, last)
            self.slider.setValue(step)
        self.slider.setEnabled(kept)
        self.words.setText(f"{step} of {last}" if kept or not last else "after a restart")
        self.words.setMinimumWidth(scaled(66))
        past = "" if self._past is None else f"Going back: step {self._past[0]} of {last}"
        self._workspace.scatter_panel.set_caption(past)
        if "steps" in self._workspace.curves.shown_keys:
            self._line.setVisible(kept)
            self._line.setBounds((0, last))
            self._line.setValue(step)
            self._line.setPen(pen(theme().accent, alpha=0.6))
            self._line.setHoverPen(pen(theme().accent, 3))
            self._plot.box.setXRange(0, max(10, last), padding=0.02)

    def come_back(self) -> None:
        if self.step is not None:
            self._forget()
            self._workspace.redraw()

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
