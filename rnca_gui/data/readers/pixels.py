"""Rows of numbers that are really images."""

import math
import re
from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.audit.copies import row_hashes
from rnca_gui.data.dataset import RawImages
from rnca_gui.data.readers import limits
from rnca_gui.data.source import PAPER_SIZE, Alignment, Source
from rnca_gui.data.task import row_blocks
from rnca_gui.errors import UserError

if TYPE_CHECKING:
    from PIL import Image

# The values that become black and white.
Scale = tuple[float, float]

# The longest side of a shape that is found from the values, in units of its shortest.
_LONGEST = 2.5
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def as_images(values: Array, source: Source, usual: str, names: Sequence[str] = ()) -> Array | None:
    """(n, height, width), upright, if the rows are images. `usual` is the format's own order."""
    if source.pixels == "no":
        return None
    count, side = values.shape[1], math.isqrt(values.shape[1])
    by_column = (usual if source.pixels == "auto" else source.pixels) == "columns"
    shape = source.shape
    line = _line_length(values, source) if shape is None else None
    if line:
        shape = (line, count // line) if by_column else (count // line, line)
    height, width = shape or (side, side)
    fits = height * width == count
    if source.pixels == "auto" and not (shape or (fits and _look_like_pixels(values, names))):
        return None
    if not fits:
        what = f"an image {height} high and {width} wide" if source.shape else "a square image"
        raise UserError(
            f"{count:,} features are not the pixels of {what}. "
            "Give the shape when importing, or pass --shape HEIGHT,WIDTH."
        )
    if by_column:
        return values.reshape(-1, width, height).transpose(0, 2, 1)
    return values.reshape(-1, height, width)


def _change(values: Array, lag: int) -> float:
    return float(np.abs(values[:, lag:] - values[:, :-lag]).mean())


def _line_length(values: Array, source: Source) -> int | None:
    """The length of a line of pixels: the lag at which values become alike again."""
    count = values.shape[1]
    lags = range(max(8, math.ceil((count / _LONGEST) ** 0.5)), int((count * _LONGEST) ** 0.5) + 1)
    lags_that_fit = [lag for lag in lags if count % lag == 0 and count >= 8 * lag]
    some = values[:: max(1, len(values) // 50)].astype(np.float64)
    # A seasonal time series repeats too, so a guess also needs the range of pixels.
    in_range = ((some >= 0) & (some <= 255)).all() and (some.max() <= 1 or some.max() > 127)
    if not (in_range or source.pixels != "auto") or not np.isfinite(values).all():
        return None
    change = cache(partial(_change, some))
    lines = [
        lag
        for lag in lags_that_fit
        if change(lag) < min(change(lag - 1), change(lag + 1))
        and max(change(1), change(lag)) < 0.75 * change(lag // 2)
    ]
    return min(lines, key=lambda lag: (lag * lag != count, change(lag)), default=None)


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
    # In an image, a pixel is more like the one below it than the one half a row further on.
    return max(_change(some, 1), _change(some, side)) < 0.75 * _change(some, side // 2)


def scale_of(low: float, high: float, bits: Sequence[int] = (1, 8, 12, 16)) -> Scale:
    """The range of the fewest bits that hold these values. Any other range is stretched."""
    if not math.isfinite(high - low):
        raise UserError("The images have missing or infinite values.")
    if low < 0 or high > 65535:
        return low, high
    return 0.0, next(2.0**count - 1 for count in bits if high <= 2**count - 1)


def to_bytes(images: Array, scale: Scale | None = None) -> Array:
    """As uint8. By default 0–255 is kept, and 0–1, 12 bits and 16 bits are scaled."""
    if images.dtype == np.uint8:
        return images
    low, high = scale or scale_of(float(images.min()), float(images.max()))
    full = high - low or 1.0
    scaled: Array = np.empty(images.shape, np.uint8)
    for block in row_blocks(images):
        scaled[block] = np.rint((images[block].astype(np.float64) - low) * (255 / full))
    return scaled


def grey_bytes(images: Array) -> Array:
    grey: Array = images[..., 0].copy()
    for block in row_blocks(images) if images.shape[3] >= 3 else ():
        grey[block] = np.rint(images[block, ..., :3] @ _LUMA)
    return grey


def raw_images(images: Array) -> RawImages:
    shape = (images.shape[1], images.shape[2])
    if images.dtype == np.uint8:
        return RawImages(shape, shape)
    return RawImages(shape, shape, scale_of(float(images.min()), float(images.max())))


def unresized_hashes(images: Array | None, shape: tuple[int, int] | None) -> Array | None:
    """The hashes that the `image_rows` would have had at their own size. None if they have it."""
    if images is None or images.shape[1:3] == shape:
        return None
    return row_hashes(image_rows(images, Alignment())[0])


def image_rows(images: Array, alignment: Alignment) -> tuple[Array, tuple[int, int]]:
    """Images that are aligned already, as uint8 rows and their shape."""
    images = to_bytes(images)
    if images.ndim == 4:
        images = grey_bytes(images)
    shape, side = (images.shape[1], images.shape[2]), alignment.size
    if (side == PAPER_SIZE and not alignment.resize_arrays) or shape == (side, side):
        return np.ascontiguousarray(images).reshape(len(images), -1), shape
    from PIL import Image

    limits.check_faces(len(images), side)
    rows = np.empty((len(images), side * side), np.uint8)
    for index, image in enumerate(images):
        if index % 256 == 0:
            checkpoint("Resizing images", index, len(images))
        rows[index] = central_square(Image.fromarray(image), side)
    return rows, (side, side)


def central_square(image: "Image.Image", side: int) -> Array:
    """The largest central square of a grey image, resized, as a uint8 row."""
    short = min(image.size)
    x, y = (image.width - short) / 2, (image.height - short) / 2
    square = image.resize((side, side), box=(x, y, x + short, y + short))
    return np.frombuffer(square.tobytes(), np.uint8)
