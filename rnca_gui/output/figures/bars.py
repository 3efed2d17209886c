"""Each method's error on each table, as groups of bars."""

import math

from matplotlib.figure import Figure

from rnca_gui.learners.registry import method_info
from rnca_gui.render.paper import page as paper
from rnca_gui.render.table import shortened
from rnca_gui.studies.benchmarks.panels.bars import bar_chart
from rnca_gui.studies.benchmarks.snapshot import BenchmarksSnapshot, Part, method_title

_GROUP_INCHES = 0.95
_GROUP_SHARE = 0.78


def bars(snapshot: BenchmarksSnapshot, part: Part) -> Figure:
    chart, methods = bar_chart(snapshot, part), snapshot.spec.methods
    figure = paper.new_figure(max(paper.COLUMN, 0.6 + _GROUP_INCHES * len(chart.groups)), 2.7)
    axes = figure.add_subplot(axisbelow=True)
    width = _GROUP_SHARE / len(methods)
    for place, (_, group) in enumerate(chart.groups):
        for index, bar in enumerate(group):
            if not bar.splits:
                continue
            x, ink = (
                place + (index + 0.5) * width - _GROUP_SHARE / 2,
                method_info(bar.method).colour,
            )
            axes.bar(x, bar.mean, 0.9 * width, color=ink, alpha=1 if bar.complete else 0.45)
            if not math.isnan(bar.deviation):
                axes.errorbar(x, bar.mean, bar.deviation, c=paper.INK, lw=0.7, capsize=2, mew=0.7)
                dots = [x] * len(bar.splits)
                axes.plot(dots, bar.splits, "o", ms=2.2, mfc="white", mec=paper.INK, mew=0.5)
    titles = [shortened(title, 32) for title, _ in chart.groups]
    slanted = max(map(len, titles)) > 16 and len(titles) > 1
    axes.set_xticks(
        range(len(titles)), titles, color=paper.INK, size=7.5,
        rotation=20 * slanted, ha="right" if slanted else "center",
    )  # fmt: skip
    axes.set(xlim=(-0.6, len(titles) - 0.4), yticks=chart.ticks, ylim=(0, chart.ticks[-1]))
    axes.set_ylabel(f"{'Test' if part == 'test' else 'Training'} error, %")
    axes.tick_params("x", length=0)
    axes.grid(axis="y", color=paper.RULE, linewidth=0.4)
    paper.add_legend(
        figure, [paper.swatch(method_title(m), method_info(m).colour) for m in methods]
    )
    return figure
