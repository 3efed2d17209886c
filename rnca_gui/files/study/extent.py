"""The files that make up a data set, and their checksum."""

import hashlib
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.loading import names_images
from rnca_gui.data.readers.files import open_files, read_file, stamp_of
from rnca_gui.data.readers.formats import TABLE_SUFFIXES, read_grid
from rnca_gui.data.source import FeaturesFile, Source
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import Stamp

CHUNK_BYTES = 1 << 22

# By path, size and times, so that saving again does not read thousands of photos again.
_digests: dict[tuple[Path, tuple[int, ...]], str] = {}


@dataclass(frozen=True)
class Extent:
    path: Path
    # None for a single file. For a table that lists photos or one file of a pair, its folder.
    folder: Path | None = None
    # The files that reading may look at: the folder's images, tables and eye files, or the pair.
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: Source) -> "Extent":
        from rnca_gui.data.readers.pairs import pair_of

        path = Path(source.path)
        if not (path.is_dir() or path.is_file()):
            raise UserError(f"There is no such file or folder: {path}")
        if isinstance(source, FeaturesFile) and path.is_file():
            return cls(path)
        if path.is_file():
            pair = pair_of(path)
            if pair:
                return cls(path, path.parent, tuple(pair))
            if not _lists_images(source):
                return cls(path)
        return cls.of_folder(path, source)

    @classmethod
    def of_folder(cls, path: Path, source: Source, *, pairs: bool = True) -> "Extent":
        """`path` is the folder, or a table in it. With `pairs`, a pair of files stands alone."""
        from rnca_gui.data.readers.catalogue import list_images
        from rnca_gui.data.readers.pairs import pair_among

        folder = path if path.is_dir() else path.parent
        with open_files(folder) as files:
            found = list_images(files, source)
            pair = pair_among(files.stamps, found.images) if pairs else ()
            unused = {entry.name for entry in found.skipped}
            used = pair or [name for name in files.names() if name not in unused]
            return cls(path, folder, tuple(used))

    def stamp(self) -> Stamp:
        if self.folder is None:
            return Stamp(digest_of(self.path))
        lines = []
        for index, name in enumerate(self.names):
            checkpoint(f"Checking {self.folder.name}", index, len(self.names))
            try:
                digest = digest_of(self.folder / name)
            except OSError:
                continue  # The readers skip it too.
            lines.append(f"{portable(name)}\t{digest}\n".encode())
        return Stamp(hashlib.sha256(b"".join(sorted(lines))).hexdigest(), self.path.is_dir())


def _lists_images(source: Source) -> bool:
    path = Path(source.path)
    if not path.name.lower().endswith(TABLE_SUFFIXES):
        return False
    try:
        return names_images(path, read_grid(read_file(path), source))
    except UserError:
        return False


def portable(name: str) -> str:
    """Normalise a file name: systems encode accents differently, and some allow invalid Unicode."""
    return unicodedata.normalize("NFC", name).encode(errors="replace").decode()


def digest_of(path: Path) -> str:
    stat = path.stat()
    key = (path, stamp_of(stat))
    if key not in _digests:
        digest = hashlib.sha256()
        with path.open("rb") as stream:
            while chunk := stream.read(CHUNK_BYTES):
                digest.update(chunk)
                if len(chunk) == CHUNK_BYTES:
                    checkpoint(f"Checking {path.name}", stream.tell(), stat.st_size)
        _digests[key] = digest.hexdigest()
    return _digests[key]
