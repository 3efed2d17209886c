"""Aligned faces, kept on disk. A cache that cannot be read or written is simply not used."""

import hashlib
import os
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.source import Alignment
from rnca_gui.paths import cache_dir

# Raise it whenever the same file would be aligned to other pixels.
VERSION = 2
MOST_FILES, MOST_BYTES = 40, 2_000_000_000


def key_of(facts: str) -> int:
    """Stands for everything that decides one aligned face."""
    return int.from_bytes(hashlib.blake2b(ascii(facts).encode(), digest_size=8).digest())


class FaceCache:
    """One file for each folder and alignment, with a key for each image."""

    def __init__(self, folder: Path, alignment: Alignment) -> None:
        name = key_of(f"{VERSION} {folder.resolve()} {alignment}")
        self._path = cache_dir() / "faces" / f"{name:016x}.npz"

    def fill(self, keys: Array, pixels: Array, eyes: Array) -> Array:
        """Fill in the rows whose keys are known, and say which they are."""
        with suppress(Exception), self._path.open("rb") as stream, np.load(stream) as kept:
            known = kept["keys"]
            order = np.argsort(known)
            rows = order[np.searchsorted(known, keys, sorter=order).clip(max=len(known) - 1)]
            found: Array = known[rows] == keys
            pixels[found], eyes[found] = kept["pixels"][rows[found]], kept["eyes"][rows[found]]
            with suppress(OSError):
                os.utime(self._path)
            return found
        return np.zeros(len(keys), bool)

    def keep(self, keys: Array, pixels: Array, eyes: Array) -> None:
        draft = self._path.with_name(f"{uuid.uuid4().hex}.part")
        with suppress(OSError):
            try:
                draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with draft.open("wb") as stream:
                    np.savez(stream, keys=keys, pixels=pixels, eyes=eyes)
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        stats = {path: path.stat() for path in self._path.parent.iterdir()}
        size = 0
        for count, path in enumerate(sorted(stats, key=lambda path: -stats[path].st_mtime)):
            size += stats[path].st_size
            if path != self._path and (count >= MOST_FILES or size > MOST_BYTES):
                path.unlink()
