"""Recognises a table's format by its content, and reads it into a grid."""

import io
import re

import numpy as np

from rnca_gui.data.readers import arff, limits
from rnca_gui.data.readers.delimited import SEPARATORS, decode, split_rows
from rnca_gui.data.readers.files import reading
from rnca_gui.data.readers.grid import Grid, IsData, find_table
from rnca_gui.data.readers.numbers import StoredNumbers
from rnca_gui.data.readers.other_files import refuse_other_files
from rnca_gui.data.source import Source
from rnca_gui.memory import require_memory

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
    if arff.START.match(text):
        grid = arff.read_arff(text)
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
