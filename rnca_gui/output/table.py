"""A table as the window, the terminal and every export see it."""

import re
from dataclasses import dataclass
from itertools import groupby

# Control characters, and the halves that stand for a file name's undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Cell:
    text: str
    # The unrounded number, for spreadsheets. None: the cell is text.
    value: float | None = None
    strong: bool = False
    # Not final yet.
    faint: bool = False
    tip: str = ""


@dataclass(frozen=True)
class Column:
    title: str
    # Neighbouring columns with the same group share a heading above their titles.
    group: str = ""
    numeric: bool = True
    tip: str = ""


@dataclass(frozen=True)
class Table:
    """All text is plain text, whatever characters it holds."""

    # A stable name, fit for a file.
    key: str
    title: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    caption: str = ""


def count_cell(count: int, *, faint: bool = False) -> Cell:
    return Cell(f"{count:,}", count, faint=faint)


def percent_cell(share: float, *, strong: bool = False, faint: bool = False) -> Cell:
    """A share of 1 as a percentage; NaN, for a share that is undefined, as a dash."""
    if share != share:
        return Cell("–", faint=True)
    return Cell(f"{100 * share:.1f}", 100 * share, strong, faint)


def groups_of(table: Table) -> list[tuple[str, int, int]]:
    """Each run of columns with one heading, and its start and end; none if there is no heading."""
    runs, start = [], 0
    for group, members in groupby(table.columns, lambda column: column.group):
        runs.append((group, start, start := start + len(list(members))))
    return runs if any(group for group, _, _ in runs) else []


def printable(text: str) -> str:
    """One line that UTF-8 and XML can hold."""
    return _UNPRINTABLE.sub("\ufffd", re.sub("[\t\r\n]+", " ", text))
