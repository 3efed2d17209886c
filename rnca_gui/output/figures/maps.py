"""The plane of a Boundaries task: class regions, boundaries and points."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from rnca_gui.learners.isolation import failures_ignored
from rnca_gui.learners.registry import method_info
from rnca_gui.output.panels import OVERLAY
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.page import Key
from rnca_gui.render.paper.points import class_keys, draw_points
from rnca_gui.render.style import FAN_OPACITY, SUREST_OPACITY, class_colour, class_pixels
from rnca_gui.render.table import shortened
from rnca_gui.render.view import View
from rnca_gui.studies.boundaries.panels.tables import BAYES_TITLE, fan_words
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, MapFit
from rnca_gui.studies.boundaries.support import fading
from rnca_gui.studies.boundaries.tracing import FINE, Regions
from rnca_gui.studies.comparing import ALWAYS


def maps(snapshot: BoundariesSnapshot, view: View, only: str | None = None) -> Figure:
    """Every method's map and then all boundaries together, or `only` one of these."""
    shown = [only] if only else [*snapshot.fits, OVERLAY]
    columns = (
        len(shown) if len(shown) < 4 + (paper.style() is paper.SLIDE) else math.ceil(len(shown) / 2)
    )
    rows = math.ceil(len(shown) / columns)
    side = min(paper.COLUMN if only else 2.9, paper.PAGE / columns)
    keys = scene_keys(snapshot.scene) + (_boundary_keys(snapshot) if OVERLAY in shown else [])
    legend = paper.legend_shape(keys, side * columns)[1]
    figure = paper.new_figure(side * columns, (side + 0.3) * rows + legend)
    for number, key in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, number)
        if key == OVERLAY:
            _draw_overlay(axes, snapshot, view)
        else:
            draw_map(axes, key, snapshot.fits[key], view)
    paper.add_legend(figure, keys)
    return figure


def scene_keys(scene: Scene) -> list[Key]:
    return class_keys(scene.classes, np.unique(scene.train.y).tolist(), scene.label)


def draw_map(axes: Axes, key: str, fit: MapFit, view: View) -> None:
    regions = _regions(key, fit, view)
    if regions.shades is not None:
        (left, bottom), side = regions.square.corner, regions.square.side
        extent = (left, left + side, bottom, bottom + side)
        pixels = class_pixels(regions.shades[0], SUREST_OPACITY * regions.shades[1])
        axes.imshow(pixels, origin="lower", extent=extent, interpolation="bilinear")
    for code, rings in enumerate(() if regions.shades else regions.areas):
        if rings:
            outline = Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
            axes.add_artist(PathPatch(outline, color=class_colour(code), alpha=0.17, linewidth=0))
    _draw_lines(axes, regions.lines, color=method_info(key).colour)
    _draw_lines(axes, regions.margins, color=method_info(key).colour, ls="--", linewidth=0.6)
    _fade(axes, fit.scene, view)
    _draw_scene(axes, fit.scene, view, 1.0)
    if (support := fit.classifier.support) is not None:
        ring: dict[str, Any] = {"color": paper.INK, "alpha": 0.6, "fillstyle": "none", "mew": 0.35}
        axes.plot(*fit.scene.train.X[support, :2].T, "o", markersize=5.5, zorder=2.5, **ring)
    title = shortened(method_info(key).title, 22)
    words = ("test " if (paper.style() is paper.SLIDE) else "test error ") * (len(title) <= 12)
    tested = "" if math.isnan(fit.test_error) else f": {words}{100 * fit.test_error:.1f} %"
    # A longer line would push a slide's maps apart.
    about = ", ".join(
        fit.classifier.description.split(", ")[: 2 if (paper.style() is paper.SLIDE) else None]
    )
    set_heading(axes, f"{title}{tested}", about)


def resampled(snapshot: BoundariesSnapshot, view: View) -> Figure:
    """The boundaries of the method on the slider, one for each resample."""
    fan, ink = snapshot.fan, method_info(snapshot.spec.regulariser).colour
    assert fan is not None
    keys = [*scene_keys(snapshot.scene), ("A resample", {"c": ink})]
    keys += _boundary_keys(snapshot)[len(snapshot.fits) :]
    height = paper.COLUMN + 0.3 + paper.legend_shape(keys, paper.COLUMN)[1]
    figure = paper.new_figure(paper.COLUMN, height)
    axes = figure.add_subplot()
    # A projector washes out what is pale.
    line_alpha, point_alpha = (0.7, 0.65) if (paper.style() is paper.SLIDE) else (FAN_OPACITY, 0.3)
    for index, lines in enumerate(fan.boundaries):
        if index not in fan.stale:
            _draw_lines(axes, lines, color=ink, alpha=line_alpha, linewidth=0.7)
    _fade(axes, snapshot.scene, view)
    if snapshot.bayes is not None:
        _draw_lines(axes, _regions("bayes", snapshot.bayes, view).lines, **keys[-1][1], zorder=4)
    _draw_scene(axes, snapshot.scene, view, point_alpha)
    set_heading(axes, fan_words(snapshot), fan.resamples)
    paper.add_legend(figure, keys)
    return figure


