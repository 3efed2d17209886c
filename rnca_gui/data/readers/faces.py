"""Aligns many images at once: in threads, and through the cache."""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats
from rnca_gui.data.dataset import Progress, Skipped
from rnca_gui.data.photos import align_face
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.cache import FaceCache, key_of
from rnca_gui.data.readers.files import Files
from rnca_gui.data.source import Alignment, Eyes
from rnca_gui.errors import UserError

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


def align_all(
    files: Files,
    names: Sequence[str],
    given: Mapping[str, Eyes],
    find: bool,
    alignment: Alignment,
    progress: Progress,
) -> Faces:
    limits.check(len(names) * alignment.size**2, limits.MAX_ARRAY_BYTES, "aligned pixels")
    # Unlike that of text, the hash of numbers is the same in every run, and quicker than printing.
    facts = (f"{name}/{hash((files.stamps[name], given.get(name, ()), find))}" for name in names)
    keys = np.fromiter(map(key_of, facts), np.uint64, len(names))
    pixels = np.zeros((len(names), alignment.size**2), np.uint8)
    eyes = np.full((len(names), 4), np.nan)
    cache = FaceCache(files.path, alignment)
    read = cache.fill(keys, pixels, eyes)
    cached = int(read.sum())
    waiting = iter(np.flatnonzero(~read).tolist())
    reasons: dict[int, str] = {}
    stop = threading.Event()

    def work() -> None:
        for row in waiting:
            if stop.is_set():
                return
            try:
                face = align_face(files.read(names[row]), alignment, given.get(names[row]), find)
            except UserError as error:
                reasons[row] = str(error)
            else:
                pixels[row], eyes[row], read[row] = face.pixels, face.eyes or np.nan, True

    threads = min(MOST_THREADS, os.cpu_count() or 1)
    try:
        with ThreadPoolExecutor(threads, "faces") as pool:
            try:
                running = {pool.submit(work) for _ in range(threads)}
                while running:
                    progress("Reading images", int(read.sum()) + len(reasons), len(names))
                    ended, running = wait(running, _BEAT_SECONDS, FIRST_EXCEPTION)
                    for job in ended:
                        job.result()
            finally:
                stop.set()
    finally:
        # Also after a cancel, so that the next try goes on from here.
        if read.sum() > cached:
            cache.keep(keys[read], pixels[read], eyes[read])
    return Faces(pixels, eyes, read, [Skipped(names[row], reasons[row]) for row in sorted(reasons)])
