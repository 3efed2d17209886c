"""NumPy's .npz and MATLAB's .mat."""

from pathlib import Path

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import Dataset, Labels, Progress, Skipped, checksum_of
from rnca_gui.data.labels import (
    LABEL_NAMES,
    as_labels,
    first_named,
    labels_of,
    listing,
    require_name,
)
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.columns import LARGEST_NUMBER
from rnca_gui.data.readers.files import reading, unpacked_size
from rnca_gui.data.readers.grid import distinct_names
from rnca_gui.data.readers.matlab import arrays_of
from rnca_gui.data.readers.pixels import as_images, image_rows
from rnca_gui.data.readers.roles import choose_label, choose_subject
from rnca_gui.data.samples import title_of
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError

_SAMPLE_NAMES = ("images", "x", "fea", "data", "features", "faces", "xtrain", "arr0")
_CLASS_NAMES = ("y", "gnd", "ytrain", *LABEL_NAMES)


def read_npz(path: Path, source: Source, alignment: Alignment, progress: Progress) -> Dataset:
    arrays, skipped = {}, []
    with reading("an .npz file"), np.load(path, allow_pickle=False) as archive:
        limits.check_arrays(unpacked_size(archive.zip))
        for index, name in enumerate(archive.files):
            progress("Reading arrays", index, len(archive.files))
            try:
                arrays[name] = np.asarray(archive[name])
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                reason = "It holds Python objects, which could run code. Save it with .astype(str)."
                skipped.append(Skipped(name, reason))
    return _dataset(arrays, skipped, False, source, alignment, progress)


def read_mat(path: Path, source: Source, alignment: Alignment, progress: Progress) -> Dataset:
    return _dataset(arrays_of(path, progress), [], True, source, alignment, progress)


def _dataset(
    arrays: dict[str, Array],
    skipped: list[Skipped],
    matlab: bool,
    source: Source,
    alignment: Alignment,
    progress: Progress,
) -> Dataset:
    unread = "".join(f" {entry.name}: {entry.reason}" for entry in skipped)
    key = _samples_key(arrays, unread)
    samples, titles = arrays.pop(key), arrays.pop("feature_names", np.empty(0))
    lengths = {array.size for array in arrays.values() if array.size == max(array.shape, default=0)}
    samples = _samples_first(samples, lengths, matlab)
    labels = {}
    for name, array in arrays.items():
        if (column := _labels(array, len(samples))) is not None:
            labels[name] = column
        else:
            reason = (
                f"It has shape {array.shape}, not one label for each of {len(samples):,} samples."
            )
            skipped.append(Skipped(name, reason))
    if not labels:
        unread = "".join(f" {entry.name}: {entry.reason}" for entry in skipped)
        raise UserError(f"There is no array of labels, such as y, beside {key}.{unread}")
    understood = {"format": "MATLAB arrays" if matlab else "NumPy arrays"}
    images: Array | None = samples
    if samples.ndim == 2:
        usual = "columns" if matlab else "rows"
        choice = usual if key.lower() == "images" and source.pixels == "auto" else source.pixels
        images = as_images(samples, source.replace(pixels=choice), usual)
        understood["pixels"] = "no" if images is None else usual if choice == "auto" else choice
    shape, columns = None, {}
    if images is not None:
        values, shape = image_rows(images, alignment, progress)
    else:
        columns = _columns(samples, titles)
    ignored = {require_name(name, columns, "column") for name in (columns and source.ignore) or ()}
    names = tuple(name for name in columns if name not in ignored)
    if images is None:
        if not names:
            raise UserError("No column is left as a feature.")
        values = np.column_stack([columns[name] for name in names])
    subject = choose_subject(source, labels)
    named = first_named(_CLASS_NAMES, labels) if source.label is None else None
    return Dataset(
        title_of(source),
        values,
        shape,
        names,
        tuple(f"{'row' if shape is None else 'image'} {row + 1}" for row in range(len(values))),
        labels,
        named or choose_label(source, labels, subject),
        subject,
        checksum_of(values, names, labels),
        tuple(skipped),
        columns=columns,
        feature_columns=names,
        understood=understood,
    )


def _samples_key(arrays: dict[str, Array], unread: str) -> str:
    numeric = [name for name, a in arrays.items() if a.dtype.kind in "biuf" and 2 <= a.ndim <= 4]
    wide = [name for name in numeric if np.squeeze(arrays[name]).ndim > 1]
    key = first_named(_SAMPLE_NAMES, numeric) or (wide[0] if len(wide) == 1 else None)
    if key is None:
        found = listing(f"{name} {array.shape}" for name, array in arrays.items()) or "nothing"
        raise UserError(f"There is no array of numbers named images or X. Found: {found}.{unread}")
    if arrays[key].size == 0:
        raise UserError(f"The array {key} is empty.")
    return key


def _samples_first(samples: Array, lengths: set[int], matlab: bool) -> Array:
    """As (n, m), (n, height, width) or (n, height, width, channels)."""
    if samples.shape[-1] in lengths and (
        len(samples) not in lengths or (matlab and samples.ndim > 2)
    ):
        samples = np.moveaxis(samples, -1, 0)
    if samples.ndim == 4 and samples.shape[3] > 4:
        if samples.shape[1] > 4:
            raise UserError(f"An array of shape {samples.shape} is not a stack of images.")
        samples = np.moveaxis(samples, 1, -1)
    return samples


def _labels(array: Array, count: int) -> Labels | None:
    one_hot = array.ndim == 2 and len(array) == count and array.shape[1] > 1
    if one_hot and array.dtype.kind in "biuf" and ((array == 1).sum(axis=1) == 1).all():
        array = array.argmax(axis=1) if np.count_nonzero(array) == count else array
    if array.size != count or count not in array.shape:
        return None
    array = array.ravel()
    if array.dtype.kind == "f":
        return as_labels(array.astype(np.float64))
    if array.dtype.kind == "S":
        return labels_of([cell.decode(errors="replace") for cell in array.tolist()])
    return labels_of(list(map(str, array.tolist()))) if array.dtype.kind in "biuU" else None


def _columns(samples: Array, titles: Array) -> dict[str, Array]:
    limits.check_table(*samples.shape)
    values = samples.astype(np.float64)
    if (np.abs(values) > LARGEST_NUMBER).any():
        raise UserError("The array holds numbers that are infinite, or too large to compute with.")
    names = [f"feature {index + 1}" for index in range(values.shape[1])]
    if titles.size == len(names) and titles.dtype.kind == "U":
        names = distinct_names(titles.ravel().tolist())
    return dict(zip(names, values.T, strict=True))
