"""The frames of the animations. Their layout is fixed, so that nothing shifts between them."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rnca_gui.output.figures import paper
from rnca_gui.output.figures.curves import draw_chart
from rnca_gui.output.figures.filters import BAR_COLOURS, shown_components, weights_picture
from rnca_gui.output.figures.maps import draw_map, scene_keys
from rnca_gui.output.figures.paper import Key
from rnca_gui.output.figures.points import class_keys
from rnca_gui.output.figures.scatters import draw_scatters
from rnca_gui.output.figures.view import View
from rnca_gui.output.line_chart import LineChart
from rnca_gui.output.narration import narrate_faces
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit

# In inches.
_WIDTH, _PLOT_LEFT, _SIDE, _TOP = 8.0, 5.75, 1.95, 0.68


def faces_frame(
    snapshot: FacesSnapshot, view: View, title: str, rows: Sequence[tuple[Fit, LineChart]]
) -> Figure:
    """A row for each fit: its filters, its training and test samples, and a plot."""
    pitch, shape = _SIDE + 0.12, snapshot.image_shape
    figure = _page(title, len(rows) * pitch, class_keys(snapshot.task.classes))
    setting = narrate_faces(snapshot).setting
    figure.text(0.03, 1 - 0.46 / figure.get_figheight(), setting, size=7, color=paper.MUTED)
    keys: list[Key] = []
    for number, (fit, chart) in enumerate(rows):
        top, tile = _TOP + number * pitch, (_SIDE - 0.05) / 2
        assert fit.projection is not None
        for place, component in enumerate(shown_components(snapshot, view)):
            axes = _box(figure, 0.25, top + place * (tile + 0.05), tile, tile)
            weights = fit.projection.filters[component]
            if shape is None:
                reach = 1.05 * snapshot.filter_reach(fit, weights, view.shared_scale)
                edges = np.arange(len(weights) + 1)
                axes.stairs(weights, edges, fill=True, color=BAR_COLOURS[place])
                axes.set_ylim(-reach, reach)
            else:
                axes.imshow(weights_picture(snapshot, fit, weights, view), interpolation="none")
            paper.frame(axes)
            axes.set_title("" if number or place else "Filters")
        train, test = (_box(figure, left, top, _SIDE, _SIDE) for left in (1.3, 1.38 + _SIDE))
        draw_scatters((train, test), snapshot.spec, snapshot.task, fit, view)
        if number == 0:
            train.set_title("Training")
            test.set_title("Test")
        if len(rows) > 1:
            middle = 1 - (top + _SIDE / 2) / figure.get_figheight()
            figure.text(0.008, middle, fit.title, rotation=90, va="center", weight="bold")
        keys = draw_chart(chart, _box(figure, _PLOT_LEFT + 0.1, top, 2.0, _SIDE - 0.33))
    _plot_legend(figure, keys)
    return figure


def boundaries_frame(
    snapshot: BoundariesSnapshot, view: View, title: str, chart: LineChart
) -> Figure:
    """kNN's map and RkNN's, beside a plot."""
    named = snapshot.scene.axes is not None
    side, margin = (1.95, 0.62) if named else (2.42, 0.12)
    figure = _page(title, 2.65, scene_keys(snapshot.scene))
    for place, key in enumerate(("knn", "rknn")):
        axes = _box(figure, margin + place * (side + margin), _TOP + 0.12, side, side)
        draw_map(axes, key, snapshot.fits[key], view)
    _plot_legend(figure, draw_chart(chart, _box(figure, _PLOT_LEFT, _TOP + 0.12, 2.1, 2.08)))
    return figure


FRAMES: dict[str, Callable[..., Figure]] = {"faces": faces_frame, "boundaries": boundaries_frame}


def _page(title: str, body: float, classes: list[Key]) -> Figure:
    room = _PLOT_LEFT - 0.6
    height = _TOP + body + max(0.42, paper.legend_shape(classes, room)[1])
    figure = paper.new_figure(_WIDTH, round(height, 1), arranged=False)
    figure.text(0.03, 1 - 0.3 / height, title, size=12, weight="bold")
    foot = 1 - (_TOP + body) / figure.get_figheight()
    paper.add_legend(figure, classes, room, loc="upper left", bbox_to_anchor=(0.02, foot))
    return figure


def _plot_legend(figure: Figure, keys: list[Key]) -> None:
    top = figure.axes[-1].get_position().y0 - 0.4 / figure.get_figheight()
    paper.add_legend(figure, keys, 2.8, loc="upper right", bbox_to_anchor=(0.995, top))


def _box(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    tall = figure.get_figheight()
    return figure.add_axes(
        (left / _WIDTH, 1 - (top + height) / tall, width / _WIDTH, height / tall)
    )
