"""Samples from named arrays: of features, of images or their paths, and of labels."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import MISSING, Labels, Skipped
from rnca_gui.data.guessing.ids import SUBJECT_NAMES
from rnca_gui.data.in_memory import channels_last
from rnca_gui.data.input_format import InputFormat
from rnca_gui.data.joining import heads_names, shared_start
from rnca_gui.data.labels import (
    as_written,
    class_text,
    distinct_names,
    first_named,
    listing,
    plural,
    tidy,
)
from rnca_gui.data.readers.annotations import named_as_image
from rnca_gui.data.readers.array_files import (
    CLASS_NAMES,
    SAMPLE_NAMES,
    Arrays,
    is_held_out,
    part_and_stem,
    with_stem,
)
from rnca_gui.data.readers.files import ListedFiles
from rnca_gui.data.readers.pixels import as_images
from rnca_gui.data.samples import Field, Photos, Samples, stacked
from rnca_gui.data.source import NO_FEATURES, Source
from rnca_gui.errors import UserError

MATLAB = "MATLAB arrays"
_MATLAB_OBJECT = "A struct, a string, a table or the like. Save text with cellstr(...)."
_FEATURES = (
    "features",
    "embeddings",
    "embedding",
    "emb",
    "embs",
    "feats",
    "feature",
    "vectors",
    "x",
    "fea",
)
_IMAGES = ("images", "thumbnails", "imgs", "faces", "photos", "pictures")
# Arrays with a role of their own. `categories_3` names the codes in column 3 of the samples.
_DESCRIPTION = re.compile(r"feature_names|row_names|categories_\d+")


def array_samples(
    found: Arrays, kind: str, source: Source, folder: Path, like: InputFormat | None = None
) -> Samples:
    """`kind` names the format. Paths start from `folder`. `like` tells which are samples."""
    arrays, skipped = dict(found[0]), list(found[1])
    if len(arrays) > 1 and all(map(named_as_image, arrays)):
        arrays = _by_image(arrays)
    texts = {
        n: arrays.pop(n) for n in list(arrays) if _DESCRIPTION.fullmatch(n) and _is_text(arrays[n])
    }
    key, pictures = _samples_keys(arrays, skipped, source, like)
    held_out = _take_held_out(key, arrays)
    images = arrays.pop(pictures or "", None)
    samples = _part(key, arrays, kind, source, skipped, like)
    samples.skipped, samples.understood = skipped, {"format": kind}
    names = list(samples.columns)
    partner = part_and_stem(key)[1].removesuffix("x") + "y"
    samples.label = first_named(CLASS_NAMES, names) or with_stem((*CLASS_NAMES, partner), names)
    samples.subject = first_named(SUBJECT_NAMES, names) or with_stem(SUBJECT_NAMES, names)
    samples.advice = why_skipped(skipped).strip()

    parts = {"train": samples}
    for part, its_arrays in held_out.items():
        other = _held_out_part(samples, key, its_arrays, kind, source, like)
        if other is not None:
            parts[part] = other
            samples.own_split = other.own_split
    if len(parts) > 1 and source.own_split is not False and images is None:
        samples = stacked(parts, source)
    if images is not None:
        _require_length(key, samples.count, str(pictures), len(images))
        samples.images, samples.understood["features"] = channels_last(images), key
    _describe(samples, texts)
    _name_rows(samples, key, source, folder)
    return samples


def why_skipped(skipped: Sequence[Skipped]) -> str:
    return "".join(f" {entry.name}: {entry.reason}" for entry in skipped)


def _by_image(vectors: Mapping[str, Array]) -> dict[str, Array]:
    """From a vector under each image's name."""
    sizes = sorted({vector.size for vector in vectors.values()})
    if len(sizes) > 1:
        raise UserError(f"The images' vectors differ in length: {listing(map(str, sizes))}.")
    rows = [vector.ravel() for vector in vectors.values()]
    return {"features": np.array(rows), "paths": np.array(list(vectors))}


def _is_text(array: Array) -> bool:
    return array.dtype.kind in "SU" and array.size > 0


def _is_matrix(array: Array) -> bool:
    """Whether it holds a row for each sample, perhaps with spare axes of length 1."""
    return sum(length > 1 for length in array.shape[1:]) <= 1


