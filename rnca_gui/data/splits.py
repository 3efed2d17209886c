"""From one or two data sets to a task: the split, the label noise and the preprocessing."""

import numpy as np

from rnca_gui.arrays import Array, Ints
from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.data.features import values_like
from rnca_gui.data.holdout import add_noise, hold_out, keep_share
from rnca_gui.data.labels import find_name, listing, plural, require_name
from rnca_gui.data.pairing import (
    ClassMap,
    copy_notes,
    match_classes,
    matching_labels,
    overlap_notes,
)
from rnca_gui.data.task import NORMALISATIONS, Part, Preprocessing, Task, row_blocks
from rnca_gui.errors import UserError
from rnca_gui.memory import require_memory
from rnca_gui.subjects import separable_groups

IMAGE_STD = 0.2
# The total variance of a normalised 32×32 image. Scaling to it makes λ comparable across data sets.
TOTAL_VARIANCE = 32 * 32 * IMAGE_STD**2
_POSITIVE_NAMES = ("male", "yes", "true")


def fit_preprocessing(
    values: Array, image_shape: tuple[int, int] | None, normalise: str
) -> Preprocessing:
    """Fit on training values. For a table, "image" and "unit" mean "feature"."""
    require_name(normalise, NORMALISATIONS, "normalisation")
    zeros, ones = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if image_shape is not None and normalise != "feature":
        image_std = IMAGE_STD if normalise == "image" else None
        return Preprocessing(image_std, zeros, zeros, ones / 255 if normalise == "unit" else ones)
    blocks = [values[block] for block in row_blocks(values)]
    known = sum((~np.isnan(block)).sum(axis=0) for block in blocks)
    mean = sum(np.nansum(block, axis=0, dtype=float) for block in blocks) / np.maximum(known, ones)
    if normalise == "none":
        return Preprocessing(None, mean, zeros, ones)
    std = np.sqrt(sum(np.nansum((block - mean) ** 2, axis=0) for block in blocks) / len(values))
    # Do not scale constant columns, which would only amplify rounding error.
    varies = std > 1e-12 * np.abs(mean)
    wanted = np.sqrt(TOTAL_VARIANCE / max(1, varies.sum()))
    return Preprocessing(None, mean, mean, np.divide(wanted, std, out=zeros, where=varies))


def make_task(
    train: Dataset,
    test: Dataset | None,
    *,
    label: str | None = None,
    classes: tuple[str, ...] = (),
    positive: str | None = None,
    test_share: float = 0.5,
    train_share: float = 1.0,
    label_noise: float = 0.0,
    normalise: str = "image",
    class_map: ClassMap = (),
    seed: int = 0,
) -> Task:
    """Without a test set, `test_share` of the subjects, or else of the rows, is held out.

    Only `classes` take part; if there are none, all do.
    """
    if not train.labels:
        raise UserError(
            f"{train.name} has no labels. Sort its images into folders, or add a table."
        )
    label = require_name(label or train.default_label, train.labels, "label")
    rows: Ints = np.flatnonzero(train.labels[label].codes != MISSING)
    notes = _unlabelled_notes(train, len(rows), label)
    if classes:
        rows = _rows_of(classes, train.labels[label])
    labels = train.labels[label].take(rows)
    _check_classes(labels, label, train.name)
    splitting, sharing, noising = np.random.default_rng(seed).spawn(3)
    y = labels.codes
    test_rows: Ints
    held_out = test is None
    if test is None:
        test, test_values = train, train.values
        tested = hold_out(y, _groups(train, rows, y, notes), test_share, splitting)
        if not tested.any():
            raise UserError(f"{train.name} has too few samples to hold any out for testing.")
        test_rows, test_y, rows, y = rows[tested], y[tested], rows[~tested], y[~tested]
    else:
        test_values, lost = values_like(train, test)
        their_label, theirs = matching_labels(train, test, label)
        if their_label != label:
            notes.append(f"The test set's {their_label!r} stands for {label!r}.")
        test_rows, test_y = _matched(test, theirs, labels.classes, class_map, label, notes)
        notes += lost + overlap_notes(train, test, test_values)
    untested = np.setdiff1d(np.arange(len(labels.classes)), test_y)
    if len(untested):
        notes.append(
            f"The test set has no sample of {listing(labels.classes[c] for c in untested)}."
        )
    kept = keep_share(y, train_share, sharing)
    rows, noisy = rows[kept], add_noise(y, kept, label_noise, noising)
    if len(np.unique(noisy)) < 2:
        raise UserError("The label noise leaves only one class. Use less noise or more samples.")
    count, width = len(rows) + len(test_rows), train.values.shape[1]
    require_memory(
        (4 + train.values.itemsize) * count * width,
        f"Preparing {count:,} samples of {width:,} features",
        "Use fewer samples, or smaller images.",
    )
    values = _take(train.values, rows)
    # Check for duplicates in images only: table rows can be equal by chance.
    if held_out and train.image_shape is not None:
        tested_images = ((train.names[row], train.values[row]) for row in test_rows)
        notes += copy_notes(values, tested_images, "test image")
    preprocessing = fit_preprocessing(values, train.image_shape, normalise)
    X, test_X = preprocessing.apply(values), preprocessing.apply(_take(test_values, test_rows))
    notes += _reading_notes(train)
    if not held_out:
        notes += [f"Test set: {note}" for note in _reading_notes(test)]
    unflipped = np.zeros(len(test_rows), bool)
    return Task(
        label,
        labels.classes,
        _positive(labels, positive),
        Part(train, rows, X, noisy, noisy != y[kept], subject_numbers(train, rows)),
        Part(test, test_rows, test_X, test_y, unflipped, subject_numbers(test, test_rows)),
        preprocessing,
        tuple(notes),
    )


