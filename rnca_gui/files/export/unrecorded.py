"""Recognises the figures and tables of an export that left no record, as older versions did.

They wrote the files of each figure within a moment, then the workbook, and then drew the report.
A file that was edited, replaced or added since, and any file of a folder that was copied without
its times, falls out of that pattern.
"""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from statistics import median

from rnca_gui.files.export.items import PICTURES, TEXTS
from rnca_gui.files.export.records import is_plain_file

_MADE = re.compile(rb"Made on (\d{4}-\d\d-\d\d) with RNCA Explorer")
_HEAD_BYTES = 8000
# In seconds: the longest time between a figure's files, and the shortest that a report takes.
_TOGETHER, _DRAWING = 1.0, 0.1


def unrecorded_files(folder: Path, workspace: str, names: Iterable[str]) -> list[str]:
    """Those of these files that such an export wrote, and that are still as it wrote them."""
    ended = _end_of_export(folder, workspace)
    return [] if ended is None else [name for name in names if _is_unchanged(folder / name, ended)]


def _end_of_export(folder: Path, workspace: str) -> float | None:
    """When its workbook was written. None if the folder's times cannot be trusted."""
    report, workbook = folder / f"{workspace}_report.html", folder / f"{workspace}_tables.xlsx"
    try:
        made = _MADE.search(_head(report))
        reported, ended = report.stat().st_mtime, workbook.stat().st_mtime
        if made is None or reported - ended < _DRAWING:
            return None
        days = (date.fromisoformat(made[1].decode()) - date.fromtimestamp(reported)).days
    except (OSError, ValueError, OverflowError):
        return None
    # It may have been made in another time zone.
    return ended if abs(days) <= 1 else None


def _is_unchanged(path: Path, ended: float) -> bool:
    if path.suffix not in (*PICTURES, *TEXTS) or not is_plain_file(path):
        return False
    try:
        drawing = _head(path.with_suffix(".svg"))
        drawn = median(path.with_suffix(suffix).stat().st_mtime for suffix in PICTURES)
        written = path.stat().st_mtime
    except OSError:
        return False
    # A drawing from the user's own script has a date, unless matplotlib was told to leave it out.
    is_ours = b"Matplotlib" in drawing and b"<dc:date>" not in drawing
    return is_ours and abs(written - drawn) <= _TOGETHER and written <= ended


def _head(path: Path) -> bytes:
    if not is_plain_file(path):
        return b""
    with path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)
