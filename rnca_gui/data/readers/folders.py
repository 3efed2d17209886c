"""A folder or a zip file of images: its catalogue, which is cached, and its data set."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data import eye_finder
from rnca_gui.data.corrections import eyes_by_row
from rnca_gui.data.dataset import (
    MISSING,
    ColumnError,
    Dataset,
    Labels,
    PhotoFiles,
    Skipped,
    checksum_of,
)
from rnca_gui.data.labels import first_named, listing, plural, read_labels, tidy
from rnca_gui.data.own_split import SPLIT, tested_names
from rnca_gui.data.photos import Faces, align_all
from rnca_gui.data.readers import databases
from rnca_gui.data.readers.annotations import Annotations, base_name, named_as_image
from rnca_gui.data.readers.cache import CacheFile
from rnca_gui.data.readers.files import Files
from rnca_gui.data.readers.formats import TABLE_SUFFIXES
from rnca_gui.data.readers.images import NOT_AN_IMAGE, is_image
from rnca_gui.data.readers.label_tables import label_by_tables
from rnca_gui.data.readers.layout import (
    EXPORTED,
    exports,
    find_split,
    label_by_fields,
    label_by_folders,
    offer_fields,
    skip_stray_images,
    strays_note,
)
from rnca_gui.data.readers.roles import SUBJECT_NAMES, choose_label, choose_subject
from rnca_gui.data.source import Alignment, Eyes, Source, title_of
from rnca_gui.errors import UserError

_COMPANIONS = (".eye", ".xml", ".md", ".names", ".gnd")
_PAPERWORK = re.compile(r"readme|licen[cs]e|copying", re.IGNORECASE)
_NO_EYES = (np.nan,) * 4


@dataclass(frozen=True, eq=False)
class Catalogue:
    images: list[str]
    # Both have a row for each image. Eyes that are not given are NaN.
    labels: dict[str, Labels]
    eyes: Floats
    understood: dict[str, str]
    notes: list[str]
    skipped: list[Skipped]
    # The columns that are no default label.
    offered: list[str]
    # As in a Dataset.
    listed: list[str]
    feature_tables: list[str]


def catalogue_of(files: Files, source: Source) -> Catalogue | None:
    """None when there are no images."""
    cache, state = CacheFile("catalogue", files.path.resolve()), _state(files, source)
    kept = cache.read()
    if kept and kept["state"] == state:
        return _from_arrays(kept)
    found = list_images(files, source)
    if not found.images:
        return None
    _annotate(found, files, source)
    catalogue = _in_columns(found, source)
    # A table from elsewhere has no stamp, and a read that failed may work the next time.
    if source.label_table in (None, *files.stamps) and not files.read_failed:
        cache.keep(state=np.array(state), **_as_arrays(catalogue))
    return catalogue


def list_images(files: Files, source: Source) -> Annotations:
    """A file that is named as an image is taken for one until it is decoded."""
    found = Annotations([], skipped=list(files.skipped), skips_strays=source.corrects("strays"))
    found.skip_strays(exports(files, source), EXPORTED)
    companions = TABLE_SUFFIXES + _COMPANIONS
    for index, name in enumerate(files.names()):
        if name in found.strays:
            continue
        if named_as_image(name):
            found.images.append(name)
        elif not name.lower().endswith(companions):
            checkpoint("Looking for images", index, len(files.stamps))
            if _is_image(files, name):
                found.images.append(name)
            elif not _PAPERWORK.match(base_name(name)):
                found.skipped.append(Skipped(name, NOT_AN_IMAGE))
    return found


def _is_image(files: Files, name: str) -> bool:
    with suppress(UserError), files.stream(name) as stream:
        return is_image(stream)
    return False


def _annotate(found: Annotations, files: Files, source: Source) -> None:
    origin = source.labels_from
    skip_stray_images(found, files)
    known = origin == "auto" and found.images and databases.recognise(found, files, source)
    find_split(found)
    by_name, found.labels = found.labels, {}
    if origin in ("auto", "table") and label_by_tables(found, files, source):
        origin = "table"
    elif origin == "table":
        raise UserError("No table beside the images has a column of their file names.")
    databases.read_eye_files(found, files)
    # Labels from a table take priority over labels from file names.
    taken = {column.casefold() for column in found.labels}
    found.labels |= {column: texts for column, texts in by_name.items() if column not in taken}
    if not known and not found.labels and found.images:
        label_by_folders(found)
        bioid = found.understood.get("format") == "BioID"
        if origin == "names" or not (found.labels or origin == "folders" or bioid):
            label_by_fields(found)
            origin = "names"
        else:
            origin = "folders"
    elif known and origin == "auto" and found.images and "poses" not in found.understood:
        # A known database that the user sorted into folders of their own.
        label_by_folders(found)
    found.understood["labels_from"] = "names" if origin == "auto" else origin
    own = found.understood.get("format", "Images") == "Images" and origin != "names"
    if own and found.labels and not first_named(SUBJECT_NAMES, found.labels):
        offer_fields(found)
    if found.split and found.labels and not first_named([SPLIT], found.labels):
        found.labels[SPLIT] = found.split
        found.offered.append(SPLIT)
    if found.strays:
        found.notes.append(strays_note(found.strays))


def _in_columns(found: Annotations, source: Source) -> Catalogue:
    labels = {}
    for index, (column, texts) in enumerate(found.labels.items()):
        checkpoint("Reading labels", index, len(found.labels))
        labels[column] = read_labels(
            column, [texts.get(name, "") for name in found.images], source, found.notes
        )
    eyes = np.array([found.eyes.get(name, _NO_EYES) for name in found.images]).reshape(-1, 4)
    listed = next(iter(found.listed.values())) if len(found.listed) == 1 else []
    return Catalogue(
        found.images,
        labels,
        eyes,
        found.understood,
        found.notes,
        found.skipped,
        found.offered,
        listed,
        found.feature_tables,
    )


def _state(files: Files, source: Source) -> str:
    """A catalogue's cache key, made from every file's stamp and the import options."""
    choices = source.without_corrected_eyes().replace(
        path="", label=None, subject=None, eyes="auto", own_split=False
    )
    return hashlib.sha256(ascii((files.state, choices, files.skipped)).encode()).hexdigest()


def _as_arrays(catalogue: Catalogue) -> dict[str, Array]:
    classes = {name: column.classes for name, column in catalogue.labels.items()}
    skipped = list(map(asdict, catalogue.skipped))
    words = [
        catalogue.images,
        classes,
        catalogue.understood,
        catalogue.notes,
        skipped,
        catalogue.offered,
        catalogue.listed,
        catalogue.feature_tables,
    ]
    return {
        "words": np.frombuffer(json.dumps(words).encode(), np.uint8),
        "codes": np.array([column.codes for column in catalogue.labels.values()], np.int32),
        "eyes": catalogue.eyes,
    }


def _from_arrays(kept: dict[str, Array]) -> Catalogue:
    images, classes, understood, notes, skipped, *rest = json.loads(kept["words"].tobytes())
    labels = {
        name: Labels(tuple(classes[name]), codes.astype(np.int64))
        for name, codes in zip(classes, kept["codes"], strict=True)
    }
    entries = [Skipped(**entry) for entry in skipped]
    return Catalogue(images, labels, kept["eyes"], understood, notes, entries, *rest)


NO_LABELS = (
    "The images have no labels. Put each class in its own folder, or add a labels.csv with a "
    "column of file names."
)


def folder_dataset(found: Catalogue, files: Files, source: Source, alignment: Alignment) -> Dataset:
    names = np.array(list(map(_shown, found.images)), object)
    faces, given = _aligned(found, files, source, alignment)
    skipped = [Skipped(_shown(s.name), _shown(s.reason)) for s in faces.skipped + found.skipped]
    if not faces.read.any():
        raise UserError(f"No image could be used. {skipped[0].name}: {skipped[0].reason}")
    labels = {name: column.take(faces.read) for name, column in found.labels.items()}
    labels = {name: column for name, column in labels.items() if column.classes}
    notes = list(map(_shown, found.notes))
    if found.feature_tables and source.features is None:
        tables = listing(found.feature_tables)
        notes.append(f"The columns of numbers in {tables} are features, and were not made labels.")
    if not labels:
        notes.append(NO_LABELS)
    try:
        subject = choose_subject(source, labels)
        usual = {name: column for name, column in labels.items() if name not in found.offered}
        choices = usual if source.label is None and usual else labels
        label = choose_label(source, choices, subject) if labels else ""
    except UserError as error:
        raise ColumnError(str(error), tuple(labels)) from error
    if SPLIT in found.offered and SPLIT in labels and SPLIT not in (label, subject):
        parts = _labelled_parts(labels.pop(SPLIT), labels[label])
        if tested_names(parts.classes):
            labels[SPLIT] = parts
    if faces.scale is not None:
        low, top = faces.scale
        notes.append(f"In images of more than 8 bits, {low:,g} is black and {top:,g} is white.")
    values = faces.pixels if faces.read.all() else faces.pixels[faces.read]
    photos = PhotoFiles(files.path, tuple(found.images), found.eyes)
    return Dataset(
        title_of(source),
        values,
        faces.shape,
        (),
        tuple(names[faces.read]),
        labels,
        label,
        subject,
        checksum_of(values, (), labels),
        tuple(skipped),
        (*notes, *_eye_notes(found.images, faces, given, source)),
        eyes=faces.eyes[faces.read],
        photos=photos.take(np.flatnonzero(faces.read)),
        raw_images=faces.raw_images,
        understood={"format": "Images", "eyes": source.eyes} | found.understood,
        listed=tuple(found.listed),
        feature_tables=tuple(found.feature_tables),
        photo_hashes=faces.hashes[faces.read],
    )


def _aligned(
    found: Catalogue, files: Files, source: Source, alignment: Alignment
) -> tuple[Faces, Floats]:
    """The faces, and the eyes that were given for them."""
    names = list(map(_shown, found.images))
    find = source.eyes == "auto" and eye_finder.available()

    def align(corrected: dict[int, Eyes]) -> tuple[Faces, Floats]:
        given = np.full_like(found.eyes, np.nan) if source.eyes == "none" else found.eyes.copy()
        for row, eyes in corrected.items():
            given[row] = eyes
        faces = align_all(files, found.images, given, find, alignment)
        return faces, given

    # The hashes come with the faces, so corrected eyes first go by their photos' names.
    corrected = dict(source.corrected_eyes)
    by_name = {row: corrected[name] for row, name in enumerate(names) if name in corrected}
    faces, given = align(by_name)
    by_content = eyes_by_row(source, names, faces.hashes)
    return (faces, given) if by_content == by_name else align(by_content)


def _labelled_parts(parts: Labels, label: Labels) -> Labels:
    """Without the parts in which no image has a label: those cannot be a test set."""
    labelled = np.isin(parts.codes, parts.codes[label.codes != MISSING])
    return Labels(parts.classes, np.where(labelled, parts.codes, MISSING)).take(
        np.arange(len(labelled))
    )


def _shown(name: str) -> str:
    return name if name.isascii() else tidy(name)


def _eye_notes(images: list[str], faces: Faces, given: Floats, source: Source) -> list[str]:
    notes = []
    used = (given == faces.eyes).all(axis=1) | (np.roll(given, 2, axis=1) == faces.eyes).all(axis=1)

    def some(rows: Bools) -> str:
        if rows.sum() == faces.read.sum() > 1:
            return "all images"
        names = [_shown(images[row]) for row in np.flatnonzero(rows)]
        return f"{plural(len(names), 'image')} ({listing(names, 3)})"

    wrong = faces.read & ~np.isnan(given[:, 0]) & ~used
    if wrong.any():
        notes.append(f"The given eyes are not two points of the picture in {some(wrong)}.")
    cropped = faces.read & np.isnan(faces.eyes[:, 0])
    if cropped.any() and source.eyes != "none":
        advice = "" if eye_finder.available() else f" {eye_finder.HOW_TO_INSTALL}"
        notes.append(f"Centre-cropped, with no eyes to align by: {some(cropped)}.{advice}")
    return notes
