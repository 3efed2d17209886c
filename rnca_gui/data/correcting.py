"""Finds the samples of corrections, and applies them after the split, which they never change.

A sample is found by its content, whatever its name, its place and the path of its data: a photo by
a hash of its file, an image of an array by one of its pixels, and a row by one of its features.
Study files hold these hashes, so they must not change.
"""

import hashlib
import re
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.data.audit.copies import row_hashes
from rnca_gui.data.corrections import (
    GIVEN_CHANGED,
    NO_SUCH_CLASS,
    NOT_FOUND,
    NOT_IN_TASK,
    OTHER_LABEL,
    OTHER_SIDE,
    REPLACED,
    Correction,
    Outcome,
    Role,
)
from rnca_gui.data.dataset import Column, Dataset, Labels
from rnca_gui.data.labels import fold, listing
from rnca_gui.data.pairing import matching_labels
from rnca_gui.data.readers.pixels import grey_bytes
from rnca_gui.data.splits import fit_preprocessing
from rnca_gui.data.task import Part, Task
from rnca_gui.errors import UserError

_ROWS_AT_ONCE = 4096
# Names that say only where a sample stands in its file.
_POSITION = re.compile(r"(row |image )?\d+")
# The hash; which of how many identical samples it is; the hash of a cell that only this one has.
_FINGERPRINT = re.compile(r"([0-9a-f]{16})(?::(\d{1,9})/(\d{1,9})(?::([0-9a-f]{16}))?)?")
# Each correction lists its columns, so a wide table uses a part of them, and at least this many.
_FEWEST_COLUMNS = 32
# Limits on the search for the columns of a correction that lists none.
_MOST_GUESSES, _MOST_GUESSED_CELLS, _MOST_ADDED_COLUMNS = 200, 50_000_000, 3


class _Index:
    """Each row's hash, and the rows that have a hash."""

    def __init__(self, hashes: Array) -> None:
        self.hashes = hashes
        self._order = np.argsort(hashes, kind="stable")
        self._sorted = hashes[self._order]

    def rows_with(self, value: np.uint64) -> Ints:
        start, end = self._sorted.searchsorted(value), self._sorted.searchsorted(value, "right")
        return self._order[start:end]


