"""Finds the table among rows of cells: below any title, with or without a header."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rnca_gui.arrays import Floats
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import GAPS, fold, listing, tidy
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.numbers import NUMBER_GAPS, is_number
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

_PREFIXED = re.compile(r"([cmi]?[CDTS]|[CDTS]?[cmi])#(.+)")
_TYPES = {"", "c", "continuous", "d", "discrete", "s", "string", "text", "t", "time", "basket"}
_FLAG_WORDS = {"class", "meta", "ignore", "weight"}
_FLAGS = _FLAG_WORDS | {word[0] for word in _FLAG_WORDS}


@dataclass(frozen=True)
class Declared:
    name: str
    # The first letter of Orange's word for each, or "" for none. "v" is a list of values.
    type: str
    flag: str


def orange_declarations(rows: Sequence[list[str]]) -> tuple[list[Declared], int]:
    """The columns that the first row names, and how many rows below it describe them.

    Orange writes rows of types and flags below the names, or prefixes as in `cD#tree`. There are
    no columns if the header is neither. Empty rows must have been left out.
    """
    names = rows[0]
    second, third = ([*row, *[""] * len(names)][: len(names)] for row in [*rows, [], []][1:3])
    numeric = [i for i, kind in enumerate(second) if kind in ("c", "continuous")]
    over_numbers = any(is_number(row[i]) for row in rows[2:] for i in numeric if i < len(row))
    known = sum(kind in _TYPES or " " in kind for kind in second) / len(names)
    discrete = any(kind in ("d", "discrete") for kind in second)
    # Data and units may consist of such letters too, so more must show that these are types.
    if _are_flags(second) and _flagged(second) and "" in second and not _FLAG_WORDS & set(names):
        return _declarations(names, [""] * len(names), second), 1
    if _flagged(third) and (known == 1 or (known > 0.6 and over_numbers)) and third != names:
        return _declarations(names, second, third), 2
    if known == 1 and ((over_numbers and (discrete or _are_flags(third))) or "discrete" in second):
        has_flags = _are_flags(third)
        return _declarations(
            names, second, third if has_flags else [""] * len(names)
        ), 1 + has_flags
    found = [_PREFIXED.fullmatch(name) for name in names]
    return [
        Declared(m[2].strip(), re.sub("[a-z]", "", m[1]).lower(), re.sub("[A-Z]", "", m[1]))
        if m
        else Declared(name, "", "")
        for name, m in zip(names, found, strict=True)
        if any(found)
    ], 0


def _are_flags(cells: list[str]) -> bool:
    return any(cells) and all(word in _FLAGS or "=" in word for word in " ".join(cells).split())


def _flagged(cells: list[str]) -> bool:
    """Whether a flag is spelled out, in a row that is no row of data."""
    return ("" in cells or _are_flags(cells)) and any(
        cell.partition(" ")[0] in _FLAG_WORDS for cell in cells
    )


def _declarations(names: list[str], types: list[str], flags: list[str]) -> list[Declared]:
    return [
        Declared(
            name,
            "v" if " " in kind else kind[:1] if kind in _TYPES else "",
            next((word[0] for word in cell.split() if word in _FLAGS), ""),
        )
        for name, kind, cell in zip(names, types, flags, strict=True)
    ]


# A line's number in the file, and its cells.
Row = tuple[int, list[str]]
# Says whether a row is data and not a header, for a caller that knows better than a guess.
IsData = Callable[[Sequence[str]], bool]

_SAMPLE_ROWS = 200
_COUNT = re.compile(r"[0-9]{1,9}")
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


@dataclass(eq=False)
class Grid:
    """A table as its file holds it: columns of text, or of `StoredNumbers`."""

    cells: dict[str, Sequence[str]]
    lines: list[int]
    understood: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # Columns that the file itself declares to be categories.
    categories: frozenset[str] = frozenset()
    sheets: tuple[str, ...] = ()
    # The column that the file declares to be the class, and those it declares not to be features.
    declared_label: str | None = None
    declared_ignored: tuple[str, ...] = ()
    # Categories whose values the file lists, so that none is a misspelling or a missing value.
    exact: frozenset[str] = frozenset()
    # Features that come as a matrix, by name; and whether the cells only describe them.
    vectors: dict[str, Floats] = field(default_factory=dict)
    only_vectors: bool = False
    # Where each column stands in the file's rows, from 0.
    positions: dict[str, int] = field(default_factory=dict)
    # The likely cause, should the table prove unusable.
    advice: str = ""
    # The lines of rows that were skipped for having too few cells.
    short_lines: list[int] = field(default_factory=list)


def unnamed(index: int) -> str:
    return f"column {index + 1}"


def distinct_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    repeats = Counter[str]()
    for index, cell in enumerate(header):
        name = base = tidy(cell) or unnamed(index)
        while name in names:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        names[name] = None
    return list(names)


def find_table(rows: list[Row], source: Source, is_data: IsData | None) -> Grid:
    """No row may be empty."""
    if not rows:
        raise UserError("The table is empty.")
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    width = _commonest([len(cells) for cells in sample])
    usual = _commonest([_filled(cells) for cells in sample])
    start = next((i for i, cells in enumerate(sample) if not _is_title(cells, width, usual)), 0)
    declared, described = list[Declared](), 0
    if source.header != "no":
        declared, described = orange_declarations(sample[start : start + 12])
    grid = Grid({}, [])
    if start:
        titles = listing((tidy(" ".join(cells)) for cells in sample[:start]), 2)
        grid.notes.append(f"The table starts on line {rows[start][0]}, below: {titles}")
    (line, first), below = rows[start], sample[start + 1 :]
    if declared:
        named = True
    elif source.header == "auto":
        named = not is_data(first) if is_data else _is_header(first, below)
        if named and any(map(is_number, first[:100])):
            grid.notes.append(f"Line {line} was taken as the header, though it holds numbers.")
    else:
        named = source.header == "yes"
    body = rows[start + named + described :]
    if named and len(first) == width - 1 and any(c[-1] for c in below if len(c) == width):
        first = _with_row_names(first, below, line)
    head = first if named else [""] * width
    extra = _extra_rows(body, head, width, named) if source.corrects("extra-rows") else {}
    if extra:
        shown = (f"line {n}: {tidy(' '.join(cells))}" for n, cells in body if n in extra)
        grid.notes.append(f"Left out as not data: {listing(shown, 4)}. {how_to_undo('extra-rows')}")
    body = _data_rows(body, head, width, extra, grid)
    if not body:
        raise UserError("The table has no rows of data.")
    limits.check_table(len(body), len(head))
    grid.lines = [line for line, _ in body]
    grid.understood["header"] = "yes" if named else "no"
    columns: list[tuple[str, list[str], int]] = []
    for index, name in enumerate(head):
        checkpoint("Reading columns", index, len(head))
        cells = [row[index] if index < len(row) else "" for _, row in body]
        # Columns that go by their number must keep it, or a test table would be shifted.
        if name or any(cells) or (columns and not named):
            columns.append((name, cells, index))
    while not (columns[-1][0] or any(columns[-1][1])):
        columns.pop()
    declared = declared if len(declared) == len(head) else []
    names = distinct_names([declared[i].name if declared else name for name, _, i in columns])
    for name, (_, cells, index) in zip(names, columns, strict=True):
        grid.cells[name], grid.positions[name] = cells, index
        if declared:
            _declare(grid, name, declared[index])
    return grid


def _declare(grid: Grid, name: str, declared: Declared) -> None:
    if declared.type in ("d", "v"):
        grid.categories |= {name}
    if declared.type == "v":
        grid.cells[name] = ["" if cell in ("?", "~") else cell for cell in grid.cells[name]]
        grid.exact |= {name}
    if declared.flag == "c" and grid.declared_label is None:
        grid.declared_label = name
    elif declared.flag or declared.type in ("s", "t", "b"):
        grid.declared_ignored += (name,)


def _commonest(counts: list[int]) -> int:
    """The most common cell count. A count above 1 always wins, so title lines are ignored."""
    return max(Counter(counts).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _reach(cells: Sequence[str]) -> int:
    """The length without empty cells at the end."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1]), 0)


