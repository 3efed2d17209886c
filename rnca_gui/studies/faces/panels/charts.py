"""The line charts of Faces."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from rnca_gui.learners.registry import method_info
from rnca_gui.render.line_chart import (
    INK,
    LineChart,
    Series,
    SliderAxis,
    from_zero,
    level,
    part_errors,
    percent,
    series,
)
from rnca_gui.render.style import PART_COLOURS, PIN_COLOURS
from rnca_gui.studies.bias_variance import bias_variance_chart, learning_chart
from rnca_gui.studies.faces.panels.pins import curve_title
from rnca_gui.studies.faces.panels.tables import step_title
from rnca_gui.studies.faces.snapshot import FacesSnapshot, method_title

_METHOD_MARKERS = {"rca": "s", "nca": "^"}
_BALANCED = "Balanced error, %"
_STEP_TICKS = (0, 1, 3, 10, 30, 100, 300)
_LEGEND_LETTERS = 40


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
    # On unseen classes, validation measures retrieval and has its line in that chart.
    if (found := snapshot.validation) is not None and not snapshot.task.unseen:
        seen = found.lams >= scale.low
        x, band = list(map(scale.position, found.lams[seen])), percent(found.spread[seen])
        lines.append(part_errors("validation", x, found.errors[seen], band=band))
    lines += _pin_lines(snapshot)
    return faces_axis(snapshot).chart(lines, _BALANCED, from_zero(lines))


def _pin_lines(snapshot: FacesSnapshot) -> list[Series]:
    """Each pin's test errors where the slider reaches, with a dot at its own λ."""
    scale, lines = snapshot.scale, []

    def line(
        title: str, points: Sequence[tuple[float, float]], colour: str, **style: Any
    ) -> Series:
        seen = [(lam, error) for lam, error in points if not lam or scale.low <= lam <= scale.high]
        x, y = [scale.position(lam) for lam, _ in seen], [error for _, error in seen]
        return series(title, x, percent(y), colour, **style)

    for number, (pin, colour) in enumerate(zip(snapshot.pins, PIN_COLOURS, strict=False), 1):
        title = textwrap.shorten(
            curve_title(number, pin, snapshot), _LEGEND_LETTERS, placeholder="…"
        )
        own = [(pin.fit.lam, pin.fit.error("test"))]
        # A pin that differs only in λ lies on the current curve.
        apart = pin.spec.replace(lam=None) != snapshot.spec.alone().replace(lam=None)
        lines.append(line(title, pin.curve if apart else own, colour, dash="--"))
        lines.append(line(f"Pin {number}", own, colour, marker="o", in_legend=False))
    return lines


def faces_bias_variance(snapshot: FacesSnapshot) -> LineChart | None:
    found = snapshot.bias_variance
    return None if found is None else bias_variance_chart(found, faces_axis(snapshot), _BALANCED)


def faces_learning(snapshot: FacesSnapshot) -> LineChart | None:
    if (found := snapshot.learning) is None:
        return None
    return learning_chart(found, x_title="Training samples", y_title=_BALANCED)


def faces_by_step(snapshot: FacesSnapshot) -> LineChart | None:
    """Most happens in the first steps, so a step lies at log(1 + step)."""
    lines = []
    for curve in snapshot.by_step:
        x, title = np.log1p(curve.steps), step_title(curve)
        colour = method_info("rnca" if curve.lam else "nca").colour
        test = series(f"{title}, test", x, percent(curve.test), colour)
        train = series(f"{title}, training", x, percent(curve.train), colour, dash="--")
        lines += [test, train]
    if not lines:
        return None
    last = max(10, *(curve.steps.max(initial=0) for curve in snapshot.by_step))
    ticks = tuple((math.log1p(step), f"{step}") for step in _STEP_TICKS if step <= last)
    return LineChart(
        tuple(lines), "Step", _BALANCED, (0, math.log1p(last)), from_zero(lines), ticks,
        short_y_title="Error, %",
    )  # fmt: skip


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
