"""How a test set's label and classes relate to training's: the same, or unseen."""

import shlex
from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Bools, Ints
from rnca_gui.data.audit.copies import (
    UNDO,
    any_copies,
    firsts,
    row_hashes,
    with_near_copies,
)
from rnca_gui.data.audit.neighbours import CLOSE, TIGHT
from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.data.labels import as_labels, bare, find_name, listing, match_names, plural
from rnca_gui.data.task import Side
from rnca_gui.errors import UserError

# Pairs of (test class, training class). An empty training class leaves the test class out.
ClassMap = tuple[tuple[str, str], ...]

_SAME_LABEL = ({"glasses", "eyeglasses"}, {"gender", "sex"})


def matching_labels(
    train: Dataset, test: Dataset, label: str, unseen: bool = False
) -> tuple[str, Labels]:
    """The name and values of the test set's column for a training label."""
    name = find_name(label, test.labels)
    if name is not None:
        return name, test.labels[name]
    name = find_name(label, test.columns)
    if name is not None:
        return name, as_labels(test.columns[name])
    for name, labels in test.labels.items():
        if any({bare(name), bare(label)} <= names for names in _SAME_LABEL):
            return name, labels
    if unseen and label == train.subject_column and test.labels:
        # The people of another database, under whatever name it has for them.
        own = test.subject_column or test.default_label
        if test.subject_column or not any(bare(own) in names for names in _SAME_LABEL):
            return own, test.labels[own]
    # Accept a label with another name, unless it is known to be a different task.
    if test.labels and label == train.default_label and label != train.subject_column:
        own = test.default_label
        another_task = find_name(own, train.labels) or any(bare(own) in n for n in _SAME_LABEL)
        names_differ = bare(label) not in set().union(*_SAME_LABEL)
        # Using a training feature as the test label would leak the answer.
        is_feature = find_name(own, train.feature_columns) is not None
        if (
            (unseen or own != test.subject_column)
            and not is_feature
            and (not another_task or (names_differ and len(train.labels) == 1))
        ):
            return own, test.labels[own]
    raise UserError(
        f"The sets do not match: {test.name} has no label {label!r}. "
        f"It has: {listing(test.labels) or 'none'}."
    )


def match_classes(theirs: tuple[str, ...], ours: tuple[str, ...], class_map: ClassMap) -> Ints:
    """For each test class, the index of its training class, or MISSING."""
    codes = match_names(theirs, ours)
    for test, train in class_map:
        which, code = match_names([test], theirs)[0], match_names([train], ours)[0]
        # Ignore class mappings that were made for another label.
        if which != MISSING and (code != MISSING or not train):
            codes[which] = code
    return codes


# Each side needs this many classes of two samples or more.
FEWEST_CLASSES = 2


class TooFewClasses(UserError):
    """`label` is another label of the training data that has enough classes, if there is one."""

    def __init__(self, message: str, label: str | None) -> None:
        super().__init__(message)
        self.label = label


class OtherClasses(UserError):
    """A test set has too few of the training classes for any other protocol."""


def paired_classes(y: Ints, n_classes: int = 0) -> Bools:
    """Which classes have two samples or more."""
    return np.bincount(y[y != MISSING], minlength=n_classes) > 1


def has_enough_classes(labels: Labels) -> bool:
    return int(paired_classes(labels.codes).sum()) >= 2 * FEWEST_CLASSES


def label_with_enough_classes(dataset: Dataset) -> str | None:
    """The subjects, or else the first label, if whole classes of it can be held out."""
    names = filter(None, (dataset.subject_column, *dataset.labels))
    return next((name for name in names if has_enough_classes(dataset.labels[name])), None)


