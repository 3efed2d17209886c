"""Decides for each column of a grid whether it holds numbers or text."""

from dataclasses import dataclass

import numpy as np

from rnca_gui.data.dataset import Column, Progress
from rnca_gui.data.labels import labels_of
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.numbers import MARKS, is_number, marks_shown, parse_column

# Features are float32, and are squared.
LARGEST_NUMBER = 1e18
_FEW_VALUES = 10


@dataclass(frozen=True, eq=False)
class TypedColumn:
    column: Column
    # Why the column cannot serve as numbers, though it seems meant to. It is then held as text.
    fault: str = ""


def type_columns(grid: Grid, decimal: str, progress: Progress) -> dict[str, TypedColumn]:
    decimal = grid.understood.get("decimal", decimal)
    shown: dict[str, set[str]] = {name: set() for name in grid.cells}
    if decimal == "auto" and (
        grid.understood.get("separator") == "semicolon"
        or any("," in "".join(cells) for cells in grid.cells.values())
    ):
        for index, (name, cells) in enumerate(grid.cells.items()):
            progress("Reading numbers", index, len(shown))
            shown[name] = marks_shown(cells)
    in_table = set(MARKS) & set().union(*shown.values())
    typed = {}
    for index, name in enumerate(grid.cells):
        progress("Reading numbers", index, len(shown))
        marks = (shown[name] & in_table) or in_table
        if name in grid.categories:
            typed[name] = TypedColumn(labels_of(grid.cells[name]))
        elif shown[name] == {"either"} and len(marks) != 1:
            typed[name] = _ambiguous(grid, name)
        else:
            mark = decimal if decimal != "auto" else "comma" if marks == {"comma"} else "point"
            typed[name] = _typed(grid, name, mark)
    if "separator" in grid.understood:
        found = "comma" if in_table == {"comma"} else "point"
        grid.understood["decimal"] = found if decimal == "auto" else decimal
    return typed


def _ambiguous(grid: Grid, name: str) -> TypedColumn:
    row = next(row for row, cell in enumerate(grid.cells[name]) if marks_shown([cell]))
    return _faulty(grid, name, row, "may be a fraction or thousands. Set the decimal mark")


def _typed(grid: Grid, name: str, mark: str) -> TypedColumn:
    cells = grid.cells[name]
    numbers, strangers = parse_column(cells, mark)
    if not strangers:
        if len(huge := np.flatnonzero(np.abs(numbers) > LARGEST_NUMBER)):
            return _faulty(grid, name, huge[0], "is too large to compute with. Correct it")
        return TypedColumn(numbers)
    rows = [row for row, cell in enumerate(cells) if cell in strangers]
    if is_number(cells[rows[0]]):
        return _faulty(grid, name, rows[0], f"is no number with a decimal {mark}. Correct it")
    known = numbers[~np.isnan(numbers)]
    # Such as a number of doors: 2, 3, 4, 5more.
    grades = len(np.unique(known)) <= _FEW_VALUES and len(rows) >= max(3, 0.1 * len(cells))
    if len(known) <= len(rows) / 4 or (grades and 2 * len(strangers) <= len(rows)):
        return TypedColumn(labels_of(cells))
    return _faulty(grid, name, rows[0], "is not a number, as others there are. Correct or empty it")


def _faulty(grid: Grid, name: str, row: int, problem: str) -> TypedColumn:
    cell = grid.cells[name][row][:40]
    fault = f"Line {grid.lines[row]}, column {name!r}: {cell!r} {problem}, or ignore the column."
    return TypedColumn(labels_of(grid.cells[name]), fault)