class Fingerprints:
    """Those of a data set's rows, under one label column.

    Samples with the same content and class are told apart by their names, or by a cell such as an
    id. Failing that they are numbered: `HASH:2/3` is the second of three. If one of those is
    removed, none is found, since the others could not be told from it.
    """

    def __init__(
        self, dataset: Dataset, label: str, labels: Labels, features: Sequence[str]
    ) -> None:
        self.label, self.labels, self._features = label, labels, features
        # It must not keep the data set alive, since it is kept for as long as that is.
        self._dataset: Dataset = weakref.proxy(dataset)
        self._indexes: dict[tuple[str, ...], _Index] = {}
        self._identifying: dict[str, bool] = {}

    def correction(self, row: int, label: str, new: str | None, role: Role) -> Correction:
        """A correction with all that is needed to find this row again."""
        name, given = self._dataset.names[row], self.labels.text(row)
        return Correction(name, label, new, given, self._fingerprint(row), role, self._columns)

    def find(self, correction: Correction) -> int | None:
        """The row with its fingerprint, or without one, the only row with its name."""
        if not correction.fingerprint:
            return self._rows_by_name.get(correction.sample)
        parts = _FINGERPRINT.fullmatch(correction.fingerprint)
        if parts is None:
            return None
        rows = self._rows_with(np.uint64(int(parts[1], 16)), correction)
        named = self._rows_by_name.get(correction.sample)
        if named is not None and named in rows and not _POSITION.fullmatch(correction.sample):
            return named
        for cells in self._other_cells if parts[4] else ():
            marked = rows[cells[rows] == np.uint64(int(parts[4], 16))]
            if len(marked) == 1:
                return int(marked[0])
        if len(rows) > 1 and correction.given in self.labels.classes:
            rows = rows[self.labels.codes[rows] == self.labels.classes.index(correction.given)]
        number, count = int(parts[2] or 1), int(parts[3] or 1)
        return int(rows[number - 1]) if 1 <= number <= count == len(rows) else None

    def _fingerprint(self, row: int) -> str:
        index = self._index(self._columns) if self._columns else self._whole_samples
        content = f"{int(index.hashes[row]):016x}"
        alike = index.rows_with(index.hashes[row])
        twins = alike[self.labels.codes[alike] == self.labels.codes[row]]
        if len(twins) == 1:
            return content
        numbered = f"{content}:{np.searchsorted(twins, row) + 1}/{len(twins)}"
        for cells in self._other_cells:
            if np.count_nonzero(cells[alike] == cells[row]) == 1:
                return f"{numbered}:{int(cells[row]):016x}"
        return numbered

    def _rows_with(self, value: np.uint64, correction: Correction) -> Ints:
        if correction.columns:
            if any(name not in self._dataset.columns for name in correction.columns):
                return np.empty(0, np.int64)
            return self._index(correction.columns).rows_with(value)
        if self._dataset.stored_pictures is None and self._features:
            return self._rows_by_unlisted_columns(value, correction.sample)
        rows = self._whole_samples.rows_with(value)
        # Older studies know a photo that shares its name by its pixels.
        return rows if len(rows) else self._pixels.rows_with(value)

    def _rows_by_unlisted_columns(self, value: np.uint64, sample: str) -> Ints:
        """Older studies hash every column but the label. Some may have been added since."""
        names = [name for name in self._dataset.columns if name != self.label]
        rows = self._index(tuple(sorted(names))).rows_with(value)
        if len(rows):
            return rows
        affordable = max(2, _MOST_GUESSED_CELLS // (len(self._dataset) * len(names)))
        guesses = _added_columns(names, self._dataset.ignored_columns)
        for added in islice(guesses, min(_MOST_GUESSES, affordable)):
            columns = tuple(sorted(set(names).difference(added)))
            found = self._index(columns).rows_with(value) if columns else rows
            # Among columns with few values, a wrong guess can match another row by chance.
            in_place = self._rows_by_name.get(sample, -1) in found
            if in_place or (len(found) and any(map(self._is_identifying, columns))):
                return found
        return rows

    def _is_identifying(self, name: str) -> bool:
        if name not in self._identifying:
            values = _numbers(self._dataset.columns[name])
            self._identifying[name] = 2 * len(np.unique(values)) > len(values)
        return self._identifying[name]

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        """The columns that new corrections are found by. Empty if the samples are pictures."""
        data = self._dataset
        has_pictures = data.stored_pictures is not None and not data.linked_thumbnails
        if has_pictures or not self._features:
            return ()
        names = sorted(set(self._features) - {self.label}) or [data.default_label]
        step = len(names) // _FEWEST_COLUMNS
        distinct = self._distinct_rows(names) if step > 1 else 0
        # Half of the chosen columns must tell the rows apart, so that other data hardly matches.
        while step > 1 and self._distinct_rows(names[:: 2 * step]) < distinct:
            step //= 2
        return tuple(names[:: max(step, 1)])

    def _distinct_rows(self, names: Sequence[str]) -> int:
        return len(np.unique(_table_hashes(self._dataset, names)))

    def _index(self, columns: tuple[str, ...]) -> _Index:
        if columns not in self._indexes:
            self._indexes[columns] = _Index(_table_hashes(self._dataset, columns))
        return self._indexes[columns]

    @cached_property
    def _whole_samples(self) -> _Index:
        hashes = self._dataset.photo_hashes
        return self._pixels if hashes is None else _Index(hashes)

    @cached_property
    def _pixels(self) -> _Index:
        data = self._dataset
        if data.unresized_hashes is not None:
            return _Index(data.unresized_hashes)
        pictures = data.values if data.stored_pictures is None else data.stored_pictures
        if pictures.ndim == 4:
            pictures = grey_bytes(pictures)
        return _Index(row_hashes(pictures.reshape(len(data), -1)))

    @cached_property
    def _other_cells(self) -> list[Array]:
        """For each column that is neither a feature nor the label, a hash of each cell."""
        data = self._dataset
        names = sorted(set(data.columns) - {self.label, *self._features})
        return [_table_hashes(data, [name]) ^ np.uint64(_text_hash(name)) for name in names]

    @cached_property
    def _rows_by_name(self) -> dict[str, int]:
        """Without the names that several rows share."""
        counts = Counter(self._dataset.names)
        return {name: row for row, name in enumerate(self._dataset.names) if counts[name] == 1}


_Key = tuple[str, tuple[str, ...]]
_made: weakref.WeakKeyDictionary[Dataset, dict[_Key, Fingerprints]] = weakref.WeakKeyDictionary()


def fingerprints(train: Dataset, dataset: Dataset, label: str, unseen: bool) -> Fingerprints:
    """Those of the training or the test data, under its own column for a training label.

    They are kept for as long as the data set is. Raises UserError if it has no such column.
    """
    name, labels = matching_labels(train, dataset, label, unseen)
    features = dataset.feature_columns
    if dataset is not train:
        # A test set's other columns are of no use, and are not embedded.
        trained = set(map(fold, train.feature_columns))
        features = tuple(each for each in features if fold(each) in trained) or features
    known = _made.setdefault(dataset, {})
    if (name, features) not in known:
        known[name, features] = Fingerprints(dataset, name, labels, features)
    return known[name, features]


def without_cell(fingerprint: str) -> str:
    """The fingerprint without its hash of a cell that is no feature."""
    return ":".join(fingerprint.split(":")[:2])


def _added_columns(names: Sequence[str], ignored: Sequence[str]) -> Iterator[Sequence[str]]:
    """Guesses of which columns were added to a table, the likeliest first."""
    yield names[-1:]
    yield ignored
    for count in range(1, _MOST_ADDED_COLUMNS + 1):
        yield names[:count]
        yield names[-count - 1 :]
    likeliest = list(dict.fromkeys([*ignored, *reversed(names)]))
    for count in range(1, _MOST_ADDED_COLUMNS + 1):
        yield from combinations(likeliest, count)


def _table_hashes(dataset: Dataset, names: Sequence[str]) -> Array:
    columns = [_numbers(dataset.columns[name]) for name in names]
    blocks = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(dataset), _ROWS_AT_ONCE))
    return np.concatenate([row_hashes(np.column_stack([c[b] for c in columns])) for b in blocks])


