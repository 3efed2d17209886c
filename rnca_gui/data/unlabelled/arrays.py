"""New samples that are arrays or data frames, in memory or from a file of arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import first_named, listing
from rnca_gui.data.readers.array_names import SAMPLE_NAMES
from rnca_gui.data.readers.columns import LARGEST_NUMBER
from rnca_gui.data.readers.grid import Grid, distinct_names
from rnca_gui.data.readers.numbers import StoredNumbers
from rnca_gui.data.source import Eyes, Source
from rnca_gui.data.unlabelled.images import prepare_arrays
from rnca_gui.data.unlabelled.input_format import ImageFormat, InputFormat
from rnca_gui.data.unlabelled.rows import flag_empty, table_samples
from rnca_gui.data.unlabelled.samples import NewSamples
from rnca_gui.errors import UserError

_NAME_ARRAYS = ("names", "paths", "files", "filenames", "ids")


def grid_samples(grid: Grid, format: InputFormat, source: Source) -> NewSamples:
    """A table's rows. For a metric of images, each holds the pixels of one."""
    samples = table_samples(grid, format.columns, source)
    images = format.images
    if images is not None:
        for row in np.flatnonzero(np.isnan(samples.values).any(axis=1)).tolist():
            samples.unread.setdefault(row, "Some of its pixels are missing.")
        stack = _unflattened(np.nan_to_num(samples.values), images, images.order)
        prepared = prepare_arrays(stack, samples.names, images)
        samples.values, samples.flags = prepared.values, prepared.flags
        samples.warnings += prepared.warnings
    return samples


def frame_samples(frame: Any, format: InputFormat) -> NewSamples:
    """`frame` is a data frame, or a mapping of names to columns."""
    keys = list(frame if isinstance(frame, Mapping) else frame.columns)
    columns = [np.atleast_1d(_as_column(frame[key])) for key in keys]
    if len({len(column) for column in columns}) != 1 or len(set(keys)) < len(keys):
        raise UserError("The columns must have one length, and different names.")
    names = {column.name for column in format.columns.columns}
    # pandas numbers the columns of a frame that was made from an array.
    unnamed = keys == list(range(len(keys))) and not names <= set(map(str, keys))
    grid = _grid(None if unnamed else list(map(str, keys)), columns)
    return grid_samples(grid, format, _source(format))


def array_samples(
    array: Array,
    format: InputFormat,
    eyes: Sequence[Eyes | None] | None = None,
    names: Sequence[str] | None = None,
) -> NewSamples:
    """Rows or images, or one of them."""
    if array.size == 0:
        raise UserError("There are no samples in it.")
    images = format.images
    if images is not None:
        stack = _image_stack(array, images)
        if eyes is not None and len(eyes) != len(stack):
            raise UserError(f"There are {len(stack):,} images, but eyes for {len(eyes):,}.")
        return prepare_arrays(stack, names or _numbered("image", len(stack)), images, eyes)
    rows, columns = np.atleast_2d(array), format.columns.columns
    width = len(format.columns.feature_names)
    numeric = rows.dtype.kind in "biuf"
    if rows.ndim != 2 or (numeric and rows.shape[1] not in (width, len(columns))):
        raise UserError(
            f"The metric takes rows of {width:,} features, not an array of shape {array.shape}."
        )
    if not numeric or rows.shape[1] != width:
        samples = grid_samples(_grid(None, list(rows.T)), format, _source(format))
        samples.names = list(names or samples.names)
        return samples
    values = rows.astype(np.float64)
    if (np.abs(values) > LARGEST_NUMBER).any():
        raise UserError("The array holds numbers that are infinite, or too large to compute with.")
    samples = NewSamples(list(names or _numbered("row", len(rows))), values)
    flag_empty(samples)
    return samples


def stored_samples(arrays: dict[str, Array], format: InputFormat, matlab: bool) -> NewSamples:
    """The one array of a file that holds samples for the metric."""
    fitting = {name: _as_stored(array, format, matlab) for name, array in arrays.items()}
    found = {name: array for name, array in fitting.items() if array is not None}
    key = first_named(SAMPLE_NAMES, found) or next(iter(found), None)
    if key is None:
        if len(arrays) == 1:
            return array_samples(next(iter(arrays.values())), format)
        shapes = listing(f"{name} {array.shape}" for name, array in arrays.items()) or "nothing"
        raise UserError(f"No array in it fits the metric. Found: {shapes}.")
    array, titles = found[key], arrays.get("feature_names", np.empty(0))
    listed = arrays.get(first_named(_NAME_ARRAYS, arrays) or "", np.empty(0))
    names = listed.astype(str).ravel().tolist() if listed.size == len(array) else None
    if format.images is None and format.columns.named and titles.size == array.shape[-1]:
        grid = _grid(titles.astype(str).ravel().tolist(), list(array.T))
        samples = grid_samples(grid, format, _source(format))
        samples.names = names or samples.names
    else:
        samples = array_samples(array, format, None, names)
    reason = f"Only {key} was read. Save this array in a file of its own."
    samples.skipped += [Skipped(name, reason) for name in found if name != key]
    return samples


