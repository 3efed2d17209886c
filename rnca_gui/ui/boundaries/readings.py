"""The numbers beside the maps: the errors, the error against λ, and the histograms of d."""

import math
from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from rnca_gui.learners.registry import method_info
from rnca_gui.output.boundaries import BAYES_TITLE, error_table, scoring_words
from rnca_gui.output.style import PAIR_COLOURS, PART_COLOURS
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, Histograms
from rnca_gui.studies.boundaries.spec import HIGHEST_LAM, LOWEST_LAM
from rnca_gui.studies.comparing import ALWAYS
from rnca_gui.studies.lambda_scale import LambdaScale
from rnca_gui.ui.boundaries.histogram import HistogramPlot
from rnca_gui.ui.plots.lambda_plot import Curve, LambdaPlot
from rnca_gui.ui.plots.legend import LegendEntry
from rnca_gui.ui.plots.wrapping_legend import WrappingLegend
from rnca_gui.ui.widgets.layouts import GAP
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.table_view import TableView
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import scaled, theme

LAMBDA_SCALE = LambdaScale(LOWEST_LAM, HIGHEST_LAM, tuple(10.0**power for power in range(-8, 0)))
WAITING = "This fills in once the maps have a boundary."
_PAIR_WORDS = {"within": "same class", "between": "different classes"}


@dataclass(frozen=True)
class _Plan:
    """Each panel's (row, column, rows, columns), and the shares of the rows and of the columns."""

    cells: tuple[tuple[int, int, int, int], ...]
    heights: tuple[int, int, int]
    widths: tuple[int, int, int]


BEAT_MILLISECONDS = 100
ROOMY_HEIGHT = 420
_IN_A_ROW = _Plan(((0, 0, 1, 1), (0, 1, 1, 1), (0, 2, 1, 1)), (1, 0, 0), (4, 5, 5))
_ROOMY = _Plan(((0, 0, 1, 1), (0, 1, 2, 1), (1, 0, 1, 1)), (4, 6, 0), (1, 1, 0))
_STACKED = _Plan(((0, 0, 1, 1), (1, 0, 1, 1), (2, 0, 1, 1)), (1, 1, 1), (1, 0, 0))


class Readings(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._snapshot: BoundariesSnapshot | None = None
        self._drawn: object = None
        self._beat = QTimer(self)
        self._beat.setInterval(BEAT_MILLISECONDS)
        self._beat.timeout.connect(self._show)
        self.table = TableView("Errors")
        self.curve = LambdaPlot(most_ticks=4)
        self.curve_legend = WrappingLegend()
        self.learned = HistogramPlot("Histograms of the learned d", "learned d", margins=True)
        self.euclidean = HistogramPlot("Histograms of Euclidean distance", "Euclidean distance")
        self.errors_panel = Panel(
            "errors", "Errors", self.table,
            "Each method's errors, beside the least that any classifier can have.",
        )  # fmt: skip
        self.curve_panel = Panel(
            "by_lambda", "Error by λ", self.curve_legend.beneath(self.curve),
            "RkNN's errors at each λ. The level lines are the others' test errors.",
        )  # fmt: skip
        pairs = [
            LegendEntry(_PAIR_WORDS[kind], ink, "square") for kind, ink in PAIR_COLOURS.items()
        ]
        self.pairs_panel = Panel(
            "learned_pairs", "Learned d", WrappingLegend(pairs).beneath(self.learned),
            "RkNN's d over all training pairs. Their overlap is what the method penalises.",
        )  # fmt: skip
        self.pairs_panel.add_page(
            "euclidean_pairs", "Euclidean", WrappingLegend(pairs).beneath(self.euclidean),
            "The same pairs, by the distance that plain kNN uses.",
        )  # fmt: skip
        self.pairs_panel.tabs.currentChanged.connect(self._show_overlap)
        self.panels = (self.errors_panel, self.curve_panel, self.pairs_panel)
        for panel in self.panels:
            panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            panel.set_hint(WAITING)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(GAP)
        self._plan: _Plan | None = None
        self._arrange()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _arrange(self) -> None:
        plan = _IN_A_ROW if self.height() < scaled(ROOMY_HEIGHT) else _ROOMY
        if self.height() > self.width():
            plan = _STACKED
        if plan is self._plan:
            return
        self._plan = plan
        for panel, cell in zip(self.panels, plan.cells, strict=True):
            self._grid.removeWidget(panel)
            self._grid.addWidget(panel, *cell)
        for index, (height, width) in enumerate(zip(plan.heights, plan.widths, strict=True)):
            self._grid.setRowStretch(index, height)
            self._grid.setColumnStretch(index, width)

    def set_snapshot(self, snapshot: BoundariesSnapshot) -> None:
        """Plots are slow to repaint, so during a run they follow the maps at a slower beat."""
        self._snapshot = snapshot
        if snapshot.final:
            self._show()
        elif not self._beat.isActive():
            self._beat.start()

    def _show(self) -> None:
        self._beat.stop()
        snapshot = self._snapshot
        assert snapshot is not None
        for panel in self.panels:
            panel.set_hint(WAITING if snapshot.hint else "")
        self.table.set_table(error_table(snapshot))
        self.errors_panel.title.setToolTip(tip(scoring_words(snapshot)))
        for plot, histograms in (
            (self.learned, snapshot.learned),
            (self.euclidean, snapshot.euclidean),
        ):
            if histograms is not None:
                plot.set_histograms(histograms)
        self._show_overlap()
        self._show_curves(snapshot)

    def _show_overlap(self) -> None:
        shown: Histograms | None = None
        if self._snapshot is not None:
            learned = self.pairs_panel.key == "learned_pairs"
            shown = self._snapshot.learned if learned else self._snapshot.euclidean
        self.pairs_panel.set_caption(f"overlap {100 * shown.overlap:.0f} %" if shown else "")

    def _show_curves(self, snapshot: BoundariesSnapshot) -> None:
        ends = (LOWEST_LAM, HIGHEST_LAM)
        named: dict[str, Curve] = {}
        if (curve := snapshot.curve) is not None:
            named["RkNN, train"] = Curve(curve.lams, curve.train, PART_COLOURS["train"])
            if len(snapshot.scene.test):
                named["RkNN"] = Curve(curve.lams, curve.test, method_info("rknn").colour)
        for key, fit in snapshot.fits.items():
            if key != "rknn" and key in ALWAYS and math.isfinite(fit.test_error):
                level = Curve(ends, [fit.test_error] * 2, method_info(key).colour, True, False)
                named[method_info(key).title] = level
        if snapshot.bayes is not None:
            least = [snapshot.bayes.test_error] * 2
            named[BAYES_TITLE] = Curve(ends, least, theme().text, True, False)
        # Most snapshots leave this plot as it was.
        drawn = (
            theme(),
            [(name, np.asarray(each.errors).tobytes()) for name, each in named.items()],
        )
        if drawn == self._drawn:
            return
        self._drawn = drawn
        self.curve.set_curves(list(named.values()))
        # The curves differ by a few points, which an axis from 0 would flatten.
        known = 100 * np.concatenate([[], *(each.errors for each in named.values())])
        known = known[np.isfinite(known)]
        if len(known):
            low, high = 5 * (known.min() // 5), 5 * (known.max() // 5 + 1)
            self.curve.box.setYRange(low, high, padding=0.05)
        self.curve_legend.set_entries(
            [LegendEntry(name, each.colour, dashed=each.dashed) for name, each in named.items()]
        )
