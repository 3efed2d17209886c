"""A sample's name, labels and pixels, and the mean sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.data.dataset import Dataset, Labels
from rnca_gui.data.task import Part, Task

_means: WeakKeyDictionary[Task, Floats] = WeakKeyDictionary()


def parts_of(task: Task) -> dict[str, Part]:
    return {"train": task.train, "test": task.test}


def mean_of(task: Task) -> Floats:
    if task not in _means:
        _means[task] = task.train.X.mean(axis=0, dtype=np.float64)
    return _means[task]


def walk(task: Task, weights: Floats, deviations: Floats) -> Floats:
    """The mean, moved along a filter by each number of the training set's standard deviations."""
    direction = weights / (np.linalg.norm(weights) or 1)
    spread = float(np.std(task.train.X @ direction))
    return mean_of(task) + np.outer(spread * deviations, direction)


def as_values(task: Task, features: Floats) -> Floats:
    """Convert features to the data's units. Per-image normalisation is not undone."""
    scale, offset = task.preprocessing.scale, task.preprocessing.offset
    return features / np.where(scale == 0, np.inf, scale) + offset


def label_columns(dataset: Dataset) -> dict[str, Labels]:
    """The labels, and a table's other columns of text."""
    texts = {name: each for name, each in dataset.columns.items() if isinstance(each, Labels)}
    return {**texts, **dataset.labels}


@dataclass(frozen=True)
class Sample:
    task: Task
    part: str
    position: int

    @property
    def among(self) -> Part:
        return parts_of(self.task)[self.part]

    @property
    def row(self) -> int:
        return int(self.among.rows[self.position])

    @property
    def name(self) -> str:
        return self.among.dataset.names[self.row]

    @property
    def code(self) -> int:
        return int(self.among.y[self.position])

    @property
    def features(self) -> Floats:
        features: Floats = self.among.X[self.position]
        return features

    @property
    def pixels(self) -> Array | None:
        """The image, as (height, width); None for a row of a table."""
        pictures = self.among.dataset.pictures
        return None if pictures is None else pictures[self.row]

    def facts(self) -> Iterator[tuple[str, str]]:
        """Names and values: its class first, then its other labels, then a table's numbers."""
        dataset, task = self.among.dataset, self.task
        noisy = " (changed by the label noise)" * bool(self.among.flipped[self.position])
        mine = (o for o in task.outcomes if o.row == self.row and o.part == self.part)
        corrected = "".join(f" (corrected from {o.before})" for o in mine if o.relabels)
        yield task.label, task.classes[self.code] + noisy + corrected
        for name, labels in dataset.labels.items():
            if name != task.label:
                yield name, labels.text(self.row) or "–"
        if dataset.thumbnails is not None:
            return
        columns = dataset.columns.items() or zip(
            dataset.feature_names, dataset.values.T, strict=False
        )
        for name, column in columns:
            if not isinstance(column, Labels):
                yield name, _number(column[self.row])
            elif name not in dataset.labels:
                yield name, column.text(self.row) or "–"


def _number(value: float | np.floating[Any]) -> str:
    return "–" if np.isnan(value) else f"{value:.6g}"
