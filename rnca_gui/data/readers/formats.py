"""Recognises a table's format by its content, and reads delimited text, ARFF and LIBSVM."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

import numpy as np

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.labels import listing, plural, tidy
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.files import reading
from rnca_gui.data.readers.grid import Grid, IsData, Row, distinct_names, find_table
from rnca_gui.data.readers.numbers import StoredNumbers
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.memory import require_memory

_ARFF_START = re.compile(r"(?:[ \t]*(?:%.*)?\n)*[ \t]*@relation\b", re.IGNORECASE)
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
    grid = Grid({}, lines, {"format": "ARFF"})
    for index, name in enumerate(distinct_names([attribute.name for attribute in attributes])):
        checkpoint("Reading columns", index, len(attributes))
        grid.cells[name] = [_unquoted(row[index]) for row in rows]
        if attributes[index].values:
            grid.categories |= {name}
        _apply_type(grid, name, attributes[index], [row[index] for row in rows])
    if weighted:
        grid.notes.append(
            f"The weights of {plural(weighted, 'row')} are not used: every row counts once."
        )
    return grid


def _apply_type(grid: Grid, name: str, attribute: _Attribute, written: list[str]) -> None:
    kind, cells = attribute.type.lower(), grid.cells[name]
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
        grid.cells[name] = cells
        grid.exact |= {name}
    elif kind.startswith("string"):
        grid.categories |= {name}
    elif kind.startswith("date"):
        grid.cells[name] = _days(cells, _unquoted(attribute.type[4:].strip())) or cells
        grid.declared_ignored += (name,)
    else:
        grid.cells[name] = StoredNumbers.parsed(cells)


def _days(cells: Sequence[str], pattern: str) -> StoredNumbers | None:
    """Dates as days since 1970, or None if they do not fit the pattern."""
    form = re.sub(
        r"'([^']*)'|([A-Za-z])\2*", lambda m: m[1] or _DATE_FIELDS.get(m[0], m[0]), pattern
    )

    def day(cell: str) -> float:
        date = datetime.strptime(cell, form) if form else datetime.fromisoformat(cell)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() / 86400

    with suppress(ValueError, re.error):
        return StoredNumbers(np.array([np.nan if cell == "?" else day(cell) for cell in cells]))
    return None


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


_EXPORT = "Export its table as .csv"
# How the file starts, what it is, and what to do.
_KINDS = (
    (rb"PAR1.*PAR1\Z", "a Parquet file", "Convert it: pandas.read_parquet(file).to_csv(…)"),
    (rb"ARROW1\0|FEA1.*\0", "a Feather file", "Convert it: pandas.read_feather(file).to_csv(…)"),
    (rb"\x89HDF\r\n", "an HDF5 file", "Save its arrays with numpy.savez(file, X=X, y=y)"),
    (rb"\x80[\x02-\x05][\x95c}\](]", "a Python pickle", f"It could run code. {_EXPORT} or .npz"),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"\0\x01\0\0Standard (Jet|ACE)", "an Access database", _EXPORT),
    (rb"\$FL[23]", "an SPSS file", _EXPORT),
    (rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0", "a Stata file", _EXPORT),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _EXPORT),
    (rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]", "an R data file", "Export it with write.csv"),
    (rb"%PDF-\d", "a PDF document", "Copy its table to a spreadsheet, and save that as .csv"),
    (rb"\{\\rtf1", "a rich text document", "Save it as plain text"),
    (rb"\xfd7zXZ\0|\x28\xb5\x2f\xfd", "an xz or Zstandard archive", "Unpack it first"),
    (
        rb"version https://git-lfs\.",
        "a Git LFS pointer, not the data",
        "Fetch the file with git lfs pull, or by the site's download button",
    ),
    (
        rb"(?i:(<\?xml[^>]*>\s*|<!--.{0,500}?-->\s*)?<(!doctype html|html|head|body|table)[\s>])",
        "a web page",
        "If you saved it from a link, download the raw file instead. If it shows the table, copy "
        "that to a spreadsheet, and save it as .csv",
    ),
    (rb"<\?xml\s", "an XML file", _EXPORT),
    (
        rb'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[[^\n]*\]\s*,\s*\[',
        "a JSON file",
        "Convert it: pandas.read_json(file).to_csv(…)",
    ),
)


def refuse_other_files(content: bytes) -> None:
    """Well-known files that are not read get a message that says what to do with them."""
    ends = content[:2000].removeprefix(b"\xef\xbb\xbf").lstrip(b" \t\r\n") + content[-4:]
    for start, kind, advice in _KINDS:
        if re.match(start, ends, re.DOTALL):
            raise UserError(f"This is {kind}, which is not read. {advice}.")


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
    for row in _csv_rows(text, separator):
        rows.append(row)
        cells += len(row[1])
        if cells > due:
            due = cells + 20_000
            limits.check(len(row[1]), limits.MAX_COLUMNS, "columns")
            limits.check(cells, limits.MAX_CELLS, "cells")
            checkpoint("Reading rows", min(row[0], total), total)
    return rows, separator


def _csv_rows(text: str, separator: str) -> Iterator[Row]:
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


TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".txt",
    ".data",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".arff",
    ".libsvm",
)
# A zip file, or an older Office file.
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LIBSVM = re.compile(r"^[ \t]*[-+]?[\d.]+(?:[ \t]+\w+:[-+.\deE]+)+[ \t]*(?:#.*)?$", re.MULTILINE)


def read_grid(content: bytes, source: Source, is_data: IsData | None = None) -> Grid:
    if content.startswith(WORKBOOK_STARTS):
        from rnca_gui.data.readers.workbooks import read_workbook

        return read_workbook(content, source, is_data)
    refuse_other_files(content)
    # Python takes some 60 bytes for each cell, beside several copies of the text.
    cells = content.count(b"\n") + max(content.count(c.encode()) for c in SEPARATORS.values())
    require_memory(7 * len(content) + 60 * cells, "Reading the table")
    text, encoding = decode(content, source.encoding)
    if _ARFF_START.match(text):
        grid = read_arff(text)
    elif _is_libsvm(text):
        grid = _read_libsvm(text)
    else:
        rows, separator = split_rows(text, source)
        grid = find_table(rows, source, is_data)
        grid.understood |= {"format": "Text table", "separator": separator}
    grid.understood["encoding"] = encoding
    if encoding == "cp1252" and source.encoding is None:
        grid.notes.append("The text is not UTF-8. If names look wrong in cp1252, set the encoding.")
    return grid


def _is_libsvm(text: str) -> bool:
    lines = [line for line in text[:1_000_000].split("\n", 40)[:40] if ":" in line]
    lines = [line for line in lines if not line.startswith("#")][:5]
    return 2 * sum(bool(_LIBSVM.match(line)) for line in lines) > len(lines)


def _read_libsvm(text: str) -> Grid:
    from sklearn.datasets import load_svmlight_file

    with reading("LIBSVM"):
        X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    limits.check_table(*X.shape)
    first = int(0 not in X.indices)
    grid = Grid({"class": StoredNumbers(y)}, list(range(1, len(y) + 1)), {"format": "LIBSVM"})
    grid.understood["decimal"] = "point"
    for index, column in enumerate(np.asarray(X.T.todense())[first:], first):
        grid.cells[f"feature {index}"] = StoredNumbers(column)
    return grid
