"""How a second database relates to the training set: its classes, and what the two share."""

from collections.abc import Iterable

import numpy as np

from rnca_gui.arrays import Array, Ints
from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.data.labels import as_labels, bare, class_key, find_name, listing, match_names, plural
from rnca_gui.errors import UserError

# Pairs of (test class, training class). An empty training class leaves the test class out.
ClassMap = tuple[tuple[str, str], ...]

_SAME_LABEL = ({"glasses", "eyeglasses"}, {"gender", "sex"})


def matching_labels(train: Dataset, test: Dataset, label: str) -> tuple[str, Labels]:
    """The name and values of the test set's column for a training label."""
    if (name := find_name(label, test.labels)) is not None:
        return name, test.labels[name]
    if (name := find_name(label, test.columns)) is not None:
        return name, as_labels(test.columns[name])
    for name, labels in test.labels.items():
        if any({bare(name), bare(label)} <= names for names in _SAME_LABEL):
            return name, labels
    # Accept a label with another name, unless it is known to be a different task.
    if test.labels and label == train.default_label and label != train.subject_column:
        own = test.default_label
        another_task = find_name(own, train.labels) or any(bare(own) in n for n in _SAME_LABEL)
        names_differ = bare(label) not in set().union(*_SAME_LABEL)
        # Using a training feature as the test label would leak the answer.
        is_feature = find_name(own, train.feature_columns) is not None
        if (
            own != test.subject_column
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


def copy_notes(trained: Array, tested: Iterable[tuple[str, Array]], noun: str) -> list[str]:
    """A warning, if any of the named test rows is a copy of a training row."""
    seen = {hash(row.tobytes()) for row in trained}
    same = [name for name, row in tested if hash(row.tobytes()) in seen]
    if not same:
        return []
    return [
        f"The training set also has {plural(len(same), noun)} ({listing(same, 3)}), "
        "so the test error may be too low."
    ]


def overlap_notes(train: Dataset, test: Dataset, test_values: Array) -> list[str]:
    """Warnings that the test error may mislead, mostly because the two sets overlap."""
    noun = "test image" if test.image_shape else "test row"
    notes = copy_notes(train.values, zip(test.names, test_values, strict=True), noun)
    if train.eyes is not None and test.eyes is not None:
        cropped = [np.isnan(eyes[:, 0]).mean() > 0.5 for eyes in (train.eyes, test.eyes)]
        if cropped[0] != cropped[1]:
            notes.append(
                "One set is aligned by its eyes and the other is centre-cropped, so the test "
                "error will be too high. Give both their eyes, or set Eyes to none for both."
            )
    if train.subject_column and test.subject_column:
        ours = set(map(class_key, train.labels[train.subject_column].classes))
        both = [
            name for name in test.labels[test.subject_column].classes if class_key(name) in ours
        ]
        if both:
            notes.append(
                f"Both sets use {plural(len(both), 'subject name')} ({listing(both, 3)}). If these "
                "are the same people, the test error is too low; in unrelated databases it may "
                "be a coincidence."
            )
    return notes