def _samples_keys(
    arrays: dict[str, Array], skipped: list[Skipped], source: Source, like: InputFormat | None
) -> tuple[str, str | None]:
    """The array to learn on, and any of pictures that are only shown."""
    numeric = [name for name, a in arrays.items() if a.dtype.kind in "biuf" and 2 <= a.ndim <= 4]
    features = first_named(_FEATURES, (name for name in numeric if _is_matrix(arrays[name])))
    images = first_named(_IMAGES, (name for name in numeric if not _is_matrix(arrays[name])))
    if features and images:
        # Under these names, many files hold their images again, flattened.
        rows = arrays[features].reshape(len(arrays[features]), -1)
        twice = rows.shape[1] == math.prod(arrays[images].shape[1:])
        if features.lower() in ("x", "fea") and (
            twice or as_images(rows, Source(), "rows") is not None
        ):
            return images, None
        if source.features in (None, source.path):
            return features, images
        del arrays[features]
        return images, None
    fitting = [name for name in numeric if like and like.takes(arrays[name].shape[1:])]
    numeric = (
        fitting if like and fitting and first_named(SAMPLE_NAMES, numeric) is None else numeric
    )
    wide = [name for name in numeric if name in fitting or np.squeeze(arrays[name]).ndim > 1]
    wide = [name for name in wide if not is_held_out(name)] or wide
    key = first_named(SAMPLE_NAMES, numeric) or with_stem(SAMPLE_NAMES, wide) or features
    wide = [name for name in wide if not _are_marks(arrays[name])] or wide or numeric
    key = key or (wide[0] if len(wide) == 1 else None)
    if key is None:
        found = listing(f"{name} {array.shape}" for name, array in arrays.items()) or "nothing"
        raise UserError(
            "There is no array named images, features or X, with a row of numbers for each "
            f"sample. Found: {found}.{why_skipped(skipped)}"
        )
    if arrays[key].size == 0:
        raise UserError(f"The array {key} is empty.")
    return key, None


def _take_held_out(key: str, arrays: dict[str, Array]) -> dict[str, dict[str, Array]]:
    """Moves the arrays of the validation part and of the test part out of `arrays`."""
    own, stem = part_and_stem(key)
    named = {name: part_and_stem(name) for name in arrays}
    parts = {}
    for part in ("validation", "test") if own in (None, "train") else ():
        if (part, stem) in named.values() or (own, part) == ("train", "test"):
            parts[part] = {name: arrays.pop(name) for name in named if named[name][0] == part}
    return parts


def _part(
    key: str,
    arrays: dict[str, Array],
    kind: str,
    source: Source,
    skipped: list[Skipped],
    like: InputFormat | None,
) -> Samples:
    """The samples of one array, with the others as labels."""
    rest, values = {name: array for name, array in arrays.items() if name != key}, arrays[key]
    lengths = {array.size for array in rest.values() if array.size == max(array.shape, default=0)}
    is_last = values.shape[-1] in lengths
    is_last &= len(values) not in lengths or (kind == MATLAB and values.ndim > 2)
    if like and kind == MATLAB and not like.takes(values.shape[1:]):
        is_last |= like.takes(values.shape[:-1])
    values = np.moveaxis(values, -1, 0) if is_last else values
    samples = Samples(len(values), pixel_order="columns" if kind == MATLAB else "rows")
    if _is_matrix(values):
        are_images = key.lower() == "images" and source.pixels == "auto"
        samples.vectors["images" if are_images else "feature"] = values.reshape(len(values), -1)
    else:
        samples.images = channels_last(values)
    for name, array in rest.items():
        if (
            array.size == samples.count
            and samples.count in array.shape
            and array.dtype.kind in "biufSU"
        ):
            samples.columns[name] = _label(name, array.ravel(), source)
        elif len(array.shape) == 2 and len(array) == samples.count and _are_marks(array):
            if (array.sum(axis=1) == 1).all():
                samples.columns[name] = _label(name, array.argmax(axis=1), source)
            elif with_stem(CLASS_NAMES, [name]):
                for index, marks in enumerate(array.T, 1):
                    samples.columns[f"{name} {index}"] = _label(name, marks, source)
        elif _is_text(array) and heads_names(name) and source.features not in (None, NO_FEATURES):
            _require_length(key, samples.count, name, array.size)
        if not any(each.startswith(name) for each in samples.columns):
            reason = (
                f"It has shape {array.shape}, not one label for each of {samples.count:,} samples."
            )
            skipped.append(Skipped(name, _MATLAB_OBJECT if array.dtype.kind == "V" else reason))
    return samples


