"""One scatter with all that inspection adds to it."""

import numpy as np
from PyQt6.QtGui import QImage

from rnca_gui.arrays import Floats
from rnca_gui.studies.faces.inspection import Marked, Sample
from rnca_gui.ui.faces.inspection.marks import Focus, Marks
from rnca_gui.ui.faces.inspection.pointer import Pointer
from rnca_gui.ui.faces.inspection.portraits import Portraits
from rnca_gui.ui.faces.inspection.shading import Shading
from rnca_gui.ui.faces.inspection.verdicts import NOT_SCORED
from rnca_gui.ui.faces.scatter_grid import ScatterColumn

NOTHING = np.empty(0, np.intp)


class InspectedScatter:
    def __init__(self, column: ScatterColumn, part: str) -> None:
        self.column, self.part = column, part
        self.scatter = column.scatters[part]
        self.shading = Shading(self.scatter, part)
        self.portraits = Portraits(self.scatter, part)
        self.marks = Marks(self.scatter)
        self.pointer = Pointer(self.scatter, self.portraits)

    def sample(self, position: int | None) -> Sample | None:
        if (shown := self.column.shown) is None or position is None:
            return None
        return Sample(shown.task, self.part, position)

    def verdict(self, position: int) -> str:
        if (shown := self.column.shown) is None or shown.fit.scores is None:
            return ""
        score = getattr(shown.fit.scores, self.part)
        if not score.counted[position]:
            return NOT_SCORED
        mark = "✓" if score.predicted[position] == score.truth[position] else "✗"
        return f"{mark} {shown.title} says {shown.task.classes[score.predicted[position]]}"

    def light(self, marked: Marked | None) -> None:
        shown = self.column.shown
        if marked is None or shown is None or not len(self.scatter.points):
            self.scatter.light(None)
        else:
            self.scatter.light(marked.within(shown.task).get(self.part, NOTHING))

    def focus_on(
        self, who: Sample | tuple[Floats, QImage], neighbours: tuple[Sample, ...] = ()
    ) -> None:
        """Mark a sample, or the place of a new photo with its picture."""
        own = tuple(each.position for each in neighbours if each.part == self.part)
        if isinstance(who, Sample):
            point = self.column.scatters[who.part].points[who.position]
            self.marks.set_focus(Focus(point, who.position if who.part == self.part else None, own))
            return
        (place, picture), shown = who, self.column.shown
        if shown and shown.plane and shown.fit.projection:
            point = shown.plane.point_of(place, shown.fit.projection)
            self.marks.set_focus(Focus(point, None, own, picture))
