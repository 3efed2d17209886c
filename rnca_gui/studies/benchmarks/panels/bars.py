"""Each method's error on each table, as groups of bars: the paper's Figure 2."""

import math
from collections.abc import Iterator
from typing import get_args

import numpy as np

from rnca_gui.learners.registry import method_info
from rnca_gui.render.plot import (
    BACKGROUND,
    TEXT,
    Axis,
    Layer,
    LineLayer,
    MarkLayer,
    Plot2D,
    RegionLayer,
    TextLayer,
    percent_axis,
)
from rnca_gui.render.style import LegendEntry, Marker
from rnca_gui.render.view import View
from rnca_gui.studies.benchmarks.snapshot import BenchmarksSnapshot, Part, Spread, method_title

# Of a group's width.
FILLED_SHARE = 0.78
# One table alone would have very wide bars.
FEWEST_GROUPS = 2.2
UNFINISHED_OPACITY = 0.4


def error_bars(part: Part, snapshot: BenchmarksSnapshot, _: View) -> Plot2D:
    """The training and the test error share a scale."""
    tables, methods = snapshot.tables, snapshot.spec.methods
    errors = (t.error(m, each) for t in tables for m in methods for each in get_args(Part))
    name = "Test error" if part == "test" else "Training error"
    percents = percent_axis(name, max(map(_highest, errors), default=0))
    top = percents.ticks[-1][0]
    width, layers, tips = FILLED_SHARE / len(methods), list[Layer](), []
    for group, table in enumerate(tables):
        for number, method in enumerate(methods):
            x, error = group + (number + 0.5) * width - FILLED_SHARE / 2, table.error(method, part)
            words = f"{method_title(method)} on {table.title}: {_words(error)}."
            tips.append(((x - width / 2, 0, x + width / 2, top), words))
            if error.values:
                layers += _bar(error, x, width, method_info(method).colour, top)
    middle, reach = (len(tables) - 1) / 2, max(len(tables), FEWEST_GROUPS) / 2
    return Plot2D(
        tuple(layers),
        (middle - reach, 0, middle + reach, top),
        "stretch",
        axes=(Axis("", ticks=tuple(enumerate(table.title for table in tables))), percents),
        legend=tuple(
            LegendEntry(method_title(m), method_info(m).colour, "square") for m in methods
        ),
        tips=tuple(tips),
    )


def _bar(error: Spread, x: float, width: float, ink: str, top: float) -> Iterator[Layer]:
    """The whisker is one standard deviation, and the dots are single splits."""
    mean, deviation = 100 * error.mean, 100 * error.deviation
    # An error of zero still shows as a sliver, unlike a bar that has not arrived.
    height, left, right = max(mean, 0.005 * top), x - 0.46 * width, x + 0.46 * width
    body = [[np.array([(left, 0), (left, height), (right, height), (right, 0)])]]
    if not error.complete:
        yield RegionLayer(body, [BACKGROUND])
    yield RegionLayer(body, [ink], 1.0 if error.complete else UNFINISHED_OPACITY)
    if not math.isnan(deviation):
        ends, cap = (max(0, mean - deviation), mean + deviation), 0.15 * width
        caps = [np.array([(x - cap, y), (x + cap, y)]) for y in ends]
        yield LineLayer([np.array([(x, y) for y in ends]), *caps], TEXT, 1.1, opacity=0.85)
        splits = np.array([(x + 0.3 * width, 100 * value) for value in error.values])
        yield MarkLayer(splits, Marker(TEXT), 3.5, opacity=0.45)
    yield TextLayer(x, _highest(error), (f"{mean:.1f}", f"{mean:.0f}"), width)


def _highest(error: Spread) -> float:
    """The top of its whisker and its dots, in percent."""
    return 100 * float(np.nanmax([0.0, *error.values, error.mean + error.deviation]))


def _words(error: Spread) -> str:
    if not error.values:
        return "not scored yet"
    words = f"{100 * error.mean:.1f} %"
    if len(error.values) > 1:
        words += f" ± {100 * error.deviation:.1f} over {len(error.values)} splits"
    return words
