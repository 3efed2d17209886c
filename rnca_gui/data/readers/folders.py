"""A folder or a zip file of images, as a data set."""

import numpy as np

from rnca_gui.arrays import Bools, Floats
from rnca_gui.data import eye_finder
from rnca_gui.data.corrected_eyes import eyes_by_row
from rnca_gui.data.dataset import (
    MISSING,
    ColumnError,
    Dataset,
    Labels,
    PhotoFiles,
    Skipped,
    checksum_of,
)
from rnca_gui.data.labels import listing, plural, tidy
from rnca_gui.data.own_split import SPLIT, tested_names
from rnca_gui.data.readers.catalogue import Catalogue
from rnca_gui.data.readers.faces import Faces, align_all
from rnca_gui.data.readers.files import Files
from rnca_gui.data.readers.roles import choose_label, choose_subject
from rnca_gui.data.samples import title_of
from rnca_gui.data.source import Alignment, Eyes, Source
from rnca_gui.errors import UserError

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
        labels |= {SPLIT: parts} if tested_names(parts.classes) else {}
    if faces.scale is not None:
        low, top = faces.scale
        notes.append(f"In images of more than 8 bits, {low:,g} is black and {top:,g} is white.")
    values = faces.pixels if faces.read.all() else faces.pixels[faces.read]
    photos = PhotoFiles(files.path, tuple(found.images), found.eyes)
    return Dataset(
        title_of(source),
        values,
        (alignment.size, alignment.size),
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
