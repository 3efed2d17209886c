"""Bias and variance, and the learning curve, as charts, tables and JSON, for any workspace."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rnca_gui.output.charts import SliderAxis, from_zero, percent
from rnca_gui.output.line_chart import INK, LineChart, Marker, series
from rnca_gui.output.style import BIAS_COLOUR, PART_COLOURS, STRENGTH_COLOURS, VARIANCE_COLOUR
from rnca_gui.output.table import Cell, Column, Table, count_cell, percent_cell
from rnca_gui.settings.text import format_number
from rnca_gui.studies.bias_variance import BiasVariance, LearningCurve

_PARTS = {
    "bias": "The error that more resamples would not average away. It includes the noise.",
    "variance": "Half the share of test samples on which two fits disagree.",
    "error": "The mean test error of the fits: bias plus variance.",
}
_MARKERS: tuple[Marker, ...] = ("s", "o", "^")


def bias_variance_chart(
    found: BiasVariance, axis: SliderAxis, y_title: str = "Error, %"
) -> LineChart:
    x, noise = list(map(axis.scale.position, found.values)), found.of("noise")
    lines = [
        series("Test error", x, percent(found.of("error")), PART_COLOURS["test"], marker="o"),
        series("Bias", x, percent(found.of("bias")), BIAS_COLOUR, marker="s"),
        series("Variance", x, percent(found.of("variance")), VARIANCE_COLOUR, marker="^"),
    ]
    if np.isfinite(noise).any():
        lines.append(series("Noise", x, percent(noise), INK, dash=":"))
    return replace(axis.chart(lines, y_title, from_zero(lines)), remark=found.resamples)


def bias_variance_table(found: BiasVariance, symbol: str = "λ", test: str = "Test") -> Table:
    columns = (Column(part.title(), f"{test} error, %", tip=tip) for part, tip in _PARTS.items())
    rows = tuple(
        (Cell(format_number(value), value), *(percent_cell(getattr(each, p)) for p in _PARTS))
        for value, each in zip(found.values, found.parts, strict=True)
    )
    noise = next((each.noise for each in found.parts if math.isfinite(each.noise)), None)
    share = "" if noise is None else f", which is {100 * noise:.1f}"
    caption = (
        f"Kohavi and Wolpert's decomposition, over {found.resamples}. "
        f"The bias includes the noise{share}."
    )
    return Table("bias_variance", "Bias and variance", (Column(symbol), *columns), rows, caption)


def bias_variance_json(found: BiasVariance | None) -> list[dict[str, float]]:
    pairs = () if found is None else zip(found.values, found.parts, strict=True)
    return [{"value": value, **{p: getattr(each, p) for p in _PARTS}} for value, each in pairs]


def learning_chart(
    found: LearningCurve, symbol: str = "λ", x_title: str = "Training points",
    y_title: str = "Error, %",
) -> LineChart:  # fmt: skip
    """A colour for each value. Test errors are solid, and training errors dashed."""
    x, tests, trains = np.log(found.sizes), [], []
    for at, value in enumerate(found.values):
        name, colour = f"{symbol} = {format_number(value)}", STRENGTH_COLOURS[at]
        tests.append(series(name, x, percent(found.test[at]), colour, marker=_MARKERS[at]))
        trained = percent(found.train[at])
        trains.append(series(f"{name}, training", x, trained, colour, dash="--", in_legend=False))
    lines = [*tests, *trains]
    return LineChart(
        tuple(lines), x_title, y_title, (x[0], max(x[-1], x[0] + 0.1)), from_zero(lines),
        tuple((at, f"{size:,}") for at, size in zip(x.tolist(), found.sizes, strict=True)),
        remark=found.resamples, short_y_title="Error, %", dashed_title="Training",
    )  # fmt: skip


def learning_table(found: LearningCurve, symbol: str = "λ", test: str = "Test") -> Table:
    groups = [f"{symbol} = {format_number(value)}" for value in found.values]
    columns = (Column(part, group) for group in groups for part in ("Train", test))
    errors = np.stack([found.train.T, found.test.T], axis=2).reshape(len(found.sizes), -1)
    rows = tuple(
        (count_cell(size), *map(percent_cell, row))
        for size, row in zip(found.sizes, errors.tolist(), strict=True)
    )
    caption = f"Errors in per cent: means over {found.resamples}."
    return Table("learning_curve", "Learning curve", (Column("Size"), *columns), rows, caption)


def learning_json(found: LearningCurve | None) -> list[dict[str, Any]]:
    if found is None:
        return []
    return [
        {"value": value, "size": size, "train_error": train, "test_error": test}
        for value, trains, tests in zip(found.values, found.train, found.test, strict=True)
        for size, train, test in zip(found.sizes, trains.tolist(), tests.tolist(), strict=True)
    ]
