"""Opens any data. Readers that need Pillow are imported late, so that the window starts fast."""

import dataclasses
import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rnca_gui.data.audit.copies import arranged
from rnca_gui.data.audit.mending import mended
from rnca_gui.data.dataset import Dataset, Origin, Skipped
from rnca_gui.data.labels import listing
from rnca_gui.data.own_split import with_own_split
from rnca_gui.data.readers.annotations import named_as_image
from rnca_gui.data.readers.array_files import (
    NPY_START,
    array_files,
    arrays_beside,
    arrays_of,
    named_as_array,
    read_arrays,
)
from rnca_gui.data.readers.arrays import MATLAB, array_dataset
from rnca_gui.data.readers.files import (
    Files,
    file_state,
    open_files,
    opening,
    read_file,
    reading,
    stored_bytes,
    unpacked,
)
from rnca_gui.data.readers.formats import TABLE_SUFFIXES, read_grid
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.tables import projector_grid, projector_pair, table_dataset
from rnca_gui.data.source import PACKED_SUFFIX, SAMPLES, Alignment, Source, resolve, title_of
from rnca_gui.errors import UserError

if TYPE_CHECKING:
    from rnca_gui.data.readers.folders import Catalogue

_PAPER_ALIGNMENT = Alignment()
_UNREAD_ARCHIVES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".7z", ".7z.001", ".rar")
_ARCHIVES = (".zip", *_UNREAD_ARCHIVES)


def load(source: Source, alignment: Alignment = _PAPER_ALIGNMENT) -> Dataset:
    """The data as it is read, with its leaks mended."""
    read = partial(load_unmended, alignment=alignment)
    return mended(read(source), source, read)


def load_unmended(source: Source, alignment: Alignment = _PAPER_ALIGNMENT) -> Dataset:
    """Read a folder, a zip file, arrays or a table."""
    if source.path in SAMPLES and source.label is None and source.labels_from == "auto":
        source = source.replace(label=SAMPLES[source.path].label)
    with opening(source) as path:
        dataset = arranged(with_own_split(_read_with_features(path, source, alignment), source))
    # Read-only, because several studies may share this array.
    dataset.values.flags.writeable = False
    return dataset


def _read_with_features(path: Path, source: Source, alignment: Alignment) -> Dataset:
    named = source.features_file
    if named is None:
        return _read(path, source, alignment)
    from rnca_gui.data.readers.feature_files import array_features, read_features
    from rnca_gui.data.readers.own_features import with_features

    file = resolve(named)
    if not file.is_file():
        raise UserError(f"There is no file of features at {file.absolute()}")
    stored = stored_bytes(file)
    if _is_mat(file, stored):
        features = array_features(file.name, arrays_of(file), [])
    else:
        features = read_features(file.name, unpacked(stored), source)
    pictures = partial(_read, path, alignment=_PAPER_ALIGNMENT)
    dataset = with_features(features, pictures, source)
    assert dataset.origin is not None
    sha256 = hashlib.sha256(stored).hexdigest()
    return dataclasses.replace(
        dataset,
        origin=dataclasses.replace(dataset.origin, source=source),
        features_origin=Origin(named, alignment, sha256, sha256),
    )


def _read(path: Path, source: Source, alignment: Alignment) -> Dataset:
    def noted(dataset: Dataset, state: str = "", sha256: str = "") -> Dataset:
        origin = Origin(source, alignment, dataset.checksum, sha256, state)
        return dataclasses.replace(dataset, origin=origin)

    names = pair_of(path) if path.is_file() else ()
    if names:
        return noted(
            pair_dataset(names, lambda name: read_file(path.with_name(name)), source, alignment)
        )
    state = file_state(path)
    if path.is_file() and path.name.endswith(PACKED_SUFFIX):
        from rnca_gui.data.readers.own_features import THUMBNAILS
        from rnca_gui.data.readers.packed import packed_dataset

        size = alignment if source.features_file is None else THUMBNAILS
        return noted(packed_dataset(path, source, size), state)
    kind = "files" if path.is_dir() else kind_of(path)
    if kind == "files":
        with open_files(path) as files:
            if path.is_dir():
                # A label table from elsewhere is not among the files.
                state = files.state if source.label_table in (None, *files.stamps) else ""
            return noted(_read_files(files, source, alignment), state)
    if kind == "table":
        return noted(*_read_table(path, source, alignment))
    from rnca_gui.data.readers.own_features import npz_dataset

    if kind == "npz":
        return noted(npz_dataset(path, source, alignment), state)
    found = arrays_of(path)
    return noted(array_dataset(found, [], MATLAB, source, alignment), state)


def kind_of(path: Path) -> str:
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
            return "npz"
        return "table" if {"[Content_Types].xml", "content.xml"}.intersection(names) else "files"
    if head.startswith(NPY_START):
        raise UserError(
            "This is one array. Name it X.npy, and put its labels beside it as y.npy. If it holds "
            "the features of photos, open the photos, and choose it as their Features."
        )
    if path.name.lower().endswith(_UNREAD_ARCHIVES):
        raise UserError("Unpack this archive, and open the folder.")
    return "mat" if _is_mat(path, head) else "table"


