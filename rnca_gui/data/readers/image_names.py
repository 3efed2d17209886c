"""Which image a cell of a table names."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from rnca_gui.data.labels import fold
from rnca_gui.data.readers.images import without_suffix

# A cell of nothing but slashes would otherwise take gigabytes.
_DEEPEST = 50


class Finder:
    """Finds the image that a cell names, whatever its slashes, letter case or extension."""

    def __init__(self, images: Sequence[str]) -> None:
        self._images = images
        self._exact = set(images)

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        """Every tail of each path, with and without the extension. A whole path starts with /."""
        index: dict[str, list[str]] = {}
        for name in self._images:
            key = fold(name)
            for form in {key, without_suffix(key)}:
                for tail in ("/" + form, *_tails(form)):
                    index.setdefault(tail, []).append(name)
        return index

    def find(self, cell: str, folder: str) -> list[str]:
        """The images that fit best. `folder` is where the table is."""
        if folder + cell in self._exact:
            return [folder + cell]
        key = "/".join(part for part in re.split(r"[\\/]", fold(cell)) if part.strip("."))
        for form in (key, without_suffix(key)):
            # A cell may give more of the path than we know, but then all that we know must fit.
            wholes = ["/" + fold(folder) + tail for tail in _tails(form)]
            for candidate in (wholes[0], form, *wholes[1:]):
                if candidate in self._index:
                    return self._index[candidate]
        return []


def _tails(path: str) -> Iterator[str]:
    """The path, and then ever shorter ends of it."""
    parts = path.rsplit("/", _DEEPEST)
    return ("/".join(parts[start:]) for start in range(len(parts)))
