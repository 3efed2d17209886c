"""A photo from outside the data, prepared as `rnca apply` prepares it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.source import Eyes, Source
from rnca_gui.data.unlabelled.input_format import ImageFormat
from rnca_gui.errors import UserError


@dataclass(frozen=True, eq=False)
class NewPhoto:
    name: str
    # (height, width), as the methods see it.
    pixels: Array
    # How it was aligned, and whether that was unlike the training images.
    note: str
    flagged: bool
    # The eyes that it was aligned by, in `original`: the upright grey photo.
    eyes: Eyes | None
    original: Array
    images: ImageFormat

    def aligned_by(self, eyes: Eyes) -> Array:
        """A preview of `pixels` with other eyes."""
        from rnca_gui.data.unlabelled.images import as_file, prepare_photo

        prepared = prepare_photo(as_file(self.original), self.name, self.images, eyes, True)
        return prepared.pixels.reshape(self.images.shape)


def read_new_photo(path: Path, images: ImageFormat, clicked: Eyes | None = None) -> NewPhoto:
    from rnca_gui.data.readers.files import read_file
    from rnca_gui.data.readers.images import Photo
    from rnca_gui.data.unlabelled.images import eyes_beside, flag_words
    from rnca_gui.data.unlabelled.reading import read_photo

    try:
        listed = eyes_beside([path], Source())[0] if images.uses_eyes else {}
        prepared = read_photo(path, images, clicked, listed.get(0))
        original = np.asarray(Photo(read_file(path), images.raw.scale).grey())
    except (UserError, OSError) as error:
        raise UserError(f"{path.name}: {error}") from error
    if prepared.flag:
        words = flag_words(prepared.flag, images, prepared.eyes is not None)
        note = words[0].upper() + words[1:]
    elif prepared.eyes is not None:
        note = "Aligned by the eyes that you clicked." if clicked else "Aligned by its eyes."
    elif images.origin == "photos":
        note = "Centre-cropped, as the training photos were."
    else:
        note = "It has the size of the training images, and is taken to be cropped as they are."
    pixels = prepared.pixels.reshape(images.shape)
    return NewPhoto(path.name, pixels, note, bool(prepared.flag), prepared.eyes, original, images)
