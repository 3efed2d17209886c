"""Finds a sample again after the data was read with other settings, or edited on disk.

A photo is known by its file name. A row of a table or an array has only its position for a name,
so it is known by a hash of its content. Study files hold these hashes, so they must not change.
"""

import hashlib
import re
import weakref
from collections import Counter
from functools import cached_property

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.data.audit.copies import row_hashes
from rnca_gui.data.dataset import Column, Dataset, Labels

_ROWS_AT_ONCE = 4096
# Names that say only where a sample stands in its file.
_POSITION = re.compile(r"(row |image )?\d+")


class Fingerprints:
    """Those of a data set's rows, under one label column.

    Rows with the same content and class are numbered: `HASH:2/3` is the second of three. If one of
    them is removed, none is found, since the others could not be told from it.
    """

    def __init__(self, dataset: Dataset, label: str, labels: Labels) -> None:
        self.labels = labels
        # It must not keep the data set alive, since it is kept for as long as that is.
        self._dataset, self._label = weakref.proxy(dataset), label
        self._codes, self._classes = labels.codes, labels.classes

    def of(self, row: int) -> str:
        """Empty if the sample's name is enough."""
        name = self._dataset.names[row]
        if name in self._rows_by_name and not _POSITION.fullmatch(name):
            return ""
        hashes = self._index[0]
        alike = self._rows_with(hashes[row])
        twins = alike[self._codes[alike] == self._codes[row]]
        place = f":{np.searchsorted(twins, row) + 1}/{len(twins)}" if len(twins) > 1 else ""
        return f"{int(hashes[row]):016x}{place}"

    def find(self, name: str, fingerprint: str, given: str | None) -> int | None:
        """The row with this fingerprint, or without one, the only row with this name.

        Of several rows with the same content, it is the one whose class is `given`.
        """
        if not fingerprint:
            return self._rows_by_name.get(name)
        digits, _, place = fingerprint.partition(":")
        number, _, count = (place or "1/1").partition("/")
        try:
            value, index, total = np.uint64(int(digits, 16)), int(number), int(count)
        except (ValueError, OverflowError):
            return None
        rows = self._rows_with(value)
        if len(rows) > 1 and given in self._classes:
            rows = rows[self._codes[rows] == self._classes.index(given)]
        return int(rows[index - 1]) if 1 <= index <= total == len(rows) else None

    @cached_property
    def _rows_by_name(self) -> dict[str, int]:
        """Without the names that several rows share."""
        counts = Counter(self._dataset.names)
        return {name: row for row, name in enumerate(self._dataset.names) if counts[name] == 1}

    @cached_property
    def _index(self) -> tuple[Array, Ints, Array]:
        """Each row's hash; the rows in the order of their hashes, and those hashes."""
        hashes = _content(self._dataset, self._label)
        order = np.argsort(hashes, kind="stable")
        return hashes, order, hashes[order]

    def _rows_with(self, value: np.uint64) -> Ints:
        _, order, rising = self._index
        return order[rising.searchsorted(value) : rising.searchsorted(value, "right")]


_made: weakref.WeakKeyDictionary[Dataset, dict[str, Fingerprints]] = weakref.WeakKeyDictionary()


def fingerprints(dataset: Dataset, label: str, labels: Labels) -> Fingerprints:
    """They are kept for as long as the data set is."""
    known = _made.setdefault(dataset, {})
    if label not in known:
        known[label] = Fingerprints(dataset, label, labels)
    return known[label]


def _content(dataset: Dataset, label: str) -> Array:
    """A hash of each row that no choice of features, of image size or of column order changes."""
    if dataset.unresized_hashes is not None:
        return dataset.unresized_hashes
    names = sorted(name for name in dataset.columns if name != label)
    if (pictures := dataset.stored_pictures) is not None:
        return row_hashes(pictures.reshape(len(dataset), -1))
    if not names:
        return row_hashes(dataset.values)
    columns = [_numbers(dataset.columns[name]) for name in names]
    blocks = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(dataset), _ROWS_AT_ONCE))
    return np.concatenate([row_hashes(np.column_stack([c[b] for c in columns])) for b in blocks])


def _numbers(column: Column) -> Floats:
    """A column of numbers gives the same values whether it was read as numbers or as labels."""
    if not isinstance(column, Labels):
        return np.asarray(column, np.float64)

    def number(text: str) -> float:
        try:
            return float(text)
        except ValueError:
            return float(_text_hash(text) >> 11)

    # The extra last entry is indexed by missing values.
    return np.array([*map(number, column.classes), np.nan])[column.codes]


def _text_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], "big")