def split_classes(
    train: Side,
    test: Side | None,
    names: tuple[tuple[str, ...], tuple[str, ...]],
    class_map: ClassMap,
    label: str,
    share: float,
    rng: np.random.Generator,
    notes: list[str],
) -> tuple[tuple[str, ...], Side, Side]:
    """The classes, with those of training first, and the two sides.

    Each side's `y` indexes its own `names`. Without `test`, this `share` of the classes is held
    out. A given test set loses the classes that it shares, unless too few would then be left.
    """
    given, test = test is not None, test or train
    ours, theirs = names
    matches = match_classes(theirs, ours, class_map) if given else np.arange(len(ours))
    shared, paired = matches != MISSING, paired_classes(test.y, len(theirs))
    # A test class that is matched with nothing was left out by the user.
    unwanted = match_names([name for name, match in class_map if not match], theirs)
    trained, tested = np.ones(len(ours), bool), ~shared & ~np.isin(range(len(theirs)), unwanted)
    if (paired & tested).sum() < FEWEST_CLASSES:
        paired &= ~shared | paired_classes(train.y)[matches]
        count = int((paired & shared).sum())
        if count < 2 * FEWEST_CLASSES:
            raise _too_few(train.dataset, test.dataset if given else None, label, count)
        tested[shared] = _hold_out(paired[shared], share, rng)
        trained[matches[shared & tested]] = False
        if given:
            notes.append(
                f"The training and test sets share {shared.sum():,} class names. So "
                f"{(~trained).sum():,} of these are left out of training, and the rest out of the "
                "test set. If the same names mean different classes, rename them in one set."
            )
    elif shared.any():
        notes.append(
            f"Left out: {plural(int(shared[test.y].sum()), 'test sample')} of classes that the "
            f"training set has too ({listing(theirs[code] for code in np.flatnonzero(shared))})."
        )
    train, test = _take(train, trained[train.y]), _take(test, tested[test.y])
    if test.dataset.source.group_copies:
        test = _without_copies(train, test, notes)
    lone = int((np.bincount(test.y) == 1).sum())
    if lone:
        notes.append(
            f"Alone in their class: {plural(lone, 'test sample')}. They have no match to find, so "
            "they are not scored, but others can be mistaken for them."
        )
    first = Labels(ours, train.y).take(np.arange(len(train.y)))
    second = Labels(theirs, test.y).take(np.arange(len(test.y)))
    return (
        first.classes + second.classes,
        replace(train, y=first.codes),
        replace(test, y=len(first.classes) + second.codes),
    )


def _hold_out(paired: Bools, share: float, rng: np.random.Generator) -> Bools:
    """This share of the classes with two samples or more, and of the others."""
    held = np.zeros(len(paired), bool)
    for kind, fewest in ((paired, FEWEST_CLASSES), (~paired, 0)):
        codes = rng.permutation(np.flatnonzero(kind))
        held[codes[: np.clip(round(share * len(codes)), fewest, len(codes) - fewest)]] = True
    return held


def _take(side: Side, kept: Bools) -> Side:
    return replace(side, rows=side.rows[kept], y=side.y[kept])


def _without_copies(train: Side, test: Side, notes: list[str]) -> Side:
    # Other photos of one person can be loosely near, and are what is to be found.
    equal = firsts(row_hashes(test.values)[test.rows])
    kept = with_near_copies(test.dataset, test.rows, equal, CLOSE, TIGHT) == np.arange(len(equal))
    kept &= ~any_copies(train.dataset, train.rows, test.values, test.rows)
    if paired_classes(test.y[kept]).sum() < FEWEST_CLASSES:
        raise UserError("Without their copies, too few test classes have two samples.")
    count = int((~kept).sum())
    if count:
        notes.append(
            f"Left out: {plural(count, 'test sample')} with a copy in training or in the test set. "
            + UNDO
        )
    return _take(test, kept)


def _too_few(train: Dataset, test: Dataset | None, label: str, count: int) -> TooFewClasses:
    problem = (
        f"Holding out whole classes needs {2 * FEWEST_CLASSES} that have two samples or more, "
        f"and {label!r} has {count}."
    )
    if test is not None:
        problem = (
            f"Testing on unseen classes needs {FEWEST_CLASSES} that have two samples or more and "
            f"are not in training, and {'the test set' if test is train else test.name} has fewer "
            f"under {label!r}."
        )
    other, advice = label_with_enough_classes(train), "Use data with more classes"
    if other is not None and not has_enough_classes(train.labels[label]):
        advice = f"Choose the label {other!r} (--label {shlex.quote(other)})"
        return TooFewClasses(f"{problem} {advice}, or another protocol.", other)
    if test is None and other is not None:
        advice = "Let more classes take part"
    return TooFewClasses(f"{problem} {advice}, or choose another protocol.", None)
