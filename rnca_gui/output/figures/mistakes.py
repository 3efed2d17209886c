"""The confusion matrix as a heat map, and the errors by another label with their intervals."""

import numpy as np
from matplotlib.figure import Figure

from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.points import class_keys, marker_of
from rnca_gui.render.table import shortened
from rnca_gui.render.view import View
from rnca_gui.studies.faces.panels.mistakes import (
    interval_words,
    shown_breakdown,
)
from rnca_gui.studies.faces.panels.tables import PARTS
from rnca_gui.studies.faces.snapshot import FacesSnapshot

_LETTERS = 20
# With more values, their names stand upright.
_LEVEL_NAMES = 4


def errors_by_label(snapshot: FacesSnapshot, _: View) -> Figure:
    """A mark for each class at each value, on the line of its interval."""
    found, task, scores = shown_breakdown(snapshot), snapshot.task, snapshot.rnca.scores
    assert found is not None and scores is not None
    part = found.parts[0]
    rows = zip(found.groups, found.rates(getattr(scores, part), part), strict=True)
    drawn = [
        (g, rate) for g, rate in rows if rate.samples and (g.code is not None) == found.crossed
    ]
    values = list(dict.fromkeys(group.value for group, _ in drawn))
    codes = sorted({group.code for group, _ in drawn if group.code is not None})
    keys = class_keys(task.classes, codes, task.label) if codes else []
    width = float(np.clip(0.8 + 0.13 * len(drawn), paper.COLUMN, paper.PAGE))
    figure = paper.new_figure(width, 2.6 + (paper.legend_shape(keys, width)[1] if keys else 0))
    axes = figure.add_subplot()
    for place, value in enumerate(values):
        own = [(group, rate) for group, rate in drawn if group.value == value]
        for number, (group, rate) in enumerate(own):
            x = place + 0.7 * ((number + 0.5) / len(own) - 0.5)
            mark = (
                {"color": paper.INK, "marker": "o"} if group.code is None else marker_of(group.code)
            )
            axes.plot([x, x], [100 * rate.low, 100 * rate.high], color=mark["color"], linewidth=1)
            axes.plot([x], [100 * rate.error], **mark, markersize=4.5, clip_on=False)
            if len(drawn) <= 2 * _LEVEL_NAMES:
                words, at = f"{rate.wrong:,}/{rate.samples:,}", (x, 100 * rate.high)
                axes.annotate(words, at, (0, 2), textcoords="offset points", ha="center", size=6.5)
    names = [shortened(value, _LETTERS) for value in values]
    axes.set_xticks(range(len(names)), names, rotation=90 * (len(names) > _LEVEL_NAMES))
    axes.set(xlim=(-0.5, len(names) - 0.5), xlabel=shortened(found.grouping.label))
    axes.set_ylim(bottom=0)
    axes.set_ylabel(f"{PARTS[part]} error of {snapshot.rnca.title}, %")
    axes.set_title(interval_words(found).replace(", ", ",\n"), size=6.5, color=paper.MUTED, pad=8)
    paper.add_legend(figure, keys)
    return figure
