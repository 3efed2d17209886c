"""Opens new samples of any kind: files and folders, lists of photos, arrays and data frames."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rnca_gui.arrays import Array
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import first_named, listing, tidy
from rnca_gui.data.loading import kind_of, names_images
from rnca_gui.data.readers.annotations import named_as_image
from rnca_gui.data.readers.array_files import (
    SAMPLE_NAMES,
    array_files,
    arrays_of,
    named_as_array,
    read_arrays,
    read_npz,
)
from rnca_gui.data.readers.columns import LARGEST_NUMBER
from rnca_gui.data.readers.files import Files, open_files, opening, read_file
from rnca_gui.data.readers.folders import list_images
from rnca_gui.data.readers.formats import TABLE_SUFFIXES, read_grid
from rnca_gui.data.readers.grid import Grid, distinct_names
from rnca_gui.data.readers.images import is_image
from rnca_gui.data.readers.numbers import StoredNumbers
from rnca_gui.data.readers.tables import projector_grid, projector_pair
from rnca_gui.data.source import Eyes, Source
from rnca_gui.data.unlabelled.images import (
    PreparedImage,
    eyes_among,
    eyes_beside,
    eyes_in_table,
    prepare_all,
    prepare_arrays,
    prepare_photo,
)
from rnca_gui.data.unlabelled.input_format import ImageFormat, InputFormat, NewSamples
from rnca_gui.data.unlabelled.rows import flag_empty, header_test, table_samples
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
        _check_count(eyes, len(stack))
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
    shapes = (images.shape[:2], images.raw.narrowest)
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
    shapes = (images.shape[:2], images.raw.narrowest)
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
        height, width = images.shape[:2]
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


GivenEyes = Sequence[Eyes | None] | None


def read_source(source: Source, format: InputFormat) -> NewSamples:
    """A photo, a folder, a zip file, a table or a file of arrays.

    `source.label_table` is the path of a table of eye positions.
    """
    source = source.replace(without=format.table.without if format.table else ())
    with opening(source) as path:
        return _read_path(path, source, format)


def read_paths(paths: Sequence[str], source: Source, format: InputFormat) -> NewSamples:
    """One path of any kind, which is the source's, or several photos."""
    if len(paths) < 2:
        return read_source(source, format)
    photos = [Path(path).expanduser() for path in paths]
    others = [str(path) for path in photos if not named_as_image(path.name)]
    if others:
        raise UserError(f"Several paths must all be photos, unlike {listing(others, 3)}.")
    return read_photos(photos, list(map(tidy, paths)), _images(format), None, source)


def read_object(X: Any, format: InputFormat, eyes: Any = None) -> NewSamples:
    """Whatever `Metric.transform` takes."""
    given = None if eyes is None else _given_eyes(eyes, format)
    X = X.toarray() if hasattr(type(X), "toarray") else X
    if isinstance(X, str | os.PathLike) and given is None:
        return read_source(Source(os.fspath(X)), format)
    frame = _as_frame(X, format)
    if frame is not None:
        return frame_samples(frame, format)
    if isinstance(X, str | os.PathLike | Image.Image):
        X = [X]
    items = X if hasattr(X, "__array__") or not hasattr(X, "__iter__") else list(X)
    if format.images is not None and np.ndim(items[:1] if isinstance(items, list) else items) == 1:
        items = list(items)
    if isinstance(items, list) and items:
        if all(isinstance(item, os.PathLike) for item in items) or (
            format.images is not None and all(isinstance(i, str | os.PathLike) for i in items)
        ):
            paths = [Path(item).expanduser() for item in items]
            return read_photos(paths, list(map(os.fspath, items)), _images(format), given)
        if format.images is not None and all(np.ndim(item) in (2, 3) for item in items):
            _check_count(given, len(items))
            names = _numbered("image", len(items))
            return prepare_arrays(list(map(_pixels, items)), names, format.images, given)
    try:
        array = np.asarray(items)
    except ValueError as error:
        raise UserError("The rows differ in length.") from error
    return array_samples(array, format, given)


def read_photos(
    paths: Sequence[Path],
    names: Sequence[str],
    images: ImageFormat,
    given: GivenEyes = None,
    source: Source | None = None,
) -> NewSamples:
    """Eyes that are not `given` come from a table beside the photo, or from the finder."""
    _check_count(given, len(paths))
    source = source or Source()
    listed, warnings = eyes_beside(paths, source) if images.uses_eyes else ({}, [])
    if images.uses_eyes and source.label_table is not None:
        listed |= eyes_in_table(Path(source.label_table), paths, source)

    def prepare(row: int) -> PreparedImage:
        return read_photo(paths[row], images, given[row] if given else None, listed.get(row))

    samples = prepare_all(names, prepare, images)
    samples.warnings += warnings
    return samples


def read_photo(
    path: Path, images: ImageFormat, by_hand: Eyes | None, listed: Eyes | None
) -> PreparedImage:
    try:
        content = read_file(path)
    except OSError as error:
        raise UserError(f"{error.strerror or error}.") from error
    return prepare_photo(content, path.name, images, by_hand or listed, by_hand is not None)


