"""Samples as a study file holds them: written out in full, so that reading guesses nothing.

It is a zip file with an index, a file of arrays, and any photos. Study files hold these, so every
later version must read them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import msgspec
import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import MISSING, Column, Dataset, Labels
from rnca_gui.data.input_format import RawImages
from rnca_gui.data.labels import distinct_names
from rnca_gui.data.readers.array_files import read_npz, write_npz
from rnca_gui.data.readers.files import Files, reading
from rnca_gui.data.samples import Field, Photos, Samples
from rnca_gui.data.source import Source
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


def write_packed(path: Path, dataset: Dataset, photos: Iterable[bytes]) -> None:
    """`photos` are its files, if it has any. Images from arrays must have their own size.

    The same samples give the same bytes.
    """
    names = tuple(dataset.names)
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
        raw_images=dataset.format.images.raw if dataset.format.images else None,
        group_copies=dataset.source.group_copies,
        without=dataset.source.without,
    )
    with ZipFile(path, "w") as archive:
        archive.writestr(ZipInfo(INDEX), msgspec.json.encode(index))
        arrays = BytesIO()
        write_npz(arrays, _arrays(dataset))
        archive.writestr(ZipInfo(ARRAYS), arrays.getbuffer())
        for done, content in enumerate(photos):
            checkpoint("Gathering the photos", done, len(names))
            archive.writestr(ZipInfo(PHOTOS + names[done]), content)


def packed_samples(files: Files, source: Source) -> Samples:
    """`files` are those of the zip file."""
    with reading("a study's samples"), ZipFile(files.path) as archive:
        index = msgspec.json.decode(archive.read(INDEX), type=_Index)
        arrays, _ = read_npz(BytesIO(archive.read(ARRAYS)))
        _check(index, arrays)
    samples = Samples(
        len(index.names),
        names=index.names,
        images=arrays.get("images", arrays.get("thumbnails")),
        raw_images=index.raw_images,
        label=index.label,
        subject=index.subject,
        may_be_pixels=False,
        understood={"format": "Samples", **index.understood},
    )
    for (name, classes), codes in zip(index.labels.items(), arrays["labels"], strict=True):
        samples.labels[name] = Labels(classes, codes.astype(np.int64))
    for (name, texts), row in zip(index.columns.items(), arrays["columns"], strict=True):
        values = row.astype(float) if texts is None else Labels(texts, row.astype(np.int64))
        # As in any table, a column that is no longer the label is a feature.
        is_used = name in (*index.features, index.label) and "images" not in arrays
        samples.columns[name] = Field(values, "feature" if is_used else "name")
    for name, labels in samples.labels.items():
        samples.columns.setdefault(name, Field(labels, "label"))

    if "eyes" in arrays:
        absent = set(index.names) - set(files.stamps)
        if absent:
            raise UserError(f"It is damaged: {min(absent)} is missing.")
        samples.photos = Photos(files, index.names, arrays["eyes"].astype(np.float64))
        samples.understood["eyes"] = source.eyes
    if "photo_hashes" in arrays:
        samples.photo_hashes = arrays["photo_hashes"].astype(np.uint64)
    features = set(samples.with_role("feature")) - {source.label or index.label, source.subject}
    same_choices = (source.group_copies, source.without) == (index.group_copies, index.without)
    if (
        same_choices
        and not (source.keep or source.ignore)
        and features in (set(index.features), set())
    ):
        # What was left out had a part in deciding these, and they decide the split.
        samples.order, samples.originals = arrays.get("order"), arrays.get("originals")
    return samples


def _classes(column: Column) -> tuple[str, ...] | None:
    return column.classes if isinstance(column, Labels) else None


def _arrays(dataset: Dataset) -> dict[str, Array]:
    count = len(dataset)
    arrays = {
        "labels": _stacked(dataset.labels.values(), count),
        "columns": _stacked(dataset.columns.values(), count),
    }
    if dataset.photo_hashes is not None:
        # Corrections know a photo by its original file, which had metadata.
        arrays["photo_hashes"] = dataset.photo_hashes.view(np.int64)
    if dataset.photos is not None:
        return {**arrays, "eyes": dataset.photos.eyes}
    further = {
        "thumbnails" if dataset.image_shape is None else "images": dataset.stored_pictures,
        "order": dataset.order,
        "originals": dataset.originals,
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


def _check(index: _Index, arrays: dict[str, Array]) -> None:
    count = len(index.names)
    tables = {
        "labels": (len(index.labels), count),
        "columns": (len(index.columns), count),
        "eyes": (count, 4),
    }
    for name, array in arrays.items():
        if name in tables:
            sound = array.shape == tables[name] and array.dtype.kind in "if"
        elif name in ("images", "thumbnails"):
            are_images = array.ndim == 3 or array.shape[3:] == (3,)
            sound = are_images and len(array) == count and array.dtype == np.uint8
        else:
            sound = array.shape == (count,) and array.dtype.kind == "i"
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
