"""How a second database relates to the training set: its classes, and what the two share."""

import numpy as np

from rnca_gui.arrays import Array, Ints
from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.data.labels import as_labels, bare, find_name, fold, listing, plural
from rnca_gui.errors import UserError

# Pairs of (test class, training class). An empty training class leaves the test class out.
ClassMap = tuple[tuple[str, str], ...]

_SAME_LABEL = ({"glasses", "eyeglasses"}, {"gender", "sex"})


def matching_labels(train: Dataset, test: Dataset, label: str) -> Labels:
    """The test set's column for a training label."""
    if (name := find_name(label, test.labels)) is not None:
        return test.labels[name]
    if (name := find_name(label, test.columns)) is not None:
        return as_labels(test.columns[name])
    for name, labels in test.labels.items():
        if any({bare(name), bare(label)} <= names for names in _SAME_LABEL):
            return labels
    own = test.default_label
    # Another name will do if the user chose it, or if there is no other that could be meant.
    only = set(test.labels) - {test.subject_column} == {own}
    same_classes = set(map(fold, test.labels[own].classes)) == set(
        map(fold, train.labels[label].classes)
    )
    if find_name(own, train.labels) is None and (
        test.understood.get("label") == own or (only and same_classes)
    ):
        return test.labels[own]
    raise UserError(
        f"The sets do not match: {test.name} has no label {label!r}. It has: "
        f"{listing(test.labels)}. Choose one of those as the test set's label, or another task."
    )


def match_classes(theirs: tuple[str, ...], ours: tuple[str, ...], class_map: ClassMap) -> Ints:
    """For each test class, the index of its training class, or MISSING."""
    index = {fold(name): code for code, name in enumerate(ours)}
    chosen = {fold(test): fold(train) for test, train in class_map}
    # A pair that was made for another label must not spoil this one.
    chosen = {test: train for test, train in chosen.items() if train in index or not train}
    keys = [chosen.get(fold(name), fold(name)) for name in theirs]
    return np.array([index.get(key, MISSING) for key in keys], np.int64)


def overlap_notes(train: Dataset, test: Dataset, test_values: Array) -> list[str]:
    """Warnings for what is on both sides, and so makes the test error look too good."""
    notes = []
    seen = {hash(row.tobytes()) for row in train.values}
    same = [test.names[i] for i, row in enumerate(test_values) if hash(row.tobytes()) in seen]
    if same:
        noun = "test image" if test.image_shape else "test row"
        notes.append(
            f"The training set also has {plural(len(same), noun)} ({listing(same, 3)}), "
            "so the test error may be too low."
        )
    if train.subject_column and test.subject_column:
        ours = set(map(fold, train.labels[train.subject_column].classes))
        both = [name for name in test.labels[test.subject_column].classes if fold(name) in ours]
        if both:
            notes.append(
                f"Both sets use {plural(len(both), 'subject name')} ({listing(both, 3)}). If these "
                "are the same people, the test error is too low; in unrelated databases it may "
                "be a coincidence."
            )
    return notes
