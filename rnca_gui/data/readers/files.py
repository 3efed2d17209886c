"""One interface to the files of a folder or a zip file."""

import bz2
import codecs
import gzip
import hashlib
import io
import marshal
import os
import re
import time
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import natural_key
from rnca_gui.data.readers import limits
from rnca_gui.data.source import Source, resolve, title_of
from rnca_gui.errors import UserError
from rnca_gui.memory import NotEnoughMemory

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__"}
_UTF8_NAMES = 0x800
_DEEPEST = 50
# With every encoding allowed, chardet takes short French and Spanish tables for cp1250.
_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
    "cp1252",
)
# File times are as coarse as this on some disks, so a newer file could change and keep its time.
SETTLING_NS = 2_000_000_000


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turns a library parser's exceptions, of any type on damaged input, into a UserError."""
    try:
        yield
    except UserError:
        raise
    except MemoryError as error:
        raise NotEnoughMemory(f"There is not enough memory to read it as {what}.") from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error)[:200] or type(error).__name__
        raise UserError(f"Not readable as {what} ({cause}).") from error


@contextmanager
def errors_about(title: str) -> Iterator[None]:
    """A UserError of the block starts with the title, and keeps its type."""
    try:
        yield
    except UserError as error:
        error.args = (f"{title}: {error}",)
        raise


@contextmanager
def opening(source: Source) -> Iterator[Path]:
    """The source's file or folder. Any failure to read it is a UserError that names it."""
    path = resolve(source)
    with errors_about(title_of(source)):
        try:
            if not path.exists():
                raise UserError(f"There is no such file or folder: {path.absolute()}")
            if not (path.is_dir() or path.is_file()):
                raise UserError("Not an ordinary file or folder.")
            yield path
        except OSError as error:
            raise UserError(f"{error.strerror or error}.") from error


def unpacked(content: bytes) -> bytes:
    """The content of a gzip or bzip2 file; any other content as it is."""
    if content[:3] == b"\x1f\x8b\x08":
        opener = gzip.open
    elif content[:3] == b"BZh" and content[4:10] == b"1AY&SY":
        opener = bz2.open  # type: ignore[assignment]
    else:
        return content
    with reading("a compressed file"), opener(io.BytesIO(content)) as stream:
        parts, size = [], 0
        while part := stream.read(1 << 22):
            parts.append(part)
            size += len(part)
            limits.check_file(size)
    return b"".join(parts)


def as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 with no mark at either end, and the encoding that gave it."""
    import chardet

    # The start of plain ASCII says as much as all of it.
    is_ascii = content.isascii()
    sample = content[:100_000] if is_ascii else content
    name = encoding or chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, compat_names=False
    ).get("encoding")
    # chardet names none for text with many control characters, which saved studies may refer to.
    name = "utf-8" if name in (None, "ascii") else str(name)
    try:
        if not (is_ascii and name == "utf-8"):
            content = content.decode(name).encode()
        content = content.removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a\0")
        if b"\0" not in content:
            return content, name
    except LookupError:
        raise UserError(f"There is no encoding {name!r}. Try utf-8 or cp1252.") from None
    except ValueError:
        pass
    raise UserError(
        f"Not a table in {encoding or 'a usual encoding'}. If it is text, name its encoding, such "
        "as utf-16-le or shift_jis. Images open as a folder or a zip file."
    )


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, with plain line ends, and the encoding that gave it."""
    content, name = as_utf8(content, encoding)
    return re.sub(r"\r+\n?", "\n", content.decode()), name


def stored_bytes(path: Path) -> bytes:
    limits.check_file(path.stat().st_size)
    return path.read_bytes()


def read_file(path: Path) -> bytes:
    return unpacked(stored_bytes(path))


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(entry.file_size for entry in archive.infolist())


def stamp_of(stat: os.stat_result) -> tuple[int, ...]:
    """A file's size and times. A file that was just written gets a stamp that never matches."""
    now, written = time.time_ns(), stat.st_mtime_ns
    return stat.st_size, written, stat.st_ctime_ns, now if abs(now - written) < SETTLING_NS else 0


def file_state(path: Path) -> str:
    """Text that changes whenever the file does."""
    return ascii(stamp_of(path.stat()))


def _is_clutter(part: str) -> bool:
    return part.startswith((".", "~$")) or part.lower() in _CLUTTER


class Files(ABC):
    """Names are relative, with forward slashes. Any thread may read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # For each file, its size and then whatever else changes when its content does.
        self.stamps: dict[str, tuple[int, ...]] = {}
        self.skipped: list[Skipped] = []
        self.read_failed = False

    @abstractmethod
    def _open(self, name: str) -> IO[bytes]: ...

    def names(self) -> list[str]:
        return sorted(sorted(self.stamps), key=natural_key)

    @cached_property
    def state(self) -> str:
        """Text that changes whenever any of the files does."""
        # marshal version 2 writes equal values as equal bytes, and is much faster than `ascii`.
        return hashlib.sha256(marshal.dumps(self.stamps, 2)).hexdigest()

    def read(self, name: str) -> bytes:
        if name not in self.stamps:
            raise UserError("There is no such file.")
        limits.check_file(self.stamps[name][0])
        with self.stream(name) as stream:
            content = stream.read()
        return unpacked(content)

    @contextmanager
    def stream(self, name: str) -> Iterator[IO[bytes]]:
        """The file as it is stored. Any failure is a UserError."""
        try:
            with reading("a file"), self._open(name) as stream:
                yield stream
        except UserError:
            self.read_failed = True
            raise


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Whether it is a Windows junction, a link that Python reports as a plain folder."""
    return bool(getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0))


