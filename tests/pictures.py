"""Made-up images for the tests of the readers."""

import io

import numpy as np
from PIL import Image

from rnca_gui.paths import SAMPLE_DATA

EYES = (30, 44, 68, 36)
RAMP = np.add.outer(np.arange(32) * 5, np.arange(32) * 3).astype(np.uint8)


def encoded(pixels, kind="PNG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def dots(eyes=EYES, size=(100, 110), zoom=1):
    y, x = (np.mgrid[: size[1] * zoom, : size[0] * zoom] + 0.5) / zoom - 0.5
    spots = sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / 18) for a, b in (eyes[:2], eyes[2:]))
    return (255 * spots.clip(0, 1)).astype(np.uint8)


def orl_photo(number):
    return np.asarray(Image.open(SAMPLE_DATA / f"orl/s{number % 40 + 1}/{number // 40 + 1}.png"))


def tinted(number):
    """Warm for an even number and cool for an odd one. Both tints have the same grey."""
    tint = ((1.15, 0.96, 0.81), (0.85, 1.04, 1.19))[number % 2]
    return (0.8 * orl_photo(number)[..., None] * tint).astype(np.uint8)


def write_tinted(folder, count=40, kind="PNG"):
    for number in range(count):
        path = folder / ("warm", "cool")[number % 2] / f"{number}.{kind.lower()}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(tinted(number), kind))
    return folder
