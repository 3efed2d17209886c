"""Decides which rows of one or two data sets are for training, and which for testing."""

from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Bools, Ints
from rnca_gui.data.audit.columns import is_measurement, measurement_message
from rnca_gui.data.audit.copies import any_copies, components
from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.data.features import values_like
from rnca_gui.data.holdout import hold_out
from rnca_gui.data.labels import listing, plural, require_name
from rnca_gui.data.pairing import ClassMap, alignment_notes, match_classes, matching_labels
from rnca_gui.data.task import Partition, Side
from rnca_gui.data.unseen import OtherClasses, split_classes
from rnca_gui.errors import UserError
from rnca_gui.subjects import separable_groups


def partition(
    train: Dataset,
    test: Dataset | None = None,
    *,
    label: str | None = None,
    classes: tuple[str, ...] = (),
    test_share: float = 0.5,
    class_map: ClassMap = (),
    seed: int = 0,
    unseen: bool = False,
) -> Partition:
    """Test on `test`, or else on the data's own test part, or else on a random `test_share`.

    Only `classes` take part; if there are none, all do. With `unseen`, no class is on both sides.
    """
    if not train.labels:
        raise UserError(
            f"{train.name} has no labels. Sort its images into folders, or add a table."
        )
    label = require_name(label or train.default_label, train.labels, "label")
    column = train.labels[label]
    chosen = column.codes != MISSING
    notes = _unlabelled_notes(train, int(chosen.sum()), label)
    if classes:
        chosen = _in_classes(classes, column)
    tested = None if train.tested is None else chosen & train.tested
    rows = train.ordered(chosen if tested is None else chosen & ~tested)
    labels = column.take(rows)
    _check_classes(labels, label, train)
    ours = Side(train, train.values, rows, labels.codes)
    given = None
    if test is not None:
        values, lost = values_like(train, test)
        their_label, column = matching_labels(train, test, label, unseen)
        if their_label != label:
            notes.append(f"The test set's {their_label!r} stands for {label!r}.")
        tested = column.codes != MISSING
        tested &= True if test.tested is None else test.tested
        notes += _unlabelled_notes(test, int((column.codes != MISSING).sum()), label)
        # A copy, so that it counts as a second data set even if it is the first.
        given = Side(replace(test) if test is train else test, values, test.ordered(tested), rows)
        notes += lost + alignment_notes(train, test)
    elif tested is not None:
        given, class_map = replace(ours, rows=train.ordered(tested)), ()
    names = labels.classes
    if unseen:
        their = labels if given is None else column.take(given.rows)
        names, ours, theirs = split_classes(
            ours,
            given and replace(given, y=their.codes),
            (names, their.classes),
            class_map if given else (),
            label,
            test_share,
            generators(seed)[0],
            notes,
        )
    elif given is not None:
        theirs = _given(ours, given, column, names, class_map, label, notes)
    else:
        held = hold_out(ours.y, _split_groups(ours, notes), test_share, generators(seed)[0])
        if not held.any():
            raise UserError(f"{train.name} has too few samples to hold any out for testing.")
        ours, theirs = (replace(ours, rows=rows[m], y=ours.y[m]) for m in (~held, held))
    if not unseen and len(untested := np.setdiff1d(np.arange(len(names)), theirs.y)):
        notes.append(f"The test set has no sample of {listing(names[c] for c in untested)}.")
    notes += _reading_notes(train)
    if test is not None:
        notes += [f"Test set: {note}" for note in _reading_notes(test)]
    return Partition(label, names, ours, theirs, tuple(notes), unseen)


def generators(seed: int) -> list[np.random.Generator]:
    """One each for the split, the share of the training part, and the label noise."""
    return np.random.default_rng(seed).spawn(3)


def subject_numbers(dataset: Dataset, rows: Ints) -> Ints | None:
    """A number for the subject of each row. A sample without one is a subject of its own."""
    if dataset.subject_column is None:
        return None
    subjects = dataset.labels[dataset.subject_column]
    codes = subjects.codes[rows]
    return np.where(codes == MISSING, len(subjects.classes) + dataset.ranks(rows), codes)


