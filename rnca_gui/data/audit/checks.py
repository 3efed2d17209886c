"""The audit: a named check for each way in which a test error can mislead."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rnca_gui.arrays import Bools, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.audit import columns, copies
from rnca_gui.data.audit.copies import LOOSE, Neighbours, joined
from rnca_gui.data.audit.finding import Finding, Mend
from rnca_gui.data.dataset import MISSING, Column, Dataset, Labels
from rnca_gui.data.labels import as_labels, find_name, listing, match_names, plural
from rnca_gui.data.own_split import tested_classes
from rnca_gui.data.source import resolve
from rnca_gui.data.splits import partition
from rnca_gui.data.task import Partition
from rnca_gui.errors import UserError
from rnca_gui.subjects import separable_groups

# How many test samples are searched for, and how many rows the columns are judged by.
SEARCHED, JUDGED = (200, 500), 4000
_MOST_PAIRS = 5_000_000
# Classes are rare if all but the commonest together have less than this share of the samples.
RARE_SHARE = 0.1
# Groups are sought in this many features at each end, and in names of which there are this many.
_END_COLUMNS, _MOST_NAMES = 30, 50_000


def audit(
    split: Partition, *, balanced: bool = False, balancing: Mend | None = None
) -> tuple[Finding, ...]:
    """`balanced`: the workspace shows balanced errors. `balancing` is its way to, if any."""
    evidence = _Evidence(split, balanced, balancing)
    found: list[Finding] = []
    for check in CHECKS:
        if split.unseen and check in _NEED_SEEN_CLASSES:
            continue
        checkpoint("Auditing the data")
        # A column is reported once, and groups explain the near copies within them.
        named = {name for finding in found for name in finding.columns}
        if check is not near_copies or not any(each.kind in _EXPLAIN_NEAR for each in found):
            found += [each for each in check(evidence) if not {*each.columns} & named]
    return tuple(found)


def audit_unsplit(
    train: Dataset, test: Dataset | None = None, **choices: Any
) -> tuple[Finding, ...]:
    """The audit of data that has no task yet, on the `partition` with these choices."""
    try:
        split = partition(train, test, **choices)
    except UserError as error:
        # Unlabelled images have a note already.
        return (Finding("no_task", (), str(error)),) if train.labels else ()
    return audit(split)


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What several checks share."""

    split: Partition
    balanced: bool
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
        count = np.clip(_MOST_PAIRS // len(self.split.train.rows), *SEARCHED)
        return np.random.default_rng(0).permutation(len(self.split.test.rows))[:count]

    @cached_property
    def neighbours(self) -> Neighbours:
        train, test = self.split.train, self.split.test
        arguments = train.values, train.rows, test.values, test.rows[self.searched]
        return joined(copies.search(*arguments, self.data.image_shape))

    def harm(self, found: Neighbours, barred: Bools, drastic: bool = False) -> str:
        """How much the barred neighbours lower the error, in words; empty if not clearly at all.

        With `drastic`, they must account for most of the lead over guessing.
        """
        y, answers = self.split.train.y, self.split.test.y[self.searched]
        wrong = y[found.positions] != answers[:, None]
        # If all are barred, the farthest is taken.
        allowed = np.where(barred.all(axis=1), -1, barred.argmin(axis=1))
        now, without = wrong[:, 0], wrong[np.arange(len(wrong)), allowed]
        gained, lost = int((without & ~now).sum()), int((now & ~without).sum())
        lead = 1 - np.mean(np.bincount(y)[answers]) / len(y) - now.mean()
        least = max(0.02, 0.6 * lead if drastic else 0) * len(wrong)
        # McNemar's test, at three standard deviations.
        if gained - lost < max(3 * np.sqrt(gained + lost), least, 1):
            return ""
        return (
            f"So the test error looks better than it is: the nearest neighbour's is "
            f"{_percent(now.mean())}, and {_percent(without.mean())} without their help."
        )

    def as_subject(self, name: str) -> Mend:
        flags = f"--subject {shlex.quote(name)}"
        if self.data.source.own_split:
            flags += " --no-own-split"
        return self.mend("Make it the subject", flags, subject=name, own_split=False)

    def mend(self, title: str, flags: str, **changes: Any) -> Mend:
        return Mend(title, flags, changes, self.data.source.replace(label=self.split.label))

    def ignoring(self, names: list[str]) -> Mend | None:
        if len(names) == len(self.features):
            return None
        source = self.data.source
        ignore = tuple(dict.fromkeys((*(source.ignore or ()), *names)))
        keep = tuple(name for name in source.keep if name not in names)
        flags = f"--ignore {shlex.quote(','.join(ignore))}"
        title = "Leave it out" if len(names) == 1 else "Leave them out"
        return self.mend(title, flags, ignore=ignore, keep=keep, label=self.split.label)

    def grouping_copies(self) -> Mend:
        test = self.split.test.dataset
        title = "Keep them on one side" if self.split.is_random else "Leave them out"
        title = "Leave them out" if self.split.unseen else title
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
    uneven = len(values) >= 30 and np.ptp(np.diff(np.sort(values))) > 0
    if ordered or (uneven and evidence.data.image_shape is None):
        yield Finding(
            "measurement",
            (split.label,),
            f"{split.label!r} looks like a measurement. Each of its {len(values):,} values is a "
            "class here, so a near miss counts as a mistake. Choose another label, or cut it into "
            "a few ranges first.",
        )


def row_counter(evidence: _Evidence) -> Iterator[Finding]:
    names = evidence.counters
    if names:
        yield Finding(
            "row_counter",
            tuple(names),
            f"A feature counts rows: {_quoted(names)}. If the rows were ever sorted by class, it "
            "gives the label away, and the test error looks better than it is.",
            evidence.ignoring(names),
        )


def _group_candidates(evidence: _Evidence) -> Iterator[tuple[str, Labels]]:
    """Columns, and starts of names, whose values may be ids. They hold whole subjects, if any."""
    data, y, features = evidence.data, evidence.label.codes, evidence.features
    aside = {name: data.columns[name] for name in data.ignored_columns}
    for name, column in list(aside.items())[:3]:
        if isinstance(column, Labels) and len(column.classes) <= _MOST_NAMES:
            aside |= columns.prefixes(name, column)
    names = list(features)
    ends = {name: features[name] for name in (*names[:_END_COLUMNS], *names[-_END_COLUMNS:])}
    subjects = data.labels.get(data.subject_column or "")
    for name, column in {**data.labels, **aside, **ends}.items():
        checkpoint("Auditing the data")
        grouped = columns.as_groups(column, y, columns.FEWEST_GROUPS if name in ends else 5)
        if grouped is None or name in (evidence.split.label, data.subject_column):
            continue
        if subjects and separable_groups(subjects.codes + 1, grouped.codes) is not None:
            continue
        # Leaving out any category raises the error, whereas a measurement has neighbouring values.
        others = (other for key, other in features.items() if key != name)
        category = name in ends and isinstance(column, Labels)
        pure = category and columns.label_agreement(grouped, y) > 0.8
        if not category or pure or columns.are_alike(grouped, y, others):
            yield name, grouped


def groups(evidence: _Evidence) -> Iterator[Finding]:
    """A column whose values group the samples, if neighbours from the same group help."""
    split, found = evidence.split, []
    if split.test.dataset is not evidence.data:
        return
    for name, grouped in _group_candidates(evidence):
        own = grouped.codes[split.test.rows[evidence.searched], None]
        near = evidence.neighbours
        same = (grouped.codes[split.train.rows][near.positions] == own) & (own != MISSING)
        if same[:, 0].mean() < 0.2:
            continue
        harm = evidence.harm(near, same, drastic=name in evidence.features)
        if harm:
            kind = "near copies" if near.near_copies()[same[:, 0], 0].mean() > 0.5 else "others"
            found.append((same.mean(), name, len(grouped.classes), kind, harm))
    if found:
        _, name, count, kind, harm = max(found)
        yield Finding(
            "groups",
            (name,),
            f"{name!r} sorts the samples into {count:,} groups, and test samples have {kind} "
            f"from their group in training. {harm}",
            evidence.as_subject(name),
        )


def shared_subjects(evidence: _Evidence) -> Iterator[Finding]:
    """A test set that is given may hold the same people."""
    split, name, test = evidence.split, evidence.data.subject_column, evidence.split.test.dataset
    if split.is_random or name is None:
        return
    ours = evidence.data.labels[name].take(split.train.rows)
    their_columns = {**test.columns, **test.labels}
    theirs = test.subject_column or find_name(name, their_columns)
    if theirs is None or separable_groups(split.train.y, ours.codes) is None:
        return
    tested = as_labels(their_columns[theirs]).take(split.test.rows).classes
    both = [tested[at] for at in np.flatnonzero(match_names(tested, ours.classes) != MISSING)]
    if both:
        own = test is evidence.data
        yield Finding(
            "groups",
            (name,),
            f"The training and test sets share {plural(len(both), 'subject name')} "
            f"({listing(both, 3)}). If these are the same people, the test error looks better than "
            "it is." + ("" if own else " In unrelated databases it may be a coincidence."),
            evidence.mend("Split by subject", "--no-own-split", own_split=False) if own else None,
        )


def giveaway(evidence: _Evidence) -> Iterator[Finding]:
    data, y = evidence.data, evidence.label.codes
    chosen = np.zeros(len(data), bool)
    chosen[evidence.split.train.rows] = True
    if evidence.split.test.dataset is data:
        chosen[evidence.split.test.rows] = True
    most = min(JUDGED, max(100, 4_000_000 // max(1, len(evidence.features))))
    rows = np.random.default_rng(0).permutation(data.ordered(chosen))[:most]
    features = {n: c for n, c in evidence.features.items() if n not in evidence.counters}
    names = columns.giveaways(features, rows, y[rows])
    if not names:
        return
    mend: Mend | None
    grouped = columns.as_groups(features[names[0]], y, 5)
    others = (column for name, column in features.items() if name not in names)
    if grouped is not None and columns.are_alike(grouped, y, others):
        advice, mend = "Since that names groups of samples", evidence.as_subject(names[0])
    else:
        advice, mend = "If you would not know that beforehand", evidence.ignoring(names)
    yield Finding(
        "gives_label_away",
        tuple(names),
        f"The label can be read from {_quoted(names)} alone. {advice}, a test error that uses it "
        "looks better than it is.",
        mend,
    )


def exact_copies(evidence: _Evidence) -> Iterator[Finding]:
    train, test = evidence.split.train, evidence.split.test
    copied = test.rows[copies.exact_copies(train.dataset, train.rows, test.values, test.rows)]
    if len(copied):
        names = listing((test.dataset.names[row] for row in np.sort(copied).tolist()), 3)
        noun = "test row" if train.dataset.pictures is None else "test image"
        usable = len(copied) < len(test.rows) or evidence.split.is_random
        yield Finding(
            "copies",
            (),
            f"The training set also has {plural(len(copied), noun)} ({names}), so the test error "
            "looks better than it is.",
            evidence.grouping_copies() if usable and not test.dataset.source.group_copies else None,
        )


def copies_within_test(evidence: _Evidence) -> Iterator[Finding]:
    """Among unseen classes, a test sample's copy is its nearest neighbour under any distance."""
    test = evidence.split.test
    if not evidence.split.unseen:
        return
    firsts = np.unique(test.dataset.ranks(test.rows), return_index=True)[1]
    copied = np.sort(np.delete(test.rows, firsts))
    if len(copied):
        names = listing((test.dataset.names[row] for row in copied.tolist()), 3)
        yield Finding(
            "copies",
            (),
            f"The test set repeats {plural(len(copied), 'sample')} ({names}). Any method finds a "
            "sample's copy, so retrieval looks better than it is.",
            evidence.grouping_copies(),
        )


def near_copies(evidence: _Evidence) -> Iterator[Finding]:
    train, test = evidence.split.train, evidence.split.test
    rows = test.rows[evidence.searched]
    if test.dataset.source.group_copies:
        return
    if train.dataset.image_shape is not None:
        found = evidence.neighbours
    else:
        blocks = list(copies.copy_search(train.dataset, train.rows, test.values, rows))
        if not blocks:
            return
        found = joined(blocks)
    near = found.near_copies()
    harm = evidence.harm(found, near)
    if not harm:
        near = found.near_copies(LOOSE)
        harm = evidence.harm(found, near, drastic=True)
    if harm:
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
        rare = plural(round(error * len(split.test.y)), "test sample")
        advice = "So a low error shows little, unless it is the balanced error."
        if evidence.balanced:
            advice = f"The errors here are balanced, but the other classes have just {rare}."
        yield Finding(
            "rare_class",
            (split.label,),
            f"Always guessing {split.classes[commonest]!r} is wrong for only {_percent(error)} of "
            f"the test samples. {advice}",
            None if evidence.balanced else evidence.balancing,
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


def unused_features(evidence: _Evidence) -> Iterator[Finding]:
    data, source = evidence.data, evidence.data.source
    if data.feature_tables and source.features is None:
        table = resolve(source) / data.feature_tables[0]
        features = str(table if table.is_file() else source.path)
        yield Finding(
            "unused_features",
            (),
            f"The pixels are learned on, though {data.feature_tables[0]} holds features.",
            evidence.mend(
                "Learn on them", f"--features {shlex.quote(features)}", features=features
            ),
        )


CHECKS: tuple[Callable[[_Evidence], Iterator[Finding]], ...] = (
    split_as_label,
    measurement,
    row_counter,
    groups,
    shared_subjects,
    giveaway,
    exact_copies,
    copies_within_test,
    near_copies,
    rare_class,
    unused_test_set,
    unused_features,
)
# These judge how well training samples predict the classes of test samples.
_NEED_SEEN_CLASSES = (groups, near_copies, rare_class)
_EXPLAIN_NEAR = ("groups", "copies")
