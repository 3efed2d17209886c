"""Sets of samples: found by name or label, and found again in another task."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Bools, Ints
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.labels import as_labels, find_name
from rnca_gui.data.task import Part, Task
from rnca_gui.studies.faces.inspection.groupings import label_names
from rnca_gui.studies.faces.inspection.samples import Sample, label_columns, parts_of

# Sorted positions within "train" and "test". A part with none is left out.
Positions = Mapping[str, Ints]
_folded_names: WeakKeyDictionary[Dataset, list[str]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Rows:
    """Rows of a data set, without its values, which may be large."""

    checksum: str
    name: str
    names: Sequence[str]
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
                if not rows:
                    continue
                there = np.flatnonzero(np.isin(part.rows, np.concatenate(rows)))
                if len(there):
                    found[name] = there
            self._found[task] = found
        return self._found[task]

    def first(self, task: Task) -> Sample | None:
        found = self.within(task).items()
        return next((Sample(task, part, int(positions[0])) for part, positions in found), None)


def find(task: Task, text: str) -> Positions:
    """The samples with this name or label value; else all in which one of those contains it.

    `label = value` looks in one label. Terms that commas separate must all hold.
    """
    hits = _matching(task, text)
    terms = [term for term in text.split(",") if term.strip()]
    if "," in text and terms and not _any(hits):
        found = [_matching(task, term) for term in terms]
        hits = {key: np.logical_and.reduce([each[key] for each in found]) for key in hits}
    return {key: np.flatnonzero(hit) for key, hit in hits.items() if text.strip() and hit.any()}


def _any(hits: Mapping[str, Bools]) -> bool:
    return any(hit.any() for hit in hits.values())


def _matching(task: Task, text: str) -> dict[str, Bools]:
    name, sign, value = (word.strip() for word in text.partition("="))
    label = find_name(name, [task.label, *label_names(task, numbers=True)]) if sign else None
    wanted = (text.strip() if label is None else value).casefold()
    texts = {key: list(_texts(task, part, label)) for key, part in parts_of(task).items()}

    def hits(test: Callable[[str], bool]) -> dict[str, Bools]:
        found = {key: np.zeros(len(part.rows), bool) for key, part in parts_of(task).items()}
        for key, columns in texts.items():
            for words, codes in columns:
                # The extra last entry is indexed by samples that have no value.
                found[key] |= np.array([*map(test, words), False])[codes]
        return found

    exact = hits(lambda word: word == wanted)
    # Part of a label's value is seldom meant: "male" is in "female", and "3" in "30".
    return exact if _any(exact) or label is not None else hits(lambda word: wanted in word)


def _texts(task: Task, part: Part, label: str | None) -> Iterator[tuple[list[str], Ints]]:
    """For the names and each label, or for one label: its texts, and each sample's index."""
    dataset = part.dataset
    if label in (None, task.label):
        yield [name.casefold() for name in task.classes], part.y
    if label is None:
        if dataset not in _folded_names:
            _folded_names[dataset] = [name.casefold() for name in dataset.names]
        yield _folded_names[dataset], part.rows
    columns = label_columns(dataset) if label is None else {**dataset.columns, **dataset.labels}
    for name, column in columns.items():
        if name != task.label and label in (None, name):
            labels = as_labels(column)
            yield [value.casefold() for value in labels.classes], labels.codes[part.rows]
