"""What training on resamples shows: the bias and variance of the error, and the learning curve.

The decomposition of the 0–1 loss is that of Kohavi and Wolpert (1996). At a test point, let q(c)
be the chance that a fit to a random training set predicts class c, and P(c) the chance that c is
the true class. Then the expected error is the sum of

    variance = ½ (1 − Σ q(c)²)        half the chance that two fits disagree
    bias²    = ½ Σ (P(c) − q(c))²
    noise    = ½ (1 − Σ P(c)²)

One label for each point cannot tell noise from bias², so `bias` here is always their sum.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.render.line_chart import (
    INK,
    LineChart,
    SliderAxis,
    Symbol,
    from_zero,
    percent,
    series,
)
from rnca_gui.render.style import BIAS_COLOUR, PART_COLOURS, STRENGTH_COLOURS, VARIANCE_COLOUR
from rnca_gui.render.table import Cell, Column, Table, count_cell, percent_cell
from rnca_gui.settings.text import format_number


@dataclass(frozen=True)
class Decomposition:
    """Shares of 1. The bias includes the noise, which is NaN unless the density is known."""

    bias: float
    variance: float
    noise: float = math.nan

    @property
    def error(self) -> float:
        """The mean test error of the fits."""
        return self.bias + self.variance


UNKNOWN = Decomposition(math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class BiasVariance:
    """The decomposition at each value of a regulariser, rising. UNKNOWN where there is none yet."""

    values: tuple[float, ...]
    parts: tuple[Decomposition, ...]
    # The training sets in words, such as "20 fresh draws of 100 points".
    resamples: str

    def of(self, part: str) -> Floats:
        """Each value's "bias", "variance", "noise" or "error"."""
        return np.array([getattr(each, part) for each in self.parts], float)


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Mean errors against the training size, at a few values of a regulariser. Both rise."""

    values: tuple[float, ...]
    sizes: tuple[int, ...]
    # Shares of 1, (values, sizes). NaN where there is none yet.
    train: Floats
    test: Floats
    # What each mean is taken over, in words, such as "5 fresh draws".
    resamples: str


def decompose(
    predictions: Sequence[Ints] | Ints, truth: Ints | Floats, weights: Floats | None = None
) -> Decomposition:
    """Split the mean error of two or more fits on the same test points.

    `predictions` is (fits, points). `truth` is each point's class, or its (points, classes)
    probabilities. The variance is counted over pairs of different fits, so that it does not grow
    with their number.
    """
    predicted = np.asarray(predictions)
    fits, points = predicted.shape
    if fits < 2 or not points:
        return UNKNOWN
    noise = math.nan
    if truth.ndim == 1:
        right = (predicted == truth).mean(axis=0)
    else:
        # A class that the density lacks, such as a painted one, is never right.
        padded = np.pad(truth, ((0, 0), (0, max(0, predicted.max() + 1 - truth.shape[1]))))
        right = padded[np.arange(points), predicted].mean(axis=0)
        noise = float(np.average(1 - (truth**2).sum(axis=1), weights=weights)) / 2
    # For each point and each class that it is given, the number of fits that give it.
    classes = int(predicted.max()) + 1
    cells, counts = np.unique(np.arange(points) * classes + predicted, return_counts=True)
    disagreeing = np.bincount(cells // classes, counts * (fits - counts)) / 2
    variance = float(np.average(disagreeing, weights=weights)) / (fits * (fits - 1))
    return Decomposition(float(np.average(1 - right, weights=weights)) - variance, variance, noise)


def balanced_weights(y: Ints) -> Floats:
    """The weights under which each class counts equally, as in the balanced error."""
    return 1.0 / np.bincount(y)[y]


_PARTS = {
    "bias": "The error that more resamples would not average away. It includes the noise.",
    "variance": "Half the share of test samples on which two fits disagree.",
    "error": "The mean test error of the fits: bias plus variance.",
}
_MARKERS: tuple[Symbol, ...] = ("s", "o", "^")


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
