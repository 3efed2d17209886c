"""Aligns many images at once: in threads, and through the cache."""

import hashlib
import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import RawImages, Skipped
from rnca_gui.data.photos import align_face
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.cache import CacheFile
from rnca_gui.data.readers.files import Files
from rnca_gui.data.readers.images import photo_scale
from rnca_gui.data.readers.pixels import Scale
from rnca_gui.data.source import Alignment
from rnca_gui.errors import UserError
from rnca_gui.memory import NotEnoughMemory

# Each thread may hold a full-size photo.
MOST_THREADS = 4
_BEAT_SECONDS = 0.04


@dataclass(frozen=True, eq=False)
class Faces:
    """A row for each name that was asked for; only those that are `read` hold a face."""

    pixels: Array
    eyes: Floats
    read: Bools
    skipped: list[Skipped]
    # The one scale of all the images that have more than 8 bits, if there are any.
    scale: Scale | None
    # The (height, width) of each photo.
    shapes: Ints
    # A hash of each photo's file. Study files hold these, so they must not change.
    hashes: Array

    @property
    def raw_images(self) -> RawImages:
        shapes = self.shapes[self.read]
        narrowest, widest = shapes[np.argsort(shapes[:, 1] / shapes[:, 0])[[0, -1]]].tolist()
        return RawImages(tuple(narrowest), tuple(widest), self.scale)


def align_all(
    files: Files,
    names: Sequence[str],
    given: Floats,
    find: bool,
    alignment: Alignment,
) -> Faces:
    """`given` has the eyes of each image, or NaN."""
    limits.check_faces(len(names), alignment.size)
    keys = _keys(files, names, given)
    cache = CacheFile(files.path.resolve(), alignment, find)
    # A row of `ranges` has an image's lowest and highest value, then its scale. NaN for 8 bits.
    pixels, eyes, ranges, shapes, hashes, read = _recalled(cache, keys, alignment)
    reasons: dict[int, str] = {}
    scale: Scale | None = None
    changed = False

    def align(row: int) -> None:
        nonlocal changed
        points = tuple(given[row].tolist())
        try:
            content = files.read(names[row])
            face = align_face(
                content, alignment, None if math.isnan(points[0]) else points, find, scale
            )
        except NotEnoughMemory:
            # A skip would make the results depend on what else the machine is doing.
            raise
        except UserError as error:
            reasons[row] = str(error)
        else:
            if face.range is not None:
                ranges[row] = (*face.range, *(scale or photo_scale(*face.range)))
            hashes[row] = int.from_bytes(hashlib.sha256(content).digest()[:8], "big")
            pixels[row], eyes[row], read[row] = face.pixels, face.eyes or np.nan, True
            shapes[row], changed = face.shape, True

    def report() -> None:
        checkpoint("Reading images", int(read.sum()) + len(reasons), len(names))

    try:
        in_threads(align, np.flatnonzero(~read).tolist(), report)
        deep = ~np.isnan(ranges[:, 0])
        if deep.any():
            # Only now is the range of the whole set known. Images on another scale are read again.
            scale = photo_scale(ranges[deep, 0].min().item(), ranges[deep, 1].max().item())
            read[again := deep & (ranges[:, 2:] != scale).any(axis=1)] = False
            in_threads(align, np.flatnonzero(again).tolist(), report)
    finally:
        # Also after a cancel, so that the next try goes on from here.
        if changed:
            arrays = {"keys": keys, "pixels": pixels, "eyes": eyes, "ranges": ranges}
            arrays |= {"shapes": shapes, "hashes": hashes}
            cache.keep(**{name: each[read] for name, each in arrays.items()})
    skipped = [Skipped(names[row], reasons[row]) for row in sorted(reasons)]
    return Faces(pixels, eyes, read, skipped, scale, shapes, hashes)


def in_threads(job: Callable[[int], None], rows: list[int], report: Callable[[], None]) -> None:
    waiting, stop = iter(rows), threading.Event()

    def work() -> None:
        for row in waiting:
            if stop.is_set():
                return
            job(row)

    threads = min(MOST_THREADS, os.cpu_count() or 1)
    with ThreadPoolExecutor(threads, "faces") as pool:
        try:
            running = {pool.submit(work) for _ in range(threads)}
            while running:
                report()
                ended, running = wait(running, _BEAT_SECONDS, FIRST_EXCEPTION)
                for worker in ended:
                    worker.result()
        finally:
            stop.set()


def _keys(files: Files, names: Sequence[str], given: Floats) -> Array:
    """For each image, a hash of its name, its stamp and its eye positions."""
    # Unlike that of text, the hash of numbers is the same in every run.
    stamps = np.array([hash(files.stamps[name]) for name in names], np.int64)
    rows = np.column_stack([stamps, given.view(np.int64)]).view("V40").ravel().tolist()
    facts = (
        row + name.encode(errors="surrogatepass") for row, name in zip(rows, names, strict=True)
    )
    digests = b"".join([hashlib.blake2b(fact, digest_size=8).digest() for fact in facts])
    return np.frombuffer(digests, np.uint64)


def _recalled(
    cache: CacheFile, keys: Array, alignment: Alignment
) -> tuple[Array, Floats, Floats, Ints, Array, Bools]:
    """Pixels, eyes, ranges, shapes and hashes for every key, and which rows the cache had."""
    kept = cache.read()
    if kept and np.array_equal(kept["keys"], keys):
        return (
            kept["pixels"],
            kept["eyes"],
            kept["ranges"],
            kept["shapes"],
            kept["hashes"],
            np.ones(len(keys), bool),
        )
    pixels = np.zeros((len(keys), alignment.size**2), np.uint8)
    eyes, ranges = np.full((2, len(keys), 4), np.nan)
    shapes, found = np.zeros((len(keys), 2), np.int64), np.zeros(len(keys), bool)
    hashes = np.zeros(len(keys), np.uint64)
    if kept:
        _, rows, old = np.intersect1d(keys, kept["keys"], return_indices=True)
        pixels[rows], eyes[rows], found[rows] = kept["pixels"][old], kept["eyes"][old], True
        ranges[rows], shapes[rows] = kept["ranges"][old], kept["shapes"][old]
        hashes[rows] = kept["hashes"][old]
    return pixels, eyes, ranges, shapes, hashes, found
