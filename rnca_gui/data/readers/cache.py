"""Arrays kept on disk. A cache that cannot be read or written is simply not used."""

import hashlib
import os
import uuid
from contextlib import suppress

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.paths import cache_dir
from rnca_gui.version import __version__

# Raise it whenever the same files would be given other pixels or labels.
VERSION = 13
MOST_FILES, MOST_BYTES = 80, 2_000_000_000


class CacheFile:
    """One cache file of arrays, named by a hash of `facts`."""

    def __init__(self, *facts: object, wanted: bool = True) -> None:
        self._wanted = wanted
        name = hashlib.sha256(ascii((VERSION, __version__, facts)).encode()).hexdigest()[:16]
        self._path = cache_dir() / "faces" / f"{name}.npz"

    def read(self) -> dict[str, Array]:
        """Returns no arrays if the file is missing or fails its checksums."""
        with suppress(Exception), self._path.open("rb") as stream, np.load(stream) as kept:
            arrays = {name: kept[name] for name in kept["names"].tolist()}
            with suppress(OSError):
                os.utime(self._path)
            return arrays
        return {}

    def keep(self, **arrays: Array) -> None:
        if not self._wanted:
            return
        draft = self._path.with_name(f"{uuid.uuid4().hex}.part")
        # No checksum covers a zip file's own list of its members.
        arrays["names"] = np.array(list(arrays))
        with suppress(OSError):
            try:
                draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with draft.open("wb") as stream:
                    np.savez(stream, **arrays)  # type: ignore[arg-type]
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
