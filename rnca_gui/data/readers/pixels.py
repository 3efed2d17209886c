"""Rows of numbers that are really images."""

import math
import re
from collections.abc import Sequence

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import Progress
from rnca_gui.data.readers import limits
from rnca_gui.data.source import PAPER_SIZE, Alignment, Source
from rnca_gui.data.task import row_blocks
from rnca_gui.errors import UserError

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def as_images(values: Array, source: Source, usual: str, names: Sequence[str] = ()) -> Array | None:
    """(n, height, width), upright, if the rows are images. `usual` is the format's own order."""
    if source.pixels == "no":
        return None
    count, side = values.shape[1], math.isqrt(values.shape[1])
    height, width = source.shape or (side, side)
    fits = height * width == count
    guessed = source.pixels == "auto" and source.shape is None
    if guessed and not (fits and _look_like_pixels(values, names)):
        return None
    if not fits:
        what = f"an image {height} high and {width} wide" if source.shape else "a square image"
        raise UserError(
            f"{count:,} features are not the pixels of {what}. "
            "Give the shape when importing, or pass --shape HEIGHT,WIDTH."
        )
    if (usual if source.pixels == "auto" else source.pixels) == "columns":
        return values.reshape(-1, width, height).transpose(0, 2, 1)
    return values.reshape(-1, height, width)


def _look_like_pixels(values: Array, names: Sequence[str]) -> bool:
    side = math.isqrt(values.shape[1])
    if side < 4 or not np.isfinite(values).all():
        return False
    if names and all(re.match(r"(pixel|px)[\W_]*\d", name, re.IGNORECASE) for name in names):
        return True
    if side < 8:
        return False
    some = values[:: max(1, len(values) // 200)].astype(np.float64)
    if side >= 16 and some.min() >= 0 and 127 < some.max() <= 255 and (some % 1 == 0).all():
        return True

    def change(lag: int) -> float:
        return float(np.abs(some[:, lag:] - some[:, :-lag]).mean())

    # In an image, a pixel is more like the one below it than the one half a row further on.
    return max(change(1), change(side)) < 0.75 * change(side // 2)


def to_bytes(images: Array) -> Array:
    """As uint8: 0–255 is kept, 0–1 and 16 bits are scaled, and any other range is stretched."""
    if images.dtype == np.uint8:
        return images
    low, high = float(images.min()), float(images.max())
    if not math.isfinite(high - low):
        raise UserError("The images have missing or infinite values.")
    if low < 0 or high > 65535:
        full = high - low or 1.0
    else:
        low, full = 0.0, next(top for top in (1, 255, 4095, 65535) if high <= top)
    scaled: Array = np.empty(images.shape, np.uint8)
    for block in row_blocks(images):
        scaled[block] = np.rint((images[block].astype(np.float64) - low) * (255 / full))
    return scaled


def _grey(images: Array) -> Array:
    grey: Array = images[..., 0].copy()
    for block in row_blocks(images) if images.shape[3] >= 3 else ():
        grey[block] = np.rint(images[block, ..., :3] @ _LUMA)
    return grey


def image_rows(
    images: Array, alignment: Alignment, progress: Progress
) -> tuple[Array, tuple[int, int]]:
    """Images that are aligned already, as uint8 rows and their shape."""
    images = to_bytes(images)
    if images.ndim == 4:
        images = _grey(images)
    shape, side = (images.shape[1], images.shape[2]), alignment.size
    if (side == PAPER_SIZE and not alignment.resize_arrays) or shape == (side, side):
        return np.ascontiguousarray(images).reshape(len(images), -1), shape
    from PIL import Image

    from rnca_gui.data.align import align

    limits.check_faces(len(images), side)
    rows = np.empty((len(images), side * side), np.uint8)
    for index, image in enumerate(images):
        if index % 256 == 0:
            progress("Resizing images", index, len(images))
        rows[index] = align(Image.fromarray(image), None, alignment)
    return rows, (side, side)
