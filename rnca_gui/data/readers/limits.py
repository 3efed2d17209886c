"""Limits, far above real use, at which a file is refused before it can exhaust the machine."""

from rnca_gui.errors import UserError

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


def check_table(rows: int, columns: int) -> None:
    check(rows, MAX_ROWS, "rows")
    check(columns, MAX_COLUMNS, "columns")
    check(rows * columns, MAX_CELLS, "cells")
