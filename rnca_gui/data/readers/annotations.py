"""What is known of a folder's images before any is decoded."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from rnca_gui.data.dataset import Skipped
from rnca_gui.data.source import Eyes

_SUFFIX = re.compile(
    r"\.(png|jpe?g|jfif|p[gpbn]m|bmp|gif|tiff?|webp|avif|hei[cf]|hif)(\.bz2|\.gz)?$", re.IGNORECASE
)
TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".txt",
    ".data",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".arff",
    ".libsvm",
    ".parquet",
    ".json",
    ".jsonl",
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
    # The label that a known database is usually learned on.
    usual_label: str | None = None
    # The files beside the images that were read.
    used: set[str] = field(default_factory=set)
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
