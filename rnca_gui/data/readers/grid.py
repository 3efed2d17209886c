"""Finds the table among rows of cells: below any title, with or without a header."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import multimode

import numpy as np
import polars as pl

from rnca_gui.arrays import Ints
from rnca_gui.checkpoint import counted
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import GAPS, distinct_names, fold, listing, tidy
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.numbers import is_gap, is_number
from rnca_gui.data.readers.orange import Declared, orange_declarations
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

# A line's number in the file, and its cells.
Row = tuple[int, list[str]]
# Says whether a row is data and not a header, if the caller knows better than a guess.
IsData = Callable[[Sequence[str]], bool | None]

_SAMPLE_ROWS = 200
_COUNT = re.compile(r"[0-9]{1,9}")
_SUMMARIES = {
    *("total", "totals", "grand total", "sum", "mean", "average"),
    *("summe", "gesamt", "ergebnis", "gesamtergebnis", "mittelwert"),
    *("somme", "total général", "moyenne", "total general", "promedio"),
    *("totale", "totaal", "gemiddelde"),
}


@dataclass(eq=False)
class Grid:
    """A table as its file holds it. An empty cell is null."""

    # Text, or whatever type the file stores.
    cells: dict[str, pl.Series]
    lines: Ints
    understood: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # For a column of text, which of its cells a workbook stores as numbers.
    stored: dict[str, pl.Series] = field(default_factory=dict)
    # What the file declares: the label, the columns that are no features, those of categories, and
    # those whose categories it lists, so that none is a misspelling or a missing value.
    label: str | None = None
    ignored: set[str] = field(default_factory=set)
    categories: set[str] = field(default_factory=set)
    exact: set[str] = field(default_factory=set)
    # Where each column stands in the file's rows, from 0.
    positions: dict[str, int] = field(default_factory=dict)
    # These are as in Samples.
    sheets: tuple[str, ...] = ()
    advice: str = ""
    short_lines: list[int] = field(default_factory=list)


def text_series(cells: Sequence[str]) -> pl.Series:
    return pl.Series([cell or None for cell in cells], dtype=pl.String)


class GridBuilder:
    """Finds the header in the first rows, and then takes the others block by block.

    No row may be empty.
    """

    def __init__(self, rows: list[Row], source: Source, is_data: IsData | None, last: bool) -> None:
        if not rows:
            raise UserError("The table is empty.")
        self._grid = grid = Grid({}, np.empty(0, np.int64))
        self._drops_extra = source.corrects("extra-rows")
        self._extra: list[str] = []
        self._lines: list[Ints] = []
        self.blocks: list[pl.DataFrame] = []
        sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
        width = _commonest(map(len, sample))
        usual = _commonest(map(filled, sample))
        start = next((i for i, cells in enumerate(sample) if not _is_title(cells, width, usual)), 0)
        if start == 1 and width == 2 and not sample[0][0] and source.header != "no":
            # Above its index, pandas leaves the name out.
            start = 0
        if start:
            titles = listing((tidy(" ".join(cells)) for cells in sample[:start]), 2)
            grid.notes.append(f"The table starts on line {rows[start][0]}, below: {titles}")

        (line, first), below = rows[start], sample[start + 1 :]
        self._declared, described = list[Declared](), 0
        if source.header != "no":
            self._declared, described = orange_declarations([first, *below[:11]])
        self._named = bool(self._declared) or source.header == "yes"
        if source.header == "auto" and not self._named:
            known = is_data(first) if is_data else None
            self._named = _is_header(first, below) if known is None else not known
            if self._named and any(map(is_number, first[:100])):
                grid.notes.append(f"Line {line} was taken as the header, though it holds numbers.")
        if self._named and len(first) == width - 1 and any(c[-1] for c in below if len(c) == width):
            first = _with_row_names(first, below, line)
        self.head = first if self._named else [""] * width
        self._needed = min(width, _reach(self.head) or width)

        body = rows[start + self._named + described :]
        if self._drops_extra and self._named and _starts_with_units(below[described:][:10]):
            self._leave_out(*body.pop(0), "It holds units, not data.")
        self.add_rows(body, last)

    def add_rows(self, rows: list[Row], last: bool) -> None:
        end, width, kept = len(rows), len(self.head), {}
        while last and end > max(1, len(rows) - 10) and _ends_in_footer(rows[:end], self._needed):
            end -= 1
        for index, (line, cells) in enumerate(rows):
            if self._drops_extra and index >= end:
                self._leave_out(line, cells, "A total or a note below the table.")
            elif self._drops_extra and cells == self.head:
                self._leave_out(line, cells, "It repeats the header.")
            elif len(cells) < self._needed:
                reason = f"It has {len(cells)} of {self._needed} cells."
                self._grid.skipped.append(Skipped(f"line {line}", reason))
                self._grid.short_lines.append(line)
            elif any(cells[width:]):
                raise UserError(
                    f"Line {line} has {_reach(cells)} cells, but the table has {width} columns. "
                    "Check the separator, and put quotes around any cell that contains it."
                )
            else:
                kept[line] = (cells + [""] * width)[:width]
        limits.check_table(len(kept), width)
        if kept:
            columns = counted("Reading columns", zip(*kept.values(), strict=True))
            block = {str(index): text_series(cells) for index, cells in enumerate(columns)}
            self.add_block(pl.DataFrame(block), np.array(list(kept)))

    def add_block(self, block: pl.DataFrame, lines: Ints) -> None:
        """Rows of data, whose columns are named by their positions."""
        self.blocks.append(block)
        self._lines.append(lines)
        limits.check_table(sum(map(len, self._lines)), block.width)

    def finish(self) -> Grid:
        grid = self._grid
        if not self.blocks:
            raise UserError("The table has no rows of data.")
        if self._extra:
            undo = how_to_undo("extra-rows")
            grid.notes.append(f"Left out as not data: {listing(self._extra, 4)}. {undo}")
        grid.lines = np.concatenate(self._lines)
        grid.understood["header"] = "yes" if self._named else "no"
        columns = pl.concat(self.blocks, how="vertical_relaxed", rechunk=False).get_columns()
        used = [i for i, name in enumerate(self.head) if name or columns[i].count()]
        if not self._named:
            # Columns that go by their number must keep it, or a test table would be shifted.
            used = list(range(used[0], used[-1] + 1))
        declared = self._declared if len(self._declared) == len(self.head) else []
        names = distinct_names([declared[i].name if declared else self.head[i] for i in used])
        for name, index in zip(names, used, strict=True):
            grid.cells[name], grid.positions[name] = columns[index], index
            if declared:
                _declare(grid, name, declared[index])
        return grid

    def _leave_out(self, line: int, cells: list[str], reason: str) -> None:
        self._extra.append(f"line {line}: {tidy(' '.join(cells))}")
        self._grid.skipped.append(Skipped(f"line {line}", reason))


def _declare(grid: Grid, name: str, declared: Declared) -> None:
    if declared.type == "d":
        grid.categories.add(name)
    if declared.type == "v":
        grid.cells[name] = grid.cells[name].cast(pl.String).replace(["?", "~"], None)
        grid.exact.add(name)
    if declared.flag == "c" and grid.label is None:
        grid.label = name
    elif declared.flag or declared.type in ("s", "t", "b"):
        grid.ignored.add(name)


def _commonest(counts: Iterable[int]) -> int:
    """The most common cell count. A count above 1 always wins, so title lines are ignored."""
    return max(multimode(count for count in counts if count > 1), default=1)


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _reach(cells: Sequence[str]) -> int:
    """The length without empty cells at the end."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1]), 0)


