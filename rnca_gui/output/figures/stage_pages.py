"""Figures of the pages of Faces that only the stage shows."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from rnca_gui.output.figures.scatters import draw_scatters
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.points import class_keys
from rnca_gui.studies.faces.inspection.planes import plane_of
from rnca_gui.studies.faces.panels.planes import layout_note
from rnca_gui.studies.faces.panels.tables import PARTS
from rnca_gui.studies.faces.snapshot import FacesSnapshot

# In inches.
SIDE = 2.3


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


# None: these data have no such picture.
STAGE_FIGURES: dict[str, Callable[[FacesSnapshot], Figure | None]] = {
    **{f"{part}_scatter": partial(_scatter, part) for part in PARTS},
}
