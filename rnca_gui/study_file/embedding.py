"""Data inside a study file. Each data set is one member, so no name in it becomes a path."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from rnca_gui.atomic import atomic_write
from rnca_gui.data.dataset import Progress
from rnca_gui.data.readers.array_files import write_npz
from rnca_gui.data.source import FeaturesFile, Source
from rnca_gui.errors import UserError
from rnca_gui.paths import APP_NAME, cache_dir
from rnca_gui.study_file.contents import Stamp
from rnca_gui.study_file.extent import CHUNK_BYTES, Extent, digest_of, portable
from rnca_gui.study_file.limits import DATA
from rnca_gui.study_file.manifest import damaged

PREFIX = "embedded:"
STORE = f"{APP_NAME}-embedded"
KEPT_DAYS = 30
LONGEST_NAME = 60
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def is_unpacked(path: Path) -> bool:
    """Whether this data was unpacked from a study file, and so has no permanent location."""
    return path.parent.parent.name == STORE


def pack(
    archive: ZipFile, extent: Extent, tables: Mapping[Path, str], number: int, progress: Progress
) -> tuple[str, Stamp]:
    """Add the data, a folder as a zip file. Returns the path to write for it, and its stamp.

    `tables`: label tables from outside the folder, each with the name that it gets inside.
    """
    name = _safe_name((extent.folder or extent.path).name)
    with tempfile.TemporaryFile() if extent.folder else extent.path.open("rb") as content:
        if extent.folder is not None:
            files = {inside: extent.folder / inside for inside in extent.names}
            files |= {inside: table for table, inside in tables.items()}
            _zip_files(content, files, f"Gathering {name}", progress)
        size = content.seek(0, os.SEEK_END)
        content.seek(0)
        with archive.open(f"{DATA}{number}/{name}", "w", force_zip64=True) as member:
            digest = _copy(content, member, size, f"Embedding {name}", progress)
    return f"{PREFIX}{number}/{name}", Stamp(digest)


@contextmanager
def with_its_photos(extent: Extent, source: Source, progress: Progress) -> Iterator[Extent]:
    """For an .npz file of features that names photos, a copy that holds thumbnails of them."""
    from rnca_gui.data.readers.feature_arrays import with_photos

    wanted = extent.folder is None and extent.path.suffix.lower() == ".npz"
    wanted &= not isinstance(source, FeaturesFile)
    if not (arrays := wanted and with_photos(extent.path, source, progress)):
        yield extent
        return
    with tempfile.TemporaryDirectory() as folder:
        write_npz(path := Path(folder, extent.path.name), arrays)
        yield Extent(path)


def unpack(archive: ZipFile, written: str, stamp: Stamp, progress: Progress) -> Path:
    """Put the data where the readers can open it, unless it is there already."""
    member = archive.getinfo(DATA + written.removeprefix(PREFIX))
    name = _safe_name(written.rpartition("/")[2])
    own = hashlib.sha256(ascii((name, stamp.sha256)).encode()).hexdigest()[:20]
    for store in _stores():
        folder = store / own
        path = folder / name
        unpacked = path.is_file() and digest_of(path, progress) == stamp.sha256
        if unpacked or member.file_size < shutil.disk_usage(store).free:
            break
    else:
        raise UserError(f"There is no room in {cache_dir()} to unpack {name}.")
    if not unpacked:
        folder.mkdir(exist_ok=True)
        with atomic_write(path) as draft, draft.open("wb") as out, archive.open(member) as content:
            if _copy(content, out, member.file_size, f"Unpacking {name}", progress) != stamp.sha256:
                raise damaged(f"{name} does not match its checksum")
    with suppress(OSError):
        folder.touch()
        for old in folder.parent.iterdir():
            if time.time() - old.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(old)
    return path


def _zip_files(out: IO[bytes], files: Mapping[str, Path], doing: str, progress: Progress) -> None:
    with ZipFile(out, "w") as inner:
        for index, (name, path) in enumerate(files.items()):
            progress(doing, index, len(files))
            # The readers ignore a single enclosing folder.
            entry = ZipInfo(f"data/{portable(name)}")
            entry.file_size = path.stat().st_size
            with path.open("rb") as content, inner.open(entry, "w") as member:
                shutil.copyfileobj(content, member)


def _copy(source: IO[bytes], target: IO[bytes], size: int, doing: str, progress: Progress) -> str:
    digest, done = hashlib.sha256(), 0
    while chunk := source.read(CHUNK_BYTES):
        target.write(chunk)
        digest.update(chunk)
        progress(doing, done := done + len(chunk), size)
    return digest.hexdigest()


def _safe_name(name: str) -> str:
    """A file name that every system allows. Its end is kept, since the suffix may matter."""
    safe = _FORBIDDEN.sub("_", portable(name))[-LONGEST_NAME:].strip(" .") or "data"
    return f"_{safe}" if _DEVICE.match(safe) else safe


def _stores() -> Iterator[Path]:
    with suppress(OSError):
        store = cache_dir().absolute() / STORE
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(store, os.W_OK):
            yield store
    yield temporary_store()


@cache
def temporary_store() -> Path:
    """A folder that lasts as long as the process. Its data is embedded when a study is saved."""
    store = Path(tempfile.mkdtemp(), STORE)
    store.mkdir()
    atexit.register(shutil.rmtree, store.parent, ignore_errors=True)
    return store