def subject_numbers(dataset: Dataset, rows: Ints) -> Ints | None:
    """A number for the subject of each row. A sample without one is a subject of its own."""
    if dataset.subject_column is None:
        return None
    subjects = dataset.labels[dataset.subject_column]
    codes = subjects.codes[rows]
    return np.where(codes == MISSING, len(subjects.classes) + rows, codes)


def _take(values: Array, rows: Ints) -> Array:
    return values if len(rows) == len(values) else values[rows]


def _rows_of(classes: tuple[str, ...], labels: Labels) -> Ints:
    codes = {labels.classes.index(require_name(name, labels.classes, "class")) for name in classes}
    if len(codes) < 2:
        raise UserError("Choose two classes or more.")
    return np.flatnonzero(np.isin(labels.codes, list(codes)))


def _check_classes(labels: Labels, label: str, name: str) -> None:
    if len(labels.classes) < 2:
        found = f"only one class, {labels.classes[0]!r}" if labels.classes else "no values"
        raise UserError(f"In {name}, {label!r} has {found}. Choose a label with two or more.")
    if len(labels.classes) == len(labels.codes) > 2:
        raise UserError(
            f"In {name}, every sample has its own value of {label!r}, so there are no classes "
            "to learn. Choose another label."
        )


def _reading_notes(dataset: Dataset) -> list[str]:
    """Notes from loading, for data that was opened without the import dialog's preview."""
    notes = list(dataset.notes)
    if skipped := dataset.skipped:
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


def _groups(dataset: Dataset, rows: Ints, y: Ints, notes: list[str]) -> Ints:
    subjects = subject_numbers(dataset, rows)
    if (groups := separable_groups(y, subjects)) is not None:
        return groups
    if subjects is not None:
        noun = "images" if dataset.image_shape else "rows"
        notes.append(
            f"Each class is one subject, so the test set holds other {noun} of the same subjects."
        )
    return np.arange(len(rows))


def _matched(
    test: Dataset,
    theirs: Labels,
    classes: tuple[str, ...],
    class_map: ClassMap,
    label: str,
    notes: list[str],
) -> tuple[Ints, Ints]:
    """The test rows whose class the training set has, and that class."""
    matches = match_classes(theirs.classes, classes, class_map)
    strangers = [name for name, code in zip(theirs.classes, matches, strict=True) if code < 0]
    if len(set(matches.tolist()) - {MISSING}) < (2 if strangers else 1):
        raise UserError(
            f"The classes of {label!r} do not match: the training set has {listing(classes)}, "
            f"but {test.name} has {listing(theirs.classes) or 'none'}. "
            "Match the names when you open the test set."
        )
    y = np.append(matches, MISSING)[theirs.codes]
    rows = np.flatnonzero(y != MISSING)
    labelled = int((theirs.codes != MISSING).sum())
    notes += _unlabelled_notes(test, labelled, label)
    if strangers:
        notes.append(
            f"Left out: {plural(labelled - len(rows), 'test sample')} of classes that the "
            f"training set lacks ({listing(strangers)})."
        )
    return rows, y[rows]


def _positive(labels: Labels, wanted: str | None) -> int | None:
    if len(labels.classes) != 2:
        return None
    if wanted is not None:
        return labels.classes.index(require_name(wanted, labels.classes, "class"))
    for name in _POSITIVE_NAMES:
        if (found := find_name(name, labels.classes)) is not None:
            return labels.classes.index(found)
    first, second = np.bincount(labels.codes)
    return int(second <= first)
