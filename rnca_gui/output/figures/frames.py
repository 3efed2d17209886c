"""The frames of the animations. Their layout is fixed, so that nothing shifts between them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rnca_gui.output.figures.maps import draw_map, scene_keys
from rnca_gui.output.figures.scatters import draw_scatters
from rnca_gui.output.headings import boundaries_setting, faces_setting
from rnca_gui.output.narration import narrate_faces
from rnca_gui.render.line_chart import LineChart
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.curves import draw_chart
from rnca_gui.render.paper.grids import BAR_COLOURS, stored_pixels
from rnca_gui.render.paper.page import Key
from rnca_gui.render.paper.points import class_keys
from rnca_gui.render.table import shortened
from rnca_gui.render.view import View
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.faces.inspection.planes import plane_of
from rnca_gui.studies.faces.panels.filters import filter_cell, shown_components
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit

# In inches.
_WIDTH, _PLOT_LEFT, _SIDE, _TOP = 8.0, 5.75, 1.95, 0.68
# Left, top, width and height.
Box = tuple[float, float, float, float]


class _Row(NamedTuple):
    filters: tuple[Box, ...]
    train: Box
    test: Box
    plot: Box


def faces_frame(
    snapshot: FacesSnapshot, view: View, title: str, rows: Sequence[tuple[Fit, LineChart]]
) -> Figure:
    """A row for each fit: its filters, its training and test samples, and a plot."""
    task, shape, keys = snapshot.task, snapshot.image_shape, list[Key]()
    classes = class_keys(task.classes, label=task.label)
    setting = (
        faces_setting(snapshot)
        if (paper.style() is paper.SLIDE)
        else narrate_faces(snapshot).setting
    )
    figure = _page(title, setting, len(rows) * (_SIDE + 0.12), classes)
    for number, (fit, chart) in enumerate(rows):
        boxes = (
            _slide_row(number, len(rows)) if (paper.style() is paper.SLIDE) else _paper_row(number)
        )
        assert fit.projection is not None
        components, cell = shown_components(snapshot, view), filter_cell(snapshot, fit, view, None)
        for place, (component, box) in enumerate(zip(components, boxes.filters, strict=False)):
            axes, weights = _box(figure, *box), fit.projection.filters[component]
            if shape is None:
                reach = 1.05 * cell.reach_of(weights)
                edges = np.arange(len(weights) + 1)
                axes.stairs(weights, edges, fill=True, color=BAR_COLOURS[place])
                axes.set_ylim(-reach, reach)
            else:
                axes.imshow(stored_pixels(cell, weights, shape), interpolation="none")
            paper.frame(axes)
            heading = "Filters" if len(boxes.filters) > 1 else f"Filter {component + 1}"
            axes.set_title("" if number or place else heading)
        train, test = _box(figure, *boxes.train), _box(figure, *boxes.test)
        # t-SNE lays each frame out anew, so that nothing could be followed.
        layout = "principal" if view.layout == "tsne" else view.layout
        plane = plane_of(snapshot, fit, layout, view.components)
        draw_scatters((train, test), snapshot.spec, task, fit, plane)
        for axes, words in ((train, "Training"), (test, "Test")) if number == 0 else ():
            stacked = boxes.train[0] == boxes.test[0]
            (axes.set_ylabel if stacked else axes.set_title)(words)
        if len(rows) > 1:
            middle = 1 - (boxes.train[1] + boxes.train[3] / 2) / figure.get_figheight()
            figure.text(0.008, middle, fit.title, rotation=90, va="center", weight="bold")
        keys = draw_chart(chart, _box(figure, *boxes.plot))
        if (paper.style() is paper.SLIDE) and chart.scale is not None:
            figure.axes[-1].tick_params("x", labelrotation=60, pad=1)
            figure.axes[-1].xaxis.labelpad = -4
        if (paper.style() is paper.SLIDE) and len(rows) > 1:
            figure.axes[-1].set(ylabel="Error, %", xlabel=chart.x_title * (number > 0))
    _plot_legend(figure, keys)
    return figure


def boundaries_frame(
    snapshot: BoundariesSnapshot, view: View, title: str, chart: LineChart
) -> Figure:
    """kNN's map and that of the method on the slider, beside a plot."""
    named, top = snapshot.scene.axes is not None, _TOP + 0.12
    side, margin = (1.95, 0.62) if named else (2.42, 0.12)
    plot: Box = (_PLOT_LEFT, top, 2.1, 2.08)
    if paper.style() is paper.SLIDE:
        side, margin = (1.35, 0.55) if named else (1.78, 0.12)
        top, plot = 1.0, (4.32, 0.72, 1.55, 1.55)
    figure = _page(title, boundaries_setting(snapshot), 2.65, scene_keys(snapshot.scene))
    slid = snapshot.spec.regulariser
    for place, key in enumerate(("rknn" if slid == "knn" else "knn", slid)):
        axes = _box(figure, margin + place * (side + margin), top, side, side)
        draw_map(axes, key, snapshot.fits[key], view)
    _plot_legend(figure, draw_chart(chart, _box(figure, *plot)))
    return figure


