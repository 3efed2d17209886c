"""Decides for each column of a grid whether it holds numbers, text or vectors."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Column
from rnca_gui.data.labels import (
    GAPS,
    LABEL_NAMES,
    PLAIN_GAPS,
    bare,
    fold,
    labels_of,
    missing_words_note,
    read_labels,
    tidy,
)
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.numbers import MARKS, StoredNumbers, is_number, marks_shown, parse_column
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

# Features are float32, and are squared.
LARGEST_NUMBER = 1e18
_FEW_VALUES = 10
_DEFAULTS = Source()


@dataclass(frozen=True, eq=False)
class TypedColumn:
    column: Column
    # Why the column cannot serve as numbers, though it seems meant to. It is then held as text.
    fault: str = ""
    # To report if the column is used: notes on its text, and words among its numbers, such as NA.
    notes: tuple[str, ...] = ()
    missing_words: frozenset[str] = frozenset()


def type_columns(grid: Grid, decimal: str, source: Source = _DEFAULTS) -> dict[str, TypedColumn]:
    """`source` says which corrections apply."""
    decimal = grid.understood.get("decimal", decimal)
    shown: dict[str, set[str]] = {name: set() for name in grid.cells}
    if decimal == "auto" and (
        grid.understood.get("separator") == "semicolon"
        or any("," in "".join(_written(cells)) for cells in grid.cells.values())
    ):
        for index, (name, cells) in enumerate(grid.cells.items()):
            checkpoint("Reading numbers", index, len(shown))
            shown[name] = marks_shown(_written(cells))
    in_table = set(MARKS) & set().union(*shown.values())
    typed = {}
    for index, name in enumerate(grid.cells):
        checkpoint("Reading numbers", index, len(shown))
        marks = (shown[name] & in_table) or in_table
        if name in grid.exact:
            typed[name] = TypedColumn(labels_of(grid.cells[name], {""}, tidy))
        elif name in grid.categories:
            typed[name] = text_column(grid, name, source)
        elif shown[name] == {"either"} and len(marks) != 1:
            typed[name] = _ambiguous(grid, name, source)
        else:
            mark = decimal if decimal != "auto" else "comma" if marks == {"comma"} else "point"
            typed[name] = _typed(grid, name, mark, source)
    if "separator" in grid.understood:
        found = "comma" if in_table == {"comma"} else "point"
        grid.understood["decimal"] = found if decimal == "auto" else decimal
    return typed


def text_column(grid: Grid, name: str, source: Source, fault: str = "") -> TypedColumn:
    notes: list[str] = []
    return TypedColumn(read_labels(name, grid.cells[name], source, notes), fault, tuple(notes))


def _written(cells: Sequence[str]) -> Sequence[str]:
    """The cells that the file holds as text."""
    return list(cells.texts.values()) if isinstance(cells, StoredNumbers) else cells


def _ambiguous(grid: Grid, name: str, source: Source) -> TypedColumn:
    cell = next(cell for cell in _written(grid.cells[name]) if marks_shown([cell]))
    problem = "may be a fraction or thousands. Set the decimal mark"
    return _faulty(grid, name, grid.cells[name].index(cell), problem, source)


def _typed(grid: Grid, name: str, mark: str, source: Source) -> TypedColumn:
    cells = grid.cells[name]
    written = _written(cells)
    numbers, strangers = parse_column(written, mark)
    words = set(map(written.__getitem__, np.flatnonzero(np.isnan(numbers)).tolist()))
    words -= strangers | PLAIN_GAPS
    if not source.corrects("missing-words"):
        strangers |= words
    if isinstance(cells, StoredNumbers):
        parsed, numbers = numbers, cells.values.copy()
        numbers[list(cells.texts)] = parsed
    if not strangers:
        huge = np.flatnonzero(np.abs(numbers) > LARGEST_NUMBER)
        if len(huge):
            return _faulty(grid, name, huge[0], "is too large to compute with. Correct it", source)
        return TypedColumn(numbers, missing_words=frozenset(words))
    rows = [row for row, cell in enumerate(cells) if cell in strangers]
    if is_number(cells[rows[0]]):
        problem = f"is no number with a decimal {mark}. Correct it"
        return _faulty(grid, name, rows[0], problem, source)
    known = numbers[~np.isnan(numbers)]
    # Such as a number of doors: 2, 3, 4, 5more.
    grades = len(np.unique(known)) <= _FEW_VALUES and len(rows) >= max(3, 0.1 * len(cells))
    # Such as lifeboats: 1 to 16, and A to D.
    many = len(strangers) >= 3 and len(rows) >= 0.1 * len(known) and not (known % 1).any()
    grades |= many and 5 * len(np.unique(known)) <= len(known)
    if len(known) <= len(rows) / 4 or (grades and 2 * len(strangers) <= len(rows)):
        return text_column(grid, name, source)
    problem = "is not a number, as others there are. Correct or empty it"
    return _faulty(grid, name, rows[0], problem, source)


def _faulty(grid: Grid, name: str, row: int, problem: str, source: Source) -> TypedColumn:
    cell = grid.cells[name][row][:40]
    fault = f"Line {grid.lines[row]}, column {name!r}: {cell!r} {problem}, or ignore the column."
    return text_column(grid, name, source, fault)


# What NumPy, PyTorch and R print around numbers.
_WRAPPING = re.compile(r"\b(?:array|tensor|c|np\.\w+)(?=\()|,\s*(?:dtype|device|shape)=.*")
_BRACKETED = re.compile(r"\[.*\]|\(.*\)|\{.*\}", re.DOTALL)
_PUNCTUATION = str.maketrans(dict.fromkeys("[](){},;|", " "))
_LEADING_ZERO = re.compile(r"(?<![\d.,])0\d")
_SAMPLE = 30


def split_vectors(grid: Grid, source: Source) -> None:
    """Moves columns of cells such as `[0.1, -0.4]` or `70 80 82` to the grid's vectors."""
    if not source.corrects("vectors"):
        return
    aside = {fold(name) for name in (source.label, source.subject, *(source.ignore or ())) if name}
    for name, cells in list(grid.cells.items()):
        declared = name in grid.exact or (source.ignore is None and name in grid.declared_ignored)
        if declared or fold(name) in aside or bare(name) in LABEL_NAMES:
            continue
        size = 0 if isinstance(cells, StoredNumbers) else usual_size(cells)
        if size:
            grid.vectors[name] = _vectors(grid, name, size, source)
            grid.notes.append(
                f"Each cell of {name!r} was split into {size:,} numbers. {how_to_undo('vectors')}"
            )
            del grid.cells[name]


