"""Single samples and sets of them: who they are, and why a fit puts them where it does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.data.dataset import Dataset, Labels
from rnca_gui.data.source import Alignment
from rnca_gui.data.task import Part, Task
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit
from rnca_gui.studies.faces.spec import FacesSpec

# Sorted positions within "train" and "test". A part with none is left out.
Positions = Mapping[str, Ints]
_means: WeakKeyDictionary[Task, Floats] = WeakKeyDictionary()
_folded_names: WeakKeyDictionary[Dataset, list[str]] = WeakKeyDictionary()


def parts_of(task: Task) -> dict[str, Part]:
    return {"train": task.train, "test": task.test}


def mean_of(task: Task) -> Floats:
    if task not in _means:
        _means[task] = task.train.X.mean(axis=0, dtype=np.float64)
    return _means[task]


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
        dataset = self.among.dataset
        shape = dataset.image_shape
        return None if shape is None else dataset.values[self.row].reshape(shape)

    def facts(self) -> Iterator[tuple[str, str]]:
        """Names and values: its class first, then its other labels, then a table's numbers."""
        dataset, task = self.among.dataset, self.task
        noisy = " (changed by the label noise)" * bool(self.among.flipped[self.position])
        yield task.label, task.classes[self.code] + noisy
        for name, labels in dataset.labels.items():
            if name != task.label:
                yield name, labels.text(self.row) or "–"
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
        # Another alignment or label changes the checksum, but not who is who.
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
            # The last entry answers for the samples without a subject.
            same |= np.array([*(wanted == name for name in names), False])[subjects.codes]
            named |= np.array([*(wanted in name for name in names), False])[subjects.codes]
        exact[key] = np.flatnonzero(same[part.rows])
        partial[key] = np.flatnonzero(named[part.rows])
    best = exact if any(map(len, exact.values())) else partial
    return {key: found for key, found in best.items() if wanted and len(found)}


@dataclass(frozen=True, eq=False)
class Newcomer:
    """A photo from outside the data, aligned for one task."""

    name: str
    pixels: Array
    note: str


def read_newcomer(path: Path, alignment: Alignment, shape: tuple[int, int]) -> Newcomer:
    """Arrays of images keep their own size, so the aligned photo is brought to `shape`."""
    from PIL import Image

    from rnca_gui.data.photos import align_photo

    row, note = align_photo(path, alignment)
    aligned = Image.fromarray(row.reshape(alignment.size, alignment.size))
    return Newcomer(path.name, np.asarray(aligned.resize(shape[::-1])), note)


def place_of(task: Task, fit: Fit, features: Floats) -> Floats | None:
    """Where a fit puts a new sample, if that can be known."""
    if fit.projection is None:
        return None
    if fit.transform is not None:
        place: Floats = fit.transform(features[None].astype(np.float32))[0]
        return place
    return (
        None if fit.method == "kernel_rnca" else fit.projection.filters @ (features - mean_of(task))
    )


def voters(spec: FacesSpec, task: Task, part: str) -> str:
    """The part whose samples vote on those of `part`."""
    within = part == "test" and spec.protocol == "within" and len(task.test.y) > 1
    return "test" if within else "train"


@dataclass(frozen=True, eq=False)
class Account:
    """Why one fit treats one sample as it does."""

    place: Floats
    # Nearest first, each with its p_ij.
    neighbours: tuple[Sample, ...]
    weights: Floats
    # The sum of p_ij over each class.
    shares: Floats
    predicted: int
    # (r, m): the centred sample times each filter. For a linear fit, a row sums to its coordinate.
    contributions: Floats


def account(
    spec: FacesSpec, task: Task, fit: Fit, who: Sample | Newcomer, count: int
) -> Account | None:
    """None while the fit has no place for the sample, and when it has collapsed."""
    from rnca_gui.methods.neighbours import soft_neighbours
    from rnca_gui.studies.faces.scoring import predict

    if fit.projection is None or fit.collapsed:
        return None
    source, itself = "train", None
    if isinstance(who, Sample):
        features, place = who.features, getattr(fit.projection, who.part)[who.position]
        source = voters(spec, task, who.part)
        itself = who.position if source == who.part else None
    else:
        features = task.preprocessing.apply(who.pixels.ravel())
        if (place := place_of(task, fit, features)) is None:
            return None
    reference, labels = getattr(fit.projection, source), parts_of(task)[source].y
    weights = soft_neighbours(fit.scale * reference, fit.scale * place, itself)
    # Far neighbours' weights are all zero, so the order comes from the distances.
    squares = np.square(reference - place, dtype=np.float64).sum(axis=1)
    last = min(count, len(squares) - 1)
    near = np.flatnonzero(squares <= np.partition(squares, last)[last])
    order = near[np.argsort(squares[near], kind="stable")]
    nearest = order[order != itself][:count]
    if isinstance(who, Sample) and fit.done and fit.scores is not None:
        predicted = getattr(fit.scores, who.part).predicted[who.position]
    elif itself is None:
        predicted = predict(spec, reference, labels, place[None], len(task.classes))[0]
    else:
        others = np.delete(reference, itself, axis=0), np.delete(labels, itself)
        predicted = predict(spec, *others, place[None], len(task.classes))[0]
    return Account(
        place,
        tuple(Sample(task, source, int(position)) for position in nearest),
        weights[nearest],
        np.bincount(labels, weights, len(task.classes)).astype(np.float64),
        int(predicted),
        fit.projection.filters * (features - mean_of(task)),
    )


def walk(task: Task, weights: Floats, deviations: Floats) -> Floats:
    """The mean, moved along a filter by each number of the training set's standard deviations."""
    direction = weights / (np.linalg.norm(weights) or 1)
    spread = float(np.std(task.train.X @ direction))
    return mean_of(task) + np.outer(spread * deviations, direction)


def as_values(task: Task, features: Floats) -> Floats:
    """Features in the data's own units, but for each image's brightness and contrast."""
    scale, offset = task.preprocessing.scale, task.preprocessing.offset
    return features / np.where(scale == 0, np.inf, scale) + offset


def rewind(snapshot: FacesSnapshot, step: int) -> FacesSnapshot:
    """Every fit at the last step that it has kept, up to `step`. Those compared are scored."""
    from rnca_gui.studies.faces.scoring import score

    @cache
    def earlier(fit: Fit) -> Fit:
        kept = max((number for number in fit.moments if number <= step), default=fit.step)
        if kept == fit.step:
            return fit
        projection, scores = fit.moments[kept](), None
        if fit in snapshot.compared:
            scores = score(snapshot.spec, snapshot.task, projection.train, projection.test)
        return replace(
            fit, state="training", projection=projection, scores=scores, transform=None,
            history=fit.history[: kept + 1], collapsed=not projection.filters.any(),
        )  # fmt: skip

    return replace(
        snapshot,
        rca=earlier(snapshot.rca),
        nca=earlier(snapshot.nca),
        rnca=earlier(snapshot.rnca),
        grid=tuple(map(earlier, snapshot.grid)),
        kernel=snapshot.kernel and earlier(snapshot.kernel),
    )
