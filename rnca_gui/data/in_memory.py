"""Arrays and data frames from Python, checked and written as a file that the readers can open."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats
from rnca_gui.data.audit.columns import is_measurement, measurement_message
from rnca_gui.data.dataset import MISSING
from rnca_gui.data.labels import PLAIN_GAPS, bare, labels_of, listing, number_text, plural, tidy
from rnca_gui.data.own_split import SPLIT, tested_names
from rnca_gui.data.readers.array_files import CATEGORIES, IMAGE_PATHS, ROW_NAMES, write_npz
from rnca_gui.data.readers.columns import LARGEST_NUMBER
from rnca_gui.data.readers.grid import distinct_names
from rnca_gui.data.readers.roles import MOST_CATEGORIES
from rnca_gui.data.source import NO_COLUMN, Source
from rnca_gui.errors import UserError

# Names that the file's own arrays have, and that a label therefore cannot.
_RESERVED = ("x", "features", "images", "featurenames", "rownames", "imagepaths", SPLIT, NO_COLUMN)


@dataclass(frozen=True, eq=False)
class _Samples:
    # Numbers of any shape; or a frame's columns, each of numbers or of text.
    X: Array | dict[str, Array]
    # As text, where "" is a missing value.
    y: Array
    names: list[str]
    images: list[Any] | Array | None


def write_samples(
    path: Path, X: Any, y: Any, images: Any, groups: Any, test: Any, by: Any, ignore: Any
) -> tuple[Source, int, str | None]:
    """Write the arguments of `explore` to an .npz file.

    Returns its Source, the length of X, and the name of the label `by`. The rows keep their order,
    and those of a separate test set follow them.
    """
    roles = {"y": y, "groups": groups, "images": images, "test": test}
    columns = _columns_of(X)
    roles = {role: _take_column(role, value, columns) for role, value in roles.items()}
    ignored = [] if ignore is None else list(map(str, np.ravel(ignore)))
    if columns is not None:
        # An ignored column may hold anything, such as dates. Only `by` is still of use.
        with_role = set(_columns_of(X) or ()) - set(columns)
        dropped = set(ignored) - ({by} if isinstance(by, str) else set())
        for name in sorted(dropped - with_role):
            _take_column("ignore", name, columns)
        ignored = [name for name in ignored if name not in dropped]
    samples = _samples(X if columns is None else columns, X, roles["y"], roles["images"], "")
    count, label = len(samples.y), _title(y, "class", columns or ())
    _check_classes(label, samples.y)
    subjects = None if groups is None else _texts(_vector("groups", roles["groups"], count))
    tested = None
    if _is_pair(test):
        samples = _joined(samples, _test_samples(test, samples, columns or ()))
        tested = np.arange(len(samples.y)) >= count
    elif test is not None:
        tested = _test_mask(roles["test"], count)
    arrays = {**_sample_arrays(samples), label: samples.y, ROW_NAMES: np.array(samples.names)}
    subject = None
    if subjects is not None:
        subject = _title(groups, "subject", [label, *(columns or ())])
        arrays[subject] = np.r_[subjects, [""] * (len(samples.y) - count)]
    if not (by is None or isinstance(by, str)):
        if _is_pair(test):
            raise UserError("With test=(X_test, y_test), by must name a column of both frames.")
        values, by = _vector("by", by, count), _title(by, "by", [*arrays, *(columns or ())])
        arrays[by] = _texts(values)
    if tested is not None:
        arrays[SPLIT] = np.where(tested, "test", "train")
    write_npz(path, arrays)
    source = Source(
        str(path),
        label,
        subject,
        tuple(ignored) or None,
        own_split=tested is not None,
        pixels="auto" if columns is None else "no",
        without=("spellings", "missing-words"),
    )
    return source.replace(features=source.path) if images is not None else source, count, by


def _columns_of(X: Any) -> dict[str, Any] | None:
    """The columns of a data frame, a mapping or a structured array. None for anything else."""
    names = getattr(X, "columns", None)
    if isinstance(X, Mapping):
        names = list(X)
    elif isinstance(X, np.ndarray):
        names = X.dtype.names
    if names is None:
        return None
    if len(set(map(str, names))) < len(names):
        twice = {str(name) for name in names if list(names).count(name) > 1}
        raise UserError(f"X has several columns of one name: {listing(sorted(twice))}.")
    return {str(name): X[name] for name in names}


def _take_column(role: str, value: Any, columns: dict[str, Any] | None) -> Any:
    """A column that has a role is no feature, whether it was named or passed."""
    if isinstance(value, str):
        if columns is None:
            raise UserError(f"{role}={value!r} names a column, but X is no data frame.")
        if value not in columns:
            raise UserError(f"{role}={value!r} is no column of X. It has: {listing(columns, 20)}.")
        return columns.pop(value)
    name = str(getattr(value, "name", None))
    if columns and name in columns and np.array_equal(_texts(columns[name]), _texts(value)):
        del columns[name]
    return value


def _title(value: Any, otherwise: str, taken: Collection[str]) -> str:
    name = value if isinstance(value, str) else getattr(value, "name", None)
    name = tidy(name) if isinstance(name, str) else ""
    usable = name and name not in taken and bare(name) not in _RESERVED and name.isprintable()
    return distinct_names([*taken, name if usable else otherwise])[-1]


def _samples(X: Any, frame: Any, y: Any, images: Any, suffix: str) -> _Samples:
    """`suffix` ends each argument's name in messages."""
    name = f"X{suffix}"
    values = _table(name, X) if isinstance(X, dict) else _numbers(name, X)
    count = len(next(iter(values.values())) if isinstance(values, dict) else values)
    if images is not None:
        if not isinstance(values, dict) and values.ndim > 2:
            raise UserError(f"{name} holds images already, so leave out images=.")
        if isinstance(images, os.PathLike) or not hasattr(images, "__len__"):
            raise UserError("images must be an array of images, or a list of images or of paths.")
        images = images if getattr(images, "ndim", 1) > 1 else list(images)
        _check_length(f"images{suffix}", len(images), count, name)
    index = getattr(frame, "index", ())
    names = [] if callable(index) else [tidy(str(each)) for each in index]
    if len(set(names)) != count or names[0].isdigit():
        names = [f"{name}[{row}]" for row in range(count)]
    return _Samples(values, _texts(_vector(f"y{suffix}", y, count, name)), names, images)


