"""Data inside a study file. Each data set is one member, so no name in it becomes a path."""

import hashlib
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from rnca_gui.atomic import atomic_write
from rnca_gui.checkpoint import checkpoint
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import Stamp
from rnca_gui.files.study.extent import CHUNK_BYTES, digest_of, portable
from rnca_gui.files.study.limits import DATA
from rnca_gui.files.study.manifest import damaged
from rnca_gui.files.study.stores import embedded_stores
from rnca_gui.paths import cache_dir

PREFIX = "embedded:"
KEPT_DAYS = 30
LONGEST_NAME = 72
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def add(archive: ZipFile, path: Path, number: int) -> tuple[str, Stamp]:
    """Add a file. Returns the path to write for it, and its stamp."""
    name, size = safe_name(path.name), path.stat().st_size
    member = f"{DATA}{number}/{name}"
    with path.open("rb") as content, archive.open(member, "w", force_zip64=True) as out:
        digest = _copy(content, out, size, f"Embedding {name}")
    return f"{PREFIX}{number}/{name}", Stamp(digest)


def unpack(archive: ZipFile, written: str, stamp: Stamp) -> Path:
    """Put the data where the readers can open it, unless it is there already."""
    member = archive.getinfo(DATA + written.removeprefix(PREFIX))
    name = safe_name(written.rpartition("/")[2])
    own = hashlib.sha256(ascii((name, stamp.sha256)).encode()).hexdigest()[:20]
    for store in embedded_stores():
        folder = store / own
        path = folder / name
        unpacked = path.is_file() and digest_of(path) == stamp.sha256
        if unpacked or member.file_size < shutil.disk_usage(store).free:
            break
    else:
        raise UserError(f"There is no room in {cache_dir()} to unpack {name}.")
    if not unpacked:
        folder.mkdir(exist_ok=True)
        with atomic_write(path) as draft, draft.open("wb") as out, archive.open(member) as content:
            if _copy(content, out, member.file_size, f"Unpacking {name}") != stamp.sha256:
                raise damaged(f"{name} does not match its checksum")
    with suppress(OSError):
        folder.touch()
        for old in folder.parent.iterdir():
            if time.time() - old.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(old)
    return path


def _copy(source: IO[bytes], target: IO[bytes], size: int, doing: str) -> str:
    digest, done = hashlib.sha256(), 0
    while chunk := source.read(CHUNK_BYTES):
        target.write(chunk)
        digest.update(chunk)
        checkpoint(doing, done := done + len(chunk), size)
    return digest.hexdigest()


def safe_name(name: str) -> str:
    """A file name that every system allows. Its end is kept, since the suffix may matter."""
    safe = _FORBIDDEN.sub("_", portable(name))[-LONGEST_NAME:].strip(" .") or "data"
    return f"_{safe}" if _DEVICE.match(safe) else safe
