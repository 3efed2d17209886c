"""Finds the eyes of new images, and crops and aligns them as the training images were."""

import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data import eye_finder
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.labels import fold
from rnca_gui.data.photos import align_face, in_order, in_threads
from rnca_gui.data.readers import databases, limits
from rnca_gui.data.readers.annotations import Annotations, Finder, named_as_image, without_suffix
from rnca_gui.data.readers.files import Files, read_file
from rnca_gui.data.readers.formats import TABLE_SUFFIXES, read_grid
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.images import Photo
from rnca_gui.data.readers.label_tables import label_by_tables, read_eyes
from rnca_gui.data.readers.pixels import grey_bytes, image_rows, scale_of, to_bytes
from rnca_gui.data.source import NO_FEATURES, Eyes, Source
from rnca_gui.data.unlabelled.input_format import ImageFormat, NewSamples, pixels_hash
from rnca_gui.errors import UserError
from rnca_gui.memory import NotEnoughMemory

NO_EYES, OTHER_SHAPE, WRONG_EYES = "no_eyes", "other_shape", "wrong_eyes"
TAKEN_AS_ALIGNED = "taken_as_aligned"
# How far a photo's width to height may be beyond that of the training photos.
_SHAPE_TOLERANCE = 1.05
_GIVE_EYES = "Give the eyes in a table with the columns file, left_x, left_y, right_x and right_y."


@dataclass(frozen=True, eq=False)
class PreparedImage:
    # A uint8 row.
    pixels: Array
    # The eyes that it was aligned by, if any.
    eyes: Eyes | None = None
    # The kind of warning, if it could not be treated as the training images were.
    flag: str = ""
    # Whether eyes were given that are not two points of the picture.
    wrong_eyes: bool = False


def prepare_photo(
    content: bytes, name: str, images: ImageFormat, eyes: Eyes | None = None, by_hand: bool = False
) -> PreparedImage:
    """Eyes that were set `by_hand` count before any others, and must lie in the picture."""
    if not by_hand:
        for corrected in images.corrected:
            if corrected.file == name.rpartition("/")[2]:
                prepared = _prepare(content, images, corrected.eyes)
                if pixels_hash(prepared.pixels) == corrected.pixels_hash:
                    return prepared
    # A photo of the training arrays' own size is taken as it is, unless its eyes were clicked.
    if eyes is not None and images.origin != "photos" and not by_hand:
        eyes = None if Photo(content).size == images.raw.narrowest[::-1] else eyes
    eyes = eyes if images.uses_eyes else None
    prepared = _prepare(content, images, eyes)
    if eyes is None or prepared.eyes == in_order(eyes):
        return prepared
    if by_hand:
        raise UserError("The eyes must be two different points of the picture.")
    return PreparedImage(prepared.pixels, prepared.eyes, prepared.flag or WRONG_EYES, True)


def _prepare(content: bytes, images: ImageFormat, eyes: Eyes | None) -> PreparedImage:
    raw, alignment = images.raw, images.alignment.replace(colour=len(images.shape) == 3)
    find = images.uses_eyes and images.eyes == "auto" and eye_finder.available()
    if images.origin == "photos":
        face = align_face(content, alignment, eyes, find, raw.scale)
        ratio, least, most = (w / h for h, w in (face.shape, raw.narrowest, raw.widest))
        alike = least / _SHAPE_TOLERANCE <= ratio <= most * _SHAPE_TOLERANCE
        flag = NO_EYES if images.by_eyes else "" if alike else OTHER_SHAPE
        return PreparedImage(_like(face.pixels, images), face.eyes, "" if face.eyes else flag)
    grey, size, flag = Photo(content).picture(alignment.colour), raw.narrowest[::-1], ""
    if eyes is not None or grey.size != size:
        flag = OTHER_SHAPE
        face = align_face(content, alignment, eyes, find)
        eyes = face.eyes
        if eyes is not None:
            grey = Image.fromarray(
                face.pixels.reshape(alignment.size, alignment.size, -1).squeeze()
            )
            resized = np.asarray(grey.resize((images.shape[1], images.shape[0])))
            return PreparedImage(_like(resized.ravel(), images), eyes, flag)
        grey = ImageOps.fit(grey, size)
    return PreparedImage(
        _like(image_rows(np.asarray(grey)[None], alignment)[0][0], images), eyes, flag
    )


