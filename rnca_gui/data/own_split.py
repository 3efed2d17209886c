"""The split into training and test samples that a data set brings with it."""

import dataclasses
import re
from collections.abc import Collection

import numpy as np

from rnca_gui.data.dataset import Dataset
from rnca_gui.data.labels import listing
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError

# The label column in which readers put the names of split folders or of paired arrays.
SPLIT = "split"
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PARTS = {
    "train": "train(ing)?|trn|learn(ing)?",
    "validation": "val(id(ate|ation)?)?|dev",
    "test": "test(ing)?|tst|eval(uation)?|holdout|heldout",
}
_AFFIX = "(?:set|data|dataset|images?|imgs?|split|dir|public|private|seg)?"


def part_named(name: str) -> str | None:
    """Which of train, validation and test a name such as `training_set` or `PublicTest` means."""
    words = [word.casefold() for word in _WORD.findall(name)]
    for part, pattern in _PARTS.items():
        if any(re.fullmatch(f"{_AFFIX}(?:{pattern}){_AFFIX}", word) for word in words):
            return part
    return None


def tested_names(names: Collection[str]) -> list[str]:
    """The names that mean the test part. Empty unless all of them name parts of a split.

    Validation samples are trained on, unless there are no test samples.
    """
    if len(names) > 10:
        return []
    parts = {name: part_named(name) for name in names}
    if None in parts.values():
        return []
    wanted = "test" if "test" in parts.values() else "validation"
    tested = [name for name, part in parts.items() if part == wanted]
    return tested if len(tested) < len(parts) else []


def with_own_split(dataset: Dataset, source: Source) -> Dataset:
    """The data set, with the test part that one of its label columns names."""
    for name, column in dataset.labels.items():
        if name != dataset.default_label and (names := tested_names(column.classes)):
            tested = np.isin(column.codes, list(map(column.classes.index, names)))
            return dataclasses.replace(
                dataset,
                own_split=dataset.own_split or f"{tested.sum():,} samples in {listing(names)}",
                tested=tested if source.own_split else None,
            )
    if source.own_split:
        raise UserError("It brings no test set of its own. Open it without --own-split.")
    return dataset
