"""Columns with a vector in each cell, such as `[0.1, -0.4]` or FER2013's pixels `70 80 82`."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.labels import GAPS, LABEL_NAMES, PLAIN_GAPS, bare, fold, missing_words_note
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.columns import LARGEST_NUMBER
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.numbers import StoredNumbers, is_number
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

# What NumPy, PyTorch and R print around numbers.
_WRAPPING = re.compile(r"\b(?:array|tensor|c|np\.\w+)(?=\()|,\s*(?:dtype|device|shape)=.*")
_BRACKETED = re.compile(r"\[.*\]|\(.*\)|\{.*\}", re.DOTALL)
_MARKS = str.maketrans(dict.fromkeys("[](){},;|", " "))
_LEADING_ZERO = re.compile(r"(?<![\d.,])0\d")
_SAMPLE = 30


def split_vectors(grid: Grid, source: Source) -> None:
    """Moves each such column from the grid's cells to its vectors."""
    if not source.corrects("vectors"):
        return
    aside = {fold(name) for name in (source.label, source.subject, *(source.ignore or ())) if name}
    for name, cells in list(grid.cells.items()):
        declared = name in grid.exact or (source.ignore is None and name in grid.declared_ignored)
        if declared or fold(name) in aside or bare(name) in LABEL_NAMES:
            continue
        if not isinstance(cells, StoredNumbers) and (size := usual_size(cells)):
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
    return cell.translate(_MARKS).split()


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
        elif problem := _fill(values[row], _tokens(cell)):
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
