"""Weka's ARFF format."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.labels import distinct_names, listing, plural, tidy
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.grid import Grid, text_series
from rnca_gui.errors import UserError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*)\s*(?:,|$)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_WEIGHT = re.compile(r"[\s,]*\{\s*([-+.\deE]+)\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's date patterns, as strptime writes them.
_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "EEE": "%a",
    "Z": "%z",
    "XXX": "%z",
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    # Such as "numeric", "{yes,no}" or "date yyyy-MM-dd".
    type: str

    @property
    def values(self) -> list[str]:
        """The declared values, still in their quotes."""
        return _arff_cells(self.type[1:].rstrip("} ")) if self.type.startswith("{") else []


def read_arff(text: str) -> Grid:
    """SciPy's loadarff raises on string attributes, sparse rows and text beyond ASCII."""
    attributes, zeros = list[_Attribute](), list[str]()
    rows, lines = list[list[str]](), list[int]()
    in_data, weighted = False, 0
    for line, content in enumerate(map(str.strip, text.split("\n")), 1):
        if line % 256 == 0:
            limits.check_table(len(rows), len(attributes))
            checkpoint("Reading rows", line, 0)
        kept = _BEFORE_COMMENT.match(content) if "%" in content else None
        if kept:
            content = kept[0].rstrip()
        if not content or content.startswith("%"):
            continue
        if in_data:
            weight = _WEIGHT.search(content) if content.endswith("}") else None
            if weight:
                content = content[: weight.start()]
                weighted += weight[1] != "1"
            rows.append(_arff_row(content, zeros, line))
            lines.append(line)
            continue
        declared = _ATTRIBUTE.match(content)
        if declared:
            attributes.append(_Attribute(_unquoted(declared[1]), declared[2]))
            if declared[2].lower().startswith("relational"):
                raise UserError(
                    f"Line {line} declares a relational attribute, which holds several rows in "
                    "one. Flatten it with Weka's filter MultiInstanceToPropositional."
                )
            zeros.append(next(iter(attributes[-1].values), "0"))
        else:
            in_data = content.lower().startswith("@data")
    if not rows:
        raise UserError("The ARFF file has no rows after @data.")
    grid = Grid({}, np.array(lines), {"format": "ARFF"})
    for index, name in enumerate(distinct_names([attribute.name for attribute in attributes])):
        checkpoint("Reading columns", index, len(attributes))
        grid.cells[name] = _column(grid, name, attributes[index], [row[index] for row in rows])
    if weighted:
        grid.notes.append(
            f"The weights of {plural(weighted, 'row')} are not used: every row counts once."
        )
    return grid


def _column(grid: Grid, name: str, attribute: _Attribute, written: list[str]) -> pl.Series:
    kind, cells = attribute.type.lower(), list(map(_unquoted, written))
    if attribute.values:
        declared = {tidy(_unquoted(value)) for value in attribute.values}
        if not set(map(tidy, set(cells))) <= declared | {"", "?"}:
            # As in rows, spaces alone may separate the values.
            declared = {tidy(_unquoted(value)) for value in _TOKEN.findall(attribute.type[1:-1])}
        # In quotes, a question mark is a value like any other.
        cells = [
            "" if cell == "?" and (raw == "?" or cell not in declared) else cell
            for cell, raw in zip(cells, written, strict=True)
        ]
        strangers = {cell for cell in set(cells) if cell and tidy(cell) not in declared}
        if strangers:
            row = next(row for row, cell in enumerate(cells) if cell in strangers)
            raise UserError(
                f"Line {grid.lines[row]}: {cells[row][:40]!r} is not among the values declared "
                f"for {name!r}: {listing(attribute.values)}. Correct it, or declare it."
            )
        grid.exact.add(name)
    elif kind.startswith("string"):
        grid.categories.add(name)
    elif kind.startswith("date"):
        grid.ignored.add(name)
        with suppress(ValueError, re.error):
            return _days(cells, _unquoted(attribute.type[4:].strip()))
    else:
        with suppress(pl.exceptions.InvalidOperationError):
            return text_series(cells).replace("?", None).cast(pl.Float64)
    return text_series(cells)


def _days(cells: Sequence[str], pattern: str) -> pl.Series:
    """Dates as days since 1970."""
    form = re.sub(
        r"'([^']*)'|([A-Za-z])\2*", lambda m: m[1] or _DATE_FIELDS.get(m[0], m[0]), pattern
    )

    def day(cell: str) -> float:
        date = datetime.strptime(cell, form) if form else datetime.fromisoformat(cell)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() / 86400

    return pl.Series([None if cell == "?" else day(cell) for cell in cells], dtype=pl.Float64)


def _arff_cells(text: str) -> list[str]:
    cells = _CELL.findall(text)[:-1] if "'" in text or '"' in text else text.split(",")
    return [cell.strip() for cell in cells] or [""]


def _arff_row(content: str, zeros: list[str], line: int) -> list[str]:
    if not content.startswith("{"):
        cells = _arff_cells(content.rstrip(","))
        # Tabs and spaces separate values too. Commas go first, since people leave out quotes.
        if len(cells) != len(zeros):
            cells = _TOKEN.findall(content)
        if len(cells) != len(zeros):
            raise UserError(f"Line {line} has {len(cells)} values for {len(zeros)} attributes.")
        return cells
    cells = list(zeros)
    for entry in filter(None, _arff_cells(content.strip("{} "))):
        pair = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
        if pair is None or int(pair[1]) >= len(cells):
            raise UserError(f"Line {line}: {entry!r} is not an attribute's number and a value.")
        cells[int(pair[1])] = pair[2]
    return cells


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return cell