def _is_mat(path: Path, head: bytes) -> bool:
    named = path.suffix.lower() == ".mat"
    return named or (head.startswith(b"MATLAB ") and b"MAT-file" in head[:512])


def _read_table(path: Path, source: Source, alignment: Alignment) -> tuple[Dataset, str, str]:
    """With the `state` and `sha256` of its Origin."""
    from rnca_gui.data.readers.images import is_image

    stored = stored_bytes(path)
    content = unpacked(stored)
    if (named_as_image(path.name) or b"\0" in content[:1000]) and is_image(io.BytesIO(content)):
        raise UserError("This is one image. Open the folder that holds them all.")
    grid = read_grid(content, source)
    if names_images(path, grid):
        with open_files(path.parent) as files:
            dataset = _read_files(files, source.replace(label_table=path.name), alignment)
        return (
            dataclasses.replace(dataset, name=title_of(Source(str(path.parent)))),
            files.state,
            "",
        )
    return table_dataset(grid, source, alignment), "", hashlib.sha256(stored).hexdigest()


def names_images(path: Path, grid: Grid) -> bool:
    """Whether the table at `path` lists images beside it, in which case the folder is loaded."""

    cells = (cell for column in grid.cells.values() for cell in column[:5])
    names = (cell.replace("\\", "/") for cell in cells if named_as_image(cell))
    # Unlike Path.is_file, os.path.isfile does not raise on an invalid file name.
    return any(os.path.isfile(path.parent / name) for name in names)  # noqa: PTH113


def _read_photos(found: "Catalogue", files: Files, source: Source, alignment: Alignment) -> Dataset:
    """A table of features among them is learned on if it was opened, or asked for."""
    from rnca_gui.data.readers.feature_files import read_features
    from rnca_gui.data.readers.folders import folder_dataset
    from rnca_gui.data.readers.own_features import THUMBNAILS, with_features

    tables, asked = found.feature_tables, source.features == source.path
    if not (asked or (source.features is None and tables and source.label_table)):
        size = alignment if source.features_file is None else THUMBNAILS
        return folder_dataset(found, files, source, size)
    name = next(iter(tables), source.label_table)
    if name is None:
        raise UserError("No table among the images holds features. Name the file that does.")
    content = files.read(name) if name in files.stamps else read_file(files.path / name)
    return with_features(
        read_features(Path(name).name, content, source),
        lambda plain: folder_dataset(found, files, plain, THUMBNAILS),
        source,
    )


def _read_files(files: Files, source: Source, alignment: Alignment) -> Dataset:
    from rnca_gui.data.readers.folders import catalogue_of
    from rnca_gui.data.readers.layout import EXPORTED, exports, strays_note

    found = catalogue_of(files, source)
    pair = pair_among(files.stamps, found.images if found else ())
    if pair:
        return pair_dataset(pair, files.read, source, alignment)
    if found:
        return _read_photos(found, files, source, alignment)
    exported = exports(files, source)
    names = [name for name in files.names() if name not in exported]
    tables = [name for name in names if name.lower().endswith(TABLE_SUFFIXES)]
    tables = [name for name in tables if not name.lower().endswith(".txt")] or tables
    if len(tables) != 1:
        advice = f" To read a table, open it by itself: {listing(tables)}." if tables else ""
        arrays = [name for name in names if name.lower().endswith((".npz", ".mat"))]
        if arrays:
            advice += f" To read a file of arrays, open it by itself: {listing(arrays)}."
        packed = [name for name in names if name.lower().endswith(_ARCHIVES)]
        if packed:
            advice = f" If they are in {listing(packed, 3)}, unpack that first.{advice}"
        raise UserError(f"There are no images in it.{advice}")
    try:
        grid = read_grid(files.read(tables[0]), source)
    except UserError as error:
        raise UserError(f"There are no images in it. {tables[0]}: {error}") from error
    grid.notes.append(f"There are no images in it, so its table was read: {tables[0]}.")
    if exported:
        grid.notes.append(strays_note(exported))
        grid.skipped += [Skipped(name, EXPORTED) for name in sorted(exported)]
    return table_dataset(grid, source, alignment)


# A preview or a sprite sheet may lie beside a pair. More images than these are the data.
_MOST_IMAGES = 3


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


def pair_dataset(
    names: Sequence[str], read: Callable[[str], bytes], source: Source, alignment: Alignment
) -> Dataset:
    if not named_as_array(names[0]):
        grid = projector_grid(read(names[0]), read(names[1]), source)
        return table_dataset(grid, source, alignment)
    kind = "NumPy arrays" if ".npy" in names[0].lower() else "idx files"
    return array_dataset(*read_arrays(names, read), kind, source, alignment)
