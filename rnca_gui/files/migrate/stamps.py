"""The releases' checksums of a folder, which covered other files than today's."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rnca_gui.data.readers.annotations import base_name
from rnca_gui.data.readers.folders import PAPERWORK
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.migrate.rules import LATER_TABLES
from rnca_gui.files.study.contents import Stamp, StudyFile
from rnca_gui.files.study.stamps import Extent

_UNKNOWN_TO_FIRST = (".xls", ".ods", ".gnd", ".avif", ".heic", ".heif", ".hif")


def has_old_stamp(study: StudyFile, path: str, place: Path) -> bool:
    """Whether `place` holds the study's data from `path`, by a release's checksum."""
    source = next((each for each in study.unmigrated if each.path == path), None)
    if source is None or path not in study.stamps:
        return False
    with suppress(OSError, UserError):
        return study.stamps[path] in _old_stamps(source.at(str(place)))
    return False


def _old_stamps(source: Source) -> Iterator[Stamp]:
    path, extent = Path(source.path), Extent.of(source)
    yield _without(extent, LATER_TABLES).stamp()
    # The first release knew no pairs of files, and counted this program's exports.
    if path.is_file():
        yield Extent(path).stamp()
    if extent.folder is not None:
        extent = Extent.of_folder(path, source.replace(without=("strays",)), pairs=False)
        yield _without(extent, LATER_TABLES + _UNKNOWN_TO_FIRST).stamp()


def _without(extent: Extent, suffixes: tuple[str, ...]) -> Extent:
    """A file with a name such as README was counted whatever its suffix."""
    names = (
        name
        for name in extent.names
        if not name.lower().endswith(suffixes) or PAPERWORK.match(base_name(name))
    )
    return replace(extent, names=tuple(names))