def _numbers(name: str, X: Any) -> Array:
    if isinstance(X, str | os.PathLike):
        raise UserError(f"{name} must be an array or a data frame. Open a file with rnca-gui.")
    try:
        values = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        values = values if values.dtype.kind in "biufc" else values.astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"{name} must be an array of numbers, or a data frame: {error}") from error
    if not 2 <= values.ndim <= 4 or not values.size:
        raise UserError(
            f"{name} has shape {values.shape}. Give a row of features for each sample, or images "
            "as (n, height, width)."
        )
    _check_range(name, values)
    return values


def _check_range(name: str, values: Array) -> None:
    if values.dtype.kind == "c":
        raise UserError(f"{name} holds complex numbers.")
    if values.dtype.kind != "f":
        return
    huge = np.abs(values) > np.float64(LARGEST_NUMBER)
    if huge.any():
        raise UserError(
            f"{name} holds numbers that are infinite or too large, first in row "
            f"{np.argwhere(huge)[0, 0]}. Mark a missing value with NaN."
        )


def _table(name: str, columns: dict[str, Any]) -> dict[str, Array]:
    if not columns:
        raise UserError(f"{name} has no column left as a feature.")
    table: dict[str, Array] = {}
    for title, column in columns.items():
        values, where = np.asarray(column), f"Column {title!r} of {name}"
        if values.dtype.kind == "O" and values.size and np.ndim(values[0]):
            # A vector in each cell.
            values = _numbers(where, values.tolist())
        if values.ndim == 2:
            parts = _numbers(where, values).T
            table |= {f"{title} {index + 1}": part for index, part in enumerate(parts)}
        elif values.ndim != 1 or not values.size or values.dtype.kind in "mM":
            raise UserError(
                f"{where} must hold a number or a category for each sample. Drop it, or pass "
                f"ignore=[{title!r}]."
            )
        elif values.dtype.kind in "biufc":
            _check_range(where, values)
            table[title] = values
        elif all(
            isinstance(each, int | float | np.number) or not class_text(each) for each in values
        ):
            table[title] = np.array(
                [each if class_text(each) else np.nan for each in values], float
            )
            _check_range(where, table[title])
        else:
            table[title] = _texts(values)
    lengths = set(map(len, table.values()))
    if len(lengths) > 1:
        raise UserError(f"The columns of {name} have {listing(map(str, sorted(lengths)))} rows.")
    return table


