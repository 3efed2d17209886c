"""Draws a Plot2D, or a grid of them, on paper."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.layers import Canvas
from rnca_gui.render.paper.legends import SHORT_LEGEND, add_legend, legend_shape, side_lines
from rnca_gui.render.plot import (
    LETTER,
    Axis,
    Plot2D,
    PlotGrid,
    Viewport,
    layers_in,
    round_ticks,
    spaced,
)
from rnca_gui.render.plot_words import word_layers
from rnca_gui.render.table import shortened

# The width of a letter in inches, for each point of its size.
_LETTER, _BOLD_LETTER = 0.0075, 0.0084
# Leaves room for the words in the corners.
_PADDING = 1.25
# In inches: the sides of a grid's plots, and the room for each name along a stretched plot.
_LEAST_SIDE, _MOST_SIDE, _NAME_ROOM = 1.5, 2.9, 0.95
# Of a figure's width, this much goes to its margins and to the labels at its left.
_MARGINS = 0.6
# In inches: the usual width of a legend beside a slide's plots.
_SIDE_WIDTH = 0.5


def plot_figure(picture: Plot2D | PlotGrid) -> Figure:
    grid, style = PlotGrid.of(picture), paper.style()
    first, columns = grid.plots[0], grid.columns(style.most_plots_in_a_row)
    rows = math.ceil(len(grid.plots) / columns)
    wide = tall = float(np.clip(paper.PAGE / columns, _LEAST_SIDE, _MOST_SIDE))
    if first.framing == "stretch" and first.axes:
        names = 0 if first.axes[0].numbered else len(first.axes[0].ticks)
        wide, tall = float(np.clip(_MARGINS + _NAME_ROOM * names, paper.COLUMN, paper.PAGE)), 2.15
    elif len(grid.plots) == 1:
        wide = tall = paper.COLUMN
    heading = 0.0 if grid.row_titles else 0.3
    legend = legend_shape(grid.legend, wide * columns)[1] + (0.2 if grid.remark else 0)
    # Small maps stand apart, since their words are wider than they are.
    spread = len(grid.plots) > 2 and bool(first.remark)
    beside = _has_room_for_legend_beside(grid, rows, columns)
    figure = paper.new_figure(wide * columns, (tall + heading) * rows + legend, spread=spread)
    width = figure.get_figwidth()
    side = pitch = (width - _MARGINS - (_SIDE_WIDTH if beside else 0)) / columns
    if first.framing != "stretch":
        side = min(pitch, (style.height - legend) / rows - 0.2)
    for number, plot in enumerate(grid.plots, 1):
        draw_plot(plot, figure.add_subplot(rows, columns, number), side)
    draw_titles(grid.plots, figure.axes, pitch if spread else side)
    for axes, title in zip(figure.axes[::columns], grid.row_titles, strict=False):
        axes.set_ylabel(title)
    if beside and rows > 1:
        add_legend(figure, grid.legend, 0, loc="outside right center")
    elif beside:
        add_legend(figure.axes[-1], grid.legend, 0, loc="center left", bbox_to_anchor=(1, 0.5))
    else:
        remark = textwrap.fill(grid.remark, int(width / 0.06))
        add_legend(figure, grid.legend, width, loc="outside lower center", title=remark)
    return figure


def _has_room_for_legend_beside(grid: PlotGrid, rows: int, columns: int) -> bool:
    """On a wide slide, if the plots make a narrow block and the legend is small."""
    style = paper.style()
    narrow = columns == 1 if rows == 1 else columns <= 2 * rows
    small = sum(len(side_lines(entry)) for entry in grid.legend) <= SHORT_LEGEND
    return style.width > 1.3 * style.height and narrow and small and not grid.remark


def draw_titles(plots: Sequence[Plot2D], places: Sequence[Axes], room: float) -> None:
    """Each plot's title above its remark, in so many inches."""
    size = 8.0 if room > 1.5 else 6.5
    remarks = [_fitted_remark(plot.remark, room / (size - 1) / _LETTER) for plot in plots]
    pad = 4 + 9 * max(len(remark.splitlines()) for remark in remarks)
    for plot, axes, remark in zip(plots, places, remarks, strict=True):
        lines = [_wrapped(line, room / size / _BOLD_LETTER) for line in plot.title.splitlines()]
        axes.set_title("\n".join(lines), weight="bold", size=size, pad=pad)
        # Words may stand on the top edge of a stretched plot.
        rise = (0, 10 if plot.axes and plot.axes[0].ticks and not plot.axes[0].numbered else 3.5)
        axes.annotate(
            remark,
            (0.5, 1),
            rise,
            "axes fraction",
            "offset points",
            ha="center",
            size=size - 1,
            color=paper.MUTED,
        )


def draw_plot(plot: Plot2D, axes: Axes, side: float) -> None:
    """All but its title. `side` is its width in inches, roughly."""
    pixels = round(paper.PIXELS_PER_INCH * side)
    if plot.framing == "stretch":
        view, words = Viewport.stretched(plot.bounds, pixels, pixels), []
        axes.grid(axis="y", color=paper.RULE, linewidth=0.4)
    else:
        padding = _PADDING if plot.framing == "around" else 1
        view = Viewport.around(plot.bounds, pixels, pixels, padding)
        words = list(word_layers(plot, view))
        paper.frame(axes)
    if plot.axes is not None:
        _draw_axes(plot.axes, axes, view)
    layers = [*layers_in(plot.layers, view), *words]
    Canvas(axes, view.unit, plot.samples).draw(layers, view.bounds)


def _draw_axes(described: tuple[Axis, Axis], axes: Axes, view: Viewport) -> None:
    for upright, (axis, drawn) in enumerate(zip(described, (axes.xaxis, axes.yaxis), strict=True)):
        low, high = (axis.offset + axis.unit * end for end in view.bounds[upright::2])
        numbers = round_ticks(low, high, 5)
        ticks = axis.ticks or tuple(((at - axis.offset) / axis.unit, n) for at, n in numbers)
        if axis.numbered and not upright:
            ticks = spaced(ticks, view.unit, lambda words: 0.9 * LETTER * len(words) + 5)
        drawn.set_ticks([at for at, _ in ticks], [shortened(words, 32) for _, words in ticks])
        drawn.set_label_text(shortened(axis.name, 36))
    names = [] if described[0].numbered else [name for _, name in described[0].ticks]
    if names:
        room = view.width / len(names)
        axes.tick_params("x", length=0, labelcolor=paper.INK, labelsize=7.5)
        if LETTER * max(map(len, names)) > room:
            for label in axes.get_xticklabels():
                label.set(rotation=20 if room > 46 else 90, ha="right", rotation_mode="anchor")


def _fitted_remark(words: str, letters: float) -> str:
    """Where it needs a second line, it keeps its first two clauses."""
    return _wrapped(words if len(words) <= letters else ", ".join(words.split(", ")[:2]), letters)


def _wrapped(words: str, letters: float) -> str:
    """On at most three lines, with no break inside "λ = 10" or "5 %"."""
    joined = words.replace(" = ", "\xa0=\xa0").replace(" %", "\xa0%")
    width = max(8, int(letters))
    lines = textwrap.fill(joined, width, max_lines=3, placeholder="…", break_on_hyphens=False)
    return lines.replace("\xa0", " ")