class _Folder(Files):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._root = f"{path}{os.sep}"
        waiting, links, seen = [("", os.path.realpath(path))], list[tuple[str, str]](), set[str]()
        # Links come last, so that a folder that is reached twice goes by its own name.
        while waiting or links:
            prefix, real = (waiting or links).pop()
            if real in seen:
                continue
            seen.add(real)
            for entry in self._entries(prefix):
                name = prefix + entry.name
                try:
                    if entry.is_dir(follow_symlinks=False) and not _is_junction(entry):
                        waiting.append((name + "/", real + os.sep + entry.name))
                    elif entry.is_dir():
                        links.append((name + "/", os.path.realpath(entry)))
                    elif entry.is_file():
                        self.stamps[name] = stamp_of(entry.stat())
                    else:
                        self.skipped.append(Skipped(name, "A broken link, or not a file."))
                except OSError as error:
                    self.skipped.append(Skipped(name, f"{error.strerror}."))

    def _entries(self, prefix: str) -> Iterator[os.DirEntry[str]]:
        try:
            with os.scandir(self._root + prefix) as entries:
                for count, entry in enumerate(entries):
                    if count % 256 == 0:
                        limits.check(len(self.stamps), limits.MAX_FILES, "files")
                        checkpoint("Listing files", len(self.stamps), 0)
                    if not _is_clutter(entry.name):
                        yield entry
        except OSError as error:
            if not prefix:
                raise
            self.skipped.append(Skipped(prefix, f"{error.strerror}."))

    def _open(self, name: str) -> IO[bytes]:
        # A Path for each of 33,000 files costs more than opening them.
        return open(self._root + name, "rb", buffering=0)  # noqa: PTH123


class ListedFiles(Files):
    """Files by their paths as a list gives them: absolute, or from the folder `path`.

    If the list may have been `moved` from another folder or machine, the end of a path is enough.
    """

    def __init__(self, path: Path, names: Iterable[str], moved: bool = False) -> None:
        super().__init__(path)
        self._places: dict[str, Path] = {}
        for count, name in enumerate(dict.fromkeys(names)):
            if count % 256 == 0:
                checkpoint("Listing files", count, 0)
            parts = Path(name.replace("\\", "/")).parts[-_DEEPEST:]
            places = (path.joinpath(*parts[start:]) for start in range(len(parts) if moved else 1))
            place = next(filter(os.path.isfile, places), None)
            if place:
                self._places[name], self.stamps[name] = place, stamp_of(place.stat())

    def _open(self, name: str) -> IO[bytes]:
        return self._places[name].open("rb")


class HeldFiles(Files):
    """Files that are in memory, such as the images in a table's cells."""

    def __init__(self, names: Iterable[str], contents: Iterable[bytes]) -> None:
        super().__init__(Path())
        self.contents = dict(zip(names, contents, strict=True))
        self.stamps = {name: (len(each), zlib.crc32(each)) for name, each in self.contents.items()}

    def _open(self, name: str) -> IO[bytes]:
        return io.BytesIO(self.contents[name])


class _Zip(Files):
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        super().__init__(path)
        limits.check(len(archive.infolist()), limits.MAX_FILES, "files")
        limits.check(unpacked_size(archive), limits.MAX_ZIP_BYTES, "bytes unpacked")
        self._archive = archive
        found = {}
        for entry in archive.infolist():
            name = _zip_name(entry)
            parts = tuple(part for part in name.split("/") if part not in ("", "."))
            if parts and not name.endswith("/") and not any(map(_is_clutter, parts)):
                if entry.flag_bits & 1:
                    raise UserError("The zip file has a password. Unpack it and open the folder.")
                found[parts] = entry
        # A zipped folder reads as the folder itself does.
        wrapped = len({parts[0] for parts in found}) == 1 and min(map(len, found)) > 1
        self._members = {"/".join(parts[wrapped:]): entry for parts, entry in found.items()}
        self.stamps = {name: (e.file_size, e.CRC) for name, e in self._members.items()}

    def _open(self, name: str) -> IO[bytes]:
        return self._archive.open(self._members[name])


def _zip_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAMES:
        # macOS writes UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


@contextmanager
def open_files(path: Path) -> Iterator[Files]:
    if path.is_dir():
        yield _Folder(path)
        return
    # Given an open file, ZipFile never closes it, whichever thread finishes reading first.
    with path.open("rb") as stream:
        with reading("a zip file"):
            archive = zipfile.ZipFile(stream)
        yield _Zip(path, archive)