def _is_title(cells: list[str], width: int, usual: int) -> bool:
    if len(cells) < min(width - 1, usual):
        return True
    # A row of data with many missing values is no title.
    return 2 * filled(cells) <= usual and (len(cells) < width or not is_number(cells[0] or "a"))


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    if len(first) > 3 and first[:-1] == [str(index) for index in range(len(first) - 1)]:
        return True
    # Years may name columns, but no year names two.
    numbers = list(filter(is_number, first[:100]))
    if len(set(numbers)) < len(numbers) > len(first[:100]) / 2:
        return False
    # A header comes again in files that were joined. Data may repeat too.
    votes, repeats = 0, min(2, below.count(first)) if len(first) > 1 else 0
    # The label is usually at one end, and the ends of a wide table say as much as all of it.
    for index in {*range(len(first))[:30], *range(len(first))[-30:]}:
        cell = fold(first[index])
        if is_gap(cell) or is_number(cell):
            continue
        rest = [text for text in _column(below[:60], index) if text not in GAPS]
        if 2 * sum(map(is_number, rest)) > len(rest):
            votes += 2
        elif _column(below, index).count(cell) > repeats:
            votes -= 2
        elif 2 * len(set(rest)) <= len(rest):
            votes += 1
    if votes >= 0 and _counts_columns(first, below):
        return True
    return votes > 0 or (votes == 0 and not any(map(is_number, first)))


def _counts_columns(first: list[str], below: list[list[str]]) -> bool:
    """Whether whole numbers rise evenly along the row, like pandas' names or wavelengths."""

    def rises(cells: list[str]) -> bool:
        steps = {int(b) - int(a) for a, b in pairwise(cells)}
        return len(steps) == 1 and min(steps) > 0

    places = [i for i, cell in enumerate(first) if _COUNT.fullmatch(cell)]
    if len(places) < sum(map(is_number, first[:100])) or not rises([first[i] for i in places]):
        return False
    rows = [[row[i] for i in places] for row in below[:20] if len(row) >= len(first)]
    whole = [row for row in rows if all(map(_COUNT.fullmatch, row))]
    if not rows or any(map(rises, whole)):
        return False
    # Above its index, pandas leaves the name out.
    if not first[0] and first[places[0]] == "0" and all(row[0] for row in below):
        return True
    return len(places) >= 5 or (len(places) >= 3 and not whole and first[places[0]] in ("0", "1"))


def _starts_with_units(rows: list[list[str]]) -> bool:
    """Whether the first row has no numbers, but words above two or more columns of them."""
    if len(rows) < 3 or any(map(is_number, rows[0])):
        return False
    cells, *below = rows
    worded = [index for index, cell in enumerate(cells) if not is_gap(cell)]
    # A dash is also how people write "no unit".
    worded = worded or [index for index, cell in enumerate(cells) if fold(cell) not in GAPS]
    return sum(2 * sum(map(is_number, _column(below, i))) > len(below) for i in worded[:50]) > 1


def _column(rows: list[list[str]], index: int) -> list[str]:
    return [fold(row[index]) for row in rows if index < len(row)]


def _with_row_names(header: list[str], below: list[list[str]], line: int) -> list[str]:
    """R and CelebA give no name to a first column that names the rows."""
    starts = [cells[0] for cells in below]
    fractions = any(is_number(cell) and not cell.isdigit() for cell in starts)
    if fractions or len(set(starts)) < len(starts):
        raise UserError(
            f"Line {line} names {len(header)} columns, but the rows have {len(header) + 1}. "
            "Add the missing name, or check the separator."
        )
    return ["", *header]


def _ends_in_footer(rows: list[Row], width: int) -> bool:
    *above, cells = (cells for _, cells in rows)
    word = fold(cells[0]).rstrip(":")
    if word in _SUMMARIES:
        return word not in _column(above, 0)
    return width > 2 and _reach(cells) == 1 and " " in word