def _held_out_part(
    train: Samples,
    name: str,
    arrays: dict[str, Array],
    kind: str,
    source: Source,
    like: InputFormat | None,
) -> Samples | None:
    """With its labels under the training part's names. None unless it is labelled, and alike."""
    key = with_stem((part_and_stem(name)[1],), list(arrays))
    if (
        key is not None
        and arrays[key].dtype.kind in "biuf"
        and arrays[key].ndim > 1
        and arrays[key].size
    ):
        part = _part(key, arrays, kind, source, train.skipped, like)
        theirs = part.columns
        names = {n: with_stem((part_and_stem(n)[1],), list(theirs)) for n in train.columns}
        if len(train.columns) == len(theirs) == 1:
            # Under another name, the test samples' ids could be taken for their labels.
            [(ours, known)], [(other, given)] = train.columns.items(), theirs.items()
            are_known = set(given.written().classes) <= set(known.written().classes)
            names[ours] = names[ours] or (other if are_known else None)
        part.columns = {ours: theirs[other] for ours, other in names.items() if other}
        if part.columns and part.shapes == train.shapes:
            part.own_split = f"the {plural(part.count, 'sample')} of {key}"
            return part
    reason = f"A test set needs labels, and samples like those of {name}."
    listed = {entry.name for entry in train.skipped}
    train.skipped += [Skipped(each, reason) for each in arrays if each not in listed]
    return None


def _are_marks(array: Array) -> bool:
    """Whether it has several columns of 0 and 1."""
    is_table = array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind in "biuf"
    return is_table and all(np.isin(part, (0, 1)).all() for part in (array[:9], array))


def _label(name: str, vector: Array, source: Source) -> Field:
    if vector.dtype.kind == "f":
        return Field(vector.astype(np.float64), "label")
    return Field.of_text(name, as_written(map(class_text, vector.tolist())), source, "label")


def _require_length(key: str, count: int, name: str, length: int) -> None:
    if length != count:
        raise UserError(f"{key} has {plural(count, 'row')}, but {name} has {length:,}.")


def _describe(samples: Samples, texts: dict[str, Array]) -> None:
    """Gives the rows, the columns and the categories the names that further arrays hold."""
    lists = {name: list(map(class_text, array.ravel().tolist())) for name, array in texts.items()}
    names = list(map(tidy, lists.pop("row_names", ())))
    samples.names = names if len(set(names)) == len(names) == samples.count else ()
    if not lists or "feature" not in samples.vectors:
        return
    matrix, titles = samples.vectors["feature"], lists.get("feature_names", [])
    if len(titles) == matrix.shape[1]:
        samples.add_features(titles, samples.vectors.pop("feature"))
    samples.split_vectors()
    for index, (name, column) in enumerate(samples.with_role("feature").items()):
        categories, codes = lists.get(f"categories_{index}"), np.asarray(column.values)
        if categories is not None:
            if not (np.isin(codes, np.arange(len(categories))) | np.isnan(codes)).all():
                raise UserError(f"Column {name!r} holds numbers that are none of its categories.")
            labels = Labels(
                tuple(distinct_names(categories)),
                np.nan_to_num(codes, nan=MISSING).astype(np.int64),
            )
            samples.columns[name] = Field(labels, "feature")


def _name_rows(samples: Samples, key: str, source: Source, folder: Path) -> None:
    """Beside features, an array of paths names the samples, and may give their pictures."""
    columns = {n: c for n, c in samples.columns.items() if c.is_text and c.role == "label"}
    roles = (source.label, source.subject)
    found = [
        n
        for n, c in columns.items()
        if n not in roles and any(map(named_as_image, c.written().classes[:20]))
    ]
    rows = samples.vectors.get("feature")
    has_features = bool(samples.with_role("feature")) or rows is not None
    if (
        rows is not None
        and found
        and key.lower() in ("x", "fea")
        and "features" not in samples.understood
    ):
        has_features = as_images(rows, Source(), "rows") is None
    if not found or not (has_features or source.features not in (None, NO_FEATURES)):
        return
    name = next(filter(heads_names, found), found[0])
    paths = columns[name].written().texts()
    samples.set_role(name, "name")
    if not has_features:
        samples.names = list(map(tidy, paths))
    elif len(set(paths)) == len(paths):
        samples.names = without_common_folder(paths)
    if has_features and samples.images is None:
        samples.photos = Photos.without_eyes(
            ListedFiles(folder, paths, moved=True), paths, linked=True
        )
        samples.understood["features"] = key


def without_common_folder(paths: Sequence[str]) -> list[str]:
    names = [tidy(path).replace("\\", "/") for path in paths]
    folders = [name.split("/")[:-1] for name in names]
    shared = len(shared_start(folders))
    return [name.split("/", shared)[-1] for name in names]
