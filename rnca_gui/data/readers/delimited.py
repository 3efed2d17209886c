"""CSV and other delimited text, from bytes to rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.grid import Row
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
# With every encoding allowed, chardet takes short French and Spanish tables for cp1250.
_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
    "cp1252",
)
_SAMPLE_LINES = 60
# CleverCSV takes minutes on a very long cell, so it is given only the start of each line.
_SAMPLE_WIDTH = 500
# Between digits, a no-break space groups thousands.
_BLANK = re.compile(r"\t|\xa0(?!(?<=\d.)\d{3}\b)")
# A vector in a cell, whose own separators say nothing about the table's: numbers in brackets, or
# many numbers between spaces or semicolons beside another separator.
_VECTOR = re.compile(
    r"(?:array|tensor)?\(?\[[-+.\de\s,\[\]]+\](?:, dtype=\w+)?\)?"
    r"|(?<=[,;\t|\"])(?:[-+.\de]++ ){7,}+[-+.\de]+"
    r"|^(?:[-+.\de]++ ){7,}+[-+.\de]++(?=[,;\t|])"
    r"|(?<=[,\t])(?:-?\d++\.\d++[;|]){3,}+-?\d+\.\d+"
    r"|^(?:-?\d++\.\d++[;|]){3,}+-?\d+\.\d++(?=[,\t])",
    re.MULTILINE,
)
# Room for the pixels of a 512×512 image in one cell.
csv.field_size_limit(max(csv.field_size_limit(), 2**20))


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, with plain line ends, and the encoding that gave it."""
    import chardet

    name = encoding or chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False
    ).get("encoding")
    # chardet names none for text with many control characters, which saved studies may refer to.
    name = name or "utf-8"
    try:
        text = content.decode(name).rstrip("\x1a\0")
        if "\0" not in text:
            return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff")), name
    except LookupError:
        raise UserError(f"There is no encoding {name!r}. Try utf-8 or cp1252.") from None
    except ValueError:
        pass
    raise UserError(
        f"Not a table in {encoding or 'a usual encoding'}. If it is text, name its encoding, such "
        "as utf-16-le or shift_jis. Images open as a folder or a zip file."
    )


def split_rows(text: str, source: Source) -> tuple[list[Row], str]:
    """The rows that are not empty, and the name of the separator."""
    limits.check_lines(text.count("\n"))
    separator = source.separator
    # Excel names the separator in a first line such as sep=;
    hint = re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text)
    if hint:
        text = text[hint.end() :]
        if separator == "auto":
            separator = next((name for name, c in SEPARATORS.items() if c == hint[1]), "auto")
    if separator == "auto":
        separator = _find_separator(text)
    rows: list[Row] = []
    cells, due, total = 0, 0, text.count("\n")
    for row in _rows(text, separator):
        rows.append(row)
        cells = cells + len(row[1])
        if cells > due:
            due = cells + 20_000
            limits.check(len(row[1]), limits.MAX_COLUMNS, "columns")
            limits.check(cells, limits.MAX_CELLS, "cells")
            checkpoint("Reading rows", min(row[0], total), total)
    return rows, separator


def _rows(text: str, separator: str) -> Iterator[Row]:
    if separator == "space":
        text = _BLANK.sub(" ", text)
    lines = io.StringIO(text)
    source = (line.strip(" \n") + "\n" for line in lines) if separator == "space" else lines
    reader = csv.reader(source, delimiter=SEPARATORS[separator], skipinitialspace=True)
    line, has_apostrophes = 1, "'" in text
    try:
        for cells in reader:
            # After an unclosed quote, csv reads the following rows as one cell, with no error.
            if reader.line_num > line and _swallows_rows(cells, SEPARATORS[separator]):
                raise UserError(f"Line {line} opens a quote that it does not close.")
            cells = list(map(str.strip, cells))
            if has_apostrophes:
                cells = [c[1:-1] if len(c) > 1 and c[0] == c[-1] == "'" else c for c in cells]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"Line {line} cannot be read ({error}). Look for an open quote.") from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    enough = max(2, len(cells) - 1)
    long = (cell for cell in cells if "\n" in cell and cell.count(separator) >= enough)
    # NumPy prints a vector over several lines.
    return any(not _VECTOR.fullmatch(cell) for cell in long)


def _find_separator(text: str) -> str:
    import clevercsv

    text = _VECTOR.sub("v", text[:2_000_000])
    lines = (line[:_SAMPLE_WIDTH] for line in text.split("\n") if line.strip())
    names = {sign: name for name, sign in SEPARATORS.items()}
    dialect = clevercsv.Detector().detect("\n".join(islice(lines, _SAMPLE_LINES)), list(names))
    return names.get(dialect.delimiter, "comma") if dialect else "comma"
