"""A data set from named arrays: one of samples, and the others of labels."""

import re
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data import features
from rnca_gui.data.dataset import MISSING, Column, Dataset, Labels, Skipped, checksum_of
from rnca_gui.data.labels import (
    as_labels,
    first_named,
    listing,
    number_text,
    plural,
    read_labels,
    require_name,
    tidy,
)
from rnca_gui.data.own_split import SPLIT
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.array_files import (
    CATEGORIES,
    CLASS_NAMES,
    ROW_NAMES,
    SAMPLE_NAMES,
    is_held_out,
    part_and_stem,
    with_stem,
)
from rnca_gui.data.readers.columns import LARGEST_NUMBER
from rnca_gui.data.readers.grid import distinct_names
from rnca_gui.data.readers.pixels import as_images, image_rows, raw_images, unresized_hashes
from rnca_gui.data.readers.roles import SUBJECT_NAMES, choose_label, choose_subject
from rnca_gui.data.source import Alignment, Source, title_of
from rnca_gui.errors import UserError

MATLAB = "MATLAB arrays"
_MATLAB_OBJECT = "A struct, a string, a table or the like. Save text with cellstr(...)."


@dataclass(frozen=True, eq=False)
class _Part:
    """The samples of one array, with a vector for each label."""

    key: str
    samples: Array
    vectors: dict[str, Array]


def array_dataset(
    arrays: dict[str, Array],
    skipped: list[Skipped],
    kind: str,
    source: Source,
    alignment: Alignment,
) -> Dataset:
    """`kind` names the format."""
    matlab, notes = kind == MATLAB, list[str]()
    key = _samples_key(arrays, skipped)
    titles = np.empty(0) if key == "feature_names" else arrays.pop("feature_names", np.empty(0))
    described = [n for n in arrays if n == ROW_NAMES or re.fullmatch(rf"{CATEGORIES}\d+", n)]
    texts = {n: arrays.pop(n) for n in described if _is_text(arrays[n])}
    held_out = _take_held_out(key, arrays)
    train = _part(key, arrays, matlab, skipped)
    if not train.vectors:
        raise UserError(
            f"There is no array of labels, such as y, beside {key}.{why_skipped(skipped)}"
        )
    others = {}
    for part, its_arrays in held_out.items():
        other = _held_out_part(train, its_arrays, matlab, skipped)
        if other is not None:
            others[part] = other
    tested = others.get("test") or others.get("validation")
    parts = {"train": train} | (others if source.own_split is not False else {})
    labels = {name: _labels(name, parts, source, notes) for name in train.vectors}
    among_features = source.subject not in (None, *labels) and train.samples.ndim == 2
    subject = None if among_features else choose_subject(source, labels)
    if source.subject is None:
        subject = subject or with_stem(SUBJECT_NAMES, list(labels))
    label = None if source.label is not None else first_named(CLASS_NAMES, labels)
    if source.label is None:
        partner = part_and_stem(key)[1].removesuffix("x") + "y"
        label = label or with_stem((*CLASS_NAMES, partner), list(labels))
    label = label or choose_label(source, labels, subject)
    samples = train.samples
    if len(parts) > 1:
        samples = np.concatenate([part.samples for part in parts.values()])
        sizes = [len(part.samples) for part in parts.values()]
        labels[SPLIT] = Labels(tuple(parts), np.repeat(np.arange(len(parts)), sizes))
    understood = {"format": kind}
    images: Array | None = samples
    if samples.ndim == 2:
        usual = "columns" if matlab else "rows"
        choice = usual if key.lower() == "images" and source.pixels == "auto" else source.pixels
        images = as_images(samples, source.replace(pixels=choice), usual)
        understood["pixels"] = "no" if images is None else usual if choice == "auto" else choice
    shape, columns = None, dict[str, Column]()
    if images is not None:
        values, shape = image_rows(images, alignment)
    else:
        for index, (name, column) in enumerate(number_columns(samples, titles).items()):
            columns[name] = _categories(name, column, texts.get(f"{CATEGORIES}{index}"))
    asked = (source.ignore or ()) if columns else ()
    ignored = {require_name(name, columns, "column") for name in asked}
    if among_features:
        subject = choose_subject(source, [*labels, *columns])
        if subject is not None and subject in columns:
            labels[subject] = as_labels(columns[subject])
    used = {name: c for name, c in columns.items() if name not in ignored and name != subject}
    names = features.feature_names(used)
    if images is None:
        if not names:
            raise UserError("No column is left as a feature.")
        values = features.encode(list(used.values()), list(used.values()))
    rows = [f"{'row' if shape is None else 'image'} {row + 1}" for row in range(len(values))]
    given = [tidy(cell_text(name)) for name in texts.get(ROW_NAMES, np.empty(0)).tolist()]
    return Dataset(
        title_of(source),
        values,
        shape,
        names,
        tuple(given if len(set(given)) == len(given) == len(rows) else rows),
        labels,
        label,
        subject,
        checksum_of(values, names, labels),
        tuple(skipped),
        tuple(notes),
        columns=columns,
        feature_columns=tuple(used),
        unresized_hashes=unresized_hashes(images, shape),
        raw_images=None if images is None else raw_images(images),
        understood=understood,
        own_split=f"the {plural(len(tested.samples), 'sample')} of {tested.key}" if tested else "",
    )


def _is_text(array: Array) -> bool:
    return array.dtype.kind in "SU" and array.ndim == 1


def _categories(name: str, codes: Array, categories: Array | None) -> Column:
    """A column of numbers as it is, or as indices into `categories` if there are any."""
    if categories is None:
        return codes
    if not (np.isin(codes, np.arange(len(categories))) | np.isnan(codes)).all():
        raise UserError(f"Column {name!r} holds numbers that are none of its categories.")
    classes = tuple(distinct_names(list(map(cell_text, categories.tolist()))))
    return Labels(classes, np.nan_to_num(codes, nan=MISSING).astype(np.int64))


