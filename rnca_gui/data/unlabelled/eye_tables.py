"""Eye positions for new photos, from the tables and files that give them in training."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.labels import fold
from rnca_gui.data.readers import databases
from rnca_gui.data.readers.annotations import Annotations
from rnca_gui.data.readers.files import Files, read_file
from rnca_gui.data.readers.formats import TABLE_SUFFIXES, read_grid
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.image_names import Finder
from rnca_gui.data.readers.images import named_as_image, without_suffix
from rnca_gui.data.readers.label_tables import label_by_tables, read_eyes
from rnca_gui.data.source import NO_FEATURES, Eyes, Source
from rnca_gui.errors import UserError

# A table is looked for in a photo's own folder, and in the two above it.
_LEVELS = 3
_TABLE_NAME = re.compile(r"label|eye|landmark", re.IGNORECASE)
_EYE_HEADING = re.compile(rb"eye|\bl(eft)?[\W_]?x\b|\bx[\W_]?l(eft)?\b", re.IGNORECASE)


def eyes_among(
    files: Files, names: Sequence[str], source: Source
) -> tuple[dict[str, Eyes], list[Finding]]:
    """By name, the eyes that a folder or a zip file gives for its images."""
    found, faults = Annotations(list(names)), []
    # Color FERET's ground truth has eyes, for any pose.
    databases.recognise(found, files, source.replace(poses=()))
    found.images, found.labels = list(names), {}
    try:
        label_by_tables(found, files, source.replace(features=NO_FEATURES))
    except UserError as error:
        faults.append(str(error))
    for entry in () if found.eyes else found.skipped:
        if entry.name in files.stamps and _may_give_eyes(entry.name, files.read(entry.name)):
            faults += [] if entry.name in names else [f"{entry.name}: {entry.reason}"]
    found.images = list(names)
    databases.read_eye_files(found, files)
    return found.eyes, list(map(_unread_table, faults))


def eyes_in_table(table: Path, photos: Sequence[Path], source: Source) -> dict[int, Eyes]:
    """By position, from a table that the user named. It may give just the end of each path."""
    paths = dict(enumerate(map(_absolute, photos)))
    try:
        grid = read_grid(read_file(table), source)
        eyes = _listed(grid, _absolute(table).parent, paths, source)
        if eyes:
            return eyes
        finder = Finder([path.as_posix() for path in paths.values()])
        for name, cells in grid.cells.items():
            if any(map(named_as_image, cells[:5])):
                found = (finder.find(cell, "") for cell in cells)
                grid.cells[name] = [fits[0] if len(fits) == 1 else "" for fits in found]
        return _listed(grid, Path(), paths, source)
    except UserError as error:
        raise UserError(f"{table.name}: {error}") from error


def eyes_beside(photos: Sequence[Path], source: Source) -> tuple[dict[int, Eyes], list[Finding]]:
    """By position, the eyes that a table in or above a photo's folder gives, or its .eye file.

    Such a table may list other photos of the same name, so it must give the path from its own
    folder.
    """
    paths = list(map(_absolute, photos))
    eyes: dict[int, Eyes] = {}
    warnings = []
    folders = {folder for path in paths for folder in islice(path.parents, _LEVELS)}
    for folder in sorted(folders, key=lambda folder: (-len(folder.parts), folder)):
        for table in _eye_tables(folder) if len(eyes) < len(paths) else ():
            rest = {i: p for i, p in enumerate(paths) if i not in eyes and folder in p.parents}
            # A table that cannot be read at all may have nothing to do with the photos.
            with suppress(UserError):
                grid = read_grid(read_file(table), source)
                try:
                    eyes |= _listed(grid, folder, rest, source)
                except UserError as error:
                    warnings.append(_unread_table(f"{table.name}: {error}"))
    for index, path in enumerate(paths):
        beside = path.with_name(f"{without_suffix(path.name)}.eye")
        if index not in eyes and beside.is_file():
            lines = read_file(beside).decode(errors="replace").splitlines()
            given = next(filter(None, map(databases.eyes_in, lines)), None)
            if given:
                eyes[index] = given
    return eyes, warnings


def _eye_tables(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        for path in sorted(folder.iterdir(), key=lambda path: (path.stem != "labels", path)):
            if path.name.lower().endswith(TABLE_SUFFIXES) and path.is_file():
                with suppress(OSError), path.open("rb") as stream:
                    if _may_give_eyes(path.name, stream.read(1000)):
                        yield path


def _may_give_eyes(name: str, content: bytes) -> bool:
    return bool(_TABLE_NAME.search(name) or _EYE_HEADING.search(content[:1000]))


def _absolute(path: Path) -> Path:
    """Without `..`, but with links as they are."""
    return Path(os.path.normpath(path.absolute()))


def _listed(grid: Grid, folder: Path, photos: dict[int, Path], source: Source) -> dict[int, Eyes]:
    """The eyes that a table in `folder` gives for these photos."""
    for cells in grid.cells.values():
        # A column of counts or classes may happen to name 1.png.
        if not (any(map(named_as_image, cells)) or len(set(cells)) == len(cells)):
            continue
        rows = {_key(folder / cell.replace("\\", "/")): row for row, cell in enumerate(cells)}
        keys = {index: _key(photo) for index, photo in photos.items()}
        keys = {index: key if key in rows else without_suffix(key) for index, key in keys.items()}
        listed = {key: rows[key] for key in keys.values() if key in rows}
        if listed:
            found = Annotations([])
            read_eyes(found, grid, listed, source)
            return {index: found.eyes[key] for index, key in keys.items() if key in found.eyes}
    return {}


def _key(path: Path) -> str:
    return fold(os.path.normpath(path))


def _unread_table(cause: str) -> Finding:
    return Finding("unread_table", (), f"No eye positions were taken from a table. {cause}")
