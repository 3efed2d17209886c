"""The numbers beside the maps: the errors, their curves, and the histograms of d."""

import math
from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QEvent
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from rnca_gui.analyses.pins import MOST_PINS
from rnca_gui.analyses.weights import KINDS, PathKind
from rnca_gui.render.narration import AT_THE_END
from rnca_gui.render.view import View
from rnca_gui.studies.boundaries.panels.tables import scoring_words
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.panels import PANELS
from rnca_gui.ui.plots.step_slider import StepSlider
from rnca_gui.ui.shell.listed_panel import ListedPanel
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import column, extend, holder, row
from rnca_gui.ui.widgets.signals import Watcher, timer
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import scaled

WAITING = "This fills in once the maps have a boundary."
AGAINST_SLIDER = ("by_lambda", "bias_variance")
THROTTLE_MILLISECONDS = 100
NARROW_TAB, TWO_CHARTS_WIDTH = 97, 530
DOWN, ACROSS = QBoxLayout.Direction.TopToBottom, QBoxLayout.Direction.LeftToRight
SHORT_TABS = {
    "by_lambda": "λ",
    "validation": "Folds",
    "bias_variance": "Bias",
    "learning_curve": "Size",
    "learned_pairs": "d",
    "euclidean_pairs": "Euclid",
    "by_step": "Step",
}


class ResultPanels(QWidget):
    def __init__(self, change: Callable[..., None], slide: Callable[[float], None]) -> None:
        super().__init__()
        self._snapshot: BoundariesSnapshot | None = None
        self._spec = BoundariesSpec()
        self.test_covered = False
        self._throttle = timer(self, self._show, THROTTLE_MILLISECONDS)

        def chosen(**changes: Any) -> None:
            """A click in a chart gives `lam`, whichever regularizer is on its axis."""
            if "lam" in changes:
                slide(changes["lam"])
            else:
                change(**changes)

        self.panels = [
            ListedPanel("boundaries", place, chosen) for place in ("tables", "curves", "pairs")
        ]
        self.errors_panel, self.curve_panel, self.pairs_panel = self.panels
        self._against_slider = list(map(self.curve_panel.chart_view, AGAINST_SLIDER))
        self.step_slider = StepSlider("Take the map and the errors back to an earlier step.")
        self.step_slider.chosen.connect(lambda step: change(step=step))
        self.step_slider.hide()
        self.pairs_panel.layouts["by_step"].addWidget(self.step_slider)
        self.pin = IconButton(
            "pin-outline",
            "Pin this result",
            "Keep the errors and the curve of the method on the big slider, to compare with.",
            lambda: change(pins=(*self._spec.pins, self._spec.alone())),
            size=13,
        )
        self.unpin = IconButton(
            "pin-off-outline",
            "Unpin",
            "Remove the last pinned result.",
            lambda: change(pins=self._spec.pins[:-1]),
            size=13,
        )
        extend(self.errors_panel.tools, self.unpin, self.pin)
        for panel in self.panels:
            panel.tabs.currentChanged.connect(self._show)
            panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            panel.set_hint(WAITING)
            Watcher(panel, self._name_tabs, QEvent.Type.Resize)
        # Its holder is hidden and not the panel, whose pages the stage can then still show.
        self._third = holder(column(self.pairs_panel))
        self._third.setSizePolicy(self.pairs_panel.sizePolicy())
        self.curve_panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._charts = row((self.curve_panel, 1), (self._third, 1))
        self._all = row(self.errors_panel, self._charts)
        self.setLayout(self._all)
        self.show_details(False)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _name_tabs(self) -> None:
        """A narrow panel's tabs have short names."""
        for panel in (self.curve_panel, self.pairs_panel):
            count = len(panel.pages) - len(panel.withdrawn)
            narrow = panel.width() < scaled(NARROW_TAB * count)
            for index, key in enumerate(panel.pages):
                name = PANELS["boundaries"][key].tab
                name = SHORT_TABS.get(key, name) if narrow else name
                name = (name or panel.titles[key]).replace("λ", self._spec.slider.symbol)
                if name != panel.tabs.tabText(index):
                    panel.tabs.setTabText(index, name)

    def show_details(self, shown: bool) -> None:
        self._third.setVisible(shown)
        self._arrange()

    def _arrange(self) -> None:
        upright = self.height() > 0.9 * self.width()
        stacked = upright and self.width() < scaled(TWO_CHARTS_WIDTH)
        self._all.setDirection(DOWN if upright else ACROSS)
        self._charts.setDirection(DOWN if stacked else ACROSS)
        in_line = not self._third.isHidden() and (stacked or not upright)
        self._all.setStretch(0, 4)
        self._all.setStretch(1, 9 if in_line else 6)

    def set_snapshot(self, snapshot: BoundariesSnapshot) -> None:
        """Plots are slow to repaint, so during a run they follow the maps less often."""
        self._snapshot = snapshot
        if snapshot.final:
            self._show()
        elif not self._throttle.isActive():
            self._throttle.start()

    def show_spec(self, spec: BoundariesSpec) -> None:
        before, self._spec = self._spec, spec
        self.pairs_panel.offer_pages(spec)
        own = PathKind(spec.regulariser, spec.slider_prior)
        is_new = own != PathKind(before.regulariser, before.slider_prior)
        if is_new and own in KINDS and any(kind.key == self.pairs_panel.key for kind in KINDS):
            self.pairs_panel.turn_to(own.key)
        self._name_tabs()
        self.curve_panel.titles["by_lambda"] = title = f"Error by {spec.slider.symbol}"
        if "by_lambda" in self.curve_panel.cards:
            self.curve_panel.cards["by_lambda"].title.setText(title)
        pinned = bool(spec.pins) and spec.alone() in spec.pins
        self.pin.setEnabled(len(spec.pins) < MOST_PINS and not pinned)
        self.unpin.setVisible(bool(spec.pins))
        self._show_cursors()

    def _show_cursors(self) -> None:
        """They follow the sliders at once, ahead of the results."""
        paths = [kind.key for kind in KINDS if kind.key in self.pairs_panel.shown_keys]
        views = [*self._against_slider, *map(self.pairs_panel.chart_view, paths)]
        for view in () if self._spec.is_automatic else views:
            view.show_lam(self._spec.slider_value)
        steps = self._snapshot.by_step if self._snapshot else None
        self.step_slider.setVisible(steps is not None)
        if steps is not None:
            shown = self.step_slider.show_steps(steps.steps.tolist(), self._spec.step)
            self.pairs_panel.chart_view("by_step").show_step(math.log1p(shown))

    def _show(self) -> None:
        self._throttle.stop()
        snapshot = self._snapshot
        if snapshot is None:
            return
        stopped_early = not snapshot.spec.is_solved(snapshot.spec.regulariser)
        for panel in self.panels:
            panel.set_hint(WAITING if snapshot.hint else "")
            remark = panel.draw(snapshot, View(test_covered=self.test_covered))
            if panel is self.curve_panel and stopped_early:
                panel.set_captions(dict.fromkeys(panel.pages, AT_THE_END))
            else:
                panel.set_caption("" if panel is self.errors_panel else remark)
        self.errors_panel.title.setToolTip(tip(scoring_words(snapshot)))
        self._show_cursors()
