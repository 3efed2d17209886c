"""Where each method puts the training and the test samples."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rnca_gui.arrays import Floats, Ints
from rnca_gui.data.task import Task
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.points import class_keys, draw_points
from rnca_gui.render.style import (
    RIDGE_FILL,
    RIDGE_GAP,
    RIDGE_HEIGHT,
    RIDGES_FROM,
    SUREST_OPACITY,
    class_colour,
    class_pixels,
)
from rnca_gui.render.table import shortened
from rnca_gui.render.view import View
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.inspection import Positions
from rnca_gui.studies.faces.inspection.planes import Plane, plane_of
from rnca_gui.studies.faces.panels.pins import pin_title
from rnca_gui.studies.faces.panels.planes import layout_note, plane_remark
from rnca_gui.studies.faces.panels.tables import PARTS, task_title
from rnca_gui.studies.faces.shapes import Ridges, flatness, regions, ridges, view_bounds
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit
from rnca_gui.studies.faces.spec import FacesSpec

_SHADED_CELLS = 100
# How many letters of the titles fit across a slide.
_SLIDE_LETTERS = 52
# Leaves room for the error and the scale bar.
_PADDING = 1.25
# The opacity of the samples around a selection.
_DIMMED = 0.14


def scatters(snapshot: FacesSnapshot, view: View) -> Figure:
    task = snapshot.task
    shown = [(fit.title, snapshot.spec_for(fit), task, fit) for fit in snapshot.scattered]
    keys = class_keys(task.classes, label=task.label)
    letters = (
        _SLIDE_LETTERS // (len(shown) + len(snapshot.pins))
        if (paper.style() is paper.SLIDE)
        else 24
    )
    for number, pin in enumerate(snapshot.pins, 1):
        title = pin_title(number, pin, snapshot)
        title = textwrap.fill(title, letters, max_lines=3, placeholder="…")
        if pin.task.classes != task.classes:
            title += f"\n{shortened(task_title(pin.task), letters)}"
            keys += [(f"Pin {number}: {name}", mark) for name, mark in class_keys(pin.task.classes)]
        shown.append((title, pin.spec, pin.task, pin.fit))
    side = max(1.5, (paper.PAGE - 0.3) / len(shown))
    width = side * len(shown) + 0.3
    planes = [plane_of(snapshot, fit, view.layout, view.components) for *_, fit in shown]
    # A t-SNE layout that was not finished is not announced.
    drawn = {plane.layout for plane in planes if plane}
    layout = "principal" if view.layout == "tsne" and "tsne" not in drawn else view.layout
    note = layout_note(snapshot, layout, view.components)
    if selected := sum(map(len, view.selection.values())):
        note = f"{note} Selected samples: {selected:,}; the others are faint.".strip()
    height = 2 * side + 0.25 + 0.2 * bool(note) + paper.legend_shape(keys, width)[1]
    figure = paper.new_figure(width, height)
    grid = figure.subplots(2, len(shown), squeeze=False)
    for (title, spec, own, fit), plane, (above, below) in zip(shown, planes, grid.T, strict=True):
        crowded = (paper.style() is paper.SLIDE) and len(shown) > 4
        title = title.replace(" λ", "\nλ") if crowded and title == fit.title else title
        above.set_title(title, weight="bold", size=6.5 if crowded else 8)
        draw_scatters(
            (above, below), spec, own, fit, plane, view.selection if own is task else None
        )
    for axes, words in zip(grid[:, 0], PARTS.values(), strict=True):
        axes.set_ylabel(words)
    if note:
        # It is wider than its column, so it is set beneath an empty label that keeps its room.
        lines = textwrap.wrap(note, int(figure.get_figwidth() / 0.075))
        first = grid[1, 0]
        first.set_xlabel("\n".join(" " * len(lines)))
        first.annotate(
            "\n".join(lines), (0, 0), (0, -4), "axes fraction", "offset points", va="top", size=7,
            color=paper.MUTED, in_layout=False,
        )  # fmt: skip
    paper.add_legend(figure, keys)
    return figure


def draw_scatters(
    pair: tuple[Axes, Axes],
    spec: FacesSpec,
    task: Task,
    fit: Fit,
    plane: Plane | None,
    selection: Positions | None = None,
) -> None:
    """A fit's training and test samples, on one scale that is the same along both axes."""
    for axes, error in zip(pair, (fit.error("train"), fit.error("test")), strict=True):
        paper.frame(axes)
        axes.set_box_aspect(1)
        if not math.isnan(error):
            axes.text(0.03, 0.97, f"{100 * error:.1f} %", transform=axes.transAxes, va="top")
        if fit.projection is None or fit.collapsed:
            words = "Collapsed to one point" if fit.collapsed else "Not trained yet"
            axes.text(0.5, 0.5, words, ha="center", va="center", color=paper.MUTED)
    if fit.projection is None or plane is None:
        return
    planes = plane.train, plane.test
    bounds, outliers = view_bounds(planes)
    x, y = bounds.mean(axis=0)
    half = _PADDING * float(np.ptp(bounds, axis=0).max()) / 2 or 1.0
    flat = plane.layout != "tsne" and flatness(fit) >= RIDGES_FROM
    parts = (task.train, task.test)
    for axes, embedding, part, key, cut in zip(pair, planes, parts, PARTS, outliers, strict=True):
        if spec.vote == "soft" and len(fit.projection.filters) == 2:
            voters = int(part is task.test and spec.votes_within(task))
            corners = np.array([(x - half, y - half), (x + half, y + half)])
            _shade(axes, spec, fit.scale * planes[voters], parts[voters].y, corners, fit.scale)
        axes.set(xlim=(x - half, x + half), ylim=(y - half, y + half))
        if flat:
            _draw_ridges(axes, ridges(embedding, part.y), RIDGE_HEIGHT * 2 * half)
        if cut:
            _remark(axes, 0.03, 0.85, "outliers out of view")
        if len(fit.projection.filters) == 1:
            _remark(axes, 0.97, 0.97, "heights are random", ha="right", va="top")
        if key == "train" and plane.share is not None and (paper.style() is paper.SLIDE):
            # Beside the error there is no room for it.
            _remark(axes, 0.03, 0.035 + 0.1 * flat, plane_remark(plane).replace("of ", "of\n"))
        elif key == "train" or plane.share is None:
            _remark(axes, 0.97, 0.97, plane_remark(plane), ha="right", va="top")
        draw_points(axes, embedding, part.y, _DIMMED if selection else 1)
        if selection and key in selection:
            draw_points(axes, embedding[selection[key]], part.y[selection[key]])
        if plane.layout != "tsne":
            _scale_bar(axes, 2 * half)


