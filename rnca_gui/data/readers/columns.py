"""Decides for each column of a grid whether it holds numbers or text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Column
from rnca_gui.data.labels import PLAIN_GAPS, labels_of, read_labels, tidy
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.numbers import MARKS, StoredNumbers, is_number, marks_shown, parse_column
from rnca_gui.data.source import Source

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
