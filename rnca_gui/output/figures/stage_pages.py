"""Figures of the pages of Faces that only the stage shows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from rnca_gui.arrays import Array
from rnca_gui.output.figures import filters
from rnca_gui.output.figures.scatters import draw_scatters
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.lettering import shortened
from rnca_gui.render.paper.points import class_keys
from rnca_gui.render.view import View
from rnca_gui.studies.faces.class_means import class_means
from rnca_gui.studies.faces.inspection.planes import plane_of
from rnca_gui.studies.faces.panels.planes import layout_note
from rnca_gui.studies.faces.panels.tables import PARTS
from rnca_gui.studies.faces.snapshot import FacesSnapshot

# In inches.
SIDE = 2.3


def _filter(snapshot: FacesSnapshot) -> Figure | None:
    fit = snapshot.rnca
    if snapshot.image_shape is None or fit.projection is None:
        return None
    picture = filters.weights_picture(snapshot, fit, fit.projection.filters[0], View())
    return _in_a_row([(f"Filter of {fit.title}", picture)], SIDE)


def _class_means(snapshot: FacesSnapshot) -> Figure | None:
    if not (found := class_means(snapshot.task)) or (shape := snapshot.image_shape) is None:
        return None
    *means, (title, difference) = found
    shades = [(name, (mean - mean.min()) / (float(np.ptp(mean)) or 1.0)) for name, mean in means]
    shades.append((title, difference / (2 * float(abs(difference).max()) or 1.0) + 0.5))
    return _in_a_row([(name, filters.shades_picture(s, shape, False)) for name, s in shades], 1.3)


def _scatter(part: str, snapshot: FacesSnapshot) -> Figure:
    task, fit = snapshot.task, snapshot.rnca
    keys = class_keys(task.classes, label=task.label)
    figure = paper.new_figure(SIDE, SIDE + paper.legend_shape(keys, SIDE)[1])
    # Both parts are drawn, on one scale, and the other is dropped.
    both = {each: figure.add_subplot() for each in PARTS}
    draw_scatters((both["train"], both["test"]), snapshot.spec, task, fit, plane_of(snapshot, fit))
    both["test" if part == "train" else "train"].remove()
    both[part].set_title(f"{fit.title}, {PARTS[part].lower()}", weight="bold")
    if note := layout_note(snapshot, "principal", (0, 1)):
        both[part].set_xlabel(note.replace(". ", ".\n"), size=7, color=paper.MUTED)
    paper.add_legend(figure, keys)
    return figure


def _in_a_row(pictures: list[tuple[str, Array]], side: float) -> Figure:
    figure = paper.new_figure(side * len(pictures), side + 0.1)
    for place, (title, picture) in enumerate(pictures, 1):
        axes = figure.add_subplot(1, len(pictures), place)
        axes.imshow(picture, interpolation="none")
        axes.set_title(shortened(title, 28), weight="bold")
        axes.set_axis_off()
    return figure


# None: these data have no such picture.
STAGE_FIGURES: dict[str, Callable[[FacesSnapshot], Figure | None]] = {
    "filter": _filter,
    "class_means": _class_means,
    **{f"{part}_scatter": partial(_scatter, part) for part in PARTS},
}
