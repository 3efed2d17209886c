"""A table's columns as numeric features."""

from collections.abc import Mapping, Sequence

import numpy as np

from rnca_gui.arrays import Array, Floats, channels_of
from rnca_gui.data.dataset import MISSING, Column, Dataset, Labels
from rnca_gui.data.labels import as_labels, find_name, listing, match_names
from rnca_gui.errors import UserError


def indicated(column: Labels) -> tuple[str, ...]:
    """The values of a text column that get a 0/1 feature. One is enough for two values."""
    return column.classes[-1:] if len(column.classes) <= 2 else column.classes


def feature_names(columns: Mapping[str, Column]) -> tuple[str, ...]:
    names: list[str] = []
    for name, column in columns.items():
        is_text = isinstance(column, Labels)
        names += (
            [f"{name}={value}" for value in indicated(as_labels(column))] if is_text else [name]
        )
    return tuple(names)


def encode(columns: Sequence[Column], like: Sequence[Column]) -> Floats:
    """Encode with the features that `like` defines. Unknown categories count as missing."""
    features: list[Array] = []
    for column, model in zip(columns, like, strict=True):
        if not isinstance(model, Labels):
            features.append(np.asarray(column))
            continue
        text = as_labels(column)
        codes = np.append(match_names(text.classes, model.classes), MISSING)[text.codes]
        features += [
            np.where(codes == MISSING, np.nan, codes == model.classes.index(value))
            for value in indicated(model)
        ]
    return np.column_stack(features).astype(np.float64, copy=False)


def values_like(train: Dataset, test: Dataset) -> tuple[Array, list[str]]:
    """The test set's values in the training set's features, and notes on what was lost."""
    if "features" in train.understood and test.image_shape:
        raise UserError(
            f"The sets do not match: {train.name} has {train.size_words}, but {test.name} has only "
            "pictures. Choose its features when you open it, or pass --test-features FILE."
        )
    own = "features" in train.understood or "features" in test.understood
    if own and not (train.image_shape or test.image_shape):
        # The first 384 numbers of a longer embedding are not the same features.
        if len(train.columns) != len(test.columns) and test.thumbnails is not None:
            raise _mismatch(train, test)
        if list(train.columns) != list(test.columns) and any(map(_are_unnamed, (train, test))):
            if train.values.shape[1] != test.values.shape[1]:
                raise _mismatch(train, test)
            return test.values, ["The test set's features were matched by their order."]
    if train.image_shape and test.image_shape and train.image_shape[:2] == test.image_shape[:2]:
        from rnca_gui.data.readers.pixels import with_channels

        return with_channels(test.values, test.image_shape, channels_of(train.image_shape)), []
    if train.image_shape or test.image_shape or not (train.columns and test.columns):
        if (train.image_shape, train.values.shape[1]) != (test.image_shape, test.values.shape[1]):
            raise _mismatch(train, test)
        return test.values, []
    columns, absent, unseen = [], [], []
    for name in train.feature_columns:
        model, found = train.columns[name], find_name(name, test.columns)
        if found is None and test.understood.get("format") != "LIBSVM":
            absent.append(name)
            continue
        # Sparse formats omit a feature that is 0 in every row.
        column = np.zeros(len(test)) if found is None else test.columns[found]
        if isinstance(model, Labels):
            values = as_labels(column).classes
            codes = match_names(values, model.classes)
            unseen += [f"{name}={values[i]}" for i in np.flatnonzero(codes == MISSING)]
        elif isinstance(column, Labels):
            raise UserError(
                f"The sets do not match: {name!r} holds numbers in {train.name}, "
                f"but text in {test.name}."
            )
        columns.append(column)
    if absent:
        raise UserError(f"The sets do not match: {test.name} has no column {listing(absent)}.")
    notes = [f"Test values unknown in training count as missing values: {listing(unseen)}."]
    like = [train.columns[name] for name in train.feature_columns]
    return encode(columns, like), notes if unseen else []


def _are_unnamed(dataset: Dataset) -> bool:
    return all(name == f"feature {i + 1}" for i, name in enumerate(dataset.columns))


def _mismatch(train: Dataset, test: Dataset) -> UserError:
    return UserError(
        f"The sets do not match: {train.name} has {train.size_words}, "
        f"but {test.name} has {test.size_words}."
    )
