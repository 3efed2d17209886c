"""The audit: a named check for each way in which a test error can mislead."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rnca_gui.arrays import Bools, Ints
from rnca_gui.data.audit import columns, copies
from rnca_gui.data.audit.finding import Finding, Mend
from rnca_gui.data.audit.neighbours import Neighbours, joined
from rnca_gui.data.dataset import MISSING, Column, Dataset, Labels, Progress, no_progress
from rnca_gui.data.labels import class_key, listing, plural
from rnca_gui.data.own_split import tested_classes
from rnca_gui.data.partition import partition
from rnca_gui.data.task import Partition
from rnca_gui.errors import UserError
from rnca_gui.subjects import separable_groups

# How many test samples are searched for, and how many rows the columns are judged by.
SEARCHED, JUDGED = 500, 4000
# Classes are rare if all but the commonest together have less than this share of the samples.
RARE_SHARE = 0.1
_MOST_CANDIDATES = 60


def audit(
    split: Partition, progress: Progress = no_progress, balancing: Mend | None = None
) -> tuple[Finding, ...]:
    """`balancing` is the workspace's mend for a rare class, if it has one."""
    evidence = _Evidence(split, progress, balancing)
    found: list[Finding] = []
    for check in CHECKS:
        progress("Auditing the data", 0, 0)
        # A column is reported once, and groups explain the near copies within them.
        named = {name for finding in found for name in finding.columns}
        if check is not near_copies or not any(each.kind in _EXPLAIN_NEAR for each in found):
            found += [each for each in check(evidence) if not {*each.columns} & named]
    return tuple(found)


