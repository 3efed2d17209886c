"""Opens a study file, validating all of its contents."""

import errno
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.errors import UserError, message_for
from rnca_gui.files.study import arrays, embedding, limits, manifest, places
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.memory import require_memory
from rnca_gui.studies.catalog import KINDS


def read_study(path: Path) -> StudyFile:
    """The study, with absolute paths to its data."""
    try:
        if not path.is_file():
            raise UserError("It is not a file." if path.exists() else "There is no such file.")
        with path.open("rb") as stream:
            if stream.read(2) != b"PK":
                raise UserError(manifest.NOT_A_STUDY if stream.tell() else "It is empty.")
            with ZipFile(stream) as archive:
                return _read(archive, path)
    except Exception as error:
        # On damaged input, the zip and array parsers raise many kinds of exception. A damaged
        # offset gives EINVAL; any other OS error is treated as a disk problem.
        disk = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
        told = disk or isinstance(error, UserError | MemoryError)
        cause = message_for(error) if told else manifest.damaged(error)
        raise UserError(f"{path.name or path} cannot be opened. {cause}") from error


def _read(archive: ZipFile, path: Path) -> StudyFile:
    members = archive.infolist()
    limits.check_members(members)
    if limits.MANIFEST not in archive.namelist():
        raise UserError(manifest.NOT_A_STUDY)
    # Other compression methods decompress without a size limit, whatever size the entry declares.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise manifest.damaged("it is compressed by a method other than deflate")
    for member in members:
        # Opening compares the two copies of its name, which no checksum covers.
        archive.open(member).close()
    study = manifest.decode(_content(archive, limits.MANIFEST), partial(_results, archive))

    @cache
    def place(written: str) -> str:
        if not written.startswith(embedding.PREFIX):
            return places.seen_from(path, written)
        if written not in study.stamps:
            raise manifest.damaged("its embedded data has no checksum")
        return str(embedding.unpack(archive, written, study.stamps[written]))

    placed = study.with_data(lambda source: source.replace(path=place(source.path)))
    outside = [written for written in study.stamps if not written.startswith(embedding.PREFIX)]
    return replace(
        placed,
        stamps={place(written): study.stamps[written] for written in outside},
        embedded=bool(study.stamps) and not outside,
    )


def _results(archive: ZipFile) -> dict[str, dict[str, Array]]:
    results: dict[str, dict[str, Array]] = {}
    for member in dict.fromkeys(archive.namelist()):
        checkpoint("Reading the results")
        workspace, _, name = member.removeprefix(limits.RESULTS).partition("/")
        if member.startswith(limits.RESULTS) and workspace in KINDS and name.endswith(".npy"):
            array = arrays.decode(_content(archive, member))
            results.setdefault(workspace, {})[name.removesuffix(".npy")] = array
    return results


def _content(archive: ZipFile, name: str) -> bytes:
    size = archive.getinfo(name).file_size
    require_memory(2 * size, f"Its {name[:80]}", "Close other programs.")
    with archive.open(name) as stream:
        # Without a size argument, zipfile decompresses everything before truncating to the declared
        # size.
        return stream.read(size + 1)
