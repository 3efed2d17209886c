"""Arrays that hold features together with their images, or with the paths of their photos."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import Dataset, Skipped
from rnca_gui.data.labels import first_named, listing, plural, tidy
from rnca_gui.data.readers.array_files import read_npz
from rnca_gui.data.readers.array_names import CATEGORIES, IMAGE_PATHS, ROW_NAMES
from rnca_gui.data.readers.arrays import array_dataset, cell_text
from rnca_gui.data.readers.feature_columns import NAME_HEADERS
from rnca_gui.data.readers.feature_files import FEATURE_ARRAYS, is_matrix
from rnca_gui.data.readers.files import ListedFiles
from rnca_gui.data.readers.images import named_as_image
from rnca_gui.data.readers.own_features import HOW_TO_USE_PIXELS, THUMBNAILS
from rnca_gui.data.readers.pixels import as_images, image_rows
from rnca_gui.data.source import NO_FEATURES, Alignment, Source
from rnca_gui.errors import UserError

_IMAGE_ARRAYS = ("images", "thumbnails", "imgs", "faces", "photos", "pictures")
_NO_PHOTO = 128


def npz_dataset(path: Path, source: Source, alignment: Alignment) -> Dataset:
    """With features and pictures, the features are learned on. Any other file is read as it is."""
    arrays, skipped = read_npz(path)
    features, images, paths = _roles(arrays, source)
    names = () if paths is None else _texts(arrays[paths])

    def read(without: Sequence[str | None], source: Source = source) -> Dataset:
        rest = {name: array for name, array in arrays.items() if name not in without}
        return array_dataset(rest, skipped, "NumPy arrays", source, alignment)

    wanted = source.features in (None, source.path)
    if images is not None and not (wanted and features):
        # The names are of use only for matching the rows of another file.
        named = source.features not in (None, NO_FEATURES)
        dataset = read([features, paths if named else None])
        if named and len(names) == len(dataset):
            return replace(dataset, names=tuple(map(tidy, names)))
        return dataset
    if features is None or (images is None and paths is None):
        return read([])
    for name in filter(None, (images, paths)):
        if len(arrays[name]) != len(arrays[features]):
            raise UserError(
                f"{features} has {plural(len(arrays[features]), 'row')}, but {name} has "
                f"{len(arrays[name]):,}."
            )
    count, pictures = len(arrays[features]), arrays.pop(images or "", None)
    # Under this name, no other array is taken for the samples.
    key = features if features.lower() == "x" else "X"
    arrays[key] = _flat(arrays.pop(features))
    dataset = read([paths], source.replace(pixels="no"))
    if len(dataset) != count:
        # Its test part has arrays of its own, and so no pictures.
        return dataset
    notes = []
    thumbnails: Array | None
    if pictures is None:
        thumbnails, lost = photos_at(names, path.parent, source)
        if lost:
            shown = listing((entry.name[-40:] for entry in lost), 5)
            notes.append(
                f"No picture for {plural(len(lost), 'sample')}: {shown}. {lost[0].reason} Paths "
                f"are taken from the folder of {path.name}."
            )
        thumbnails = None if len(lost) == len(names) else thumbnails
    else:
        thumbnails = thumbnails_of(pictures)
        if source.features is None:
            notes.append(f"The array {features} is learned on. {HOW_TO_USE_PIXELS}")
    return replace(
        dataset,
        names=_without_common_folder(names) if len(set(names)) == count else dataset.names,
        notes=(*dataset.notes, *notes),
        understood={"format": dataset.understood["format"], "features": features},
        thumbnails=thumbnails,
        linked_thumbnails=pictures is None,
    )


def thumbnails_of(images: Array, resize: bool = False) -> Array:
    """A stack of images as grey (n, height, width) uint8. Small ones keep their size by default."""
    if images.ndim == 4 and images.shape[1] <= 4 < images.shape[3]:
        images = np.moveaxis(images, 1, -1)
    resize |= max(images.shape[1:3]) > 2 * THUMBNAILS.size
    rows, shape = image_rows(images, THUMBNAILS if resize else Alignment())
    return rows.reshape(-1, *shape)


def photos_at(paths: Sequence[str], folder: Path, source: Source) -> tuple[Array, list[Skipped]]:
    """Thumbnails of photos, whose paths start from `folder`. One that cannot be read is grey."""
    from rnca_gui.data.readers.faces import align_all

    files = ListedFiles(folder, paths)
    found = list(files.stamps)
    no_eyes, side = np.full((len(found), 4), np.nan), THUMBNAILS.size
    faces = align_all(files, found, no_eyes, False, THUMBNAILS)
    row_of = {name: row for row, name in enumerate(found) if faces.read[row]}
    thumbnails = np.full((len(paths), side, side), _NO_PHOTO, np.uint8)
    for index, name in enumerate(paths):
        if name in row_of:
            thumbnails[index] = faces.pixels[row_of[name]].reshape(side, side)
    reasons = {entry.name: entry for entry in (*files.skipped, *faces.skipped)}
    return thumbnails, [reasons[name] for name in paths if name not in row_of]


def _roles(
    arrays: Mapping[str, Array], source: Source
) -> tuple[str | None, str | None, str | None]:
    """The names of the arrays of features, of images and of paths."""
    features = first_named(FEATURE_ARRAYS, (n for n, a in arrays.items() if is_matrix(a)))
    stacks = (
        name
        for name, array in arrays.items()
        if array.dtype.kind in "biuf" and array.ndim in (3, 4) and not is_matrix(array)
    )
    images = first_named(_IMAGE_ARRAYS, stacks)
    if features and features.lower() in ("x", "fea"):
        # Under these names, many files hold their images flattened.
        rows = _flat(arrays[features])
        twice = images is not None and rows.shape[1] == math.prod(arrays[images].shape[1:])
        features = None if twice or as_images(rows, Source(), "rows") is not None else features
    texts = [
        name
        for name, array in arrays.items()
        if array.dtype.kind in "SU" and array.ndim == 1 and array.size
        if name not in (source.label, source.subject, ROW_NAMES) and not name.startswith(CATEGORIES)
        if name == IMAGE_PATHS or any(map(named_as_image, _texts(array[:20])))
    ]
    return features, images, first_named(NAME_HEADERS, texts) or next(iter(texts), None)


def _without_common_folder(paths: Sequence[str]) -> tuple[str, ...]:
    names = [tidy(path).replace("\\", "/") for path in paths]
    folders = [name.split("/")[:-1] for name in names]
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))))
    return tuple(name.split("/", shared)[-1] for name in names)


def _texts(array: Array) -> tuple[str, ...]:
    return tuple(map(cell_text, array.tolist()))


def _flat(array: Array) -> Array:
    return array.reshape(len(array), -1)
