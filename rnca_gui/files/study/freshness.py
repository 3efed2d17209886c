"""Finds out whether data on disk is still the data that a study's results came from."""

import hashlib
import os
from functools import cache
from pathlib import Path

from rnca_gui.data.dataset import Origin
from rnca_gui.data.loading import load
from rnca_gui.data.readers.files import file_state, open_files
from rnca_gui.data.samples import resolve
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import Stamp, StudyFile
from rnca_gui.files.study.extent import Extent, digest_of
from rnca_gui.files.study.places import absolute


def outside_table(source: Source) -> Path | None:
    """The label table of a folder, if it lies outside that folder."""
    if source.label_table is None or "\0" in source.label_table:
        return None
    table = Path(os.path.normpath(Path(source.path, source.label_table.replace("\\", "/"))))
    return None if table.is_relative_to(source.path) else table


def stamp_now(source: Source) -> Stamp | None:
    """None if the data cannot be read."""
    try:
        return Extent.of(source).stamp()
    except (OSError, UserError):
        return None


def table_stamp(table: Path) -> Stamp | None:
    try:
        return Stamp(digest_of(table)) if table.is_file() else None
    except OSError:
        return None


def outside_tables(study: StudyFile, path: str) -> list[Path]:
    """Those of every Source that reads `path`."""
    tables = (outside_table(source) for source in study.data() if source.path == path)
    return list(dict.fromkeys(filter(None, tables)))


def differs(study: StudyFile, path: str) -> bool:
    """Whether the data at `path`, or its label table, no longer matches the study's stamps."""
    # Of several Sources that read one path, the last is the one that is stamped.
    source = {each.path: each for each in study.data()}[path]
    if path in study.stamps and study.stamps[path] != stamp_now(source):
        return True
    tables = (table for table in outside_tables(study, path) if str(table) in study.stamps)
    return any(study.stamps[str(table)] != table_stamp(table) for table in tables)


def has_changed(origin: Origin) -> bool:
    """Whether reading the data again would give other data. Data that is away has not changed."""
    source = absolute(origin.source)
    path = Path(source.path)
    try:
        if not all(resolve(each).exists() for each in (source, source.features_file) if each):
            return False
        if origin.sha256:
            return digest_of(path) != origin.sha256
        if origin.state == _state_now(source):
            return False
        # File times also change when nothing that is read does.
        now = load(source, origin.alignment).origin
        return now is None or now.checksum != origin.checksum
    except (OSError, UserError):
        return True


def outdated(study: StudyFile, path: str) -> dict[str, Stamp]:
    """The workspaces whose results came from earlier data at `path`, with that data's stamp."""
    found = {}
    changed = cache(has_changed)
    for name in study.specs:
        if all(source.path != path for source in study.data(name)):
            continue
        for origin in study.origins.get(name, ()):
            if absolute(origin.source).path == path and changed(origin):
                found[name] = _stamp_of(origin, Path(path))
        from_file = name not in study.origins and study.results.get(name) and path in study.stamps
        if from_file and differs(study, path):
            found[name] = study.stamps[path]
    return found


def _state_now(source: Source) -> str:
    path = Path(source.path)
    folder = path if path.is_dir() else Extent.of(source).folder
    if folder is None:
        return file_state(path)
    with open_files(folder) as files:
        return files.state


def _stamp_of(origin: Origin, path: Path) -> Stamp:
    """Only tables are hashed as they are read. Other data gets a stamp that matches no files."""
    return Stamp(
        origin.sha256 or hashlib.sha256(origin.checksum.encode()).hexdigest(), path.is_dir()
    )
