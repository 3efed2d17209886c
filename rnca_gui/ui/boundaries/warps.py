"""The warp: the points and a grid in the learned space, and one point's soft neighbours."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeyEvent, QShowEvent

from rnca_gui.arrays import Floats
from rnca_gui.render.plot import Plot2D
from rnca_gui.studies.boundaries.panels.maps import warp_plot
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.warp import Warp, picked_row
from rnca_gui.ui.boundaries.tools import ARROWS
from rnca_gui.ui.plots.plot_view import PlotView
from rnca_gui.ui.widgets.controls import Slider
from rnca_gui.ui.widgets.signals import Signal, timer
from rnca_gui.ui.widgets.text import ElidedLabel, describe

FRAME_MILLISECONDS = 30
# Each frame goes this share of the way that is left. It ends this near, in widths of the map.
EASING, ARRIVED = 0.16, 0.002
BLEND_STEPS = 50


@dataclass(frozen=True, eq=False)
class _Learned:
    scene: Scene
    plain: Warp
    warp: Warp


class WarpView(PlotView):
    """Its owner places `blend` and `footer`."""

    # The row of a training point.
    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.pressed.connect(self._pick_nearest)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        describe(self, name, "Click a point, or use the arrow keys, to see its soft neighbours.")
        self.setToolTip("")
        self.blend = Slider(
            f"{name}: input to learned", "Left: the input plane. Right: the learned space."
        )
        self.blend.setRange(0, BLEND_STEPS)
        self.blend.setValue(BLEND_STEPS)
        self.footer = ElidedLabel(role="small")
        self.shown: Warp | None = None
        self.row = 0
        self._learned: _Learned | None = None
        self._timer = timer(self, self._ease, FRAME_MILLISECONDS)
        self.blend.valueChanged.connect(lambda: self._timer.start())

    def show_warp(self, scene: Scene, warp: Warp | None, wanted: int | None) -> None:
        """`warp` was learned from `scene`. Other points begin again from the input plane."""
        before = self._learned
        if warp is None:
            self._learned = self.shown = None
        else:
            plain = before.plain if before and before.scene is scene else Warp.of(scene)
            self._learned, self.row = _Learned(scene, plain, warp), picked_row(scene, wanted)
            if self.shown is None or before is None or before.scene.test is not scene.test:
                self.shown = plain
            elif len(self.shown.points) != len(warp.points):
                self.shown = self._target(self._learned)
            if not self._timer.isActive():
                self._timer.start()
        self._show()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._timer.start()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event is None or self.shown is None or event.key() not in ARROWS:
            super().keyPressEvent(event)
            return
        offsets = self.shown.points - self.shown.points[self.row]
        distances = np.linalg.norm(offsets, axis=1)
        ahead = np.flatnonzero(offsets @ ARROWS[Qt.Key(event.key())] > distances / 2)
        if len(ahead):
            self.picked.emit(int(ahead[distances[ahead].argmin()]))

    def _target(self, learned: _Learned) -> Warp:
        return learned.plain.towards(learned.warp, self.blend.value() / BLEND_STEPS)

    def _ease(self) -> None:
        if self.shown is None or self._learned is None or not self.isVisible():
            self._timer.stop()
            return
        target = self._target(self._learned)
        remaining = np.abs(target.points - self.shown.points).max()
        if remaining < ARRIVED * self._learned.scene.home.side:
            self.shown = target
            self._timer.stop()
        else:
            self.shown = self.shown.towards(target, EASING)
        self._show()

    def _pick_nearest(self, place: Floats) -> None:
        if self.shown is not None:
            self.picked.emit(int(np.linalg.norm(self.shown.points - place, axis=1).argmin()))

    def _show(self) -> None:
        shown, learned = self.shown, self._learned
        plot = warp_plot(shown, learned.scene, self.row) if shown and learned else Plot2D()
        self.set_picture(plot)
        self.footer.setText(plot.remark)
