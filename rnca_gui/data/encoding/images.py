"""Crops and aligns pictures: those of training, and any others in the same way."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, channels_of
from rnca_gui.data import eye_finder
from rnca_gui.data.corrections import eyes_by_row
from rnca_gui.data.encoding.encoded import Encoded
from rnca_gui.data.input_format import CorrectedEyes, ImageFormat
from rnca_gui.data.labels import listing, plural
from rnca_gui.data.photos import Faces, align_all
from rnca_gui.data.readers.annotations import base_name
from rnca_gui.data.readers.files import held_files
from rnca_gui.data.readers.pixels import image_rows, with_channels
from rnca_gui.data.samples import Photos, Samples
from rnca_gui.data.source import Alignment, Eyes, Source
from rnca_gui.errors import UserError

NO_EYES, OTHER_SHAPE, WRONG_EYES = "no_eyes", "other_shape", "wrong_eyes"
# How far a photo's width to height may be beyond that of the training photos.
_SHAPE_TOLERANCE = 1.05
_NO_EYES = (
    "centre-cropped for lack of eye positions, but the training photos were aligned by their eyes."
)
_WRONG_EYES = "the given eyes are not two points of the picture, and were not used."
_GIVE_EYES = "Give the eyes in a table with the columns file, left_x, left_y, right_x and right_y."
# Photos beside features are cropped to their centre, at this size. One that is missing is grey.
_THUMBNAIL_SIDE, _NO_PHOTO = 64, 128


def fit_photos(
    samples: Samples, source: Source, alignment: Alignment
) -> tuple[Encoded, ImageFormat]:
    """Aligns training photos, and says how."""
    faces, encoded = _aligned(samples, source, alignment, None)
    encoded.require_some()
    cropped = np.isnan(faces.eyes[:, 0])
    encoded.flag(WRONG_EYES, _wrong_eyes(samples, source, faces), _WRONG_EYES)
    encoded.notes += [each.message for each in encoded.warnings]
    names = list(compress(encoded.names, cropped & faces.read))
    if names and source.eyes != "none":
        some = (
            "all images"
            if cropped.all()
            else f"{plural(len(names), 'image')} ({listing(names, 3)})"
        )
        note = f"Centre-cropped, with no eyes to align by: {some}. {_finder_advice()}"
        encoded.notes.append(note.strip())
    corrected = tuple(
        CorrectedEyes(base_name(encoded.names[row]), eyes, _hash(faces.pixels[row]))
        for row, eyes in eyes_by_row(source, encoded.names, faces.hashes).items()
    )
    unused = source.eyes == "none" or cropped.all()
    return encoded, ImageFormat(
        faces.shape,
        faces.raw_images,
        alignment,
        "photos",
        "none" if unused else "given" if source.eyes == "given" else "auto",
        by_eyes=bool(cropped[faces.read].mean() < 0.5),
        corrected=corrected,
    )


def _finder_advice() -> str:
    return "" if eye_finder.available() else eye_finder.HOW_TO_INSTALL


def encode_photos(samples: Samples, source: Source, like: ImageFormat) -> Encoded:
    """As the training images were, with a flag for each photo where that could not be done."""
    assert samples.photos is not None
    by_hand = samples.photos.by_hand
    if not like.uses_eyes:
        source = source.replace(eyes="none")
    elif source.eyes == "auto":
        source = source.replace(eyes=like.eyes)
    alignment = like.alignment.replace(colour=len(like.shape) == 3)
    if not by_hand:
        known = _recognised(samples.photos, samples.row_names("image"), alignment, like)
        source = source.replace(corrected_eyes=(*known, *source.corrected_eyes))
    faces, encoded = _aligned(
        samples, source, alignment, replace(like, origin="photos") if by_hand else like
    )
    encoded.values = with_channels(faces.pixels, faces.shape, channels_of(like.shape))

    own_size = (faces.shapes == like.raw.narrowest).all(axis=1) & (like.origin != "photos")
    cropped, extremes = (
        faces.read & np.isnan(faces.eyes[:, 0]),
        (like.raw.narrowest, like.raw.widest),
    )
    sizes = " to ".join(dict.fromkeys(f"{width}×{height}" for height, width in extremes))
    if like.by_eyes:
        finder = _finder_advice() if like.eyes == "auto" else ""
        encoded.flag(NO_EYES, cropped, _NO_EYES, f"{_GIVE_EYES} {finder}")
    elif like.origin == "photos":
        least, most = (width / height for height, width in extremes)
        ratios = faces.shapes[:, 1] / faces.shapes[:, 0].clip(1)
        unlike = (ratios < least / _SHAPE_TOLERANCE) | (ratios > most * _SHAPE_TOLERANCE)
        words = (
            f"of another shape than the training photos ({sizes} pixels), so the central square "
            "shows another part of the picture."
        )
        encoded.flag(OTHER_SHAPE, cropped & unlike, words)
    else:
        cause = f"the training images had {sizes} pixels, and how they were cropped is unknown"
        guessed = f"cropped and resized by a guess, because {cause}."
        encoded.flag(OTHER_SHAPE, cropped & ~own_size, guessed)
        encoded.flag(OTHER_SHAPE, faces.read & ~cropped, f"aligned by the eyes, but {cause}.")
    wrong = _wrong_eyes(samples, source, faces) & ~own_size
    if by_hand and wrong.any():
        raise UserError("The eyes must be two different points of the picture.")
    encoded.flag(WRONG_EYES, wrong, _WRONG_EYES)
    return encoded


def as_photos(images: list[Array], names: list[str], eyes: Floats | None = None) -> Photos:
    """Images of bytes as PGM or PPM files. The eyes, if any, were set by hand."""
    files = (
        b"P%d %d %d 255\n" % (each.ndim + 3, *each.shape[1::-1]) + each.tobytes() for each in images
    )
    photos = Photos.without_eyes(held_files(names, files), names)
    return photos if eyes is None else replace(photos, eyes=eyes, by_hand=True)


def with_thumbnails(samples: Samples, alignment: Alignment) -> Samples:
    """With small `images` in the place of its pictures. A photo that cannot be read is left out."""
    small = Alignment(_THUMBNAIL_SIDE, colour=alignment.colour)
    samples, photos = samples.copy(), samples.photos
    samples.understood.pop("eyes", None)
    if photos is None:
        assert samples.images is not None
        if max(samples.images.shape[1:3]) <= 2 * _THUMBNAIL_SIDE:
            small = Alignment(colour=small.colour)
        rows, shape = image_rows(samples.images, small)
        return replace(samples, images=rows.reshape(-1, *shape))
    faces, encoded = _aligned(samples, Source(eyes="none"), small, None)
    samples = replace(samples, photos=None, images=faces.pixels.reshape(-1, *faces.shape))
    lost = encoded.unreadable
    if not photos.linked:
        encoded.require_some()
        samples.skipped, samples.photo_hashes = lost + samples.skipped, faces.hashes
        return samples.take(np.flatnonzero(faces.read))
    if lost:
        shown = listing((entry.name for entry in lost), 5)
        samples.notes.append(
            f"No picture for {plural(len(lost), 'sample')}: {shown}. {lost[0].reason} Paths are "
            f"taken from {photos.files.path.resolve()}."
        )
    faces.pixels[~faces.read], samples.linked_thumbnails = _NO_PHOTO, True
    return samples if faces.read.any() else replace(samples, images=None)


def _aligned(
    samples: Samples, source: Source, alignment: Alignment, like: ImageFormat | None
) -> tuple[Faces, Encoded]:
    photos, names = samples.photos, samples.row_names("image")
    assert photos is not None
    find = source.eyes == "auto" and eye_finder.available()
    given = np.full_like(photos.eyes, np.nan) if source.eyes == "none" else photos.eyes

    def align(corrected: dict[int, Eyes]) -> Faces:
        eyes = given.copy()
        for row, points in corrected.items():
            eyes[row] = points
        faces = align_all(photos.files, photos.names, eyes, find, alignment, like)
        known = samples.photo_hashes
        return faces if known is None else replace(faces, hashes=known)

    # The hashes come with the faces, so corrected eyes first go by their photos' names.
    corrected = dict(source.corrected_eyes)
    by_name = {row: corrected[name] for row, name in enumerate(names) if name in corrected}
    faces = align(by_name)
    by_content = eyes_by_row(source, names, faces.hashes)
    faces = faces if by_content == by_name else align(by_content)
    encoded = Encoded(
        names, faces.pixels, (), faces.reasons, eyes=faces.eyes, photo_hashes=faces.hashes
    )
    if faces.scale is not None:
        low, top = faces.scale
        encoded.notes.append(
            f"In images of more than 8 bits, {low:,g} is black and {top:,g} is white."
        )
    return faces, encoded


def _wrong_eyes(samples: Samples, source: Source, faces: Faces) -> Bools:
    """Which photos have given eyes that they were not aligned by, and no corrected ones."""
    assert samples.photos is not None
    given = samples.photos.eyes
    used = (given == faces.eyes).all(axis=1) | (np.roll(given, 2, axis=1) == faces.eyes).all(axis=1)
    used[list(eyes_by_row(source, samples.row_names("image"), faces.hashes))] = True
    return np.asarray(faces.read & ~np.isnan(given[:, 0]) & ~used & (source.eyes != "none"))


def _recognised(
    photos: Photos, names: Sequence[str], alignment: Alignment, like: ImageFormat
) -> Iterator[tuple[str, Eyes]]:
    """The training photos among these whose eyes were corrected, with those eyes."""
    files = map(base_name, names)
    pairs = [(row, e) for row, file in enumerate(files) for e in like.corrected if e.file == file]
    if not pairs:
        return
    stored, eyes = [photos.names[row] for row, _ in pairs], np.array([e.eyes for _, e in pairs])
    faces = align_all(photos.files, stored, eyes, False, alignment, like)
    aligned = with_channels(faces.pixels, faces.shape, channels_of(like.shape))
    for (row, each), pixels in zip(pairs, aligned, strict=True):
        if _hash(pixels) == each.pixels_hash:
            yield names[row], each.eyes


def _hash(row: Array) -> str:
    return hashlib.sha256(row.tobytes()).hexdigest()[:16]
