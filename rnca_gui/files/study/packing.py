"""Chooses what of the user's data goes into a study file: what its settings or lesson can use."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.corrections import with_found_eyes
from rnca_gui.data.dataset import MISSING, Column, Dataset, Labels, checksum_of
from rnca_gui.data.labels import find_name, listing, plural
from rnca_gui.data.own_split import is_split
from rnca_gui.data.source import NO_COLUMN, SAMPLES, Alignment, Source
from rnca_gui.errors import UserError, message_for
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.places import EMBEDDED, EXPLORED, absolute, store_of
from rnca_gui.files.study.stamps import outside_table
from rnca_gui.files.study.uses import Read, Use, reader, uses_of
from rnca_gui.studies.boundaries.spec import BoundariesSpec

MOST_LISTED = 40
# Of how the data was read, what later steps still ask.
_STILL_UNDERSTOOD = ("format", "pixels", "header")


@dataclass(frozen=True, eq=False)
class Pack:
    """Samples to embed."""

    dataset: Dataset
    # For each Source that it replaces, the choices with which it is read in that one's place.
    sources: dict[Source, Source]
    # Each checksum of the whole data, and that of these samples under the same settings.
    checksums: dict[str, str]
    left_out: Sequence[str]

    def describe(self) -> str:
        data = self.dataset
        if data.photos is not None:
            what = f"{plural(len(data), 'photo')}, whole and at full size, with their names"
        elif data.thumbnails is not None:
            what = f"{plural(len(data), 'row')}, each with a small picture and its name"
        else:
            what = plural(len(data), "row" if data.image_shape is None else "image")
        others = [name for name in data.columns if name not in data.labels]
        parts = {"Labels": tuple(data.labels), "Columns": others, "Left out": self.left_out}
        lists = (f"{title}: {listing(each, MOST_LISTED)}." for title, each in parts.items() if each)
        return " ".join([f"{data.name}: {what}.", *lists])


def plan(study: StudyFile, *, again: bool = False) -> list[Pack]:
    """What saving this study embeds.

    Data that came from inside a study file stays as it is, unless it is to be chosen `again`.
    """
    study = study.with_data(absolute)
    wanted = {source for source in held_sources(study) if _is_packed(source, study.embedded, again)}
    if not wanted:
        return []

    read = reader()
    groups: dict[object, list[Use]] = {}
    with embedding():
        for use in uses_of(study):
            if use.source in wanted:
                groups.setdefault(_samples_key(use, read), []).append(use)
        return [_pack(uses, read) for uses in groups.values()]


@contextmanager
def embedding() -> Iterator[None]:
    """An error in the block says that the data cannot be embedded."""
    try:
        yield
    except (OSError, UserError) as error:
        raise UserError(f"The data cannot be embedded. {message_for(error)}") from error


def held_sources(study: StudyFile) -> set[Source]:
    """The data in use, and any that is not in use but exists only in a study file."""
    stored = (each for each in study.named_sources() if store_of(each))
    return {*study.sources(), *(each for each in stored if Path(each.path).is_file())}


def without_unused_table(study: StudyFile) -> StudyFile:
    """Boundaries keeps its last table during other tasks. A file for a class must not name it."""
    if not study.embedded:
        return study
    held = held_sources(study)

    def cleared(spec: BoundariesSpec) -> BoundariesSpec:
        spec = spec.replace(pins=tuple(map(cleared, spec.pins)))
        if spec.source.path in SAMPLES or spec.source in held:
            return spec
        return spec.replace(source=BoundariesSpec().source, x=None, y=None)

    return study.with_spec("boundaries", cleared(study.boundaries))


def _is_packed(source: Source, embedded: bool, again: bool) -> bool:
    files = [each for each in (source, source.features_file) if each and each.path not in SAMPLES]
    places = {store_of(each) for each in files}
    if outside_table(source) is not None:
        places.add(None)
    if EXPLORED in places:
        return True
    return embedded and (None in places or (again and EMBEDDED in places))


def _samples_key(use: Use, read: Read) -> object:
    """Equal for uses that one pack can serve."""
    choices = use.source.without_corrected_eyes().replace(label=None, subject=None, eyes="auto")
    data = _unresized(use, read)
    if data.image_shape is not None and data.photos is None:
        # Colour images serve a use in grey too.
        data = read(Use(data.explicit_source, Alignment()))
    if data.photos is not None:
        return choices.replace(own_split=False, group_copies=False)
    return choices, data.checksum


def _unresized(use: Use, read: Read) -> Dataset:
    """Photos are embedded as files, and so may have been read at any size."""
    data = read(use)
    return data if data.unresized_hashes is None else read(Use(data.explicit_source, Alignment()))


def _pack(uses: Sequence[Use], read: Read) -> Pack:
    whole = _unresized(max(uses, key=lambda use: use.alignment.colour), read)
    kept = set().union(*(_needed(use, read) for use in uses))
    rows = _labelled_rows(whole, kept)
    dataset = _reduced(whole, rows, kept)
    sources, checksums = {}, {}
    for use in uses:
        data = read(use)
        sources[use.source] = _choices(use.source, data, dataset.names)
        checksums[data.checksum] = _reduced(data, rows, kept).checksum
    used = {*kept, *whole.feature_columns}
    left_out = [name for name in {**whole.labels, **whole.columns} if name not in used]
    if len(rows) < len(whole):
        left_out.append(f"{plural(len(whole) - len(rows), 'sample')} with no label")
    return Pack(dataset, sources, checksums, left_out)


def _needed(use: Use, read: Read) -> set[str]:
    """The labels and columns that it uses, and the labels that a student could choose."""
    data = read(use)
    ignored = {find_name(each, data.labels) for each in use.source.ignore or ()}
    usable = {name for name, column in data.labels.items() if _could_be_learned(column, data)}
    splits = {name for name, column in data.labels.items() if is_split(name, column)}
    named = {data.default_label, data.subject_column or "", *use.named}
    learned = () if data.image_shape else data.feature_columns
    if use.training is not None:
        named.add(read(Use(use.training, use.alignment)).default_label)
    found = (find_name(each, {**data.labels, **data.columns}) for each in named)
    return {*learned, *splits, *(usable - ignored), *filter(None, found)}


def _could_be_learned(column: Labels, data: Dataset) -> bool:
    """False for names and notes, which few subjects share. A sample with none counts as one."""
    rows = np.flatnonzero(column.codes != MISSING)
    owners = -1 - rows
    if data.subject_column is not None:
        subjects = data.labels[data.subject_column].codes[rows]
        owners = np.where(subjects == MISSING, owners, subjects)
    pairs = np.unique(np.column_stack([owners, column.codes[rows]]), axis=0)
    return 2 <= len(column.classes) <= len(pairs) / 2


def _labelled_rows(data: Dataset, kept: Collection[str]) -> Ints:
    labelled = np.zeros(len(data), bool)
    for name, column in data.labels.items():
        if name in kept and (name == data.default_label or not is_split(name, column)):
            labelled |= column.codes != MISSING
    if not labelled.any():
        raise UserError(f"{data.name} has no labels.")
    return np.flatnonzero(labelled)


def _reduced(data: Dataset, rows: Ints, kept: Collection[str]) -> Dataset:
    """With only these rows, labels and columns, and with nothing that tells of the others."""
    labels = {name: column.take(rows) for name, column in data.labels.items() if name in kept}
    columns = {name: _take(column, rows) for name, column in data.columns.items() if name in kept}
    values, feature_names = data.values[rows], data.feature_names
    understood = {key: data.understood[key] for key in _STILL_UNDERSTOOD if key in data.understood}
    if "features" in data.understood:
        understood["features"] = "the study"
    order, originals = _renumbered(data, rows)
    return Dataset(
        name=data.name,
        values=values,
        image_shape=data.image_shape,
        feature_names=feature_names,
        names=tuple(data.names[row] for row in rows.tolist()),
        labels=labels,
        default_label=data.default_label,
        subject_column=data.subject_column,
        checksum=checksum_of(values, feature_names, labels),
        columns=columns,
        feature_columns=tuple(name for name in data.feature_columns if name in kept),
        photos=None if data.photos is None else data.photos.take(rows),
        format=data.format,
        understood=understood,
        source=data.source,
        order=order,
        originals=originals,
        thumbnails=None if data.thumbnails is None else data.thumbnails[rows],
        photo_hashes=None if data.photo_hashes is None else data.photo_hashes[rows],
    )


def _take(column: Column, rows: Ints) -> Column:
    """Every category stays, since each is a feature."""
    if isinstance(column, Labels):
        return Labels(column.classes, column.codes[rows])
    return column[rows]


def _renumbered(data: Dataset, rows: Ints) -> tuple[Ints | None, Ints | None]:
    """The data's `order` and `originals`, among these rows."""
    if data.order is None:
        return None, None
    ordered = data.order[np.isin(data.order, rows)]
    order = np.searchsorted(rows, ordered)
    if data.originals is None:
        return order, None
    _, first, group = np.unique(data.originals[ordered], return_index=True, return_inverse=True)
    originals = np.empty(len(rows), np.int64)
    originals[order] = order[first[group]]
    return order, originals


def _choices(source: Source, data: Dataset, names: Collection[str]) -> Source:
    """Those that still apply once the samples are packed."""
    kept, found = set(names), with_found_eyes(source, data)
    return Source(
        label=data.default_label,
        subject=data.subject_column or NO_COLUMN,
        eyes="auto" if data.photos is None else source.eyes,
        corrected_eyes=tuple(each for each in found.corrected_eyes if each[0] in kept),
        eye_fingerprints=tuple(each for each in found.eye_fingerprints if each[0] in kept),
        own_split=data.source.own_split,
        group_copies=data.source.group_copies,
        without=source.without,
    )
