"""Opens any path as samples, with its side tables attached.

Readers that need Pillow or Polars are imported late, so that the window starts fast.
"""

import io
import os
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data import in_memory
from rnca_gui.data.dataset import MISSING, Dataset, Skipped
from rnca_gui.data.encoding.encoder import Encoder
from rnca_gui.data.joining import Finder, heads_names, join
from rnca_gui.data.readers.annotations import (
    NOT_READ,
    is_plainly_table,
    named_as_image,
    named_as_table,
)
from rnca_gui.data.readers.array_files import (
    NPY_START,
    array_files,
    arrays_beside,
    named_as_array,
    read_arrays,
    read_npz,
)
from rnca_gui.data.readers.arrays import MATLAB, array_samples, why_skipped
from rnca_gui.data.readers.files import (
    UNREAD_ARCHIVES,
    Files,
    errors_about,
    file_state,
    open_files,
    opening,
    read_file,
    read_hashed,
    reading,
)
from rnca_gui.data.readers.matlab import is_mat, read_mat
from rnca_gui.data.readers.packed import packed_samples
from rnca_gui.data.readers.projector import projector_pair, projector_samples
from rnca_gui.data.samples import Samples
from rnca_gui.data.source import PACKED_SUFFIX, Alignment, Source, resolve
from rnca_gui.errors import UserError

if TYPE_CHECKING:
    from rnca_gui.data.readers.grid import Grid, IsData

_NUMPY = "NumPy arrays"
# A preview or a sprite sheet may lie beside a pair. More images than these are the data.
_MOST_IMAGES = 3
_MOST_TABLES = 20


@contextmanager
def opened(
    source: Source, alignment: Alignment, encoder: Encoder | None = None
) -> Iterator[Samples]:
    """The samples, whose photos can be read within the block. `encoder` is that of training."""
    with opening(source) as path, ExitStack() as stack:
        samples = Reader(source, stack, encoder).read(path)
        if source.label_table is not None and "label_table" not in samples.understood:
            _add_label_table(samples, source)
        if source.features_file or samples.photos:
            samples = _with_features(samples, source, alignment)
        yield samples


class Reader:
    """Reads the samples of one Source. The `stack` keeps their zip file open."""

    def __init__(self, source: Source, stack: ExitStack, encoder: Encoder | None = None) -> None:
        self._source, self._stack = source, stack
        self._is_data = encoder.is_data if encoder else None
        self._like = encoder.format if encoder else None

    def read(self, path: Path) -> Samples:
        held = in_memory.held(path)
        if held is not None:
            return held
        names = pair_of(path) if path.is_file() else ()
        if names:
            return self.pair(names, lambda name: read_file(path.with_name(name)), path.parent)
        state, kind = file_state(path), kind_of(path)
        if kind == "table":
            return self._table(path)
        if kind == "files":
            files = self._stack.enter_context(open_files(path))
            is_packed = path.is_file() and path.name.endswith(PACKED_SUFFIX)
            samples = packed_samples(files, self._source) if is_packed else self.files(files)
            # A label table from elsewhere is not among the files.
            is_whole = self._source.label_table in (None, *files.stamps)
            samples.state = (files.state if path.is_dir() else state) if is_whole else ""
            return samples
        found = read_mat(path) if kind == MATLAB else read_npz(path)
        samples = array_samples(found, kind, self._source, path.parent, self._like)
        samples.state = state
        return samples

    def pair(self, names: Sequence[str], read: Callable[[str], bytes], folder: Path) -> Samples:
        if not named_as_array(names[0]):
            return projector_samples(read(names[0]), read(names[1]), self._source)
        kind = _NUMPY if ".npy" in names[0].lower() else "idx files"
        return array_samples(read_arrays(names, read), kind, self._source, folder, self._like)

    def files(self, files: Files) -> Samples:
        """A folder's images; or else its arrays, or its tables."""
        from rnca_gui.data.readers.folders import folder_samples, unused_table
        from rnca_gui.data.readers.layout import EXPORTED, exports, strays_note

        source = self._source
        samples = folder_samples(files, source)
        pair = pair_among(files.stamps, samples.names if samples else ())
        if samples and not pair:
            return samples
        exported = exports(files, source)
        names = [
            name for name in files.names() if name not in (*pair, *exported, source.label_table)
        ]
        if pair:
            samples = self.pair(pair, files.read, files.path)
            unused = dict.fromkeys(names, NOT_READ)
        else:
            from rnca_gui.data.readers.parts import folder_table

            samples, unused = folder_table(files, names, source, self._is_data)
        skipped = list(map(Skipped, unused, unused.values()))
        samples.warnings += [unused_table(s, source) for s in skipped if is_plainly_table(s.name)]
        samples.skipped += skipped + [Skipped(name, EXPORTED) for name in sorted(exported)]
        if exported:
            samples.notes.append(strays_note(exported))
        return samples

    def _table(self, path: Path) -> Samples:
        from rnca_gui.data.readers.columns import grid_samples

        grid, sha256 = self.grid(path)
        if names_images(path, grid):
            source = self._source.replace(label_table=self._source.label_table or path.name)
            samples = Reader(source, self._stack).read(path.parent)
            samples.title = path.resolve().parent.name
            return samples
        samples = grid_samples(grid, self._source)
        samples.sha256 = sha256
        return samples

    def grid(self, path: Path, is_data: "IsData | None" = None) -> tuple["Grid", str]:
        """With the hash of its file."""
        from rnca_gui.data.readers.formats import read_grid

        content, sha256 = read_hashed(path)
        if is_photo(path, content):
            raise UserError("This is one image. Open the folder that holds them all.")
        return read_grid(content, self._source, is_data or self._is_data), sha256


