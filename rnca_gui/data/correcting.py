"""Applies corrections to a task. They come after the split, so that they never change it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnca_gui.arrays import Ints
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
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.fingerprints import Fingerprints, fingerprints
from rnca_gui.data.labels import listing
from rnca_gui.data.splits import fit_preprocessing
from rnca_gui.data.task import Part, Task
from rnca_gui.errors import UserError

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
        if not _same(vars(preprocessing), vars(task.preprocessing)):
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


def _same(first: Mapping[str, object], second: Mapping[str, object]) -> bool:
    return all(np.array_equal(np.asarray(first[key]), np.asarray(second[key])) for key in first)
