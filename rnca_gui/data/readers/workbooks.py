"""Spreadsheets, which calamine reads: .xlsx, .xls, .xlsb and .ods."""

import io
import posixpath
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import islice
from typing import Any
from xml.etree.ElementTree import fromstring

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.labels import listing, require_name
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.files import reading, unpacked_size
from rnca_gui.data.readers.grid import Grid, GridBuilder, IsData
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

_MOST_HEADINGS = 8
# calamine gives only a formula's saved value, and an empty cell if there is none.
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^<>]*)>\s*<f\b(?:[^<>]*/>|[^<]*</f>)\s*(?:<v>([^<]*))?'
)


_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_REFERENCE = re.compile(rb'(?<= r=")([A-Z]*)(\d+)(?=")')
_WIDEST_GAP = 100


@dataclass
class _Sheet:
    """Rows and columns count from 1."""

    # The values of each row that is not empty, by its number. An empty cell is None.
    rows: dict[int, list[Any]]
    # Left, top, right and bottom.
    merged: list[tuple[int, int, int, int]]
    # The row and column of each formula that was saved without its value.
    unsaved: list[tuple[int, int]]


def read_workbook(content: bytes, source: Source, is_data: IsData | None) -> Grid:
    with reading("a workbook"):
        archive = _archive(content)
        book = _open(content if archive is None else _closed_up(content, archive))
        sheets = {s.name: s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet}
        if source.sheet is None:
            wanted = [name for name in sheets if sheets[name].visible == SheetVisibleEnum.Visible]
        else:
            wanted = [require_name(source.sheet, sheets, "sheet")]
        read = {name: _read_sheet(book, archive, name) for name in wanted}
    if not read:
        raise UserError(f"No sheet is visible. Choose one of: {listing(sheets) or 'none'}.")
    # A cover or a page of notes often comes first.
    name = max(read, key=lambda name: sum(map(_filled, read[name].rows.values())))
    grid = _grid(read[name], source, is_data)
    grid.understood |= {"format": "Workbook", "sheet": name}
    grid.sheets = tuple(sheets)
    others = [other for other, sheet in read.items() if sheet.rows and other != name]
    if others:
        grid.notes.append(f"The largest sheet, {name!r}, was read, and not: {listing(others)}.")
    return grid


def _archive(content: bytes) -> zipfile.ZipFile | None:
    """None for an .xls file, which is no zip file."""
    if not content.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.check_file(unpacked_size(archive))
    if {"word/document.xml", "ppt/presentation.xml"}.intersection(archive.namelist()):
        raise UserError(
            "This is a Word or PowerPoint file. Copy its table to a spreadsheet, and save "
            "that as .xlsx or .csv."
        )
    return archive


def _closed_up(content: bytes, archive: zipfile.ZipFile) -> bytes:
    """calamine fills a sheet up to its last cell, so a stray cell far away is brought near."""
    sparse = []
    for entry in archive.infolist():
        with archive.open(entry) as part:
            size = _DIMENSION.search(part.read(2000))
        if size and _column_number(size[1]) * int(size[2]) > max(entry.file_size, 100_000):
            sparse.append(entry.filename)
    if not sparse:
        return content
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as copy:
        for name in archive.namelist():
            xml = archive.read(name)
            copy.writestr(name, _without_gaps(xml) if name in sparse else xml)
    return stream.getvalue()


def _without_gaps(xml: bytes) -> bytes:
    from openpyxl.utils import get_column_letter

    def nearer(numbers: set[int]) -> dict[int, int]:
        old = sorted(numbers | {0})
        return dict(zip(old, np.diff(old, prepend=0).clip(max=_WIDEST_GAP).cumsum(), strict=True))

    places = _REFERENCE.findall(xml)
    columns = nearer({_column_number(letters) for letters, _ in places})
    rows = nearer({int(row) for _, row in places})

    def moved(place: re.Match[bytes]) -> bytes:
        letters = get_column_letter(columns[_column_number(place[1])]) if place[1] else ""
        return f"{letters}{rows[int(place[2])]}".encode()

    return _REFERENCE.sub(moved, _DIMENSION.sub(b'<dimension ref="A1"', xml))