def _read_path(path: Path, source: Source, format: InputFormat) -> NewSamples:
    if path.is_file() and named_as_array(path.name):
        arrays, skipped = read_arrays([path.name], lambda _: read_file(path))
        return _read_arrays(arrays, skipped, format, False)
    kind = "files" if path.is_dir() else kind_of(path)
    if kind == "files":
        with open_files(path) as files:
            return _read_files(files, source, format)
    if kind == "npz":
        return _read_arrays(*read_npz(path), format, False)
    if kind == "mat":
        return _read_arrays(arrays_of(path), [], format, True)
    content = read_file(path)
    if named_as_image(path.name) or (b"\0" in content[:1000] and is_image(io.BytesIO(content))):
        return read_photos([path], [tidy(path.name)], _images(format), None, source)
    if format.images is not None:
        grid = read_grid(content, source, _lists_photos)
        if names_images(path, grid):
            names = _photo_column(grid)
            paths = [path.parent / name.replace("\\", "/") for name in names]
            source = source.replace(label_table=source.label_table or str(path.absolute()))
            return read_photos(paths, names, format.images, None, source)
        try:
            return _read_table(content, source, format)
        except UserError as error:
            first = _photo_column(grid)[0]
            advice = (
                f"It names photos, but {path.parent / first} is not there."
                if named_as_image(first)
                else "The metric was learned on images: give photos, or a row of pixels for each."
            )
            error.args = (f"{error} {advice}",)
            raise
    return _read_table(content, source, format)


def _read_table(content: bytes, source: Source, format: InputFormat) -> NewSamples:
    grid = read_grid(content, source, header_test(format.columns))
    return grid_samples(grid, format, source)


def _read_arrays(
    arrays: dict[str, Array], skipped: list[Skipped], format: InputFormat, matlab: bool
) -> NewSamples:
    if skipped and not arrays:
        raise UserError(skipped[0].reason)
    samples = stored_samples(arrays, format, matlab)
    samples.skipped += skipped
    return samples


def _read_files(files: Files, source: Source, format: InputFormat) -> NewSamples:
    found = list_images(files, source)
    if not found.images or format.images is None:
        tables = [name for name in files.names() if name.lower().endswith(TABLE_SUFFIXES)]
        arrays = array_files(files.stamps)
        if arrays and not found.images:
            return _read_arrays(*read_arrays(arrays, files.read), format, False)
        pair = projector_pair(files.stamps)
        if pair and not found.images:
            grid = projector_grid(files.read(pair[0]), files.read(pair[1]), source)
            return grid_samples(grid, format, source)
        if len(tables) == 1 and not found.images:
            return _read_table(files.read(tables[0]), source, format)
        if not found.images:
            advice = f" To read a table, name it by itself: {listing(tables)}." if tables else ""
            raise UserError(f"There are no images in it.{advice}")
    images, names = _images(format), found.images
    eyes, warnings = _eyes_of(files, names, source) if images.uses_eyes else ({}, [])

    def prepare(row: int) -> PreparedImage:
        return prepare_photo(files.read(names[row]), names[row], images, eyes.get(names[row]))

    shown = [name if name.isascii() else tidy(name) for name in names]
    samples = prepare_all(shown, prepare, images)
    samples.warnings += warnings
    samples.skipped += found.skipped
    return samples


def _eyes_of(
    files: Files, names: list[str], source: Source
) -> tuple[dict[str, Eyes], list[Finding]]:
    if source.label_table is not None:
        given = eyes_in_table(Path(source.label_table), [files.path / n for n in names], source)
        if not given:
            raise UserError(f"{source.label_table} gives the eyes of none of its photos.")
        return {names[index]: eyes for index, eyes in given.items()}, []
    eyes, warnings = eyes_among(files, names, source)
    rest = [name for name in names if name not in eyes] if files.path.is_dir() else []
    above, more = eyes_beside([files.path / name for name in rest], source)
    return eyes | {rest[index]: given for index, given in above.items()}, warnings or more


def _lists_photos(cells: Sequence[str]) -> bool:
    return any(map(named_as_image, cells))


def _photo_column(grid: Grid) -> list[str]:
    return list(max(grid.cells.values(), key=lambda cells: sum(map(named_as_image, cells[:50]))))


def _as_frame(X: Any, format: InputFormat) -> Any:
    """A data frame or a mapping of columns, if X names its columns in any way. Otherwise None."""
    if isinstance(X, Mapping) or hasattr(X, "columns"):
        return X
    if isinstance(X, np.ndarray) and X.dtype.names:
        return {name: X[name] for name in X.dtype.names}
    if isinstance(X, list) and X and all(isinstance(row, Mapping) for row in X):
        names = dict.fromkeys(name for row in X for name in row)
        return {name: [row.get(name) for row in X] for name in names}
    # One row of a pandas frame.
    return X.to_dict() if format.images is None and hasattr(X, "to_dict") else None


def _images(format: InputFormat) -> ImageFormat:
    if format.images is None:
        columns = [column.name for column in format.columns.columns]
        raise UserError(
            f"The metric was learned on {len(columns):,} columns ({listing(columns, 3)}), not on "
            "pixels. Give it a table or an array of the same values for the new photos."
        )
    return format.images


def _given_eyes(eyes: Any, format: InputFormat) -> list[Eyes | None]:
    if format.images is None or not format.images.uses_eyes:
        raise UserError("The training samples were not aligned by their eyes, so give no eyes.")
    points = np.asarray(eyes, float)
    if points.shape[-1:] != (4,):
        raise UserError("eyes must have four numbers for each image: left x, y and right x, y.")
    return [None if np.isnan(row).any() else tuple(row.tolist()) for row in points.reshape(-1, 4)]


def _check_count(given: GivenEyes, count: int) -> None:
    if given is not None and len(given) != count:
        raise UserError(f"There are {count:,} images, but eyes for {len(given):,}.")


def _pixels(image: Any) -> Array:
    if isinstance(image, Image.Image) and not image.mode.startswith(("I", "F")):
        image = image.convert("L")
    return np.asarray(image)