def _is_title(cells: list[str], width: int, usual: int) -> bool:
    if len(cells) < min(width - 1, usual):
        return True
    # A row of data with many missing values is no title.
    return 2 * _filled(cells) <= usual and (len(cells) < width or not is_number(cells[0] or "a"))


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    if len(first) > 3 and first[:-1] == [str(index) for index in range(len(first) - 1)]:
        return True
    # Years may name columns, but no year names two.
    numbers = list(filter(is_number, first[:100]))
    if len(set(numbers)) < len(numbers) > len(first[:100]) / 2:
        return False
    votes = 0
    # The label is usually at one end, and the ends of a wide table say as much as all of it.
    for index in {*range(len(first))[:30], *range(len(first))[-30:]}:
        cell = fold(first[index])
        rest = [fold(row[index]) for row in below[:60] if index < len(row)]
        rest = [text for text in rest if text not in GAPS]
        if cell in NUMBER_GAPS or is_number(cell):
            continue
        if 2 * sum(map(is_number, rest)) > len(rest):
            votes += 2
        elif sum(index < len(row) and fold(row[index]) == cell for row in below) > _repeats(
            first, below
        ):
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


def _holds_units(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row has no numbers, but words above two or more columns of them."""
    if len(below) < 2 or any(map(is_number, cells)):
        return False
    worded = [index for index, cell in enumerate(cells) if fold(cell) not in NUMBER_GAPS]
    # A dash is also how people write "no unit".
    worded = worded or [index for index, cell in enumerate(cells) if fold(cell) not in GAPS]
    numbers = (sum(is_number(row[i]) for row in below[:9] if i < len(row)) for i in worded[:50])
    return sum(2 * count > len(below[:9]) for count in numbers) > 1


def _repeats(first: list[str], below: list[list[str]]) -> int:
    """How often a header comes again, as in files that were joined. Data may repeat too."""
    return min(2, below.count(first))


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


def _extra_rows(rows: list[Row], head: list[str], width: int, named: bool) -> dict[int, str]:
    """By line, why a row is not data."""
    extra = {}
    if named and rows and _holds_units(rows[0][1], [cells for _, cells in rows[1:10]]):
        extra[rows[0][0]], rows = "It holds units, not data.", rows[1:]
    end, needed = len(rows), min(width, _reach(head) or width)
    while end > 1 and len(rows) - end < 10 and _is_footer(rows, end - 1, needed):
        end -= 1
    extra |= {line: "It repeats the header." for line, cells in rows if cells == head}
    return extra | {line: "A total or a note below the table." for line, _ in rows[end:]}


def _data_rows(
    rows: list[Row], head: list[str], width: int, extra: dict[int, str], grid: Grid
) -> list[Row]:
    kept, needed = [], min(width, _reach(head) or width)
    for row in rows:
        line, cells = row
        if line in extra:
            grid.skipped.append(Skipped(f"line {line}", extra[line]))
        elif len(cells) < needed:
            grid.skipped.append(Skipped(f"line {line}", f"It has {len(cells)} of {needed} cells."))
            grid.short_lines.append(line)
        elif any(cells[len(head) :]):
            raise UserError(
                f"Line {line} has {_reach(cells)} cells, but the table has {len(head)} columns. "
                "Check the separator, and put quotes around any cell that contains it."
            )
        else:
            kept.append(row)
    return kept


def _is_footer(rows: list[Row], index: int, width: int) -> bool:
    cells = rows[index][1]
    word = fold(cells[0]).rstrip(":")
    if word in _SUMMARIES:
        return not any(fold(other[0]) == word for _, other in rows[:index])
    return width > 2 and _reach(cells) == 1 and " " in word
