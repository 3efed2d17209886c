"""The line charts of Faces."""

import math

import numpy as np

from rnca_gui.learners.registry import method_info
from rnca_gui.output.charts import SliderAxis, from_zero, level, part_errors, percent
from rnca_gui.output.line_chart import INK, LineChart, series
from rnca_gui.output.style import PART_COLOURS
from rnca_gui.studies.faces.snapshot import FacesSnapshot, method_title

_METHOD_MARKERS = {"rca": "s", "nca": "^"}


def faces_axis(snapshot: FacesSnapshot) -> SliderAxis:
    return SliderAxis(snapshot.scale, snapshot.rnca.lam, method_info("rnca").colour)


def faces_by_lambda(snapshot: FacesSnapshot) -> LineChart:
    fits, scale = snapshot.by_lambda, snapshot.scale
    x = [scale.position(fit.lam) for fit in fits]
    dash = "-" if all(fit.done for fit in snapshot.grid) else "--"
    lines = [
        part_errors(part, x, [fit.error(part) for fit in fits], dash=dash)
        for part in ("train", "test")
    ]
    if (found := snapshot.validation) is not None:
        seen = found.lams >= scale.low
        x, band = list(map(scale.position, found.lams[seen])), percent(found.spread[seen])
        lines.append(part_errors("validation", x, found.errors[seen], band=band))
    return faces_axis(snapshot).chart(lines, "Balanced error, %", from_zero(lines))


def faces_by_components(snapshot: FacesSnapshot) -> LineChart:
    """The paper's Figure 3. Beside each number of components stands RNCA's effective rank."""
    lines, ticks = [], []
    for curve in snapshot.by_components:
        key, x = curve.method, np.log2(curve.components).tolist()
        colour, marker = method_info(key).colour, _METHOD_MARKERS.get(key, "o")
        lines.append(series(method_title(key), x, percent(curve.errors), colour, marker=marker))
        if key == "rnca":
            ticks = [
                (at, f"{count}" if math.isnan(rank) else f"{count} ({rank:.1f})")
                for at, count, rank in zip(x, curve.components, curve.ranks, strict=True)
            ]
    ends = (0.0, ticks[-1][0] if ticks else 1.0)
    for each in snapshot.baselines if ticks else ():
        if each.method == "linear_svm" and each.scores is not None:
            lines.append(level(each.method, ends, each.scores.test.balanced_error, "-."))
    return LineChart(
        tuple(lines), "Components (RNCA's effective rank)", "Balanced test error, %",
        (-0.2, ends[1] + 0.3), from_zero(lines), tuple(ticks), short_y_title="Test error, %",
    )  # fmt: skip


def faces_steps(snapshot: FacesSnapshot) -> LineChart:
    fit, penalty = snapshot.rnca.history.T
    x = range(len(fit))
    lines = (
        series("Fit", x, fit, PART_COLOURS["validation"], dash="--"),
        series("Penalty", x, penalty, method_info("nca").colour, dash="-."),
        series("Objective = fit − penalty", x, fit - penalty, INK),
    )
    values = [0.0, *(value for line in lines for value in line.y)]
    y_range = min(values), 1.07 * max(values) or 1.0
    return LineChart(lines, "Step of RNCA", "Objective", (0, max(10, len(fit) - 1)), y_range)