def _as_stored(array: Array, format: InputFormat, matlab: bool) -> Array | None:
    """The array with its samples first, or None if it holds none for the metric."""
    if array.dtype.kind not in "biuf" or not 2 <= array.ndim <= 4:
        return None
    images = format.images
    if images is None:
        columns = format.columns.columns
        width = len(format.columns.feature_names)
        if matlab and array.ndim == 2 and array.shape[1] != width:
            array = array.T
        return array if array.ndim == 2 and array.shape[1] in (width, len(columns)) else None
    shapes = (images.shape, images.raw.narrowest)
    if array.ndim > 2:
        return np.moveaxis(array, -1, 0) if matlab and array.shape[1:3] not in shapes else array
    counts = [height * width for height, width in shapes]
    array = array.T if matlab and array.shape[1] not in counts else array
    if array.shape[1] not in counts:
        return None
    # Rows of pixels are in the training arrays' order, or else in their format's usual one.
    by_column = matlab and images.origin != "arrays"
    return _unflattened(array, images, "columns" if by_column else images.order)


def _image_stack(array: Array, images: ImageFormat) -> Array:
    """As (n, height, width) or (n, height, width, channels)."""
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 4:
        raise UserError(f"An array of {array.dtype} with shape {array.shape} holds no images.")
    shapes = (images.shape, images.raw.narrowest)
    counts = [height * width for height, width in shapes]
    if array.ndim == 1 or (array.ndim == 2 and array.shape[1] in counts):
        if array.shape[-1] in counts:
            return _unflattened(np.atleast_2d(array), images, images.order)
    elif array.ndim == 2:
        # Rows of other features must not pass for one picture.
        if array.shape in shapes or (array.dtype == np.uint8 and min(array.shape) >= 8):
            return array[None]
    elif array.ndim == 3:
        return array[None] if array.shape[2] <= 4 and array.shape[1:] not in shapes else array
    elif min(array.shape[1], array.shape[3]) <= 4:
        return array if array.shape[3] <= 4 else np.moveaxis(array, 1, -1)
    raise UserError(
        f"The metric takes images as (n, height, width), or rows of {counts[0]:,} pixels, not an "
        f"array of shape {array.shape}."
    )


def _unflattened(rows: Array, images: ImageFormat, order: str) -> Array:
    height, width = images.raw.narrowest
    if rows.shape[1] != height * width:
        height, width = images.shape
    if order == "columns":
        return rows.reshape(-1, width, height).transpose(0, 2, 1)
    return rows.reshape(-1, height, width)


def _numbered(noun: str, count: int) -> list[str]:
    return [f"{noun} {row + 1}" for row in range(count)]


def _source(format: InputFormat) -> Source:
    return Source(without=format.columns.without)


def _as_column(column: Any) -> Array:
    # NumPy would turn NaN among texts into the text "nan", and lists of lists into a matrix.
    return np.fromiter(column, object) if isinstance(column, list) else np.asarray(column)


def _grid(names: Sequence[str] | None, columns: Sequence[Array]) -> Grid:
    """Without names, the columns are matched by position."""
    if not len(columns[0]):
        raise UserError("There are no samples in it.")
    titles = distinct_names(names or [""] * len(columns))
    cells = dict(zip(titles, map(_cells, columns), strict=True))
    understood = {"header": "yes" if names else "no", "decimal": "point"}
    return Grid(cells, list(range(1, len(columns[0]) + 1)), understood)


def _cells(column: Array) -> Sequence[str]:
    if column.ndim == 1 and column.dtype.kind in "iuf":
        return StoredNumbers(column.astype(np.float64))
    cells = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in column.tolist())
    texts = ("" if cell is None else str(cell) for cell in cells)
    return ["" if text in ("nan", "<NA>", "NaT") else text for text in texts]
