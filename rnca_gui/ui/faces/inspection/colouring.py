"""What the markers of the scatters stand for: the class, another label, or right and wrong."""

from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.dataset import MISSING
from rnca_gui.data.task import Task
from rnca_gui.render.style import DISTINCT_MARKERS, RIGHT_COLOUR, WRONG_COLOUR
from rnca_gui.studies.faces.inspection import parts_of
from rnca_gui.studies.faces.inspection.groupings import Grouping
from rnca_gui.studies.faces.snapshot import Fit
from rnca_gui.ui.plots.legend import LegendEntry, class_entries
from rnca_gui.ui.plots.markers import Marker, class_markers

Kinds = tuple[Ints, tuple[Marker, ...]]
RIGHT, WRONG = Marker(RIGHT_COLOUR), Marker(WRONG_COLOUR, "cross")
UNKNOWN = Marker("#b4b4b4", "plus")


@dataclass(frozen=True)
class ByClass:
    def kinds(self, task: Task, fit: Fit, part: str) -> Kinds:
        """For each sample of a part, an index into the markers."""
        return parts_of(task)[part].y, class_markers(len(task.classes))

    def entries(self, task: Task) -> list[LegendEntry]:
        return class_entries(task.classes)

    def codes(self, task: Task, fit: Fit, part: str) -> Ints:
        """For each sample of a part, an index into the entries."""
        return self.kinds(task, fit, part)[0]

    def title(self, task: Task) -> str:
        return task.label

    def depends_on(self, fit: Fit) -> object:
        return None


@dataclass(frozen=True)
class ByOutcome(ByClass):
    def kinds(self, task: Task, fit: Fit, part: str) -> Kinds:
        if fit.scores is None:
            return np.zeros(len(parts_of(task)[part].y), np.intp), (UNKNOWN,)
        score = getattr(fit.scores, part)
        return np.where(score.counted, score.wrong, 2).astype(np.intp), (RIGHT, WRONG, UNKNOWN)

    def entries(self, task: Task) -> list[LegendEntry]:
        markers = {"right": RIGHT, "wrong": WRONG}
        if task.unseen and any(1 in np.bincount(part.y) for part in parts_of(task).values()):
            markers["not scored"] = UNKNOWN
        return [LegendEntry(name, each.colour, each.shape) for name, each in markers.items()]

    def codes(self, task: Task, fit: Fit, part: str) -> Ints:
        return self.kinds(task, fit, part)[0] - (fit.scores is None)

    def title(self, task: Task) -> str:
        return "vote"

    def depends_on(self, fit: Fit) -> object:
        return fit.scores


@dataclass(frozen=True)
class ByLabel(ByClass):
    """Values are matched by name, so that two data sets, and the pins, share one legend."""

    grouping: Grouping

    def title(self, task: Task) -> str:
        return self.grouping.label

    def codes(self, task: Task, fit: Fit, part: str) -> Ints:
        codes = self.grouping.codes(parts_of(task)[part])
        return np.where(codes == MISSING, len(self.grouping.values), codes)

    def kinds(self, task: Task, fit: Fit, part: str) -> Kinds:
        codes = self.grouping.codes(parts_of(task)[part])
        kinds = np.where(codes == MISSING, DISTINCT_MARKERS, codes % DISTINCT_MARKERS)
        return kinds, (*class_markers(DISTINCT_MARKERS), UNKNOWN)

    def entries(self, task: Task) -> list[LegendEntry]:
        entries = class_entries(self.grouping.values)
        if any(MISSING in self.grouping.codes(part) for part in parts_of(task).values()):
            entries.append(LegendEntry("missing value", UNKNOWN.colour, UNKNOWN.shape))
        return entries
