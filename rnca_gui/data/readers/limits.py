"""Limits, far above real use, at which a file is refused before it can exhaust the machine."""

from rnca_gui.errors import UserError
from rnca_gui.memory import require_memory

MAX_PIXELS = 150_000_000
MAX_FILES = 1_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 100_000_000
# One image or table, unpacked.
MAX_FILE_BYTES = 1_000_000_000
# All the arrays of one file, or all the aligned faces of one folder.
MAX_ARRAY_BYTES = 4_000_000_000
MAX_ZIP_BYTES = 50_000_000_000


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UserError(f"Too large: the limit is {limit:,} {what}.")


def check_file(size: int) -> None:
    check(size, MAX_FILE_BYTES, "bytes in a file")
    require_memory(2 * size, "Reading the file")


def check_arrays(size: int) -> None:
    check(size, MAX_ARRAY_BYTES, "bytes of arrays")
    require_memory(2 * size, "Reading the arrays")


def check_faces(count: int, side: int, channels: int = 1) -> None:
    job, mend = f"Reading {count:,} images of {side}×{side} pixels", "Lower the image size."
    size = count * side**2 * channels
    if size > MAX_ARRAY_BYTES:
        raise UserError(f"{job} is beyond the limit of {MAX_ARRAY_BYTES:,} values in all. {mend}")
    # Beside the faces, the copy that goes to the cache.
    require_memory(2 * size, job, mend)


def check_lines(lines: int) -> None:
    """A file may have a title, a header and notes beside its rows."""
    check(lines - 1000, MAX_ROWS, "rows")


def check_table(rows: int, columns: int, cell_bytes: int = 32) -> None:
    """By default, a cell is held as text and as a number, and twice more as a feature."""
    check(rows, MAX_ROWS, "rows")
    check(columns, MAX_COLUMNS, "columns")
    check(rows * columns, MAX_CELLS, "cells")
    require_memory(cell_bytes * rows * columns, f"A table of {rows:,} rows and {columns:,} columns")
