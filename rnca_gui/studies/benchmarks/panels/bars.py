"""The bars of Benchmarks, for the window and for print."""

import math
from dataclasses import dataclass
from typing import get_args

from rnca_gui.studies.benchmarks.snapshot import BenchmarksSnapshot, Part, TableScores, method_title


@dataclass(frozen=True)
class Bar:
    """One method's error on one table, in percent. Without splits there is nothing to draw yet."""

    method: str
    mean: float
    # NaN for fewer than two splits.
    deviation: float
    splits: tuple[float, ...]
    complete: bool
    words: str

    @property
    def highest(self) -> float:
        """The top of its whisker and its dots."""
        whisker = () if math.isnan(self.deviation) else (self.mean + self.deviation,)
        return max((0.0, *self.splits, *whisker))


@dataclass(frozen=True)
class BarChart:
    # Each table's title with a bar for each method.
    groups: tuple[tuple[str, tuple[Bar, ...]], ...]
    # From 0 up, and the same for the training and the test error.
    ticks: tuple[float, ...]


def bar_chart(snapshot: BenchmarksSnapshot, part: Part) -> BarChart:
    """The paper's Figure 2."""
    charts = {
        each: tuple(
            (table.title, tuple(_bar(table, method, each) for method in snapshot.spec.methods))
            for table in snapshot.tables
        )
        for each in get_args(Part)
    }
    bars = (bar for groups in charts.values() for _, group in groups for bar in group)
    top = max((5.0, *(bar.highest for bar in bars)))
    step = next(step for step in (1.0, 2.0, 5.0, 10.0, 20.0, 25.0) if top <= 6 * step)
    return BarChart(charts[part], tuple(step * tick for tick in range(math.ceil(top / step) + 1)))


def _bar(table: TableScores, method: str, part: Part) -> Bar:
    error = table.error(method, part)
    splits = tuple(100 * value for value in error.values)
    words = f"{100 * error.mean:.1f} %" if splits else "not scored yet"
    if len(splits) > 1:
        words += f" ± {100 * error.deviation:.1f} over {len(splits)} splits"
    words = f"{method_title(method)} on {table.title}: {words}."
    return Bar(method, 100 * error.mean, 100 * error.deviation, splits, error.complete, words)
