"""The small plots: error against λ, against the number of components, and the objective."""

import math

import numpy as np
import pyqtgraph as pg
from PyQt6.QtWidgets import QWidget

from rnca_gui.learners.registry import method_info
from rnca_gui.output.style import PART_COLOURS
from rnca_gui.studies.faces.snapshot import FacesSnapshot, method_title
from rnca_gui.ui.plots.lambda_plot import Curve, ErrorPlot, LambdaPlot
from rnca_gui.ui.plots.legend import Legend, LegendEntry
from rnca_gui.ui.plots.pens import pen
from rnca_gui.ui.plots.plot import Plot
from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.theme import theme


class WithLegend(QWidget):
    def __init__(self, plot: QWidget) -> None:
        super().__init__()
        self.legend = Legend()
        self.setLayout(column((plot, 1), row(None, self.legend, None), spacing=0))


class ErrorByLambda(WithLegend):
    def __init__(self) -> None:
        self.plot = LambdaPlot()
        super().__init__(self.plot)

    def draw(self, snapshot: FacesSnapshot) -> None:
        scale = snapshot.scale
        self.plot.set_scale(scale, snapshot.rnca.lam)
        fits = snapshot.by_lambda
        lams, unfinished = [fit.lam for fit in fits], not all(fit.done for fit in snapshot.grid)
        curves = {
            name: Curve(lams, errors, PART_COLOURS[part], dashed=unfinished)
            for name, part, errors in (
                ("Training", "train", [fit.error("train") for fit in fits]),
                ("Test", "test", [fit.error("test") for fit in fits]),
            )
        }
        if (found := snapshot.validation) is not None:
            seen = found.lams >= scale.low
            curves["Validation"] = Curve(
                found.lams[seen], found.errors[seen], PART_COLOURS["validation"],
                band=found.spread[seen],
            )  # fmt: skip
        self.plot.set_curves(list(curves.values()))
        self.legend.set_entries([LegendEntry(name, curve.colour) for name, curve in curves.items()])


class _DoublingPlot(ErrorPlot):
    def position(self, x: float) -> float:
        return math.log2(x)


class ErrorByComponents(WithLegend):
    """The paper's Figure 3. Under each number of components stands RNCA's effective rank."""

    def __init__(self) -> None:
        self.plot = _DoublingPlot(
            "Error by components", "components (RNCA's rank)", "test error, %"
        )
        super().__init__(self.plot)

    def draw(self, snapshot: FacesSnapshot) -> None:
        curves = {
            method_title(each.method): Curve(
                each.components.tolist(), each.errors, method_info(each.method).colour
            )
            for each in snapshot.by_components
        }
        rnca = next((each for each in snapshot.by_components if each.method == "rnca"), None)
        if rnca is not None and len(rnca.components):
            ticks = [
                (math.log2(count), f"{count}" if np.isnan(rank) else f"{count} ({rank:.1f})")
                for count, rank in zip(rnca.components, rnca.ranks, strict=True)
            ]
            self.plot.plotItem.getAxis("bottom").setTicks([ticks])
            self.plot.box.setXRange(-0.4, ticks[-1][0] + 0.5, padding=0)
            for each in snapshot.baselines:
                if each.method == "linear_svm" and each.scores is not None:
                    level = [each.scores.test.balanced_error] * 2
                    ends = [1, int(rnca.components[-1])]
                    curves["Linear SVM"] = Curve(
                        ends, level, method_info("svm").colour, True, False
                    )
        self.plot.set_curves(list(curves.values()))
        self.legend.set_entries(
            [LegendEntry(n, c.colour, dashed=c.dashed) for n, c in curves.items()]
        )


class ObjectiveByStep(WithLegend):
    def __init__(self) -> None:
        self.plot = Plot("Objective by step", "step")
        super().__init__(self.plot)
        self._lines = [pg.PlotCurveItem() for _ in range(3)]
        for line in self._lines:
            self.plot.addItem(line)

    def draw(self, snapshot: FacesSnapshot) -> None:
        fit, penalty = snapshot.rnca.history.T
        parts = {
            "Fit": (fit, PART_COLOURS["validation"]),
            "Penalty": (penalty, method_info("nca").colour),
            "Objective = fit − penalty": (fit - penalty, theme().text),
        }
        for line, (values, ink) in zip(self._lines, parts.values(), strict=True):
            line.setData(values, pen=pen(ink))
        self.plot.box.setXRange(0, max(10, snapshot.step), padding=0.02)
        if len(fit):
            # The room at the top keeps its tick's number whole.
            low = min(0.0, float((fit - penalty).min()))
            self.plot.box.setYRange(low, float(max(fit.max(), penalty.max())) or 1.0, padding=0.12)
        self.plot.set_titles("step", "")
        self.legend.set_entries([LegendEntry(name, ink) for name, (_, ink) in parts.items()])
