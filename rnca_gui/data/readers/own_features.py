"""A data set of the user's own features, whose pictures are only shown."""

from collections.abc import Callable

import numpy as np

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
)
from rnca_gui.data.readers.feature_files import Features
from rnca_gui.data.readers.feature_rows import Match, match_rows
from rnca_gui.data.readers.folders import NO_LABELS
from rnca_gui.data.readers.grid import unnamed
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