def _shade(
    axes: Axes, spec: FacesSpec, voters: Floats, labels: Ints, corners: Floats, scale: float
) -> None:
    classes, lead = regions(spec, voters, labels, scale * corners, (_SHADED_CELLS,) * 2)
    assert lead is not None
    (left, bottom), (right, top) = corners.tolist()
    axes.imshow(
        class_pixels(classes, SUREST_OPACITY * lead), origin="lower", aspect="auto",
        extent=(left, right, bottom, top), interpolation="bilinear",
    )  # fmt: skip


def _draw_ridges(axes: Axes, found: Ridges | None, height: float) -> None:
    """Samples on one line hide each other, so each class's density rises from that line."""
    if found is None:
        return
    along = found.line[-1] - found.line[0]
    up = np.array([-along[1], along[0]]) / np.linalg.norm(along)
    tallest = max(density.max() for density in found.densities.values())
    base = found.line + RIDGE_GAP * height * up
    for code, density in found.densities.items():
        crest, ink = base + np.outer(density * height / tallest, up), class_colour(code)
        outline = np.vstack([crest, base[::-1]])
        # White beneath, so that the regions' colours do not mix with a ridge's.
        axes.fill(*outline.T, color="white", linewidth=0, zorder=1)
        axes.fill(*outline.T, color=ink, alpha=RIDGE_FILL, linewidth=0, zorder=1.1)
        axes.plot(*crest.T, color=ink, linewidth=0.7, zorder=1.2)
    axes.plot(*base[[0, -1]].T, color=paper.MUTED, linewidth=0.6, zorder=1.3)
    _remark(axes, 0.03, 0.035, "ridges: density")


def _remark(axes: Axes, x: float, y: float, words: str, **style: Any) -> None:
    if words:
        axes.text(x, y, words, transform=axes.transAxes, size=6.5, color=paper.MUTED, **style)


def _scale_bar(axes: Axes, width: float) -> None:
    power = 10.0 ** math.floor(math.log10(width / 5))
    length = max(step * power for step in (1, 2, 5) if step * power <= width / 4.99)
    ends = [0.96 - length / width, 0.96]
    axes.plot(ends, [0.035] * 2, linewidth=0.7, color=paper.MUTED, transform=axes.transAxes)
    _remark(axes, 0.96, 0.05, format_number(length), ha="right")
