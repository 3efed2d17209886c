"""A folder or a zip file of images."""

import re

import numpy as np

from rnca_gui.data import eye_finder
from rnca_gui.data.align import in_order
from rnca_gui.data.dataset import ColumnError, Dataset, Progress, Skipped, checksum_of
from rnca_gui.data.labels import choose_label, choose_subject, labels_of, listing, plural, tidy
from rnca_gui.data.readers import databases
from rnca_gui.data.readers.annotations import Annotations, base_name
from rnca_gui.data.readers.faces import Faces, align_all
from rnca_gui.data.readers.files import Files
from rnca_gui.data.readers.formats import TABLE_SUFFIXES
from rnca_gui.data.readers.images import NOT_AN_IMAGE, named_as_image, starts_as_image
from rnca_gui.data.readers.label_tables import label_by_tables
from rnca_gui.data.readers.name_labels import label_by_fields, label_by_folders
from rnca_gui.data.samples import title_of
from rnca_gui.data.source import Alignment, Eyes, Source
from rnca_gui.errors import UserError

_COMPANIONS = (*TABLE_SUFFIXES, ".eye", ".xml", ".md", ".names")
_PAPERWORK = re.compile(r"readme|licen[cs]e|copying", re.IGNORECASE)


def list_images(files: Files, progress: Progress) -> Annotations:
    """A file that is named as an image is taken for one until it is decoded."""
    found = Annotations([], skipped=list(files.skipped))
    for index, name in enumerate(files.names()):
        if named_as_image(name):
            found.images.append(name)
        elif not name.lower().endswith(_COMPANIONS):
            progress("Looking for images", index, len(files.stamps))
            if starts_as_image(files.head(name)):
                found.images.append(name)
            elif not _PAPERWORK.match(base_name(name)):
                found.skipped.append(Skipped(name, NOT_AN_IMAGE))
    return found


def folder_dataset(
    found: Annotations, files: Files, source: Source, alignment: Alignment, progress: Progress
) -> Dataset:
    _annotate(found, files, source, progress)
    given = {} if source.eyes == "none" else found.eyes
    if corrected := dict(source.corrected_eyes):
        given = given | {n: corrected[_shown(n)] for n in found.images if _shown(n) in corrected}
    find = source.eyes == "auto" and eye_finder.available()
    faces = align_all(files, found.images, given, find, alignment, progress)
    skipped = [Skipped(_shown(entry.name), entry.reason) for entry in faces.skipped + found.skipped]
    images = [name for name, read in zip(found.images, faces.read, strict=True) if read]
    if not images:
        raise UserError(f"No image could be used. {skipped[0].name}: {skipped[0].reason}")
    labels = {}
    for index, (column, texts) in enumerate(found.labels.items()):
        progress("Reading labels", index, len(found.labels))
        labels[column] = labels_of([texts.get(name, "") for name in images])
    labels = {column: values for column, values in labels.items() if values.classes}
    if not labels:
        found.notes.append(
            "The images have no labels. Put each class in its own folder, or add a labels.csv "
            "with a column of file names."
        )
    try:
        subject = choose_subject(source, labels)
        label = choose_label(source, labels, subject) if labels else ""
    except UserError as error:
        raise ColumnError(str(error), tuple(labels)) from error
    guessed = found.understood["labels_from"] != "table" and "format" not in found.understood
    if guessed and source.subject is None and subject is None and len(labels) > 1:
        found.notes.append(
            f"If one of {listing(labels)} names people, choose it as the subject, so that the "
            "test set holds other people."
        )
    values = faces.pixels if faces.read.all() else faces.pixels[faces.read]
    return Dataset(
        title_of(source),
        values,
        (alignment.size, alignment.size),
        (),
        tuple(map(_shown, images)),
        labels,
        label,
        subject,
        checksum_of(values, (), labels),
        tuple(skipped),
        (*found.notes, *_eye_notes(found.images, faces, given, source)),
        eyes=faces.eyes[faces.read],
        understood={"format": "Images", "eyes": source.eyes} | found.understood,
    )


def _shown(name: str) -> str:
    return name if name.isascii() else tidy(name)


def _annotate(found: Annotations, files: Files, source: Source, progress: Progress) -> None:
    origin = source.labels_from
    known = origin == "auto" and databases.recognise(found, files, source, progress)
    by_name, found.labels = found.labels, {}
    if origin in ("auto", "table") and label_by_tables(found, files, source, progress):
        origin = "table"
    elif origin == "table":
        raise UserError("No table beside the images has a column of their file names.")
    databases.read_eye_files(found, files, progress)
    # What a table says comes before what the names say.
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
    elif known and origin == "auto" and "poses" not in found.understood:
        # A known database that the user sorted into folders of their own.
        label_by_folders(found)
    found.understood["labels_from"] = "names" if origin == "auto" else origin


def _eye_notes(
    images: list[str], faces: Faces, given: dict[str, Eyes], source: Source
) -> list[str]:
    notes = []
    wanted = np.array([in_order(given[n]) if n in given else (np.nan,) * 4 for n in images])
    has_given = ~np.isnan(wanted[:, 0])

    def some(rows: np.ndarray) -> str:
        names = [_shown(images[row]) for row in np.flatnonzero(rows)]
        everything = len(names) == faces.read.sum() > 1
        return (
            "all images" if everything else f"{plural(len(names), 'image')} ({listing(names, 3)})"
        )

    if (wrong := faces.read & has_given & (wanted != faces.eyes).any(axis=1)).any():
        notes.append(f"The given eyes are not two points of the picture in {some(wrong)}.")
    if (cropped := faces.read & np.isnan(faces.eyes[:, 0])).any() and source.eyes != "none":
        advice = "" if eye_finder.available() else f" {eye_finder.HOW_TO_INSTALL}"
        notes.append(f"Centre-cropped, with no eyes to align by: {some(cropped)}.{advice}")
    return notes