def _numbers(column: Column) -> Floats:
    """A column of numbers gives the same values whether it was read as numbers or as labels."""
    if not isinstance(column, Labels):
        return np.asarray(column, np.float64)

    def number(text: str) -> float:
        try:
            return float(text)
        except ValueError:
            return float(_text_hash(text) >> 11)

    # The extra last entry is indexed by missing values.
    return np.array([*map(number, column.classes), np.nan])[column.codes]


def _text_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], "big")


# A sample: the role of its data set, and its row there.
Place = tuple[Role, int]


def role_of(task: Task, part: str) -> Role:
    """The setting that names this part's data set."""
    return "test" if part == "test" and task.test.dataset is not task.train.dataset else "train"


def dataset_of(task: Task, role: Role) -> Dataset:
    return task.train.dataset if role == "train" else task.test.dataset


def corrected(task: Task, corrections: Sequence[Correction], normalise: str) -> Task:
    """The task with these corrections, and with their `outcomes`. `task` must have none yet."""
    if not corrections:
        return task
    outcomes = Corrector(task).outcomes(corrections)
    _check_what_is_left(task, outcomes)
    train, test = (_corrected_part(task, name, outcomes) for name in ("train", "test"))
    preprocessing = task.preprocessing
    if len(train.y) < len(task.train.y):
        # An excluded sample must not decide the normalisation either.
        sides, shape = task.partition, train.dataset.image_shape
        preprocessing = fit_preprocessing(sides.train.values[train.rows], shape, normalise)
        if not _equal_arrays(vars(preprocessing), vars(task.preprocessing)):
            train = replace(train, X=preprocessing.apply(sides.train.values[train.rows]))
            test = replace(test, X=preprocessing.apply(sides.test.values[test.rows]))
    return replace(task, train=train, test=test, preprocessing=preprocessing, outcomes=outcomes)