def why_skipped(skipped: list[Skipped]) -> str:
    return "".join(f" {entry.name}: {entry.reason}" for entry in skipped)


def _samples_key(arrays: dict[str, Array], skipped: list[Skipped]) -> str:
    numeric = [name for name, a in arrays.items() if a.dtype.kind in "biuf" and 2 <= a.ndim <= 4]
    wide = [name for name in numeric if np.squeeze(arrays[name]).ndim > 1]
    key = first_named(SAMPLE_NAMES, numeric)
    if key is None:
        wide = [name for name in wide if not is_held_out(name)] or wide
        key = with_stem(SAMPLE_NAMES, wide)
        wide = [name for name in wide if not _is_one_hot(arrays[name])] or wide
    key = key or (wide[0] if len(wide) == 1 else None)
    if key is None:
        found = listing(f"{name} {array.shape}" for name, array in arrays.items()) or "nothing"
        raise UserError(
            f"There is no array of numbers named images or X. Found: {found}.{why_skipped(skipped)}"
        )
    if arrays[key].size == 0:
        raise UserError(f"The array {key} is empty.")
    return key


def _take_held_out(key: str, arrays: dict[str, Array]) -> dict[str, dict[str, Array]]:
    """Moves the arrays of the validation part and of the test part out of `arrays`."""
    own, stem = part_and_stem(key)
    named = {name: part_and_stem(name) for name in arrays}
    parts = {}
    for part in ("validation", "test") if own in (None, "train") else ():
        if (part, stem) in named.values() or (own, part) == ("train", "test"):
            parts[part] = {name: arrays.pop(name) for name in named if named[name][0] == part}
    return parts


def _part(key: str, arrays: dict[str, Array], matlab: bool, skipped: list[Skipped]) -> _Part:
    rest = {name: array for name, array in arrays.items() if name != key}
    lengths = {array.size for array in rest.values() if array.size == max(array.shape, default=0)}
    samples, vectors = _samples_first(arrays[key], lengths, matlab), {}
    for name, array in rest.items():
        vector = label_vector(array, len(samples))
        if vector is not None:
            vectors[name] = vector
        elif array.dtype.kind == "V" and matlab:
            skipped.append(Skipped(name, _MATLAB_OBJECT))
        else:
            reason = (
                f"It has shape {array.shape}, not one label for each of {len(samples):,} samples."
            )
            skipped.append(Skipped(name, reason))
    return _Part(key, samples, vectors)


def _held_out_part(
    train: _Part, arrays: dict[str, Array], matlab: bool, skipped: list[Skipped]
) -> _Part | None:
    """With its labels under the training part's names. None unless it is labelled, and alike."""
    key = with_stem((part_and_stem(train.key)[1],), list(arrays))
    if key is not None and arrays[key].dtype.kind in "biuf" and arrays[key].ndim > 1:
        part = _part(key, arrays, matlab, skipped)
        names = {
            name: with_stem((part_and_stem(name)[1],), list(part.vectors)) for name in train.vectors
        }
        if len(train.vectors) == len(part.vectors) == 1:
            # Under another name, the test samples' ids could be taken for their labels.
            ((name, ours),), ((other, theirs),) = train.vectors.items(), part.vectors.items()
            names[name] = names[name] or (other if set(theirs) <= set(ours) else None)
        vectors = {name: part.vectors[found] for name, found in names.items() if found}
        if vectors and part.samples.size and part.samples.shape[1:] == train.samples.shape[1:]:
            return _Part(key, part.samples, vectors)
    reason = f"A test set needs labels, and samples like those of {train.key}."
    listed = {entry.name for entry in skipped}
    skipped += [Skipped(name, reason) for name in arrays if name not in listed]
    return None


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


def _is_one_hot(array: Array) -> bool:
    if array.ndim != 2 or array.shape[1] < 2 or array.dtype.kind not in "biuf":
        return False
    return bool(((array == 1).sum(axis=1) == 1).all()) and np.count_nonzero(array) == len(array)


def label_vector(array: Array, count: int) -> Array | None:
    """One number or text for each sample, if that is what the array holds."""
    if array.shape[:1] == (count,) and _is_one_hot(array):
        return np.asarray(array.argmax(axis=1))
    fits = array.size == count and count in array.shape and array.dtype.kind in "biufSU"
    return array.ravel() if fits else None


def _labels(name: str, parts: dict[str, _Part], source: Source, notes: list[str]) -> Labels:
    vectors = [p.vectors.get(name, np.full(len(p.samples), np.nan)) for p in parts.values()]
    kinds = {vector.dtype.kind for vector in vectors}
    if "f" in kinds and kinds <= set("iuf"):
        return as_labels(np.concatenate(vectors, dtype=np.float64))
    texts = [cell_text(cell) for vector in vectors for cell in vector.tolist()]
    return read_labels(name, texts, source, notes)


def cell_text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return number_text(cell) if isinstance(cell, float) else str(cell)


def number_columns(samples: Array, titles: Array) -> dict[str, Array]:
    limits.check_table(*samples.shape)
    values = samples.astype(np.float64)
    if (np.abs(values) > LARGEST_NUMBER).any():
        raise UserError("The array holds numbers that are infinite, or too large to compute with.")
    names = [f"feature {index + 1}" for index in range(values.shape[1])]
    if titles.size == len(names) and titles.dtype.kind == "U":
        names = distinct_names(titles.ravel().tolist())
    return dict(zip(names, values.T, strict=True))