FRAMES: dict[str, Callable[..., Figure]] = {"faces": faces_frame, "boundaries": boundaries_frame}


def _paper_row(number: int) -> _Row:
    top, tile = _TOP + number * (_SIDE + 0.12), (_SIDE - 0.05) / 2
    filters = tuple((0.25, top + place * (tile + 0.05), tile, tile) for place in (0, 1))
    train, test = ((left, top, _SIDE, _SIDE) for left in (1.3, 1.38 + _SIDE))
    return _Row(filters, train, test, (_PLOT_LEFT + 0.1, top, 2.0, _SIDE - 0.33))


def _slide_row(number: int, count: int) -> _Row:
    """One fit has a large filter beside its two scatters. Two fits have a row of squares each."""
    if count == 1:
        train, test = ((2.52, top, 1.2, 1.2) for top in (0.62, 1.87))
        return _Row(((0.14, 0.8, 2.1, 2.1),), train, test, (4.22, 0.66, 1.66, 1.85))
    top = 0.7 + number * 1.2
    picture, train, test = ((0.25 + place * 1.2, top, 1.15, 1.15) for place in range(3))
    return _Row((picture,), train, test, (4.3, top - 0.1 * number, 1.58, 0.85))


def _page(title: str, setting: str, body: float, classes: list[Key]) -> Figure:
    if paper.style() is paper.SLIDE:
        figure = paper.new_figure(paper.SLIDE_WIDTH, paper.SLIDE_HEIGHT, arranged=False)
        paper.add_heading(figure, title, setting)
        paper.add_legend(figure, _one_line(classes, 3.7), 3.7, loc="lower left")
        return figure
    room = _PLOT_LEFT - 0.6
    height = _TOP + body + max(0.42, paper.legend_shape(classes, room)[1])
    figure = paper.new_figure(_WIDTH, round(height, 1), arranged=False)
    figure.text(0.03, 1 - 0.3 / height, title, size=12, weight="bold")
    figure.text(0.03, 1 - 0.44 / height, shortened(setting, 140), size=7, color=paper.MUTED)
    foot = 1 - (_TOP + body) / figure.get_figheight()
    paper.add_legend(figure, classes, room, loc="upper left", bbox_to_anchor=(0.02, foot))
    return figure


def _one_line(keys: list[Key], width: float) -> list[Key]:
    """As many entries as fit, and a count of the others."""
    for count in range(len(keys), 1, -1):
        more: Key = (f"+{len(keys) - count}", {"linestyle": ""})
        line = keys[:count] + [more] * (count < len(keys))
        if paper.legend_shape(line, width)[0] == len(line):
            return line
    return keys[:1]


def _plot_legend(figure: Figure, keys: list[Key]) -> None:
    if paper.style() is paper.SLIDE:
        paper.add_legend(figure, keys, 2.6 if len(keys) > 2 else 2.0, loc="lower right")
        return
    top = figure.axes[-1].get_position().y0 - 0.4 / figure.get_figheight()
    paper.add_legend(figure, keys, 2.8, loc="upper right", bbox_to_anchor=(0.995, top))


def _box(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    wide, tall = figure.get_size_inches()
    return figure.add_axes((left / wide, 1 - (top + height) / tall, width / wide, height / tall))