@dataclass(frozen=True)
class _Uncorrected:
    """A part's rows and classes as they are without corrections, sorted by row."""

    rows: Ints
    y: Ints


class Corrector:
    """Makes corrections for a task's samples, and finds the samples of corrections.

    It gives the same answers whichever corrections the task has had, so the window need not wait
    for one correction to be trained before it takes the next.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self._parts = {name: _uncorrected(task, name) for name in ("train", "test")}
        self._fingerprints: dict[Role, Fingerprints] = {}

    def class_of(self, place: Place) -> tuple[str, str]:
        """The sample's part, and its class without corrections. Empty if it takes no part."""
        role, row = place
        for name, part in self._parts.items():
            at = int(part.rows.searchsorted(row))
            if role_of(self.task, name) == role and at < len(part.rows) and part.rows[at] == row:
                return name, self.task.classes[part.y[at]]
        return "", ""

    def outcomes(self, corrections: Iterable[Correction]) -> tuple[Outcome, ...]:
        """One for each correction, in their order."""
        found = [self._outcome(each) for each in corrections]
        last = {(each.correction.data, each.row): each for each in found if not each.obstacle}
        return tuple(
            each
            if each.obstacle or last[each.correction.data, each.row] is each
            else replace(each, obstacle=REPLACED)
            for each in found
        )

    def changed(
        self, corrections: Iterable[Correction], changes: Mapping[Place, str | None]
    ) -> tuple[Correction, ...]:
        """The corrections, with each of these samples given a class, or excluded by None.

        Giving a sample the class that it has without corrections takes its correction back.
        Raises UserError if nothing could be trained or tested afterwards.
        """
        kept = self.without(corrections, changes)
        new = [
            self._correction(place, name)
            for place, name in changes.items()
            if name != self.class_of(place)[1]
        ]
        outcomes = self.outcomes((*kept, *new))
        refused = next((each for each in outcomes[len(kept) :] if each.obstacle), None)
        if refused:
            raise UserError(f"{refused.correction.sample} cannot be changed: {refused.obstacle}.")
        _check_what_is_left(self.task, outcomes)
        return (*kept, *new)

    def without(
        self, corrections: Iterable[Correction], places: Iterable[Place]
    ) -> tuple[Correction, ...]:
        """The corrections, less those of these samples under the task's label."""
        gone = set(places)
        return tuple(c for c in corrections if (c.data, self._outcome(c).row) not in gone)

    def classes_for(self, places: Iterable[Place]) -> tuple[str, ...]:
        """Those that all of these samples may be given: unseen classes stay on their own side."""
        task = self.task
        if not task.unseen:
            return task.classes
        count = len(task.training_classes)
        sides = {"train": task.classes[:count], "test": task.classes[count:]}
        parts = {self.class_of(place)[0] for place in places}
        return sides.get(parts.pop(), ()) if len(parts) == 1 else ()

    def counts(self, outcomes: Iterable[Outcome], part: str) -> Ints:
        """The size of each class in a part, after these outcomes."""
        classes = self.task.classes
        counts = np.bincount(self._parts[part].y, minlength=len(classes))
        for each in outcomes:
            if each.part == part and not each.obstacle:
                counts[classes.index(each.before)] -= 1
                if each.correction.new is not None:
                    counts[classes.index(each.correction.new)] += 1
        return counts

    def _known(self, role: Role) -> Fingerprints:
        """Those of this data set, under its own column for the task's label."""
        if role not in self._fingerprints:
            train, dataset = self.task.train.dataset, dataset_of(self.task, role)
            known = fingerprints(train, dataset, self.task.label, self.task.unseen)
            self._fingerprints[role] = known
        return self._fingerprints[role]

    def _correction(self, place: Place, new: str | None) -> Correction:
        role, row = place
        return self._known(role).correction(row, self.task.label, new, role)

    def _outcome(self, correction: Correction) -> Outcome:
        task, role = self.task, correction.data
        if correction.label != task.label:
            return Outcome(correction, obstacle=OTHER_LABEL)
        if role == "test" and role_of(task, "test") != "test":
            return Outcome(correction, obstacle=NOT_FOUND)
        known = self._known(role)
        row = known.find(correction)
        if row is None:
            return Outcome(correction, obstacle=NOT_FOUND)
        part, before = self.class_of((role, row))
        obstacles = {
            GIVEN_CHANGED: correction.given not in (None, known.labels.text(row)),
            NOT_IN_TASK: not part,
            NO_SUCH_CLASS: correction.new is not None and correction.new not in task.classes,
            OTHER_SIDE: task.unseen
            and correction.new is not None
            and (correction.new in task.training_classes) != (part == "train"),
        }
        obstacle = next((words for words, holds in obstacles.items() if holds), "")
        return Outcome(correction, row, part, before, known.labels.text(row), obstacle)


