"""The record that an export leaves in its folder, by which a later one knows what it may remove."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from statistics import median

import msgspec

from rnca_gui.data.source import title_of
from rnca_gui.files.export.items import PICTURES, TEXTS
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.settings import Spec

_MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Record:
    """One workspace's export. Anyone may have edited it, so its names are never used as paths."""

    # By its name, the SHA-256 of each file as it was written.
    files: dict[str, str]
    # By workspace, a hash of the name of each of the user's data sets that the files show.
    data: dict[str, list[str]]

    def wrote(self, path: Path) -> bool:
        """Whether this is one of its files, and is still as it was written."""
        try:
            return (
                path.name in self.files
                and is_plain_file(path)
                and self.files[path.name] == _sha256(path.read_bytes())
            )
        except OSError:
            return False

    def is_of_another_study(self, specs: Mapping[str, Spec]) -> bool:
        """Whether it shows data of the user's in a workspace for which `specs` have other data."""
        present = _data_in(specs)
        return any(set(self.data.get(name, ())) - set(present[name]) for name in present)

    def is_of_this_study(self, specs: Mapping[str, Spec]) -> bool:
        """Whether `specs` have all the data of the user's that it shows."""
        present = set[str]().union(*_data_in(specs).values())
        return all(present.issuperset(shown) for shown in self.data.values())


def record_name(workspace: str) -> str:
    return f".rnca-{workspace}.json"


def record_file(contents: Mapping[str, bytes], shown: Mapping[str, Spec]) -> bytes:
    files = {name: _sha256(content) for name, content in contents.items()}
    return msgspec.json.encode(Record(files, _data_in(shown)))


def read_record(folder: Path, workspace: str) -> Record | None:
    """None if there is none, or if it is damaged."""
    path = folder / record_name(workspace)
    with suppress(OSError, ValueError, RecursionError, msgspec.MsgspecError):
        if is_plain_file(path) and path.stat().st_size <= _MOST_BYTES:
            return msgspec.json.decode(path.read_bytes(), type=Record)
    return None


def is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _data_in(specs: Mapping[str, Spec]) -> dict[str, list[str]]:
    """Without their folders, which differ each time that embedded data is unpacked."""
    study = StudyFile(specs=specs)
    return {name: _hashes(map(title_of, study.data(name))) for name in specs}


def _hashes(names: Iterable[str]) -> list[str]:
    return sorted({_sha256(name.encode(errors="replace"))[:16] for name in names})


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


_MADE = re.compile(rb"Made on (\d{4}-\d\d-\d\d) with RNCA Explorer")
_HEAD_BYTES = 8000
# In seconds: the longest time between a figure's files, and the shortest that a report takes.
_TOGETHER, _DRAWING = 1.0, 0.1


def unrecorded_files(folder: Path, workspace: str, names: Iterable[str]) -> list[str]:
    """Those of these files that an unrecorded export wrote, and that are still as it wrote them.

    An export of an older version left no record. It wrote the files of each figure within a
    moment, then the workbook, and then drew the report. A file that was edited, replaced or added
    since, and any file of a folder that was copied without its times, falls out of that pattern.
    """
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
