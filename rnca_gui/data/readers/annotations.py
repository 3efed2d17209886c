"""What is known of a folder's images before any is decoded, and which one a name means."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import fold
from rnca_gui.data.source import Eyes

_SUFFIX = re.compile(
    r"\.(png|jpe?g|jfif|p[gpbn]m|bmp|gif|tiff?|webp|avif|hei[cf]|hif)(\.bz2|\.gz)?$", re.IGNORECASE
)
COPY = "A copy of another image."


@dataclass(eq=False)
class Annotations:
    # The images to read.
    images: list[str]
    # Label column → image → text. An image that a column lacks has no value there.
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    eyes: dict[str, Eyes] = field(default_factory=dict)
    understood: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # By image, the part of the data's own split, and then the other folders that it lies in.
    split: dict[str, str] = field(default_factory=dict)
    folders: dict[str, list[str]] = field(default_factory=dict)
    # Label columns that are only on offer: none of them becomes the label or the subject unasked.
    offered: list[str] = field(default_factory=list)
    # By table of labels, the image on each of its rows; the cell itself if it names none.
    listed: dict[str, list[str]] = field(default_factory=dict)
    # The tables that hold features.
    feature_tables: list[str] = field(default_factory=list)
    skips_strays: bool = True
    strays: set[str] = field(default_factory=set)

    def label(self, image: str, **values: str | None) -> None:
        for column, value in values.items():
            self.labels.setdefault(column, {})[image] = value or ""

    def leave_out(self, images: set[str], reason: str) -> None:
        self.skipped += [Skipped(name, reason) for name in self.images if name in images]
        self.images = [name for name in self.images if name not in images]

    def skip_strays(self, files: set[str], reason: str) -> bool:
        """Skip images or other files, unless that is switched off. Returns whether it did."""
        if not (files and self.skips_strays):
            return False
        self.skipped += [Skipped(name, reason) for name in sorted(files - self.strays)]
        self.images = [name for name in self.images if name not in files]
        self.strays |= files
        return True

    def keep_one_copy(self, pictures: Mapping[str, Hashable]) -> None:
        """Of the images that show one picture, keep the one that `pictures` names first."""
        # A copy would be its original's nearest neighbour, and every method would look perfect.
        first = {picture: name for name, picture in reversed(list(pictures.items()))}
        self.skip_strays(set(pictures) - set(first.values()), COPY)


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def without_suffix(name: str) -> str:
    """A name without its image extension, if it has one."""
    return _SUFFIX.sub("", name)


def named_as_image(name: str) -> bool:
    return _SUFFIX.search(name) is not None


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