def _tokens(cell: str) -> list[str]:
    if "(" in cell:
        cell = _WRAPPING.sub("", cell)
    if "," in cell and "." not in cell and re.search(r"\d(?: +|; *)[-\d]", cell):
        # Where something else separates the numbers, a comma is the decimal mark.
        cell = re.sub(r"(?<=\d),(?=\d)", ".", cell)
    return cell.translate(_PUNCTUATION).split()


def _size(cell: str) -> int:
    """How many numbers the cell holds, or 0 if it is no vector."""
    tokens = _tokens(cell)
    if len(tokens) < 2 or not all(t in ("...", "nan") or is_number(t) for t in tokens[:20]):
        return 0
    if _BRACKETED.fullmatch(_WRAPPING.sub("", cell)) or len(tokens) > 6:
        return len(tokens)
    # Not a number in groups of thousands, a date, a telephone number or an interval like (0, 5].
    other = is_number(cell) or _LEADING_ZERO.search(cell) or re.search(r"[][()]", cell)
    return len(tokens) if not other and (len(tokens) > 3 or "." in "".join(tokens)) else 0


def usual_size(cells: Sequence[str]) -> int:
    sample = [cell for cell in cells[:: max(1, len(cells) // _SAMPLE)] if fold(cell) not in GAPS]
    # Most columns are told apart at a glance, which matters in a wide table.
    if not any(re.search(r"[\s,;|]", cell) for cell in sample[:3]):
        return 0
    size, count = Counter(map(_size, sample)).most_common(1)[0]
    return size if count >= 0.7 * len(sample) else 0


def _vectors(grid: Grid, name: str, size: int, source: Source) -> Floats:
    cells = grid.cells[name]
    limits.check_table(len(cells), size, cell_bytes=12)
    values, words = np.full((len(cells), size), np.nan), set()
    for row, cell in enumerate(cells):
        if row % 64 == 0:
            checkpoint("Splitting vectors", row, len(cells))
        if cell in PLAIN_GAPS or cell == "[]":
            continue
        if len(cell) < 9 and fold(cell) in GAPS and source.corrects("missing-words"):
            words.add(cell)
            continue
        problem = _fill(values[row], _tokens(cell))
        if problem:
            raise UserError(
                f"Line {grid.lines[row]}, column {name!r}: {problem}, or ignore the column."
            )
    if words:
        grid.notes.append(missing_words_note([name], words))
    return values


def _fill(row: Floats, tokens: list[str]) -> str:
    """Returns what is wrong with the vector, if anything."""
    if "..." in tokens:
        return "the vector was cut short with '...' when it was saved. Save it as a list"
    if len(tokens) != len(row):
        return f"the vector has {len(tokens):,} numbers, but most have {len(row):,}. Correct it"
    try:
        row[:] = tokens
    except ValueError:
        return "the vector holds something that is not a number. Correct it"
    if (np.abs(row) > LARGEST_NUMBER).any():
        return "the vector holds a number that is too large to compute with. Correct it"
    return ""
