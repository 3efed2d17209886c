"""Single photos: aligning one, and fetching the original of a sample."""

from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data import eye_finder
from rnca_gui.data.align import HEADROOM, align, in_order, plausible, shrinkage
from rnca_gui.data.labels import tidy
from rnca_gui.data.readers.files import open_files, read_file
from rnca_gui.data.readers.images import Photo
from rnca_gui.data.readers.pixels import Scale
from rnca_gui.data.samples import resolve
from rnca_gui.data.source import Alignment, Eyes, Source
from rnca_gui.errors import UserError


@dataclass(frozen=True, eq=False)
class Face:
    pixels: Array
    # The eye positions used for alignment, or None if the photo was centre-cropped.
    eyes: Eyes | None
    # The lowest and highest value of a photo of more than 8 bits.
    range: Scale | None
    # The (height, width) of the upright photo.
    shape: tuple[int, int]


def align_face(
    content: bytes,
    alignment: Alignment,
    eyes: Eyes | None,
    find: bool,
    scale: Scale | None = None,
) -> Face:
    """Eyes that are not in the picture count as not given."""
    photo = Photo(content, scale)
    if eyes is not None and not plausible(eyes, photo.size):
        eyes = None
    if eyes is None and find:
        grey = photo.grey()
        found = eye_finder.find_eyes(grey)
        eyes = found if found and plausible(found, photo.size) else None
    else:
        grey = photo.grey(shrinkage(photo.size, eyes, alignment) / HEADROOM)
    pixels = align(grey, eyes, alignment, grey.width / photo.size[0])
    return Face(pixels, eyes and in_order(eyes), photo.range, photo.size[::-1])


def original(source: Source, name: str) -> Array:
    """The upright grey photo of a sample, as (height, width).

    `Dataset.eyes` are coordinates in this photo.
    """
    path = resolve(source)
    if path.is_file() and path.suffix.lower() != ".zip":
        # The data was opened by its table of labels.
        path = path.parent
    if (path / name).is_file():
        return np.asarray(Photo(read_file(path / name)).grey())
    with open_files(path) as files:
        for stored in files.stamps:
            if name in (stored, tidy(stored)):
                return np.asarray(Photo(files.read(stored)).grey())
    raise UserError(f"{name} is no longer in {path.name}.")
