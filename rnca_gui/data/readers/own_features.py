"""A data set of the user's own features, whose pictures are only shown."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import (
    MISSING,
    ColumnError,
    Dataset,
    Labels,
    Skipped,
    checksum_of,
)
from rnca_gui.data.labels import (
    LABEL_NAMES,
    find_name,
    first_named,
    listing,
    plural,
    read_labels,
    require_name,
    tidy,
)
from rnca_gui.data.photos import align_all
from rnca_gui.data.readers.annotations import named_as_image
from rnca_gui.data.readers.array_files import CATEGORIES, IMAGE_PATHS, ROW_NAMES, read_npz
from rnca_gui.data.readers.arrays import array_dataset, cell_text
from rnca_gui.data.readers.feature_files import (
    FEATURE_ARRAYS,
    NAME_HEADERS,
    Features,
    Match,
    is_matrix,
    match_rows,
)
from rnca_gui.data.readers.files import ListedFiles
from rnca_gui.data.readers.folders import NO_LABELS
from rnca_gui.data.readers.grid import unnamed
from rnca_gui.data.readers.pixels import as_images, image_rows
from rnca_gui.data.readers.roles import choose_label, choose_subject
from rnca_gui.data.source import NO_FEATURES, Alignment, Source
from rnca_gui.errors import UserError

# Photos are cropped to their centre, at this size.
THUMBNAILS = Alignment(size=64)
HOW_TO_USE_PIXELS = (
    "To learn on the pixels, set Features to None when importing, or pass --features none."
)


def with_features(features: Features, read: Callable[[Source], Dataset], source: Source) -> Dataset:
    """`read` gives the pictures with their labels."""
    pictures = read(_for_pictures(source, features))
    if pictures.stored_pictures is None:
        raise UserError(
            f"It holds no pictures for {features.title} to go with. To learn on a table or an "
            "array alone, open it by itself."
        )
    ignored = {require_name(name, features.columns, "feature") for name in source.ignore or ()}
    # A copy of the label among the features would give it away.
    ignored |= {find_name(pictures.default_label, features.columns) or ""}
    names = tuple(name for name in features.columns if name not in ignored)
    if not names:
        raise UserError("No column is left as a feature.")
    values = np.column_stack([features.columns[name] for name in names])
    match = match_rows(features, values, pictures, source)
    empty = (match.rows != MISSING) & np.isnan(values[match.rows]).all(axis=1)
    kept = np.flatnonzero((match.rows != MISSING) & ~empty)
    if not len(kept):
        raise UserError(f"In {features.title}, every image's features are missing (NaN).")
    rows = match.rows[kept]
    values, shown = values[rows], tuple(pictures.names[row] for row in kept.tolist())
    notes = [*match.notes, *features.notes]
    if source.features is None:
        notes.append(f"The features in {features.title} are learned on. {HOW_TO_USE_PIXELS}")
    blank = [pictures.names[row] for row in np.flatnonzero(empty).tolist()]
    if blank:
        count = plural(len(blank), "image")
        notes.append(f"Left out: {count} whose features are all missing: {listing(blank, 5)}.")
    gaps = [shown[row] for row in np.flatnonzero(np.isnan(values).any(axis=1)).tolist()]
    if gaps:
        notes.append(
            f"Missing features become the training mean in {plural(len(gaps), 'image')}: "
            f"{listing(gaps, 5)}."
        )
    own = {name: column.take(kept) for name, column in pictures.labels.items()}
    added = {
        name: column.take(rows)
        for name, column in _labels_beside(features, match, source, notes).items()
        if find_name(name, own) is None
    }
    labels = own | added
    label, subject = _roles(pictures, added, labels, source)
    notes += [note for note in pictures.notes if not (labels and note == NO_LABELS)]
    # A features file among the photos is no stray, and lists no missing photo twice.
    skipped = {entry.name: entry for entry in pictures.skipped if entry.name != features.title}
    unused = [Skipped(name, f"Its features in {features.title} are missing.") for name in blank]
    skipped |= {entry.name: entry for entry in (*match.skipped, *unused, *features.skipped)}
    understood = {**features.understood, **pictures.understood, "features": features.title}
    understood = {key: text for key, text in understood.items() if key not in ("eyes", "pixels")}
    if match.order is not None:
        understood["features_order"] = match.order
    return Dataset(
        pictures.name,
        values,
        None,
        names,
        shown,
        labels,
        label,
        subject,
        checksum_of(values, names, labels),
        tuple(skipped.values()),
        tuple(dict.fromkeys(notes)),
        columns={name: column[rows] for name, column in features.columns.items()},
        feature_columns=names,
        understood=understood,
        own_split=pictures.own_split,
        origin=pictures.origin,
        thumbnails=pictures.stored_pictures[kept],
        photo_hashes=None if pictures.photo_hashes is None else pictures.photo_hashes[kept],
    )


def _for_pictures(source: Source, features: Features) -> Source:
    """Without the choices that concern the features' file, or alignment."""
    label, subject = (
        None if name and find_name(name, features.others) else name
        for name in (source.label, source.subject)
    )
    return source.without_corrected_eyes().replace(
        label=label,
        subject=subject,
        ignore=None,
        keep=(),
        eyes="none",
        features=source.features or NO_FEATURES,
    )