def usable_groups(dataset: Dataset, rows: Ints, y: Ints) -> Ints | None:
    """A number for each row, shared by those that no split may part: by subject, and as copies.

    If that would make each class one group, only the subjects count, or else only the copies.
    """
    subjects = subject_numbers(dataset, rows)
    copies = None if dataset.originals is None else _firsts(dataset.originals[rows])
    both = None
    if subjects is not None and copies is not None:
        both = components(copies, np.arange(len(rows)), _firsts(subjects))
    separable = (separable_groups(y, groups) for groups in (both, subjects, copies))
    return next((groups for groups in separable if groups is not None), None)


def _firsts(values: Ints) -> Ints:
    """For each value, the position where it first occurs."""
    _, index, inverse = np.unique(values, return_index=True, return_inverse=True)
    return index[inverse]


def _split_groups(side: Side, notes: list[str]) -> Ints:
    subjects = subject_numbers(side.dataset, side.rows)
    if subjects is not None and separable_groups(side.y, subjects) is None:
        noun = "images" if side.dataset.image_shape else "rows"
        notes.append(
            f"Each class is one subject, so the test set holds other {noun} of the same subjects."
        )
    groups = usable_groups(side.dataset, side.rows, side.y)
    return np.arange(len(side.rows)) if groups is None else groups


def _in_classes(classes: tuple[str, ...], labels: Labels) -> Bools:
    codes = {labels.classes.index(require_name(name, labels.classes, "class")) for name in classes}
    if len(codes) < 2:
        raise UserError("Choose two classes or more.")
    return np.isin(labels.codes, list(codes))


def _check_classes(labels: Labels, label: str, dataset: Dataset) -> None:
    name = dataset.name
    if len(labels.classes) < 2:
        found = f"only one class, {labels.classes[0]!r}" if labels.classes else "no values"
        raise UserError(f"In {name}, {label!r} has {found}. Choose a label with two or more.")
    if len(labels.classes) == len(labels.codes) > 2:
        raise UserError(
            f"In {name}, every sample has its own value of {label!r}, so there are no classes "
            "to learn. Choose another label."
        )
    # Numbers that name folders or subjects are names.
    named = (
        dataset.eyes is not None
        or dataset.thumbnails is not None
        or label == dataset.subject_column
    )
    if not named and is_measurement(labels):
        raise UserError(f"In {name}, {measurement_message(label, labels)}")


def _reading_notes(dataset: Dataset) -> list[str]:
    """Notes from loading, for data that was opened without the import dialog's preview."""
    notes = list(dataset.notes)
    skipped = dataset.skipped
    if skipped:
        names = listing((entry.name for entry in skipped), 3)
        notes.append(
            f"Skipped {plural(len(skipped), 'item')} ({names}). "
            "The import dialog and rnca inspect say why."
        )
    return notes


def _unlabelled_notes(dataset: Dataset, labelled: int, label: str) -> list[str]:
    if labelled == len(dataset):
        return []
    count = plural(len(dataset) - labelled, "sample")
    return [f"Left out of this task: {count} of {dataset.name} with no value for {label!r}."]


def _given(
    train: Side,
    test: Side,
    column: Labels,
    classes: tuple[str, ...],
    class_map: ClassMap,
    label: str,
    notes: list[str],
) -> Side:
    """The test rows whose class in `column` the training set has, with that class as `y`."""
    theirs = column.take(test.rows)
    matches = match_classes(theirs.classes, classes, class_map)
    strangers = [name for name, code in zip(theirs.classes, matches, strict=True) if code < 0]
    if len(set(matches.tolist()) - {MISSING}) < (2 if strangers else 1):
        own = test.dataset is train.dataset
        raise OtherClasses(
            f"The classes of {label!r} do not match: the training set has {listing(classes)}, but "
            f"{'its own test set' if own else test.dataset.name} has "
            f"{listing(theirs.classes) or 'none'}. "
            + ("Test on a random part." if own else "Match the names when you open the test set.")
            + " If they are other classes, test on them as unseen ones (--protocol unseen)."
        )
    y = matches[theirs.codes]
    kept = y != MISSING
    if strangers:
        notes.append(
            f"Left out: {plural(int((~kept).sum()), 'test sample')} of classes that the "
            f"training set lacks ({listing(strangers)})."
        )
    if test.dataset.source.group_copies:
        copied = kept & any_copies(train.dataset, train.rows, test.values, test.rows)
        kept &= ~copied
        if not kept.any():
            raise UserError("Every test sample has a copy in the training set.")
        count = int(copied.sum())
        if count:
            notes.append(f"Left out: {plural(count, 'test sample')} with a copy in training.")
    return replace(test, rows=test.rows[kept], y=y[kept])
