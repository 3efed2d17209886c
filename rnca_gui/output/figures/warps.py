"""The warp on paper: the input plane beside the learned space."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from rnca_gui.output.figures.maps import scene_keys, set_heading
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.points import draw_points
from rnca_gui.render.view import View
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries.panels.tables import method_title
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.boundaries.warp import Warp, picked_row

SIDE = 2.9


def warp_figure(snapshot: BoundariesSnapshot, view: View, method: str) -> Figure:
    fit = snapshot.fits[method]
    assert fit.warp is not None
    keys = [*scene_keys(fit.scene), ("Soft neighbours", {"c": paper.INK})]
    figure = paper.new_figure(2 * SIDE, SIDE + 0.3 + paper.legend_shape(keys, 2 * SIDE)[1])
    row = picked_row(fit.scene, snapshot.spec.warp_point)
    lam = format_number(snapshot.spec.rnca_lam)
    learned = f"{method_title(method, snapshot.spec)}, λ = {lam}"
    shown = {"The input plane": Warp.of(fit.scene), learned: fit.warp}
    for number, (title, warp) in enumerate(shown.items(), 1):
        axes = figure.add_subplot(1, 2, number)
        _draw_warp(axes, warp, fit.scene, row)
        set_heading(axes, title, warp.words(fit.scene, row))
    paper.add_legend(figure, keys)
    return figure


def _draw_warp(axes: Axes, warp: Warp, scene: Scene, row: int) -> None:
    square, (others, weights) = warp.square(scene), warp.links(row)
    left, bottom = square.corner
    paper.frame(axes)
    axes.set(xlim=(left, left + square.side), ylim=(bottom, bottom + square.side), aspect=1)
    grid = LineCollection(list(warp.grid), colors=paper.RULE, linewidths=0.5, zorder=1)
    links = LineCollection(
        [warp.points[np.array([row, other])] for other in others],
        colors=[to_rgba(paper.INK, 0.1 + 0.55 * weight) for weight in weights.tolist()],
        linewidths=(0.3 + 0.4 * weights).tolist(), zorder=1.5,
    )  # fmt: skip
    for lines in (grid, links):
        axes.add_collection(lines, autolim=False)
    draw_points(axes, warp.points, scene.train.y)
    axes.plot(*warp.points[row], "o", color=paper.INK, markersize=7, fillstyle="none", zorder=4)