def _like(row: Array, images: ImageFormat) -> Array:
    return row.repeat(math.prod(images.shape) // len(row))


def flag_words(flag: str, images: ImageFormat, by_eyes: bool = False) -> str:
    """What a flag means. It follows the name of a photo, or a count of them."""
    if flag == WRONG_EYES:
        return "the given eyes are not two points of the picture, and were not used."
    if flag == TAKEN_AS_ALIGNED:
        return (
            "taken to be aligned by the eyes already, as the training photos were. If only "
            "resized, the result is unreliable: give the original photos."
        )
    if flag == NO_EYES:
        return (
            "centre-cropped for lack of eye positions, but the training photos were aligned by "
            "their eyes. The result is unreliable."
        )
    sizes = dict.fromkeys(f"{w}×{h}" for h, w in (images.raw.narrowest, images.raw.widest))
    size = " to ".join(sizes)
    if images.origin == "photos":
        return (
            f"of another shape than the training photos ({size} pixels), so the central square "
            "shows another part of the picture. The result is unreliable."
        )
    cause = (
        f"the training images came as arrays of {size} pixels, and how they were cropped is unknown"
        if images.origin == "arrays"
        else f"the metric does not say how its images were brought to {size} pixels"
    )
    if by_eyes:
        return f"aligned by the eyes, but {cause}. The result may be unreliable."
    return f"cropped and resized by a guess, because {cause}. The result is unreliable."


def prepare_all(
    names: Sequence[str], prepare: Callable[[int], PreparedImage], images: ImageFormat
) -> NewSamples:
    """`prepare` takes a position among the names, and runs in several threads."""
    limits.check_faces(len(names), max(images.shape))
    samples = NewSamples(list(names), np.zeros((len(names), math.prod(images.shape)), np.uint8))
    done: dict[int, PreparedImage] = {}

    def job(row: int) -> None:
        try:
            prepared = prepare(row)
        except NotEnoughMemory:
            raise
        except UserError as error:
            samples.unread[row] = str(error)
        else:
            samples.values[row] = prepared.pixels
            done[row] = replace(prepared, pixels=samples.values[row])

    in_threads(
        job, list(range(len(names))), lambda: checkpoint("Reading images", len(done), len(names))
    )
    finder = "" if eye_finder.available() or images.eyes != "auto" else eye_finder.HOW_TO_INSTALL
    for flag in (NO_EYES, OTHER_SHAPE, WRONG_EYES, TAKEN_AS_ALIGNED):
        advice = f"{_GIVE_EYES} {finder}" if flag == NO_EYES else ""
        rows_by_words: dict[str, list[int]] = {}
        for row, each in sorted(done.items()):
            if each.flag == flag or (flag == WRONG_EYES and each.wrong_eyes):
                words = flag_words(flag, images, each.eyes is not None)
                rows_by_words.setdefault(words, []).append(row)
        for words, rows in rows_by_words.items():
            samples.flag(flag, rows, "image", f"{words} {advice}".strip())
    return samples


def prepare_arrays(
    stack: Array | Sequence[Array],
    names: Sequence[str],
    images: ImageFormat,
    eyes: Sequence[Eyes | None] | None = None,
) -> NewSamples:
    """Each image is (height, width) or (height, width, channels).

    One of the size that the methods see is taken to be aligned already, unless its eyes are given.
    """
    if isinstance(stack, np.ndarray):
        stack = _as_grey(stack, images)
        if eyes is None and stack.shape[1:] == images.shape and not images.by_eyes:
            return NewSamples(list(names), stack.reshape(len(stack), -1))

    def prepare(row: int) -> PreparedImage:
        grey, given = _as_grey(stack[row][None], images)[0], eyes[row] if eyes else None
        if given is None and grey.shape == images.shape:
            return PreparedImage(grey.ravel(), None, TAKEN_AS_ALIGNED if images.by_eyes else "")
        return prepare_photo(as_file(grey), "", images, given, given is not None)

    return prepare_all(names, prepare, images)


def as_file(grey: Array) -> bytes:
    """A uint8 image as a PGM or PPM file, which is then treated as any photo."""
    return b"P%d %d %d 255\n" % (grey.ndim + 3, grey.shape[1], grey.shape[0]) + grey.tobytes()


def _as_grey(stack: Array, images: ImageFormat) -> Array:
    """As uint8, on the training set's scale if the values fit that."""
    if stack.dtype != np.uint8:
        low, high = float(stack.min()), float(stack.max())
        scale = scale_of(low, high)
        if images.raw.scale is not None:
            black, white = images.raw.scale
            # Values that were stretched to their own range have no fixed limits.
            slack = (white - black) / 2 if black else 0
            fractions = scale == (0, 1) and black == 0 and white > 1
            if black - slack <= low and high <= white + slack and not fractions:
                stack, scale = np.clip(stack, black, white), (black, white)
        stack = to_bytes(stack, scale)
    if len(images.shape) == 3 and stack.ndim == 4 and stack.shape[3] >= 3:
        return stack[..., :3]
    stack = grey_bytes(stack) if stack.ndim == 4 else stack
    return stack[..., None].repeat(3, axis=3) if len(images.shape) == 3 else stack


# A table is looked for in a photo's own folder, and in the two above it.
_LEVELS = 3
_TABLE_NAME = re.compile(r"label|eye|landmark", re.IGNORECASE)
_EYE_HEADING = re.compile(rb"eye|\bl(eft)?[\W_]?x\b|\bx[\W_]?l(eft)?\b", re.IGNORECASE)


def eyes_among(
    files: Files, names: Sequence[str], source: Source
) -> tuple[dict[str, Eyes], list[Finding]]:
    """By name, the eyes that a folder or a zip file gives for its images."""
    found, faults = Annotations(list(names)), []
    # Color FERET's ground truth has eyes, for any pose.
    databases.recognise(found, files, source.replace(poses=()))
    found.images, found.labels = list(names), {}
    try:
        label_by_tables(found, files, source.replace(features=NO_FEATURES))
    except UserError as error:
        faults.append(str(error))
    for entry in () if found.eyes else found.skipped:
        is_other_file = entry.name in files.stamps and entry.name not in names
        if is_other_file and _may_give_eyes(entry.name, files.read(entry.name)):
            faults.append(f"{entry.name}: {entry.reason}")
    found.images = list(names)
    databases.read_eye_files(found, files)
    return found.eyes, list(map(_unread_table, faults))


def eyes_in_table(table: Path, photos: Sequence[Path], source: Source) -> dict[int, Eyes]:
    """By position, from a table that the user named. It may give just the end of each path."""
    paths = dict(enumerate(map(_absolute, photos)))
    try:
        grid = read_grid(read_file(table), source)
        eyes = _listed(grid, _absolute(table).parent, paths, source)
        if eyes:
            return eyes
        finder = Finder([path.as_posix() for path in paths.values()])
        for name, cells in grid.cells.items():
            if any(map(named_as_image, cells[:5])):
                found = (finder.find(cell, "") for cell in cells)
                grid.cells[name] = [fits[0] if len(fits) == 1 else "" for fits in found]
        return _listed(grid, Path(), paths, source)
    except UserError as error:
        raise UserError(f"{table.name}: {error}") from error


def eyes_beside(photos: Sequence[Path], source: Source) -> tuple[dict[int, Eyes], list[Finding]]:
    """By position, the eyes that a table in or above a photo's folder gives, or its .eye file.

    Such a table may list other photos of the same name, so it must give the path from its own
    folder.
    """
    paths = list(map(_absolute, photos))
    eyes: dict[int, Eyes] = {}
    warnings = []
    folders = {folder for path in paths for folder in islice(path.parents, _LEVELS)}
    for folder in sorted(folders, key=lambda folder: (-len(folder.parts), folder)):
        for table in _eye_tables(folder) if len(eyes) < len(paths) else ():
            rest = {i: p for i, p in enumerate(paths) if i not in eyes and folder in p.parents}
            # A table that cannot be read at all may have nothing to do with the photos.
            with suppress(UserError):
                grid = read_grid(read_file(table), source)
                try:
                    eyes |= _listed(grid, folder, rest, source)
                except UserError as error:
                    warnings.append(_unread_table(f"{table.name}: {error}"))
    for index, path in enumerate(paths):
        beside = path.with_name(f"{without_suffix(path.name)}.eye")
        if index not in eyes and beside.is_file():
            lines = read_file(beside).decode(errors="replace").splitlines()
            given = next(filter(None, map(databases.eyes_in, lines)), None)
            if given:
                eyes[index] = given
    return eyes, warnings


def _eye_tables(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        for path in sorted(folder.iterdir(), key=lambda path: (path.stem != "labels", path)):
            if path.name.lower().endswith(TABLE_SUFFIXES) and path.is_file():
                with suppress(OSError), path.open("rb") as stream:
                    if _may_give_eyes(path.name, stream.read(1000)):
                        yield path


def _may_give_eyes(name: str, content: bytes) -> bool:
    return bool(_TABLE_NAME.search(name) or _EYE_HEADING.search(content[:1000]))


def _absolute(path: Path) -> Path:
    """Without `..`, but with links as they are."""
    return Path(os.path.normpath(path.absolute()))


def _listed(grid: Grid, folder: Path, photos: dict[int, Path], source: Source) -> dict[int, Eyes]:
    """The eyes that a table in `folder` gives for these photos."""
    for cells in grid.cells.values():
        # A column of counts or classes may happen to name 1.png.
        if not (any(map(named_as_image, cells)) or len(set(cells)) == len(cells)):
            continue
        rows = {_key(folder / cell.replace("\\", "/")): row for row, cell in enumerate(cells)}
        keys = {index: _key(photo) for index, photo in photos.items()}
        keys = {index: key if key in rows else without_suffix(key) for index, key in keys.items()}
        listed = {key: rows[key] for key in keys.values() if key in rows}
        if listed:
            found = Annotations([])
            read_eyes(found, grid, listed, source)
            return {index: found.eyes[key] for index, key in keys.items() if key in found.eyes}
    return {}


def _key(path: Path) -> str:
    return fold(os.path.normpath(path))


def _unread_table(cause: str) -> Finding:
    return Finding("unread_table", (), f"No eye positions were taken from a table. {cause}")
