"""The audit: a named check for each way in which a test error can mislead."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Bools, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.audit import columns, copies
from rnca_gui.data.audit.finding import Finding, Mend
from rnca_gui.data.audit.neighbours import (
    CLOSE,
    LOOSE,
    TIGHT,
    Nearness,
    Neighbours,
    nearest,
    reducer,
    thinned,
)
from rnca_gui.data.dataset import MISSING, Column, Dataset, Labels
from rnca_gui.data.labels import as_labels, find_name, listing, match_names, plural
from rnca_gui.data.own_split import parts_groups, tested_classes
from rnca_gui.data.source import resolve
from rnca_gui.data.splits import for_test_set, partition
from rnca_gui.data.task import Partition, Side
from rnca_gui.errors import UserError
from rnca_gui.subjects import separable_groups

# How many test samples are searched for, and how many rows the columns are judged by.
SEARCHED, JUDGED = (200, 500), 4000
_MOST_PAIRS = 2_000_000
# Classes are rare if all but the commonest together have less than this share of the samples.
RARE_SHARE = 0.1
# Groups are sought in this many features at each end, and in names of which there are this many.
_END_COLUMNS, _MOST_NAMES = 30, 50_000
_MANY_CLASSES = 12
NO_TASK = "no_task"
# A test set with a larger share of copies is of no use without them.
_MOST_COPIED = 0.9
# The audit of each data set on the default split, which the search for leaks has often done.
_AUDITED: WeakKeyDictionary[Dataset, tuple[Finding, ...]] = WeakKeyDictionary()


def audit(
    split: Partition, *, balanced: bool = False, balancing: Mend | None = None
) -> tuple[Finding, ...]:
    """`balanced`: the workspace shows balanced errors. `balancing` is its way to, if any."""
    evidence = _Evidence(split, balanced, balancing)
    tested = split.test.dataset
    found = list(split.train.dataset.warnings)
    for each in () if tested is evidence.data else tested.warnings:
        mend = each.mend and replace(each.mend, flags=for_test_set(each.mend.flags))
        found.append(replace(each, mend=mend))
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
    is_default = test is None and not choices
    if is_default and train in _AUDITED:
        return _AUDITED[train]
    try:
        split = partition(train, test, **choices)
    except UserError as error:
        # Unlabelled images have a note already.
        problem = [Finding(NO_TASK, (), str(error))] if train.labels or train.question else []
        return (*problem, *train.warnings)
    found = audit(split)
    if is_default:
        _AUDITED[train] = found
    return found


@dataclass(frozen=True, eq=False)
class _Matches:
    """The neighbours of some test samples, and which of them are of another class."""

    near: Neighbours
    wrong: Bools
    # The error of guessing.
    chance: float

    def wrong_without(self, barred: Bools) -> Bools:
        """Whether each one's nearest other neighbour is wrong. If all are barred, the farthest."""
        allowed = np.where(barred.all(axis=1), -1, barred.argmin(axis=1))
        return self.wrong[np.arange(len(allowed)), allowed]

    def harm(self, barred: Bools, drastic: bool = False) -> str:
        """How much the barred neighbours lower the error, in words; empty if not clearly at all.

        With `drastic`, they must account for most of the lead over guessing.
        """
        now, without = self.wrong[:, 0], self.wrong_without(barred)
        if not _is_worse(without, now, 0.6 * (self.chance - now.mean()) if drastic else 0):
            return ""
        return (
            f"So the test error looks better than it is: the nearest neighbour's is "
            f"{_percent(now.mean())}, and {_percent(without.mean())} without their help."
        )


