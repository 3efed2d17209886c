"""Samples as a study file holds them: written out in full, so that reading guesses nothing.

It is a zip file with an index, a file of arrays, and any photos. Study files hold these, so every
later version must read them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import msgspec
import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data import features
from rnca_gui.data.dataset import (
    MISSING,
    Column,
    Dataset,
    Labels,
    PhotoFiles,
    RawImages,
    checksum_of,
)
from rnca_gui.data.labels import as_labels, require_name
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.array_files import read_npz, write_npz
from rnca_gui.data.readers.files import open_files, reading, unpacked_size
from rnca_gui.data.readers.folders import Catalogue, folder_dataset
from rnca_gui.data.readers.grid import distinct_names
from rnca_gui.data.readers.pixels import image_rows, unresized_hashes
from rnca_gui.data.readers.roles import choose_subject
from rnca_gui.data.source import NO_COLUMN, Alignment, Source, title_of
from rnca_gui.errors import UserError

# Hidden, so that the zip file's only visible files are its photos.
INDEX, ARRAYS = ".rnca/index.json", ".rnca/arrays.npz"
PHOTOS = "photos/"


@dataclass(frozen=True)
class _Index:
    names: tuple[str, ...]
    label: str
    subject: str | None
    # The classes of each label, and of each column that does not hold numbers.
    labels: dict[str, tuple[str, ...]]
    columns: dict[str, tuple[str, ...] | None]
    features: tuple[str, ...]
    understood: dict[str, str]
    raw_images: RawImages | None
    # The choices under which `order` and `originals` were found.
    group_copies: bool | None
    without: tuple[str, ...]


def write_packed(path: Path, dataset: Dataset) -> None:
    """Images from arrays must have their own size. The same samples give the same bytes."""
    names = dataset.names
    if dataset.photos is not None:
        names = tuple(distinct_names([name.replace("\\", "/") for name in names]))
    index = _Index(
        names=names,
        label=dataset.default_label,
        subject=dataset.subject_column,
        labels={name: column.classes for name, column in dataset.labels.items()},
        columns={name: _classes(column) for name, column in dataset.columns.items()},
        features=dataset.feature_columns,
        understood=dict(dataset.understood),
        raw_images=dataset.raw_images,
        group_copies=dataset.source.group_copies,
        without=dataset.source.without,
    )
    with ZipFile(path, "w") as archive:
        archive.writestr(ZipInfo(INDEX), msgspec.json.encode(index))
        arrays = BytesIO()
        write_npz(arrays, _arrays(dataset))
        archive.writestr(ZipInfo(ARRAYS), arrays.getbuffer())
        if dataset.photos is not None:
            _write_photos(archive, dataset.photos, names)


def packed_dataset(path: Path, source: Source, alignment: Alignment) -> Dataset:
    with reading("a study's samples"), ZipFile(path) as archive:
        limits.check(unpacked_size(archive), limits.MAX_ZIP_BYTES, "bytes unpacked")
        index = msgspec.json.decode(archive.read(INDEX), type=_Index)
        arrays, _ = read_npz(BytesIO(archive.read(ARRAYS)))
        _check(index, arrays)
    labels = {
        name: Labels(classes, codes.astype(np.int64))
        for (name, classes), codes in zip(index.labels.items(), arrays["labels"], strict=True)
    }
    source = source.replace(
        label=source.label or index.label, subject=source.subject or index.subject or NO_COLUMN
    )
    if "eyes" not in arrays:
        return _from_arrays(index, arrays, labels, source, alignment)
    eyes = arrays["eyes"].astype(np.float64)
    found = Catalogue(list(index.names), labels, eyes, index.understood, [], [], [], [], [])
    with open_files(path) as files:
        absent = set(index.names) - set(files.stamps)
        if absent:
            raise UserError(f"It is damaged: {min(absent)} is missing.")
        return folder_dataset(found, files, source, alignment)


def _classes(column: Column) -> tuple[str, ...] | None:
    return column.classes if isinstance(column, Labels) else None


def _arrays(dataset: Dataset) -> dict[str, Array]:
    count = len(dataset)
    arrays = {
        "labels": _stacked(dataset.labels.values(), count),
        "columns": _stacked(dataset.columns.values(), count),
    }
    if dataset.photos is not None:
        return {**arrays, "eyes": dataset.photos.eyes}
    hashes = dataset.photo_hashes
    further = {
        "thumbnails" if dataset.image_shape is None else "images": dataset.stored_pictures,
        "order": dataset.order,
        "originals": dataset.originals,
        "photo_hashes": None if hashes is None else hashes.view(np.int64),
    }
    return arrays | {name: array for name, array in further.items() if array is not None}


def _stacked(columns: Iterable[Column], count: int) -> Array:
    """One row for each column, in the smallest type that holds every value exactly."""
    rows = [column.codes if isinstance(column, Labels) else column for column in columns]
    values = np.array(rows, np.float64).reshape(len(rows), count)
    for kind in (np.int16, np.float32):
        with np.errstate(invalid="ignore"):
            narrow = values.astype(kind)
        if np.array_equal(narrow, values, equal_nan=True):
            return narrow
    return values


def _write_photos(archive: ZipFile, photos: PhotoFiles, names: tuple[str, ...]) -> None:
    with open_files(photos.path) as files:
        for done, (name, file) in enumerate(zip(names, photos.names, strict=True)):
            checkpoint("Gathering the photos", done, len(names))
            if file not in files.stamps:
                raise UserError(f"{name} is no longer in {photos.path.name}.")
            archive.writestr(ZipInfo(PHOTOS + name), files.read(file))


def _check(index: _Index, arrays: dict[str, Array]) -> None:
    count = len(index.names)
    shapes = {
        "labels": (len(index.labels), count),
        "columns": (len(index.columns), count),
        "eyes": (count, 4),
        "order": (count,),
        "originals": (count,),
        "photo_hashes": (count,),
    }
    for name, array in arrays.items():
        if name in shapes:
            sound = array.shape == shapes[name] and array.dtype.kind in "if"
        else:
            are_images = array.ndim == 3 or array.shape[3:] == (3,)
            sound = are_images and len(array) == count and array.dtype == np.uint8
        if not sound or (name != "columns" and not array.size):
            raise ValueError(f"the array {name} has the wrong shape or type")
    all_classes = [*index.labels.values(), *index.columns.values()]
    for classes, codes in zip(all_classes, [*arrays["labels"], *arrays["columns"]], strict=True):
        if classes is not None and not np.isin(codes, np.arange(MISSING, len(classes))).all():
            raise ValueError("a sample has no such class")
    rows = np.arange(count)
    is_order = np.array_equal(np.sort(arrays.get("order", rows)), rows)
    if not (is_order and np.isin(arrays.get("originals", rows), rows).all()):
        raise ValueError("the order of the rows is wrong")


def _from_arrays(
    index: _Index,
    arrays: dict[str, Array],
    labels: dict[str, Labels],
    source: Source,
    alignment: Alignment,
) -> Dataset:
    columns: dict[str, Column] = {}
    for (name, classes), row in zip(index.columns.items(), arrays["columns"], strict=True):
        is_text = classes is not None
        columns[name] = (
            Labels(classes or (), row.astype(np.int64)) if is_text else row.astype(float)
        )
    label = require_name(source.label or "", {**labels, **columns}, "label")
    subject = choose_subject(source, {**labels, **columns})
    for role in (label, subject):
        if role is not None and role not in labels:
            labels[role] = as_labels(columns[role])
    images, shape = arrays.get("images"), None
    if images is None:
        # As in any table, a column that is no longer the label is a feature.
        wanted = {*index.features, index.label, *source.keep} - {label, subject}
        wanted -= set(source.ignore or ())
        used = {name: column for name, column in columns.items() if name in wanted}
        if not used:
            raise UserError("No column is left as a feature.")
        names = features.feature_names(used)
        limits.check_table(len(index.names), len(names))
        values = features.encode(list(used.values()), list(used.values()))
        unchanged = tuple(used) == index.features
    else:
        used = {name: columns[name] for name in index.features if name in columns}
        values, shape = image_rows(images, alignment)
        names, unchanged = (), shape == images.shape[1:]
    hashes = arrays.get("photo_hashes")
    dataset = Dataset(
        name=title_of(source),
        values=values,
        image_shape=shape,
        feature_names=names,
        names=index.names,
        labels=labels,
        default_label=label,
        subject_column=subject,
        checksum=checksum_of(values, names, labels),
        columns=columns,
        feature_columns=tuple(used),
        raw_images=index.raw_images,
        unresized_hashes=unresized_hashes(images, shape),
        understood={"format": "Samples", **index.understood},
        thumbnails=arrays.get("thumbnails"),
        photo_hashes=None if hashes is None else hashes.astype(np.uint64),
    )
    if unchanged and (source.group_copies, source.without) == (index.group_copies, index.without):
        # What was left out had a part in deciding these, and they decide the split.
        found = {
            name: arrays[name].astype(np.int64) for name in ("order", "originals") if name in arrays
        }
        return replace(dataset, order=found.get("order"), originals=found.get("originals"))
    return dataset
