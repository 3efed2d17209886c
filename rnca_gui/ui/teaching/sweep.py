"""Moves λ back and forth by itself."""

import math
import time

from PyQt6.QtCore import QObject

from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.widgets.signals import timer

CROSSING_SECONDS = 7.0
TICK_MILLISECONDS = 40
# The longest that the sweep waits for a picture of one λ before it moves to the next.
LONGEST_WAIT_SECONDS = 0.3
NO_LAMBDA = "There is no λ to sweep here: it is chosen for each table. Try Faces or Boundaries."


class Sweep(QObject):
    """It stops when the user sets λ, or turns to another workspace."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        self.action = window.command("Run", "S&weep λ back and forth", self._toggle, "F6")
        self.action.setCheckable(True)
        self._timer = timer(self, self._tick, TICK_MILLISECONDS)
        # Rises from 0 to 2: along the slider to its right end, and back.
        self._phase = 0.0
        self._lam: float | None = None
        self._moved_at = 0.0
        window.workspace_shown.connect(self.stop)
        window.closed.connect(self.stop)

    def stop(self) -> None:
        self._timer.stop()
        self.action.setChecked(False)

    def _toggle(self) -> None:
        workspace = self._window.current
        if self._timer.isActive() or (slider := workspace.slider) is None:
            self.stop()
            if workspace.slider is None:
                self._window.say(NO_LAMBDA, error=False)
            return
        left, right = slider.x_of(0), slider.x_of(math.inf)
        self._phase = (slider.x_of(slider.value) - left) / (right - left)
        self._lam, self._moved_at = workspace.slider_value, time.monotonic()
        self._timer.start()

    def _tick(self) -> None:
        workspace, waited = self._window.current, time.monotonic() - self._moved_at
        if (slider := workspace.slider) is None or workspace.slider_value != self._lam:
            self.stop()
        elif workspace.is_pictured() or waited > LONGEST_WAIT_SECONDS:
            self._phase = (self._phase + min(waited, LONGEST_WAIT_SECONDS) / CROSSING_SECONDS) % 2
            left, right = slider.x_of(0), slider.x_of(math.inf)
            self._lam = slider.value_at(right - abs(1 - self._phase) * (right - left))
            self._moved_at = time.monotonic()
            workspace.slide(self._lam)