def _vector(name: str, values: Any, count: int, owner: str = "X") -> Array:
    vector = np.asarray(values, object if isinstance(values, list | tuple) else None)
    vector = vector[:, 0] if vector.shape[1:] == (1,) else vector
    if vector.ndim != 1:
        found = f"has shape {vector.shape}" if vector.ndim else f"is {type(values).__name__}"
        raise UserError(f"{name} must hold one value for each sample, but it {found}.")
    _check_length(name, len(vector), count, owner)
    return vector


def _check_length(name: str, length: int, count: int, owner: str) -> None:
    if length != count:
        raise UserError(f"{owner} has {plural(count, 'sample')}, but {name} has {length:,}.")


def _texts(values: Any) -> Array:
    return np.array([class_text(each) for each in np.asarray(values).tolist()], str)


def class_text(value: object) -> str:
    """The name of a class or a category. Empty for a missing value."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


def _check_classes(label: str, y: Array) -> None:
    labels = labels_of(y.tolist(), PLAIN_GAPS, tidy)
    if len(labels.classes) < 2:
        raise UserError(
            f"y needs two classes or more, but has {listing(labels.classes) or 'none'}."
        )
    if is_measurement(labels):
        raise UserError(measurement_message(label if label != "class" else "y", labels))
    if len(labels.classes) == (labels.codes != MISSING).sum():
        raise UserError("Every sample has its own value of y, so there are no classes to learn.")


def _is_pair(test: Any) -> bool:
    """Whether `test` brings samples of its own, and does not choose among those of X."""
    if not (isinstance(test, tuple | list) and test):
        return False
    return not isinstance(test[0], int | float | str | np.generic)


def _test_samples(test: Any, ours: _Samples, wanted: Collection[str]) -> _Samples:
    if len(test) not in (2, 3):
        raise UserError("Give a test set as (X_test, y_test) or (X_test, y_test, images_test).")
    X, y, images = (*test, None)[:3]
    if (images is None) != (ours.images is None):
        raise UserError("Give images for both sets or for neither: test=(X_test, y_test, images).")
    columns = _columns_of(X)
    y, images = _take_column("y_test", y, columns), _take_column("images_test", images, columns)
    if columns is not None:
        columns = {name: column for name, column in columns.items() if name in wanted} or columns
    return _samples(X if columns is None else columns, X, y, images, "_test")


def _joined(ours: _Samples, theirs: _Samples) -> _Samples:
    X: Array | dict[str, Array]
    if isinstance(ours.X, dict) and isinstance(theirs.X, dict):
        absent = [name for name in ours.X if name not in theirs.X]
        if absent:
            raise UserError(f"X_test has no column {listing(absent)}.")
        pairs = {name: (column, theirs.X[name]) for name, column in ours.X.items()}
        mixed = [n for n, (a, b) in pairs.items() if a.dtype.kind != "U" == b.dtype.kind]
        if mixed:
            raise UserError(f"X has numbers where X_test has text: {listing(mixed)}.")
        X = {
            name: np.r_[a, _texts(b) if a.dtype.kind == "U" else b]
            for name, (a, b) in pairs.items()
        }
    elif isinstance(ours.X, dict) or isinstance(theirs.X, dict):
        raise UserError("X and X_test must both be data frames, or both arrays.")
    elif ours.X.shape[1:] != theirs.X.shape[1:]:
        raise UserError(f"X has shape {ours.X.shape}, but X_test has {theirs.X.shape}.")
    else:
        X = np.concatenate([ours.X, theirs.X])
    images = (
        None if ours.images is None or theirs.images is None else [*ours.images, *theirs.images]
    )
    names = distinct_names(ours.names + theirs.names)
    return replace(ours, X=X, y=np.r_[ours.y, theirs.y], names=names, images=images)


def _test_mask(test: Any, count: int) -> Bools:
    chosen = np.asarray(test)
    if chosen.dtype.kind == "b":
        mask: Bools = _vector("test", chosen, count)
    elif chosen.dtype.kind in "iu" and chosen.ndim == 1:
        if len(chosen) == count and set(chosen.tolist()) <= {0, 1}:
            return _test_mask(chosen.astype(bool), count)
        outside = chosen[(chosen < 0) | (chosen >= count)]
        if len(outside):
            raise UserError(f"test names row {outside[0]}, but X has rows 0 to {count - 1}.")
        mask = np.isin(np.arange(count), chosen)
    elif chosen.ndim == 1 and tested_names(set(_texts(chosen))):
        texts = _vector("test", _texts(chosen), count)
        mask = np.isin(texts, tested_names(set(texts)))
    else:
        raise UserError(
            "test must be (X_test, y_test), a boolean mask, or indices into X. For a random "
            "share, give test_share=0.3."
        )
    if mask.all() or not mask.any():
        raise UserError("test must choose some of the samples, and leave some for training.")
    return mask


def _sample_arrays(samples: _Samples) -> dict[str, Array]:
    key = "X" if samples.images is None else "features"
    arrays = {} if samples.images is None else _picture_arrays(samples.images)
    if not isinstance(samples.X, dict):
        return {key: samples.X, **arrays}
    columns: list[Floats] = []
    for index, (name, column) in enumerate(samples.X.items()):
        if column.dtype.kind == "U":
            labels = labels_of(column.tolist(), PLAIN_GAPS, tidy)
            size = len(labels.classes)
            if size > MOST_CATEGORIES or size == len(column) > 3:
                raise UserError(
                    f"Column {name!r} has {size:,} different texts, such as "
                    f"{listing(labels.classes[:2])}, and so is no feature. Drop it, make it the "
                    f"index, or pass ignore=[{name!r}]."
                )
            arrays[f"{CATEGORIES}{index}"] = np.array(labels.classes)
            column = np.where(labels.codes == MISSING, np.nan, labels.codes)
        columns.append(column)
    values = np.array(columns, np.float64).T
    return {key: values, "feature_names": np.array(list(samples.X)), **arrays}


def _picture_arrays(images: list[Any] | Array) -> dict[str, Array]:
    from rnca_gui.data.readers.own_features import thumbnails_of

    if all(isinstance(each, str | os.PathLike) for each in images):
        paths = [str(Path(each).expanduser().absolute()) for each in images]
        lost = [path for path in paths if not os.path.isfile(path)]  # noqa: PTH113
        if lost:
            raise UserError(
                f"images names {plural(len(lost), 'file')} that cannot be found, such as {lost[0]}"
            )
        return {IMAGE_PATHS: np.array(paths)}
    try:
        each = [np.asarray(i.convert("L") if hasattr(i, "convert") else i) for i in images]
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"images cannot be read as arrays: {error}") from error
    for image in each:
        has_channels = image.ndim == 3 and min(image.shape[0], image.shape[2]) <= 4
        if image.dtype.kind not in "biuf" or not (image.ndim == 2 or has_channels):
            raise UserError(
                f"images holds an array of {image.dtype} with shape {image.shape}. Give each "
                "image as (height, width), as (height, width, 3), or as a path."
            )
    if len({image.shape for image in each}) == 1:
        return {"images": thumbnails_of(np.array(each))}
    return {"images": np.concatenate([thumbnails_of(i[None], True) for i in each])}
