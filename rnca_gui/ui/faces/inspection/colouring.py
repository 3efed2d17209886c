"""What the markers of the scatters stand for: the class, another label, or right and wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.dataset import Labels
from rnca_gui.data.task import Task
from rnca_gui.output.style import CLASS_COLOURS, CLASS_SHAPES
from rnca_gui.studies.faces.inspection import label_columns, parts_of
from rnca_gui.studies.faces.snapshot import Fit
from rnca_gui.ui.plots.legend import LegendEntry, class_entries
from rnca_gui.ui.plots.markers import Marker, class_markers

Kinds = tuple[Ints, tuple[Marker, ...]]
RIGHT, WRONG = Marker("#8fa6bd"), Marker("#e0362c", "cross")
UNKNOWN = Marker("#b4b4b4", "plus")
# After this many, the markers repeat.
DISTINCT = len(CLASS_COLOURS) * len(CLASS_SHAPES)


@dataclass(frozen=True)
class ByClass:
    def kinds(self, task: Task, fit: Fit, part: str) -> Kinds:
        """For each sample of a part, an index into the markers."""
        return parts_of(task)[part].y, class_markers(len(task.classes))

    def entries(self, task: Task) -> list[LegendEntry]:
        return class_entries(task.classes)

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
        return score.wrong.astype(np.intp), (RIGHT, WRONG)

    def entries(self, task: Task) -> list[LegendEntry]:
        return [
            LegendEntry("right", RIGHT.colour, RIGHT.shape),
            LegendEntry("wrong", WRONG.colour, WRONG.shape),
        ]

    def title(self, task: Task) -> str:
        return ""

    def depends_on(self, fit: Fit) -> object:
        return fit.scores


@dataclass(frozen=True)
class ByLabel(ByClass):
    """Values are matched by name, so that two data sets, and the pins, share one legend."""

    label: str
    values: tuple[str, ...]

    def title(self, task: Task) -> str:
        return self.label

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {value: number % DISTINCT for number, value in enumerate(self.values)}

    def kinds(self, task: Task, fit: Fit, part: str) -> Kinds:
        among = parts_of(task)[part]
        absent = Labels((), np.full(len(among.dataset), -1))
        column = label_columns(among.dataset).get(self.label, absent)
        known = [self._numbers.get(value, DISTINCT) for value in column.classes]
        kinds = np.array([*known, DISTINCT])[column.codes[among.rows]]
        return kinds, (*class_markers(DISTINCT), UNKNOWN)

    def entries(self, task: Task) -> list[LegendEntry]:
        entries = class_entries(self.values)
        if any(DISTINCT in self.kinds(task, Fit("", 0), part)[0] for part in parts_of(task)):
            entries.append(LegendEntry("missing value", UNKNOWN.colour, UNKNOWN.shape))
        return entries


def other_labels(task: Task) -> dict[str, ByLabel]:
    """A colouring for each label of either data set but the task's own."""
    values: dict[str, dict[str, None]] = {}
    for part in parts_of(task).values():
        for name, column in label_columns(part.dataset).items():
            values.setdefault(name, {}).update(dict.fromkeys(column.classes))
    return {name: ByLabel(name, tuple(each)) for name, each in values.items() if name != task.label}
