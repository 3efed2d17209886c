"""Frames as a GIF with one palette, so that what stands still does not flicker."""

import io
from collections.abc import Sequence

import numpy as np

from rnca_gui.arrays import Array

# Set aside for the filters and the text; the rest of the palette goes to the colours in use.
_GREYS = 64


def gif_of(frames: Sequence[Array], milliseconds: Sequence[int]) -> bytes:
    """Frames are (height, width, 3) bytes."""
    from PIL import Image
    from scipy.spatial import KDTree

    sample = np.concatenate([frame.reshape(-1, 3)[::11] for frame in frames])
    coloured = np.vstack([sample[np.ptp(sample, axis=1) > 0], sample[:1]])
    found = Image.fromarray(coloured[None]).quantize(255 - _GREYS, Image.Quantize.MAXCOVERAGE)
    # The commonest colours are flat areas and marks, which must come out exactly.
    codes, counts = np.unique(_packed(coloured), return_counts=True)
    common = _unpacked(codes[np.argsort(-counts)[:24]])
    spread = np.reshape(found.getpalette() or [], (-1, 3))
    greys = np.linspace(0, 255, _GREYS - len(common)).round()[:, None].repeat(3, axis=1)
    palette = np.unique(np.vstack([greys, common, spread]).astype(np.uint8), axis=0)
    nearest, images = KDTree(palette), []
    # Pillow's own mapping is approximate, and would turn the white page grey.
    for frame in frames:
        codes, places = np.unique(_packed(frame), return_inverse=True)
        indices = nearest.query(_unpacked(codes))[1].astype(np.uint8)[places]
        images.append(Image.fromarray(indices.reshape(frame.shape[:2])))
        images[-1].putpalette(palette.tobytes())
    file = io.BytesIO()
    images[0].save(
        file, "GIF", save_all=True, append_images=images[1:], duration=list(milliseconds), loop=0
    )
    return file.getvalue()


def _packed(colours: Array) -> Array:
    return np.asarray(colours.reshape(-1, 3) @ np.array([1 << 16, 1 << 8, 1], np.int32))


def _unpacked(codes: Array) -> Array:
    return np.asarray(codes[:, None] >> np.array([16, 8, 0]) & 255)