def is_photo(path: Path, content: bytes) -> bool:
    if not (named_as_image(path.name) or b"\0" in content[:1000]):
        return False
    from rnca_gui.data.readers.images import is_image

    return is_image(io.BytesIO(content))


def kind_of(path: Path) -> str:
    if path.is_dir():
        return "files"
    with path.open("rb") as stream:
        head = stream.read(512)
    if not head:
        raise UserError("The file is empty.")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with reading("a zip file"), zipfile.ZipFile(path) as archive:
            names = archive.namelist()
        # A zipped folder of .npy files reads as the folder does.
        zipped = path.suffix != ".npz" and any("/" in n for n in names)
        if names and all(name.endswith(".npy") for name in names) and not zipped:
            return _NUMPY
        return "table" if {"[Content_Types].xml", "content.xml"}.intersection(names) else "files"
    if head.startswith(NPY_START):
        raise UserError(
            "This is one array. Name it X.npy, and put its labels beside it as y.npy. If it holds "
            "the features of photos, open the photos, and choose it as their Features."
        )
    if path.name.lower().endswith(UNREAD_ARCHIVES):
        raise UserError("Unpack this archive, and open the folder.")
    return MATLAB if is_mat(path, head) else "table"


def names_images(path: Path, grid: "Grid") -> bool:
    """Whether the table at `path` lists images beside it, in which case the folder is loaded."""
    cells = (cell for column in grid.cells.values() for cell in column[:5] if isinstance(cell, str))
    names = (cell.replace("\\", "/") for cell in cells if named_as_image(cell))
    # Unlike Path.is_file, os.path.isfile does not raise on an invalid file name.
    return any(os.path.isfile(path.parent / name) for name in names)  # noqa: PTH113


def pair_among(names: Collection[str], images: Collection[str]) -> Sequence[str]:
    """The files of a folder or a zip file that make up such a data set, if it is one."""
    if len(images) > _MOST_IMAGES:
        return ()
    return projector_pair(names) or array_files(names)


def pair_of(path: Path) -> Sequence[str]:
    """The files in its folder that make up one data set with this file, itself included."""
    is_array = named_as_array(path.name)
    if not (is_array or path.suffix.lower() == ".tsv"):
        return ()
    names = []
    # A file may be readable in a folder that cannot be listed.
    with suppress(PermissionError), os.scandir(path.parent) as entries:
        names = [entry.name for entry in entries if entry.is_file() and entry.name[0] != "."]
    return arrays_beside(path, names) if is_array else projector_pair(names, path.name) or ()


