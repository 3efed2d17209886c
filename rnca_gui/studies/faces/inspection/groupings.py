"""Sorts a task's samples into groups by any label or column. Numbers are put in bins."""

import math
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.data.dataset import MISSING, Column, Dataset, Labels
from rnca_gui.data.labels import as_labels, find_name, match_names, number_text, require_name
from rnca_gui.data.task import Part, Task
from rnca_gui.studies.faces.inspection.samples import label_columns, parts_of

# A column with more different numbers than this is binned, into about `BINS` bins.
MOST_NUMBERS, BINS = 12, 6
_known: WeakKeyDictionary[Task, dict[str, "Grouping"]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Grouping:
    """The values of one label. They are matched by name, so it applies to any data set."""

    label: str
    values: tuple[str, ...]
    # For bins: the least number of each but the first.
    edges: tuple[float, ...] = ()

    def has(self, part: Part) -> bool:
        return _column(part.dataset, self.label) is not None

    def codes(self, part: Part) -> Ints:
        """For each sample, an index into `values`, or MISSING."""
        if (column := _column(part.dataset, self.label)) is None:
            return np.full(len(part.rows), MISSING)
        if self.edges and (numbers := _numbers(column)) is not None:
            own = numbers[part.rows]
            return np.where(np.isnan(own), MISSING, np.searchsorted(self.edges, own, "right"))
        labels = as_labels(column)
        matches = np.append(match_names(labels.classes, self.values), MISSING)
        return matches[labels.codes[part.rows]]


def label_names(task: Task, *, numbers: bool = False) -> list[str]:
    """Of either data set, without the task's own. `numbers` adds a table's columns of numbers."""
    datasets = [part.dataset for part in parts_of(task).values()]
    names = [name for dataset in datasets for name in label_columns(dataset)]
    names += [name for dataset in datasets for name in dataset.columns] * numbers
    return [name for name in dict.fromkeys(names) if name != task.label]


def grouping(task: Task, name: str) -> Grouping:
    """Raises UserError, with a list of the columns, if neither data set has this one."""
    known = _known.setdefault(task, {})
    if name not in known:
        label = require_name(name, [*label_names(task, numbers=True), task.label], "column")
        known[name] = _grouping(task, label)
    return known[name]


def names_subjects(task: Task, label: str) -> bool:
    return any(label == part.dataset.subject_column for part in parts_of(task).values())


def _grouping(task: Task, label: str) -> Grouping:
    found = (_column(part.dataset, label) for part in parts_of(task).values())
    columns = [column for column in found if column is not None]
    numbers = [each for each in map(_numbers, columns) if each is not None]
    if len(numbers) == len(columns) and not names_subjects(task, label):
        every = np.concatenate(numbers)
        if len(np.unique(every := every[np.isfinite(every)])) > MOST_NUMBERS:
            return _binned(label, every)
    values: list[str] = []
    for own in (as_labels(column).classes for column in columns):
        values += [own[index] for index in np.flatnonzero(match_names(own, values) == MISSING)]
    return Grouping(label, tuple(values))


def _column(dataset: Dataset, label: str) -> Column | None:
    columns = {**dataset.columns, **dataset.labels}
    name = find_name(label, columns)
    return None if name is None else columns[name]


def _numbers(column: Column) -> Floats | None:
    """Each sample's number, or NaN. None if the column holds other text."""
    if not isinstance(column, Labels):
        return column
    try:
        return np.array([*map(float, column.classes), math.nan])[column.codes]
    except ValueError:
        return None


def _binned(label: str, numbers: Floats) -> Grouping:
    """Bins of one round width. The first and the last also take in the outermost 2 %."""
    least, most = float(numbers.min()), float(numbers.max())
    low, high = np.quantile(numbers, (0.02, 0.98)).tolist()
    low, high = (low, high) if high > low else (least, most)
    whole = bool((numbers == np.rint(numbers)).all())
    wanted = max((high - low) / BINS, whole)
    power = 10.0 ** math.floor(math.log10(wanted))
    width = min((power * each for each in (1, 2, 5, 10)), key=lambda w: abs(math.log(w / wanted)))
    steps = range(math.floor(low / width) + 1, math.floor(high / width) + 1)
    edges = [float(f"{step * width:.15g}") for step in steps]
    edges = [edge for edge in edges if edge > least] or [most]
    names = []
    for start, end in pairwise((least, *edges)):
        last = number_text(end - 1) if whole else f"< {number_text(end)}"
        names.append(_span(number_text(start), last))
    names.append(_span(number_text(edges[-1]), number_text(most)))
    return Grouping(label, tuple(names), tuple(edges))


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"
