"""The slider beneath the errors by step, which stops the training at an earlier step."""

from collections.abc import Callable

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QWidget

from rnca_gui.studies.boundaries.snapshot import ErrorCurve
from rnca_gui.ui.widgets.controls import Slider
from rnca_gui.ui.widgets.layouts import row
from rnca_gui.ui.widgets.text import label
from rnca_gui.ui.widgets.theme import scaled


class StepSlider(QWidget):
    """It has a stop for each scored step. At its right end, training runs to the end."""

    def __init__(self, change: Callable[..., None]) -> None:
        super().__init__()
        self.slider = Slider("Step", "Take the map and the errors back to an earlier step.")
        self.words = label(role="muted")
        self.setLayout(row(label("Go back to step"), (self.slider, 1), self.words))
        self._steps: list[int] = []
        self.slider.valueChanged.connect(lambda at: change(step=[*self._steps[:-1], None][at]))
        self.hide()

    def show_steps(self, curve: ErrorCurve | None, step: int | None) -> None:
        self.setVisible(curve is not None)
        if curve is None:
            return
        self._steps = [round(each) for each in curve.lams.tolist()]
        last = self._steps[-1]
        shown = last if step is None else min(step, last)
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(self._steps) - 1)
            self.slider.setValue(sum(each < shown for each in self._steps))
        self.words.setText(f"{shown:,} of {last:,}")
        self.words.setMinimumWidth(scaled(66))
