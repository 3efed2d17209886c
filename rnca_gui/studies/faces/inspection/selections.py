"""Sets of samples: found by name, and found again in another task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection.samples import Sample, parts_of

# Sorted positions within "train" and "test". A part with none is left out.
Positions = Mapping[str, Ints]
_folded_names: WeakKeyDictionary[Dataset, list[str]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Rows:
    """Rows of a data set, without its values, which may be large."""

    checksum: str
    name: str
    names: tuple[str, ...]
    rows: Ints

    def are_of(self, dataset: Dataset, task: Task) -> bool:
        if any(part.dataset.checksum == self.checksum for part in parts_of(task).values()):
            return dataset.checksum == self.checksum
        # Compare names: a new alignment or label changes the checksum, but not the samples'
        # identity.
        return (dataset.name, dataset.names) == (self.name, self.names)


class Marked:
    """Samples known by their rows in the data, so that they are found again in another task."""

    def __init__(self, task: Task, positions: Positions) -> None:
        chosen = [(parts_of(task)[name], found) for name, found in positions.items()]
        self._rows = [
            _Rows(part.dataset.checksum, part.dataset.name, part.dataset.names, part.rows[found])
            for part, found in chosen
        ]
        self._found: WeakKeyDictionary[Task, Positions] = WeakKeyDictionary()
        self._found[task] = {name: np.sort(p) for name, p in positions.items() if len(p)}

    @property
    def empty(self) -> bool:
        return not any(len(each.rows) for each in self._rows)

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(sample.task, {sample.part: np.array([sample.position])})

    def within(self, task: Task) -> Positions:
        if task not in self._found:
            found = {}
            for name, part in parts_of(task).items():
                rows = [each.rows for each in self._rows if each.are_of(part.dataset, task)]
                if rows and (there := np.isin(part.rows, np.concatenate(rows))).any():
                    found[name] = np.flatnonzero(there)
            self._found[task] = found
        return self._found[task]

    def first(self, task: Task) -> Sample | None:
        found = self.within(task).items()
        return next((Sample(task, part, int(positions[0])) for part, positions in found), None)


def find(task: Task, text: str) -> Positions:
    """The sample or the subject with this name; else all whose name or subject contains it."""
    wanted = text.strip().casefold()
    exact, partial = {}, {}
    for key, part in parts_of(task).items():
        dataset = part.dataset
        if dataset not in _folded_names:
            _folded_names[dataset] = [name.casefold() for name in dataset.names]
        folded = _folded_names[dataset]
        hits = [row for row, name in enumerate(folded) if wanted in name]
        named, same = np.zeros((2, len(dataset)), bool)
        named[hits] = True
        same[[row for row in hits if folded[row] == wanted]] = True
        if dataset.subject_column is not None:
            subjects = dataset.labels[dataset.subject_column]
            names = [name.casefold() for name in subjects.classes]
            # The extra last entry is indexed by samples that have no subject.
            same |= np.array([*(wanted == name for name in names), False])[subjects.codes]
            named |= np.array([*(wanted in name for name in names), False])[subjects.codes]
        exact[key] = np.flatnonzero(same[part.rows])
        partial[key] = np.flatnonzero(named[part.rows])
    best = exact if any(map(len, exact.values())) else partial
    return {key: found for key, found in best.items() if wanted and len(found)}
