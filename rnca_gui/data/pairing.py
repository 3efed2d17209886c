"""How a second database relates to the training set: its label, classes and alignment."""

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.data.labels import as_labels, bare, find_name, listing, match_names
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


def alignment_notes(train: Dataset, test: Dataset) -> list[str]:
    if train.eyes is None or test.eyes is None:
        return []
    if len({np.isnan(eyes[:, 0]).mean() > 0.5 for eyes in (train.eyes, test.eyes)}) == 1:
        return []
    return [
        "One set is aligned by its eyes and the other is centre-cropped, so the test "
        "error will be too high. Give both their eyes, or set Eyes to none for both."
    ]