def audit_unsplit(
    train: Dataset, test: Dataset | None = None, progress: Progress = no_progress, **choices: Any
) -> tuple[Finding, ...]:
    """The audit of data that has no task yet, on the `partition` with these choices."""
    try:
        split = partition(train, test, progress=progress, **choices)
    except UserError as error:
        # Unlabelled images have a note already.
        return (Finding("no_task", (), str(error)),) if train.labels else ()
    return audit(split, progress)


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What several checks share."""

    split: Partition
    progress: Progress
    balancing: Mend | None

    @property
    def data(self) -> Dataset:
        return self.split.train.dataset

    @cached_property
    def label(self) -> Labels:
        return self.data.labels[self.split.label]

    @cached_property
    def features(self) -> dict[str, Column]:
        names = () if self.data.image_shape else self.data.feature_columns
        return {name: self.data.columns[name] for name in names}

    @cached_property
    def counters(self) -> list[str]:
        features = self.features
        return [n for n, column in features.items() if columns.counts_rows(column, len(features))]

    @cached_property
    def searched(self) -> Ints:
        """The positions of a random sample of the test part."""
        return np.random.default_rng(0).permutation(len(self.split.test.rows))[:SEARCHED]

    @cached_property
    def neighbours(self) -> Neighbours:
        train, test = self.split.train, self.split.test
        arguments = train.values, train.rows, test.values, test.rows[self.searched]
        return joined(copies.search(*arguments, self.data.image_shape, self.progress))

    def harm(self, found: Neighbours, barred: Bools) -> str:
        """How much the barred neighbours lower the error, in words; empty if not clearly at all."""
        wrong = self.split.train.y[found.positions] != self.split.test.y[self.searched, None]
        # If all are barred, the farthest is taken.
        allowed = np.where(barred.all(axis=1), -1, barred.argmin(axis=1))
        now, without = wrong[:, 0], wrong[np.arange(len(wrong)), allowed]
        gained, lost = int((without & ~now).sum()), int((now & ~without).sum())
        # McNemar's test, at three standard deviations.
        if gained - lost < max(3 * np.sqrt(gained + lost), 0.02 * len(wrong), 1):
            return ""
        return (
            f"The errors are too low: the nearest neighbour is wrong for {_percent(now.mean())} "
            f"of test samples, but for {_percent(without.mean())} without these."
        )

    def mend(self, title: str, flags: str, **changes: Any) -> Mend:
        return Mend(title, flags, changes, self.data.source.replace(label=self.split.label))

    def ignoring(self, names: list[str]) -> Mend | None:
        if len(names) == len(self.features):
            return None
        source = self.data.source
        ignore = (*(source.ignore or ()), *names)
        # With the first reading, naming any column would make the ids features again.
        ignore = tuple(dict.fromkeys(ignore + self.data.ignored_columns * (source.reading == 1)))
        keep = tuple(name for name in source.keep if name not in names)
        flags = f"--ignore {shlex.quote(','.join(ignore))}"
        title = "Ignore it" if len(names) == 1 else "Ignore them"
        return self.mend(title, flags, ignore=ignore, keep=keep, label=self.split.label)

    def grouping_copies(self) -> Mend:
        test = self.split.test.dataset
        title = "Keep them on one side" if self.split.is_random else "Leave them out"
        if test is self.data:
            return self.mend(title, "--group-copies", group_copies=True)
        return Mend(title, "--test-group-copies", {"group_copies": True}, test.source)


def _percent(share: float) -> str:
    return f"{100 * share:.{0 if share >= 0.095 else 1}f} %"


def _quoted(names: list[str]) -> str:
    return listing(map(repr, names), 4)


def split_as_label(evidence: _Evidence) -> Iterator[Finding]:
    label, data = evidence.split.label, evidence.data
    if tested_classes(label, evidence.label):
        others = (n for n, c in data.labels.items() if n != label and len(c.classes) > 1)
        other = min(others, key=lambda name: len(data.labels[name].classes), default=None)
        yield Finding(
            "split_as_label",
            (label,),
            f"The classes of {label!r} name the parts of a split, so the errors say only whether "
            "those parts differ." + ("" if other else " Choose another label."),
            evidence.mend(f"Learn {other}", f"--label {shlex.quote(other)}", label=other)
            if other
            else None,
        )


def measurement(evidence: _Evidence) -> Iterator[Finding]:
    """Also whole numbers that repeat, such as ages, if neighbours have similar ones."""
    split, labels = evidence.split, Labels(evidence.split.classes, evidence.split.train.y)
    values = columns.class_values(labels)
    if values is None or len(values) < 15 or split.label == evidence.data.subject_column:
        return
    own, next_to = split.test.y[evidence.searched], split.train.y[evidence.neighbours.positions]
    others = (next_to != own[:, None]) & (np.arange(next_to.shape[1]) < 5)
    apart = np.abs(values[next_to] - values[own, None])
    by_chance = np.abs(values[np.roll(next_to, 1, axis=0)] - values[own, None])
    ordered = others.sum() >= 100 and apart[others].mean() < 0.8 * by_chance[others].mean()
    if ordered or (evidence.data.eyes is None and columns.is_measurement(labels)):
        yield Finding(
            "measurement",
            (split.label,),
            f"{split.label!r} looks like a measurement. Each of its {len(values):,} values is a "
            "class here, so a near miss counts as a mistake. Choose another label, or cut it into "
            "a few ranges first.",
        )


def row_counter(evidence: _Evidence) -> Iterator[Finding]:
    if names := evidence.counters:
        yield Finding(
            "row_counter",
            tuple(names),
            f"A feature counts rows: {_quoted(names)}. If the rows were ever sorted by class, it "
            "gives the label away, and the errors are too low.",
            evidence.ignoring(names),
        )


def groups(evidence: _Evidence) -> Iterator[Finding]:
    """A column whose values group the samples, if neighbours from the same group help."""
    split, data = evidence.split, evidence.data
    if data.subject_column is not None or split.test.dataset is not data:
        return
    y, features = evidence.label.codes, evidence.features
    candidates = {**data.labels, **{name: data.columns[name] for name in data.ignored_columns}}
    candidates = dict(list((candidates | features).items())[:_MOST_CANDIDATES])
    found = []
    for name, column in candidates.items():
        evidence.progress("Auditing the data", 0, 0)
        grouped = None if name == split.label else columns.as_groups(column, y)
        if grouped is None:
            continue
        others = (other for key, other in features.items() if key != name)
        if name in features and not columns.are_alike(grouped, y, others):
            continue
        own = grouped.codes[split.test.rows[evidence.searched], None]
        near = evidence.neighbours
        same = (grouped.codes[split.train.rows][near.positions] == own) & (own != MISSING)
        if same[:, 0].mean() >= 0.2 and (harm := evidence.harm(near, same)):
            kind = "near copies" if near.near_copies()[same[:, 0], 0].mean() > 0.5 else "others"
            found.append((same[:, 0].mean(), name, len(grouped.classes), kind, harm))
    for _, name, count, kind, harm in sorted(found, reverse=True)[:1]:
        flags = f"--subject {shlex.quote(name)}"
        yield Finding(
            "groups",
            (name,),
            f"{name!r} sorts the samples into {count:,} groups, and test samples have {kind} "
            f"from their group in training. {harm}",
            evidence.mend("Make it the subject", flags, subject=name, own_split=False),
        )


def shared_subjects(evidence: _Evidence) -> Iterator[Finding]:
    """A test set that is given may hold the same people."""
    split, names = evidence.split, []
    if split.is_random:
        return
    for side in (split.train, split.test):
        if (column := side.dataset.subject_column) is None:
            return
        subjects = side.dataset.labels[column].take(side.rows)
        if separable_groups(side.y, subjects.codes) is None:
            return
        names.append({class_key(name): name for name in subjects.classes})
    if both := [name for key, name in names[1].items() if key in names[0]]:
        own = split.test.dataset is evidence.data
        yield Finding(
            "groups",
            (str(column),),
            f"The training and test sets share {plural(len(both), 'subject name')} "
            f"({listing(both, 3)}). If these are the same people, the errors are too low."
            + ("" if own else " In unrelated databases it may be a coincidence."),
            evidence.mend("Split by subject", "--no-own-split", own_split=False) if own else None,
        )


def giveaway(evidence: _Evidence) -> Iterator[Finding]:
    chosen = np.zeros(len(evidence.data), bool)
    chosen[evidence.split.train.rows] = True
    if evidence.split.test.dataset is evidence.data:
        chosen[evidence.split.test.rows] = True
    most = min(JUDGED, max(100, 4_000_000 // max(1, len(evidence.features))))
    rows = np.random.default_rng(0).permutation(evidence.data.ordered(chosen))[:most]
    features = {n: c for n, c in evidence.features.items() if n not in evidence.counters}
    if names := columns.giveaways(features, rows, evidence.label.codes[rows]):
        verb = "gives" if len(names) == 1 else "give"
        yield Finding(
            "gives_label_away",
            tuple(names),
            f"{_quoted(names)} {verb} the label away, with no other feature. Unless that is known "
            "before the label is, the errors are too low.",
            evidence.ignoring(names),
        )


def exact_copies(evidence: _Evidence) -> Iterator[Finding]:
    train, test = evidence.split.train, evidence.split.test
    copied = test.rows[copies.exact_copies(train.dataset, train.rows, test.values, test.rows)]
    if len(copied):
        names = listing((test.dataset.names[row] for row in np.sort(copied).tolist()), 3)
        noun = "test image" if train.dataset.image_shape else "test row"
        usable = len(copied) < len(test.rows) or evidence.split.is_random
        yield Finding(
            "copies",
            (),
            f"The training set also has {plural(len(copied), noun)} ({names}), so the errors are "
            "too low.",
            evidence.grouping_copies() if usable and not test.dataset.source.group_copies else None,
        )


def near_copies(evidence: _Evidence) -> Iterator[Finding]:
    train, test = evidence.split.train, evidence.split.test
    rows = test.rows[evidence.searched]
    if test.dataset.source.group_copies:
        return
    if train.dataset.image_shape is not None:
        found = evidence.neighbours
    elif blocks := list(
        copies.copy_search(train.dataset, train.rows, test.values, rows, evidence.progress)
    ):
        found = joined(blocks)
    else:
        return
    near = found.near_copies()
    if harm := evidence.harm(found, near):
        first = int(near[:, 0].argmax())
        pair = (
            test.dataset.names[rows[first]],
            train.dataset.names[train.rows[found.positions[first, 0]]],
        )
        yield Finding(
            "near_copies",
            (),
            f"About {_percent(near[:, 0].mean())} of the test samples have near copies in "
            f"training, such as {pair[0]} and {pair[1]}. {harm}",
            evidence.grouping_copies(),
        )


def rare_class(evidence: _Evidence) -> Iterator[Finding]:
    split = evidence.split
    commonest = int(np.bincount(split.train.y).argmax())
    error = np.mean(split.test.y != commonest)
    others = np.count_nonzero(np.r_[split.train.y, split.test.y] != commonest)
    if max(others / (len(split.train.y) + len(split.test.y)), error) < RARE_SHARE:
        yield Finding(
            "rare_class",
            (split.label,),
            f"Always guessing {split.classes[commonest]!r} is wrong for only {_percent(error)} of "
            "the test samples, so a low error shows little unless it is the balanced error.",
            evidence.balancing,
        )


def unused_test_set(evidence: _Evidence) -> Iterator[Finding]:
    if evidence.split.is_random and evidence.data.own_split:
        yield Finding(
            "own_split",
            (),
            f"The data brings its own test set: {evidence.data.own_split}. Errors on a random "
            "split cannot be compared with errors on that, and may be lower.",
            evidence.mend("Test on it", "--own-split", own_split=True),
        )


CHECKS: tuple[Callable[[_Evidence], Iterator[Finding]], ...] = (
    split_as_label, measurement, row_counter, groups, shared_subjects, giveaway, exact_copies,
    near_copies, rare_class, unused_test_set,
)  # fmt: skip
_EXPLAIN_NEAR = ("groups", "copies")
