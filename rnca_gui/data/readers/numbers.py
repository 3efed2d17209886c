"""Numbers as people write them: 1.5, 1,5, 1 234,5, −3, (3), 12 %, $4."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data.labels import GAPS, fold

# In a numeric column, these also mean a missing value.
NUMBER_GAPS = GAPS | {
    "-",
    "--",
    "–",
    "—",
    ".",
    "none",
    "missing",
    "n.a.",
    "\\n",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#name?",
    "#null!",
}

MARKS = ("point", "comma")


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = (
        rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|\d*"
    )
    return re.compile(rf"([-+]?)({whole})(?:[{mark}](\d*))?(e[-+]?\d+)?")


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_INFINITY = re.compile(r"[-+]?inf(inity)?")
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.+)-")
_SIGNS = str.maketrans({"−": "-", "–": "-", **dict.fromkeys("$€£¥₹")})


@dataclass(frozen=True, eq=False)
class StoredNumbers(Sequence[str]):
    """A column that its file stores or declares as numbers. Read as a sequence, it gives text."""

    values: Floats
    # By row, the cells that hold text instead. Their values are NaN.
    texts: dict[int, str] = field(default_factory=dict)

    @classmethod
    def parsed(cls, cells: Sequence[str]) -> "StoredNumbers":
        """From a format that writes numbers as programs do."""
        numbers = cls(np.full(len(cells), np.nan))
        for row, cell in enumerate(cells):
            if _PLAIN.fullmatch(cell):
                numbers.values[row] = float(cell)
            else:
                numbers.texts[row] = cell
        return numbers

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> list[str]: ...
    def __getitem__(self, row: int | slice) -> str | list[str]:
        if isinstance(row, slice):
            return [self[index] for index in range(len(self))[row]]
        value = float(self.values[row])
        if math.isnan(value):
            return self.texts.get(row % len(self), "")
        return repr(value).removesuffix(".0")


def parse_number(text: str, mark: str) -> float | None:
    """None for text that is no number with that decimal mark."""
    text = fold(unicodedata.normalize("NFKC", text).translate(_SIGNS))
    if _INFINITY.fullmatch(text):
        return float(text)
    negative = _ACCOUNTANTS_MINUS.fullmatch(text)
    if negative:
        text = "-" + (negative[1] or negative[2]).strip()
    divisor = 100 if text.endswith("%") else 1
    match = _PATTERNS[mark].fullmatch(text.removesuffix("%").strip())
    if match is None or not (match[2] or match[3]):
        return None
    whole = re.sub(r"\D", "", match[2])
    return float(f"{match[1]}{whole}.{match[3] or 0}{match[4] or ''}") / divisor


def is_number(text: str) -> bool:
    return any(parse_number(text, mark) is not None for mark in MARKS)


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that the cells require, and "either" if a cell is ambiguous."""
    shown = set()
    marked = (cell for cell in dict.fromkeys(cells) if "," in cell or "." in cell)
    for cell, _ in zip(marked, range(200), strict=False):
        fits = [mark for mark in MARKS if parse_number(cell, mark) is not None]
        if fits:
            shown.add(fits[0] if len(fits) == 1 else "either")
    return shown


def parse_column(cells: Sequence[str], mark: str) -> tuple[Floats, set[str]]:
    """The numbers, with NaN for the rest, and the cells that are neither numbers nor missing."""
    joined = "".join(cells)
    # float() takes 1_2 for twelve.
    if "_" not in joined and (mark == "point" or "." not in joined):
        plain = cells if mark == "point" else [cell.replace(",", ".") for cell in cells]
        try:
            return np.array([float(cell) if cell else math.nan for cell in plain]), set()
        except ValueError:
            pass
    values = {
        cell: math.nan if fold(cell) in NUMBER_GAPS else parse_number(cell, mark)
        for cell in set(cells)
    }
    strangers = {cell for cell, value in values.items() if value is None}
    return np.array([values[cell] for cell in cells], float), strangers