def _uncorrected(task: Task, name: str) -> _Uncorrected:
    part: Part = getattr(task, name)
    done = [each for each in task.outcomes if each.part == name and not each.obstacle]
    rows = np.array([each.row for each in done], np.int64)
    y = np.array([task.classes.index(each.before) for each in done], np.int64)
    others = ~np.isin(part.rows, rows)
    rows, y = np.r_[part.rows[others], rows], np.r_[part.y[others], y]
    order = np.argsort(rows)
    return _Uncorrected(rows[order], y[order])


def _check_what_is_left(task: Task, outcomes: Sequence[Outcome]) -> None:
    corrector = Corrector(task)
    counts = corrector.counts(outcomes, "train")
    if np.count_nonzero(counts) < 2:
        emptied = np.flatnonzero((counts == 0) & (corrector.counts((), "train") > 0))
        names = listing(repr(task.classes[code]) for code in emptied)
        raise UserError(
            f"These corrections leave no training sample of {names}, and learning needs two "
            "classes. Keep some of those samples as they are."
        )
    if not corrector.counts(outcomes, "test").any():
        raise UserError("These corrections exclude every test sample. Keep some of them.")
    if task.unseen and np.count_nonzero(corrector.counts(outcomes, "test") > 1) < 2:
        raise UserError(
            "These corrections leave fewer than two test classes with two samples. Keep some of "
            "those samples as they are."
        )


def _corrected_part(task: Task, name: str, outcomes: Sequence[Outcome]) -> Part:
    part: Part = getattr(task, name)
    y, flipped, kept = part.y.copy(), part.flipped.copy(), np.ones(len(part.y), bool)
    order = np.argsort(part.rows)
    rows = part.rows[order]
    for each in outcomes:
        if each.part == name and (each.excludes or each.relabels):
            position = order[rows.searchsorted(each.row or 0)]
            if each.correction.new is None:
                kept[position] = False
            else:
                y[position], flipped[position] = task.classes.index(each.correction.new), False
    if kept.all():
        return replace(part, y=y, flipped=flipped)
    return replace(
        part,
        rows=part.rows[kept],
        X=part.X[kept],
        y=y[kept],
        flipped=flipped[kept],
        subjects=None if part.subjects is None else part.subjects[kept],
        groups=None if part.groups is None else part.groups[kept],
    )


def _equal_arrays(first: Mapping[str, object], second: Mapping[str, object]) -> bool:
    return all(np.array_equal(np.asarray(first[key]), np.asarray(second[key])) for key in first)