def _is_worse(wrong: Bools, other: Bools, least: float = 0) -> bool:
    """By `least`, by 2 points, and by three standard deviations in McNemar's test."""
    gained, lost = int((wrong & ~other).sum()), int((other & ~wrong).sum())
    return bool(gained - lost >= max(3 * np.sqrt(gained + lost), max(least, 0.02) * len(wrong), 1))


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

    @property
    def gallery(self) -> Side:
        """Where a test sample's neighbours are sought."""
        return self.split.test if self.split.unseen else self.split.train

    def points(self, columns: Ints | slice) -> tuple[Floats, Floats]:
        """The searched samples and the gallery, in few dimensions."""
        test, gallery = self.split.test, self.gallery
        reduce = reducer(self.data, self.split.train.rows, columns)
        return reduce(test.values, test.rows[self.searched]), reduce(gallery.values, gallery.rows)

    @cached_property
    def all_points(self) -> tuple[Floats, Floats]:
        return self.points(slice(None))

    @cached_property
    def matches(self) -> _Matches:
        return self.search(*self.all_points)

    def search(self, queries: Floats, gallery: Floats, among: Ints | None = None) -> _Matches:
        """In the whole gallery, or `among` some of it."""
        reference = gallery if among is None else gallery[among]
        near = nearest(queries, reference, self.data.image_shape)
        if among is not None:
            near = Neighbours(among[near.positions], near.distances)
        if self.split.unseen:
            near = near.without(self.searched)
        y, answers = self.gallery.y, self.split.test.y[self.searched]
        chance = 1 - np.mean(np.bincount(y, minlength=answers.max() + 1)[answers]) / len(y)
        return _Matches(near, y[near.positions] != answers[:, None], chance)

    def mend(self, title: str, flags: str, certain: bool = False, **changes: Any) -> Mend:
        source = self.data.source.replace(label=self.split.label)
        return Mend(title, flags, changes, source, certain)

    def ignoring(self, names: list[str]) -> Mend | None:
        if len(names) == len(self.features):
            return None
        source = self.data.source
        ignore = tuple(dict.fromkeys((*(source.ignore or ()), *names)))
        keep = tuple(name for name in source.keep if name not in names)
        flags = f"--ignore {shlex.quote(','.join(ignore))}"
        title = "Leave it out" if len(names) == 1 else "Leave them out"
        return self.mend(title, flags, ignore=ignore, keep=keep, label=self.split.label)

    def grouping_copies(self, share: float, certain: bool = True) -> Mend | None:
        """This `share` of the test samples has copies."""
        split, test = self.split, self.split.test.dataset
        is_grouped = split.is_random and not split.unseen
        title = "Keep them on one side" if is_grouped else "Leave them out"
        if share > _MOST_COPIED and not (split.is_random or split.unseen):
            flags = "--no-own-split --group-copies"
            mend = self.mend("Split at random", flags, certain, own_split=False, group_copies=True)
            return mend if test is self.data else None
        if test.source.group_copies:
            return None
        if test is self.data:
            return self.mend(title, "--group-copies", certain, group_copies=True)
        return Mend(title, "--test-group-copies", {"group_copies": True}, test.source, certain)


def _percent(share: float) -> str:
    return f"{100 * share:.{0 if share >= 0.095 else 1}f} %"


def _quoted(names: list[str]) -> str:
    return listing(map(repr, names), 4)


def split_as_label(evidence: _Evidence) -> Iterator[Finding]:
    label, data = evidence.split.label, evidence.data
    if tested_classes(label, evidence.label):
        named = {**data.columns, **data.labels}.items()
        sizes = {n: len(c.classes) for n, c in named if isinstance(c, Labels) and n != label}
        others = (name for name, size in sizes.items() if 1 < size <= len(data) / 2)
        other = min(others, key=sizes.__getitem__, default=None)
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
    own = split.test.y[evidence.searched]
    next_to = evidence.gallery.y[evidence.matches.near.positions]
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


def _group_candidates(evidence: _Evidence) -> dict[str, Column]:
    """Columns, and starts of names, whose values may be ids."""
    data, features = evidence.data, evidence.features
    aside = {name: data.columns[name] for name in data.ignored_columns}
    for name, column in list(aside.items())[:3]:
        if isinstance(column, Labels) and len(column.classes) <= _MOST_NAMES:
            aside |= columns.prefixes(name, column)
    names = list(features)
    ends = {name: features[name] for name in (*names[:_END_COLUMNS], *names[-_END_COLUMNS:])}
    found = {**data.labels, **aside, **ends}
    del found[evidence.split.label]
    return {n: c for n, c in found.items() if isinstance(c, Labels) or columns.are_whole(c)}


def _leaking_groups(evidence: _Evidence) -> Iterator[tuple[int, str, Bools, bool]]:
    """For each such column: its groups, its name, the neighbours in them, and if it is certain."""
    split, data, features = evidence.split, evidence.data, evidence.features
    y, subjects = evidence.label.codes, data.labels.get(data.subject_column or "")
    for name, column in _group_candidates(evidence).items():
        checkpoint("Auditing the data")
        values = column.codes if isinstance(column, Labels) else column
        own = values[split.test.rows[evidence.searched], None]
        same = values[split.train.rows[evidence.matches.near.positions]] == own
        same &= (own != MISSING) | (values is column)
        if same[:, 0].mean() < 0.2 or not evidence.matches.harm(same, drastic=name in features):
            continue
        grouped = columns.as_groups(column, y, 5)
        if grouped is None:
            continue
        # Groups must hold whole subjects.
        if subjects and separable_groups(subjects.codes + 1, grouped.codes) is not None:
            continue
        # Leaving out the values of a strong feature raises the error too.
        others = (other for key, other in features.items() if key != name)
        certain = name not in features or columns.are_alike(grouped, y, others)
        pure = values is column or columns.label_agreement(grouped, y) > 0.8
        if certain or (pure and len(grouped.classes) >= columns.FEWEST_GROUPS):
            yield len(grouped.classes), name, same, certain


