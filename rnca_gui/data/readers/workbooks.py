"""Spreadsheets: openpyxl reads .xlsx row by row, and calamine the formats that openpyxl cannot."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.labels import listing, require_name
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.files import reading, unpacked_size
from rnca_gui.data.readers.grid import Grid, IsData, find_table
from rnca_gui.data.readers.numbers import StoredNumbers
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

ZIP, OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MOST_HEADINGS = 8
_STRICT = b"purl.oclc.org/ooxml/spreadsheetml"
# openpyxl tells of merged cells and formulas only when it holds a whole workbook in memory.
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=.([A-Z]+\d+:[A-Z]+\d+)")
_FORMULA = re.compile(
    rb'<c r="([A-Z]+\d+)"([^<>]*)>\s*<f\b(?:[^<>]*/>|[^<]*</f>)\s*(?:<v>([^<]*))?'
)


@dataclass
class _Sheet:
    """Rows and columns count from 1."""

    # The values of each row that is not empty, by its number. An empty cell is None.
    rows: dict[int, list[Any]]
    # Left, top, right and bottom.
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)
    # The row and column of each formula that was saved without its value.
    unsaved: list[tuple[int, int]] = field(default_factory=list)


# By name: whether the sheet is visible, and a function that reads it.
_Sheets = dict[str, tuple[bool, Callable[[], _Sheet]]]


def read_workbook(content: bytes, source: Source, is_data: IsData | None) -> Grid:
    with reading("a workbook"), warnings.catch_warnings():
        # About styles and extensions, which hold no data.
        warnings.filterwarnings("ignore", module="openpyxl")
        sheets = _open(content, source)
        wanted = (
            [name for name, (visible, _) in sheets.items() if visible]
            if source.sheet is None
            else [require_name(source.sheet, sheets, "sheet")]
        )
        read = {name: sheets[name][1]() for name in wanted}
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


def _open(content: bytes, source: Source) -> _Sheets:
    merges = True
    if content.startswith(ZIP):
        archive = zipfile.ZipFile(io.BytesIO(content))
        limits.check_file(unpacked_size(archive))
        names = set(archive.namelist())
        if names & {"word/document.xml", "ppt/presentation.xml"}:
            raise UserError(
                "This is a Word or PowerPoint file. Copy its table to a spreadsheet, and save "
                "that as .xlsx or .csv."
            )
        book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
        # Merged cells are not read in these formats. For .ods, calamine would raise.
        merges = not names & {"content.xml", "xl/workbook.bin"}
        if merges and _STRICT not in book:
            import openpyxl

            xlsx = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            read = partial(_xlsx_sheet, archive, b"fullCalcOnLoad" in book)
            return {
                s.title: (s.sheet_state == "visible", partial(read, s)) for s in xlsx.worksheets
            }
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        other = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        raise UserError(
            "This Office file has a password, is damaged, or is no spreadsheet. "
            "Save its table as .xlsx or .csv, without a password."
        ) from error
    read = partial(_calamine_sheet, other, merges)
    return {
        sheet.name: (sheet.visible == SheetVisibleEnum.Visible, partial(read, sheet.name))
        for sheet in other.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }


def _xlsx_sheet(archive: zipfile.ZipFile, uncalculated: bool, page: Any) -> _Sheet:
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

    # Some programs write a wrong size, at which the reader would stop.
    page.reset_dimensions()
    sheet = _Sheet(_rows(page.iter_rows(values_only=True)))
    xml = archive.read(page._worksheet_path)
    sheet.merged = [range_boundaries(span.decode()) for span in _MERGED.findall(xml)]
    formulas = _FORMULA.findall(xml)
    # XlsxWriter, which pandas uses, saves 0 as the value of every formula.
    zeros = uncalculated and all(value == b"0" for _, _, value in formulas)
    sheet.unsaved = [
        coordinate_to_tuple(cell.decode())
        for cell, attributes, value in formulas
        if zeros or not (value or b'"str"' in attributes)
    ]
    return sheet


def _calamine_sheet(book: Any, merges: bool, name: str) -> _Sheet:
    def as_openpyxl(value: Any) -> Any:
        if type(value) is date:
            return datetime(value.year, value.month, value.day)
        return int(value) if isinstance(value, float) and value.is_integer() else value

    page = book.get_sheet_by_name(name, load_merged_cells=merges)
    limits.check_table(page.total_height, page.total_width)
    rows = (list(map(as_openpyxl, row)) for row in page.to_python(skip_empty_area=False))
    spans = page.merged_cell_ranges if merges else ()
    return _Sheet(_rows(rows), [(a[1] + 1, a[0] + 1, b[1] + 1, b[0] + 1) for a, b in spans])


def _rows(values: Iterable[Sequence[Any]]) -> dict[int, list[Any]]:
    rows: dict[int, list[Any]] = {}
    width = 0
    for line, row in enumerate(values, 1):
        if line % 64 == 0:
            limits.check_lines(line)
            limits.check_table(len(rows), width)
            checkpoint("Reading rows", line, 0)
        cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in row]
        if _filled(cells):
            rows[line], width = cells, max(width, len(cells))
    limits.check_table(len(rows), width)
    return {line: cells + [None] * (width - len(cells)) for line, cells in rows.items()}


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
    grid = find_table([row for row in rows if any(row[1])], source, is_data)
    data_lines = set(grid.lines)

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
        values = [sheet.rows[line][index] for line in grid.lines]
        # Beyond 2^53, a float cannot tell neighbouring ids apart.
        stored = [type(v) is float or (type(v) is int and abs(v) < 2**53) for v in values]
        if any(stored):
            cells = grid.cells[name]
            grid.cells[name] = StoredNumbers(
                np.array(
                    [v if ok else np.nan for v, ok in zip(values, stored, strict=True)], float
                ),
                {row: cells[row] for row, ok in enumerate(stored) if not ok and cells[row]},
            )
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
