"""Which columns of a table beside pictures hold features, and which name or label the pictures."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data.labels import LABEL_NAMES, bare, fold
from rnca_gui.data.readers.grid import Grid, unnamed
from rnca_gui.data.readers.numbers import MARKS, parse_column
from rnca_gui.data.readers.roles import ID_NAME, SUBJECT_NAMES
from rnca_gui.data.readers.vectors import usual_size
from rnca_gui.data.source import Source

# The headers of a column of file names, without their punctuation.
NAME_HEADERS = (
    "file",
    "files",
    "filename",
    "filenames",
    "filepath",
    "filepaths",
    "path",
    "paths",
    "image",
    "images",
    "imageid",
    "imageids",
    "imagename",
    "imagenames",
    "imagepath",
    "imagepaths",
    "img",
    "photo",
    "name",
    "names",
    "id",
    "ids",
)
LANDMARK = re.compile(r"(?=.*(eye|nose|mouth)).*[xy]")
# Fewer columns than this are taken for features only in a file that the user names.
FEWEST = 8
_SAMPLE, _FEW_VALUES, _FEWEST_BITS = 60, 10, 64
_NUMBERED = re.compile(r"(.*?)\d+\W*")


def feature_columns(grid: Grid, source: Source) -> list[str]:
    """The columns of numbers, or of vectors, that are no names, row numbers or labels."""
    roles = {fold(name) for name in (source.label, source.subject) if name}
    names = [
        name
        for name in grid.cells
        if fold(name) not in roles
        and bare(name) not in (*LABEL_NAMES, *SUBJECT_NAMES, *NAME_HEADERS)
        and not (ID_NAME.fullmatch(name) or LANDMARK.fullmatch(bare(name)))
    ]
    numbers = {n: found for n in names if (found := _numbers(grid.cells[n])) is not None}
    sizes = {name: usual_size(grid.cells[name]) for name in names if name not in numbers}
    longest = max(sizes.values(), default=0)
    if longest:
        vectors = [name for name, size in sizes.items() if size >= min(longest, FEWEST)]
        if longest >= len(numbers):
            return vectors
    if grid.understood.get("header") == "no":
        ends = {*list(numbers)[:2], *list(numbers)[-1:]}
    else:
        numbers.pop(unnamed(0), None)
        family = _numbered(list(numbers))
        if family:
            return family
        ends = set(numbers)
    if 2 * sum(map(_has_fractions, numbers.values())) <= len(numbers):
        return list(numbers)
    # Among fractions, whole numbers are classes if they are few, and in front they count rows.
    return [
        name
        for name, values in numbers.items()
        if name not in ends
        or _has_fractions(values)
        or not (name == unnamed(0) or 1 < len(np.unique(values)) <= _FEW_VALUES)
    ]


def embedding_columns(grid: Grid, source: Source) -> list[str]:
    """The `feature_columns`, if they are so many and so varied that they cannot be labels."""
    columns = feature_columns(grid, source)
    numbers = [found for name in columns if (found := _numbers(grid.cells[name])) is not None]
    if not numbers:
        return columns if any(usual_size(grid.cells[name]) >= FEWEST for name in columns) else []
    values = np.concatenate(numbers)
    # Unlike columns that mark one class each, a binary code has many ones.
    code = len(numbers) >= _FEWEST_BITS and np.count_nonzero(values) > 0.1 * len(values)
    whole = bool(_numbered(columns)) and (code or len(np.unique(values)) > _FEW_VALUES)
    return columns if whole or sum(map(_has_fractions, numbers)) >= FEWEST else []


def _numbers(cells: Sequence[str]) -> Floats | None:
    """The numbers among a sample of the cells, or None if it is mostly text."""
    sample = cells[:: max(1, len(cells) // _SAMPLE)]
    for mark in MARKS:
        values, texts = parse_column(sample, mark)
        values = values[np.isfinite(values)]
        if len(values) > 2 * len(texts) or not texts:
            return values
    return None


def _has_fractions(values: Floats) -> bool:
    return bool((values % 1).any())


def _numbered(names: Sequence[str]) -> list[str]:
    """The names that belong to a long series, such as e0, e1, e2."""
    stems = {name: match[1] for name in names if (match := _NUMBERED.fullmatch(name))}
    counts = Counter(stems.values())
    return [name for name, stem in stems.items() if counts[stem] >= FEWEST]
