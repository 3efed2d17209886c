"""The line charts: errors against λ and components, the objective, and the pair histograms."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rnca_gui.learners.registry import method_info
from rnca_gui.output.boundaries import BAYES_TITLE
from rnca_gui.output.line_chart import INK, Dash, LineChart, Series, series
from rnca_gui.output.style import PAIR_COLOURS, PART_COLOURS
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, Histograms
from rnca_gui.studies.boundaries.spec import HIGHEST_LAM, LOWEST_LAM
from rnca_gui.studies.faces.snapshot import FacesSnapshot, method_title
from rnca_gui.studies.lambda_scale import LambdaScale

RKNN_SCALE = LambdaScale(LOWEST_LAM, HIGHEST_LAM, tuple(10.0**power for power in range(-8, 0)))
_PARTS = {"train": ("Training", "s"), "test": ("Test", "o"), "validation": ("Validation", "^")}
_METHOD_MARKERS = {"rca": "s", "nca": "^"}
_LEVEL_DASHES: dict[str, Dash] = {"knn": "--", "svm": "-."}
_PAIRS = {"within": "Same class", "between": "Different classes"}


def part_errors(part: str, x: Any, errors: Any, **style: Any) -> Series:
    """Training, test or validation errors, given as shares of 1."""
    title, marker = _PARTS[part]
    return series(title, x, _percent(errors), PART_COLOURS[part], marker=marker, **style)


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
        x, band = list(map(scale.position, found.lams[seen])), _percent(found.spread[seen])
        lines.append(part_errors("validation", x, found.errors[seen], band=band))
    return _against_lambda(
        "rnca", snapshot.rnca.lam, scale, lines, "Balanced error, %", _from_zero(lines)
    )


def faces_by_components(snapshot: FacesSnapshot) -> LineChart:
    """The paper's Figure 3. Beside each number of components stands RNCA's effective rank."""
    lines, ticks = [], []
    for curve in snapshot.by_components:
        key, x = curve.method, np.log2(curve.components).tolist()
        colour, marker = method_info(key).colour, _METHOD_MARKERS.get(key, "o")
        lines.append(series(method_title(key), x, _percent(curve.errors), colour, marker=marker))
        if key == "rnca":
            ticks = [
                (at, f"{count}" if math.isnan(rank) else f"{count} ({rank:.1f})")
                for at, count, rank in zip(x, curve.components, curve.ranks, strict=True)
            ]
    ends = (0.0, ticks[-1][0] if ticks else 1.0)
    for each in snapshot.baselines if ticks else ():
        if each.method == "linear_svm" and each.scores is not None:
            lines.append(_level(each.method, ends, each.scores.test.balanced_error, "-."))
    return LineChart(
        tuple(lines), "Components (RNCA's effective rank)", "Balanced test error, %",
        (-0.2, ends[1] + 0.3), _from_zero(lines), tuple(ticks), short_y_title="Test error, %",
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


def boundaries_by_lambda(snapshot: BoundariesSnapshot) -> LineChart:
    lines, rknn, ends = [], method_info("rknn"), (0.0, 1.0)
    if (curve := snapshot.curve) is not None:
        x = list(map(RKNN_SCALE.position, curve.lams))
        grey = PART_COLOURS["train"]
        lines.append(series("RkNN, training", x, _percent(curve.train), grey, marker="s"))
        if len(snapshot.scene.test):
            lines.append(series(rknn.title, x, _percent(curve.test), rknn.colour, marker="o"))
    for key, fit in snapshot.fits.items():
        if key in _LEVEL_DASHES and math.isfinite(fit.test_error):
            lines.append(_level(key, ends, fit.test_error, _LEVEL_DASHES[key]))
    if snapshot.bayes is not None:
        lines.append(
            series(BAYES_TITLE, ends, [100 * snapshot.bayes.test_error] * 2, INK, dash=":")
        )
    # The curves differ by a few points, which an axis from 0 would flatten.
    values = [value for line in lines for value in line.y] or [0.0]
    y_range = 5 * (min(values) // 5), 5 * (max(values) // 5 + 1)
    return _against_lambda("rknn", snapshot.spec.lam, RKNN_SCALE, lines, "Error, %", y_range)


def pair_histograms(histograms: Histograms | None, *, learned: bool) -> LineChart | None:
    """For a learned d, the guides mark ±1, beyond which a pair has no hinge loss."""
    if histograms is None:
        return None
    edges = histograms.edges
    x = np.repeat(edges, 2)[1:-1]
    lines = tuple(
        series(_PAIRS[kind], x, _percent(getattr(histograms, kind)).repeat(2), colour, filled=True)
        for kind, colour in PAIR_COLOURS.items()
    )
    return LineChart(
        lines, "Learned d" if learned else "Euclidean distance", "Pairs, %",
        (float(edges[0]), float(edges[-1])), (0, max(max(line.y) for line in lines) or 1),
        guides=(-1, 1) if learned else (), remark=f"Overlap {100 * histograms.overlap:.0f} %",
    )  # fmt: skip


def _percent(shares: Any) -> Any:
    return 100 * np.asarray(shares, float)


def _level(method: str, ends: tuple[float, float], error: float, dash: Dash) -> Series:
    info = method_info(method)
    return series(info.title, ends, [100 * error] * 2, info.colour, dash=dash)


def _from_zero(lines: list[Series]) -> tuple[float, float]:
    """Up to a round number, so that the axis stays still while the curves move."""
    top = max([1.0, *(y for line in lines for y in np.add(line.y, line.band or 0))])
    step = 10 if top > 20 else 5
    return 0, step * math.ceil(top / step)


def _against_lambda(
    method: str,
    lam: float,
    scale: LambdaScale,
    lines: list[Series],
    y_title: str,
    y_range: tuple[float, float],
) -> LineChart:
    marks = (0.0,) * scale.zero_stop + scale.marks
    ticks = tuple((scale.position(mark), format_number(mark)) for mark in marks)
    x_range = scale.position(0 if scale.zero_stop else scale.low), 1.0
    chart = LineChart(tuple(lines), "λ", y_title, x_range, y_range, ticks, short_y_title="Error, %")
    return replace(chart, scale=scale, lam=lam, lam_colour=method_info(method).colour)