def read_side(path: Path, content: bytes, source: Source) -> Samples:
    """A table or arrays that go with other samples. The format is recognised by the content."""
    from rnca_gui.data.readers.columns import grid_samples
    from rnca_gui.data.readers.formats import read_grid

    with errors_about(path.name):
        if not content:
            raise UserError("The file is empty.")
        if is_mat(path, content):
            found = read_mat(path)
        elif content.startswith(NPY_START):
            found = read_arrays(["the array"], lambda _: content)
        elif content.startswith(b"PK\x03\x04") and b".npy" in content[:300]:
            found = read_npz(io.BytesIO(content))
        else:
            return grid_samples(read_grid(content, source), source)
        lost = [each for each in found[1] if heads_names(each.name)]
        if lost:
            # Without the names, the rows would be matched by their order.
            raise UserError(why_skipped(lost))
        return array_samples(found, _NUMPY, Source(features=path.name, pixels="no"), path.parent)


def _add_label_table(samples: Samples, source: Source) -> None:
    from rnca_gui.data.side_tables import add_labels

    path = source.label_file
    if samples.photos and "labels_from" in samples.understood:
        return
    if path is None or not path.is_file():
        raise UserError(f"There is no table {source.label_table}.")
    add_labels(samples, read_side(path, read_file(path), source), path.name)
    samples.state = samples.sha256 = ""
    samples.understood["labels_from"] = "table"


def _with_features(samples: Samples, source: Source, alignment: Alignment) -> Samples:
    """Those of a file that the user names; or of a table among the photos, if it was opened."""
    from rnca_gui.data.side_tables import with_features

    chosen = source.label_table or samples.title
    is_opened = source.features is None and chosen and samples.feature_tables
    is_own = "labels_from" in samples.understood and (is_opened or source.features == source.path)
    if source.features_file:
        path = resolve(source.features_file)
        if not path.is_file():
            raise UserError(f"There is no file of features at {path.absolute()}")
        content, samples.features_sha256 = read_hashed(path)
    elif samples.photos and is_own:
        table = samples.understood.get("label_table") if chosen else None
        name = next(iter(samples.feature_tables), table)
        if name is None:
            raise UserError("No table among the images holds features. Name the file that does.")
        path, content = samples.photos.files.path / name, samples.photos.files.read_table(name)
    else:
        return samples
    side = read_side(path, content, source)
    beside = partial(_order_beside, path, side.count)
    return with_features(samples, side, path.name, source, alignment, beside)


def _order_beside(features: Path, count: int, names: Sequence[str]) -> Sequence[str]:
    """The photos in the order of a table beside the features, if just one has a row for each."""
    from rnca_gui.data.readers.label_tables import read_side_table

    orders, find = set(), Finder(names).find
    with suppress(OSError):
        tables = (p for p in features.parent.iterdir() if p != features and named_as_table(p.name))
        for path in sorted(tables)[:_MOST_TABLES]:
            with suppress(UserError, OSError):
                side = read_side_table(read_file(path), Source(), find)
                joined = join(names, side, path.name, find) if side.count == count else None
                if joined and 2 * (joined.rows != MISSING).sum() > min(count, len(names)):
                    orders.add(tuple(joined.listed))
    return orders.pop() if len(orders) == 1 else ()


def photo_files(dataset: Dataset) -> Iterator[bytes]:
    """The file of each of its photos, if it has any, without its metadata."""
    if dataset.photos is not None:
        from rnca_gui.data.readers.metadata import without_metadata

        with opened(dataset.source, Alignment()) as samples:
            assert samples.photos is not None
            for name in dataset.photos.names:
                with errors_about(name):
                    yield without_metadata(samples.photos.files.read(name))


def original(source: Source, name: str) -> Array:
    """The upright photo of a sample, in which `Dataset.eyes` are coordinates."""
    from rnca_gui.data.readers.images import Photo

    path = resolve(source) / name
    if os.path.isfile(path):  # noqa: PTH113
        return np.asarray(Photo(read_file(path)).picture())
    with opened(source, Alignment()) as samples:
        names = samples.row_names("image")
        if samples.photos is None or name not in names:
            raise UserError(f"{name} is no longer there.")
        stored = samples.photos.names[names.index(name)]
        return np.asarray(Photo(samples.photos.files.read(stored)).picture())
