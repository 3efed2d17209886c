"""A figure's legend."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rnca_gui.render.paper import page as paper
from rnca_gui.render.style import LegendEntry, Marker
from rnca_gui.render.table import shortened

# A slide cannot grow with its legend. One with more entries than this is cut to these rows.
SHORT_LEGEND, _SLIDE_ROWS = 14, 4
# The longest line of a legend that stands beside its plots.
_SIDE_LETTERS = 24


def side_lines(entry: LegendEntry) -> list[str]:
    return textwrap.wrap(shortened(entry.name), _SIDE_LETTERS)


def legend_shape(entries: Sequence[LegendEntry], width: float) -> tuple[int, float]:
    """The columns of a legend that fits this width, and its height. Both lengths are in inches."""
    widths = [0.4 + 0.062 * len(shortened(entry.name)) for entry in entries]
    # Each column is as wide as its own longest entry.
    counts = range(min(len(entries), int(width / 0.4)), 1, -1)
    columns = next((n for n in counts if sum(map(max, np.array_split(widths, n))) <= width), 1)
    return columns, 0.1 + 0.16 * math.ceil(len(_within_page(entries, columns)) / columns)


def _within_page(entries: Sequence[LegendEntry], columns: int) -> Sequence[LegendEntry]:
    most = _SLIDE_ROWS * columns
    if paper.style().on_slide and len(entries) > max(most, SHORT_LEGEND):
        return [*entries[: most - 1], LegendEntry("and more")]
    return entries


def add_legend(
    owner: Figure | Axes, entries: Sequence[LegendEntry], width: float, **place: Any
) -> None:
    """With no `width`, it is one narrow column."""
    if not entries:
        return
    columns, _ = legend_shape(entries, width)
    entries = _within_page(entries, columns)
    legend = owner.legend(
        list(map(_handle, entries)), ["key"] * len(entries), ncols=columns, **place
    )
    # Set afterwards, because matplotlib drops a label that begins with an underscore.
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set_text(shortened(entry.name) if width else "\n".join(side_lines(entry)))


def _handle(entry: LegendEntry) -> Line2D:
    line = Line2D([], [], color=paper.colour(entry.colour or "none"), linestyle=entry.dash)
    if entry.shape is not None:
        line.set(**paper.marker_options(Marker(entry.colour, entry.shape)), markersize=5)
        if entry.on_line:
            line.set(linestyle=entry.dash, markersize=3)
    return line
