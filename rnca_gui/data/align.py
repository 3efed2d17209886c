"""The paper's preprocessing: rotate and scale a face so that its eyes are at fixed pixels."""

import math

import numpy as np
from PIL import Image

from rnca_gui.arrays import Array
from rnca_gui.data.source import PAPER_SIZE, Alignment, Eyes

# Downsampling keeps at least this many photo pixels per aligned pixel, along each axis.
HEADROOM = 1.5


def in_order(eyes: Eyes) -> Eyes:
    """Order the eyes so that the one on the picture's left comes first."""
    return eyes if eyes[0] <= eyes[2] else (eyes[2], eyes[3], eyes[0], eyes[1])


def plausible(eyes: Eyes, size: tuple[int, int]) -> bool:
    """Whether these are two different points of a picture of that (width, height)."""
    inside = all(-1 <= value <= side for value, side in zip(eyes, size * 2, strict=True))
    return inside and math.dist(eyes[:2], eyes[2:]) >= 2


def shrinkage(size: tuple[int, int], eyes: Eyes | None, alignment: Alignment) -> float:
    """The number of photo pixels per aligned pixel, along each axis."""
    if eyes is None:
        return min(size) / alignment.size
    wanted = math.dist(alignment.left_eye, alignment.right_eye) * alignment.size / PAPER_SIZE
    return math.dist(eyes[:2], eyes[2:]) / wanted


def align(image: Image.Image, eyes: Eyes | None, alignment: Alignment, zoom: float = 1) -> Array:
    """A grey image as a uint8 row. Without eyes, the largest central square is taken.

    The eyes are those of the photo, which was decoded at `zoom` times its size.
    """
    side = alignment.size
    if eyes is None:
        short = min(image.size)
        x, y = (image.width - short) / 2, (image.height - short) / 2
        face = image.resize((side, side), Image.Resampling.BICUBIC, (x, y, x + short, y + short))
        return np.frombuffer(face.tobytes(), np.uint8)
    # Points are complex numbers, in Pillow's coordinates: a pixel's centre is at +0.5.
    eyes, half = in_order(eyes), 0.5 + 0.5j
    left, right = (complex(*eyes[:2]) + half) * zoom, (complex(*eyes[2:]) + half) * zoom
    to_left = (complex(*alignment.left_eye) + half) * side / PAPER_SIZE
    to_right = (complex(*alignment.right_eye) + half) * side / PAPER_SIZE
    step = (right - left) / (to_right - to_left)
    origin = left - step * to_left
    # Pillow's affine transform does not filter. So average the photo down, sample it at least
    # as finely as its own pixels, and average the samples.
    factor = int(abs(step) / HEADROOM)
    if factor > 1:
        image, step, origin = image.reduce(factor), step / factor, origin / factor
    image, origin = _padded(image, origin, step * side)
    fine = math.ceil(abs(step) - 1e-9)
    step /= fine
    matrix = (step.real, -step.imag, origin.real, step.imag, step.real, origin.imag)
    face = image.transform(
        (side * fine, side * fine), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    return np.frombuffer(face.reduce(fine).tobytes(), np.uint8)


def _padded(image: Image.Image, origin: complex, edge: complex) -> tuple[Image.Image, complex]:
    """Pad by repeating the border, because a model would learn from black corners."""
    corners = [origin + edge * corner for corner in (0, 1, 1j, 1 + 1j)]
    beyond = max(
        max(-c.real, -c.imag, c.real - image.width, c.imag - image.height) for c in corners
    )
    if beyond <= 0:
        return image, origin
    margin = math.ceil(beyond)
    padded = np.pad(np.asarray(image), margin, mode="edge")
    return Image.fromarray(padded), origin + margin * (1 + 1j)