def _open(content: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        raise UserError(
            "This Office file has a password, is damaged, or is no spreadsheet. "
            "Save its table as .xlsx or .csv, without a password."
        ) from error


def _read_sheet(book: CalamineWorkbook, archive: zipfile.ZipFile | None, name: str) -> _Sheet:
    checkpoint("Reading rows")
    is_xlsx = archive is not None and "xl/workbook.xml" in archive.namelist()
    # Merged cells are read in .xlsx and .xls. For .ods, calamine would raise.
    merges = is_xlsx or archive is None
    page = book.get_sheet_by_name(name, load_merged_cells=merges)
    limits.check_table(page.total_height, page.total_width)
    rows = _rows(page.to_python(skip_empty_area=False, preserve_errors=True))
    spans = page.merged_cell_ranges if merges else ()
    return _Sheet(
        rows,
        [(left + 1, top + 1, right + 1, bottom + 1) for (top, left), (bottom, right) in spans],
        _unsaved_formulas(archive, name) if archive and is_xlsx else [],
    )


def _unsaved_formulas(archive: zipfile.ZipFile, name: str) -> list[tuple[int, int]]:
    """The row and column of each formula of an .xlsx sheet that was saved without its value."""
    book = archive.read("xl/workbook.xml")
    [sheet] = (s for s in fromstring(book).iterfind(".//{*}sheet") if s.get("name") == name)
    [link] = (value for key, value in sheet.items() if key.endswith("}id"))
    parts = {r.get("Id"): r for r in fromstring(archive.read("xl/_rels/workbook.xml.rels"))}
    path = posixpath.normpath(posixpath.join("/xl", parts[link].attrib["Target"]))
    formulas = _FORMULA.findall(archive.read(path.lstrip("/")))
    # XlsxWriter, which pandas uses, saves 0 as the value of every formula.
    zeros = b"fullCalcOnLoad" in book and all(value == b"0" for *_, value in formulas)
    return [
        (int(row), _column_number(letters))
        for letters, row, attributes, value in formulas
        if zeros or not (value or b'"str"' in attributes)
    ]


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _rows(values: Sequence[Sequence[Any]]) -> dict[int, list[Any]]:
    rows = {}
    for line, row in enumerate(values, 1):
        if line % 64 == 0:
            checkpoint("Reading rows", line, len(values))
        # One stray cell can bring a million empty rows.
        if row.count("") == len(row):
            continue
        cells = list(map(_value, row))
        if _filled(cells):
            rows[line] = cells
    return rows


def _value(cell: object) -> object:
    """Saved studies name their classes by the text of these values."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e16 else cell
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, CellError):
        return cell.value
    return datetime.combine(cell, time()) if type(cell) is date else cell


def _filled(cells: list[Any]) -> int:
    return len(cells) - cells.count(None)


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _grid(sheet: _Sheet, source: Source, is_data: IsData | None) -> Grid:
    for line, column in sheet.unsaved:
        if line in sheet.rows and column <= len(sheet.rows[line]):
            sheet.rows[line][column - 1] = None
    filled = _fill_merged(sheet) if source.corrects("merged-cells") else []
    rows = [(n, [_text(v) for v in row]) for n, row in sheet.rows.items()]
    grid = GridBuilder([row for row in rows if any(row[1])], source, is_data, True).finish()
    data_lines = set(grid.lines.tolist())

    def columns_of(cells: list[tuple[int, int]]) -> str:
        found = {column - 1 for line, column in cells if line in data_lines}
        return listing(repr(name) for name, index in grid.positions.items() if index in found)

    names = columns_of(filled)
    if names:
        grid.notes.append(
            f"In {names}, the value of each merged cell was given to all the cells it covers. "
            + how_to_undo("merged-cells")
        )
    names = columns_of(sheet.unsaved)
    if names:
        grid.advice = (
            f"In {names}, formulas were saved without their values, which count as missing. "
            "Open the workbook in Excel or LibreOffice, recalculate it, and save it again."
        )
        grid.notes.append(grid.advice)
    for name, index in grid.positions.items():
        checkpoint("Reading numbers", index, 0)
        values = [sheet.rows[line][index] for line in grid.lines.tolist()]
        # Beyond 2^53, a float cannot tell neighbouring ids apart.
        stored = (type(v) is float or (type(v) is int and abs(v) < 2**53) for v in values)
        numbers = [value if ok else np.nan for value, ok in zip(values, stored, strict=True)]
        grid.stored[name] = np.array(numbers, float)
    return grid


def _fill_merged(sheet: _Sheet) -> list[tuple[int, int]]:
    """Returns the row and column of each cell that was filled."""
    rows, filled = sheet.rows, []
    # Titles and headings stand above the first number.
    top_rows = islice(rows.items(), _MOST_HEADINGS)
    first = next((n for n, row in top_rows if any(type(v) in (int, float) for v in row)), 0)
    last, upper = max(rows, default=0), set()
    for left, top, right, bottom in sheet.merged:
        start = rows.get(top, [])
        if left > len(start) or start[left - 1] is None:
            continue
        # Alone in its row, a cell that is merged across is a title.
        right = min(right, len(start)) if first and _filled(start) > 1 else left
        if bottom < first:
            if right == left or top + 1 >= first or top + 1 not in rows:
                continue
            upper.add(top)
            bottom = top
        for line in filter(rows.__contains__, range(top, min(bottom, last) + 1)):
            for column in range(left, right + 1):
                if (line, column) != (top, left):
                    rows[line][column - 1] = start[left - 1]
                    filled.append((max(line, first), column))
    # A heading above several names becomes part of each.
    for line in sorted(upper):
        pairs = zip(rows.pop(line), rows[line + 1], strict=True)
        rows[line + 1] = [" ".join(str(v) for v in pair if v is not None) or None for pair in pairs]
    return filled