def set_heading(axes: Axes, title: str, detail: str) -> None:
    axes.set_title(title, weight="bold", pad=13)
    axes.annotate(
        detail, (0.5, 1), (0, 3.5), "axes fraction", "offset points",
        ha="center", size=7, color=paper.MUTED,
    )  # fmt: skip


def _fade(axes: Axes, scene: Scene, view: View) -> None:
    """Cover what is far from every training point with translucent white."""
    square = view.zoom or scene.home
    (left, bottom), veil = square.corner, fading(scene, square)
    if veil.any():
        extent = (left, left + square.side, bottom, bottom + square.side)
        pixels = np.dstack([np.ones((*veil.shape, 3)), veil])
        axes.imshow(pixels, origin="lower", extent=extent, interpolation="bilinear", zorder=3.5)


def _draw_overlay(axes: Axes, snapshot: BoundariesSnapshot, view: View) -> None:
    fits = {**snapshot.fits, **({"bayes": snapshot.bayes} if snapshot.bayes else {})}
    for (key, fit), (_, style) in zip(fits.items(), _boundary_keys(snapshot), strict=True):
        # The Bayes boundary does not depend on the points, so it does not fade.
        over = {"zorder": 4} if key == "bayes" else {}
        _draw_lines(axes, _regions(key, fit, view).lines, **style, **over)
    _fade(axes, snapshot.scene, view)
    _draw_scene(axes, snapshot.scene, view, 0.65 if (paper.style() is paper.SLIDE) else 0.45)
    axes.set_title("Together", weight="bold", pad=13)


def _boundary_keys(snapshot: BoundariesSnapshot) -> list[Key]:
    keys: list[Key] = [
        (
            method_info(key).title,
            {"c": method_info(key).colour, "ls": "--" if key not in ALWAYS else "-"},
        )
        for key in snapshot.fits
    ]
    return keys + ([(BAYES_TITLE, {"c": paper.INK, "ls": ":"})] if snapshot.bayes else [])


def _regions(key: str, fit: MapFit, view: View) -> Regions:
    """As in the window, a method that fails on the zoomed square keeps its unzoomed map."""
    if view.zoom is not None:
        with failures_ignored(key):
            return fit.classifier.regions(fit.scene, view.zoom, FINE)
    return fit.regions


def _draw_lines(axes: Axes, lines: Sequence[Any], **style: Any) -> None:
    if lines:
        broken = np.vstack([part for line in lines for part in (line, [[np.nan] * 2])])
        axes.plot(*broken.T, **{"linewidth": 1.1, "zorder": 3, **style})


def _draw_scene(axes: Axes, scene: Scene, view: View, alpha: float) -> None:
    square = view.zoom or scene.home
    left, bottom = square.corner
    paper.frame(axes)
    axes.set(xlim=(left, left + square.side), ylim=(bottom, bottom + square.side), aspect=1)
    if view.test_points:
        before = len(axes.lines)
        draw_points(axes, scene.test.X, scene.test.y, 0.35 * alpha)
        # Above the fading, which is about the training points alone.
        for points in axes.lines[before:]:
            points.set_zorder(3.6)
    draw_points(axes, scene.train.X, scene.train.y, alpha)
    if scene.axes is not None:
        _mark_columns(axes, scene)


def _mark_columns(axes: Axes, scene: Scene) -> None:
    """Ticks in the table's own units."""
    for axis, column in zip((axes.xaxis, axes.yaxis), scene.axes or (), strict=True):
        low, high = column.offset + column.unit * np.array(axis.get_view_interval())
        values = [value for value in MaxNLocator(4).tick_values(low, high) if low < value < high]
        places = [(value - column.offset) / column.unit for value in values]
        axis.set_ticks(places, [f"{value:.6g}" for value in values])
        axis.set_label_text(shortened(column.name, 36))