def groups(evidence: _Evidence) -> Iterator[Finding]:
    """The finest grouping that explains as much of the leak as any other does."""
    split = evidence.split
    found = list(_leaking_groups(evidence)) if split.test.dataset is evidence.data else []
    if not found:
        return
    matches = evidence.matches
    wrong = {name: matches.wrong_without(same) for _, name, same, _ in found}
    worst = max(wrong.values(), key=np.count_nonzero)
    enough = (each for each in found if not _is_worse(worst, wrong[each[1]]))
    count, name, same, certain = max(enough, key=lambda each: each[:2])
    kind = "near copies" if matches.near.near_copies()[same[:, 0], 0].mean() > 0.5 else "others"
    flags = f"--subject {shlex.quote(name)}"
    mend = evidence.mend("Make it the subject", flags, certain, subject=name)
    if not split.is_random:
        flags += " --no-own-split"
        mend = evidence.mend("Split by it", flags, certain, subject=name, own_split=False)
    yield Finding(
        "groups",
        (name,),
        f"{name!r} sorts the samples into {count:,} groups, and test samples have {kind} "
        f"from their group in training. {matches.harm(same)}",
        mend,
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
    most = min(JUDGED, max(100, 200_000 // max(1, len(evidence.features))))
    rows = np.random.default_rng(0).permutation(data.ordered(chosen))[:most]
    features = {n: c for n, c in evidence.features.items() if n not in evidence.counters}
    names = columns.giveaways(features, rows, y[rows])
    if not names:
        return
    yield Finding(
        "gives_label_away",
        tuple(names),
        f"The label can be read from {_quoted(names)} alone. If you would not know that "
        "beforehand, a test error that uses it looks better than it is.",
        evidence.ignoring(names),
    )


def exact_copies(evidence: _Evidence) -> Iterator[Finding]:
    """Among unseen classes, a copy within the test set counts too: any method finds it."""
    split, train, test = evidence.split, evidence.split.train, evidence.split.test
    source = test.dataset.source
    noun = "test row" if train.dataset.pictures is None else "test image"
    copied, text = test.rows[:0], "The training set also has {}, so the test error"
    # By default, a random split parts no copies.
    if not (split.is_random and source.corrects("copies") and source.group_copies is not False):
        copied = test.rows[copies.exact_copies(train.dataset, train.rows, test.values, test.rows)]
    if split.unseen and not (len(copied) or source.group_copies):
        copied = np.delete(test.rows, copies.firsts(test.dataset.ranks(test.rows)))
        noun, text = "sample", "The test set repeats {}. Any method finds a copy, so retrieval"
    if len(copied):
        names = listing((test.dataset.names[row] for row in np.sort(copied).tolist()), 3)
        text = text.format(f"{plural(len(copied), noun)} ({names})")
        mend = evidence.grouping_copies(len(copied) / len(test.rows), source.corrects("copies"))
        yield Finding("copies", (), f"{text} looks better than it is.", mend)


def _copy_searches(evidence: _Evidence) -> Iterator[tuple[_Matches, Nearness]]:
    fine = copies.fine_columns(evidence.data, evidence.split.train.rows)
    if fine is None:
        return
    if isinstance(fine, slice):
        points, matches = evidence.all_points, evidence.matches
    else:
        points = evidence.points(fine)
        matches = evidence.search(*points)
    # Two photos of one person are close, beside those of other people, without being copies.
    is_matching = evidence.split.unseen or len(evidence.split.classes) > _MANY_CLASSES
    for nearness in [TIGHT] if is_matching else [CLOSE, LOOSE]:
        yield matches, nearness
    # Every second of these is enough to show that there are some.
    for among in list(thinned(len(points[1])))[::2]:
        yield evidence.search(*points, among), TIGHT if is_matching else CLOSE


def near_copies(evidence: _Evidence) -> Iterator[Finding]:
    split, test, gallery = evidence.split, evidence.split.test, evidence.gallery
    for matches, nearness in _copy_searches(evidence):
        near = matches.near.near_copies(nearness)
        # Neighbours that are all of a class are no copies in a table: the class is just compact.
        has_others = (~near & ~matches.wrong).any(axis=1, keepdims=True)
        mendable = matches.harm(near & has_others, drastic=nearness is LOOSE)
        harm = mendable
        if evidence.data.image_shape is not None and matches is evidence.matches:
            harm = matches.harm(near, drastic=nearness is LOOSE)
        if not harm:
            continue
        first = int(near[:, 0].argmax())
        one = test.dataset.names[test.rows[evidence.searched[first]]]
        other = gallery.dataset.names[gallery.rows[matches.near.positions[first, 0]]]
        yield Finding(
            "near_copies",
            (),
            f"About {_percent(near[:, 0].mean())} of the test samples have near copies in "
            f"{'the test set' if split.unseen else 'training'}, such as {one} and {other}. {harm}",
            evidence.grouping_copies(near[:, 0].mean()) if mendable else None,
        )
        return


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
    if evidence.split.is_random and evidence.data.own_split and not parts_groups(evidence.data):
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
    groups,
    shared_subjects,
    row_counter,
    giveaway,
    exact_copies,
    near_copies,
    rare_class,
    unused_test_set,
    unused_features,
)
# These judge how well training samples predict the classes of test samples.
_NEED_SEEN_CLASSES = (groups, rare_class)
_EXPLAIN_NEAR = ("groups", "copies")