def _labels_beside(
    features: Features, match: Match, source: Source, notes: list[str]
) -> dict[str, Labels]:
    """The other columns of the features' file, except names, row numbers and measurements."""
    labels, unused = {}, []
    for name, cells in features.others.items():
        asked = find_name(name, [source.label or "", source.subject or ""])
        if name == match.column and not asked:
            continue
        if asked or len(set(cells)) <= max(2, 0.8 * len(cells)) or first_named(LABEL_NAMES, [name]):
            labels[name] = read_labels(name, cells, source, notes)
        elif name != unnamed(0):
            unused.append(name)
    if unused:
        notes.append(
            f"Not used from {features.title}: {listing(unused)}. To learn on a column of numbers, "
            "pass --keep."
        )
    return {name: column for name, column in labels.items() if column.classes}


def _roles(
    pictures: Dataset, added: dict[str, Labels], labels: dict[str, Labels], source: Source
) -> tuple[str, str | None]:
    """The default label and the subject column."""
    try:
        subject = choose_subject(source, labels)
        if source.subject is None:
            subject = pictures.subject_column or subject
        if source.label is not None:
            return choose_label(source, labels, subject), subject
    except UserError as error:
        raise ColumnError(str(error), tuple(labels)) from error
    # As in a table of labels, a column counts for more than the names of folders and files.
    tabled = "label_table" in pictures.understood or pictures.eyes is None
    usable = {name: column for name, column in added.items() if name != subject}
    if usable and not (tabled and pictures.labels):
        return choose_label(source, usable, subject), subject
    return pictures.default_label or next(iter(labels), ""), subject


_IMAGE_ARRAYS = ("images", "thumbnails", "imgs", "faces", "photos", "pictures")
_NO_PHOTO = 128


def npz_dataset(path: Path, source: Source, alignment: Alignment) -> Dataset:
    """With features and pictures, the features are learned on. Any other file is read as it is."""
    arrays, skipped = read_npz(path)
    features, images, paths = _array_roles(arrays, source)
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
    """A stack of images as uint8, grey or in colour. Small ones keep their size by default."""
    if images.ndim == 4 and images.shape[1] <= 4 < images.shape[3]:
        images = np.moveaxis(images, 1, -1)
    resize |= max(images.shape[1:3]) > 2 * THUMBNAILS.size
    rows, shape = image_rows(images, THUMBNAILS if resize else Alignment())
    return rows.reshape(-1, *shape)


def photos_at(paths: Sequence[str], folder: Path, source: Source) -> tuple[Array, list[Skipped]]:
    """Thumbnails of photos, whose paths start from `folder`. One that cannot be read is grey."""

    files = ListedFiles(folder, paths)
    found = list(files.stamps)
    no_eyes = np.full((len(found), 4), np.nan)
    faces = align_all(files, found, no_eyes, False, THUMBNAILS)
    row_of = {name: row for row, name in enumerate(found) if faces.read[row]}
    thumbnails = np.full((len(paths), *faces.shape), _NO_PHOTO, np.uint8)
    for index, name in enumerate(paths):
        if name in row_of:
            thumbnails[index] = faces.pixels[row_of[name]].reshape(faces.shape)
    reasons = {entry.name: entry for entry in (*files.skipped, *faces.skipped)}
    return thumbnails, [reasons[name] for name in paths if name not in row_of]


def _array_roles(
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
