"""What training samples were like before they became values. Exported metrics hold it as JSON."""

import re
from dataclasses import dataclass
from typing import Literal

from rnca_gui.arrays import ImageShape
from rnca_gui.data.source import Alignment, Eyes

Order = Literal["rows", "columns"]
_NUMBERED = re.compile(r"(feature|column) \d+")


@dataclass(frozen=True)
class RawImages:
    """A data set's images before they were cropped and resized."""

    # The (height, width) of the narrowest image, and of the widest.
    narrowest: tuple[int, int]
    widest: tuple[int, int]
    # The values that became black and white. None if all images had 8 bits.
    scale: tuple[float, float] | None = None


@dataclass(frozen=True)
class CorrectedEyes:
    """Eyes that were set by hand. They apply to a photo only if they give the same pixels."""

    file: str
    eyes: Eyes
    pixels_hash: str


@dataclass(frozen=True)
class ImageFormat:
    # What the methods see.
    shape: ImageShape
    raw: RawImages
    alignment: Alignment
    origin: Literal["photos", "arrays", "unknown"]
    # Where eye positions come from, as in `Source.eyes`. "none" if no photo had any.
    eyes: Literal["auto", "given", "none"] = "auto"
    # Whether most photos were aligned by their eyes.
    by_eyes: bool = False
    # The order of an image's pixels in a flat row.
    order: Order = "rows"
    corrected: tuple[CorrectedEyes, ...] = ()

    @property
    def uses_eyes(self) -> bool:
        """Eye positions give a square picture, which is of no use among oblong arrays."""
        height, width = self.raw.narrowest
        return self.eyes != "none" and (self.origin == "photos" or height == width)

    def sides_of_row(self, length: int) -> tuple[int, int] | None:
        """The height and width of the image in a flat row, if the length is one of training's."""
        for height, width, *_ in (self.raw.narrowest, self.shape):
            if length in (height * width, 3 * height * width):
                return height, width
        return None


@dataclass(frozen=True)
class InputColumn:
    name: str
    # None for a column of numbers.
    categories: tuple[str, ...] | None = None
    # The first category stands for any other text, because its name is not known.
    first_is_other: bool = False

    @property
    def feature_names(self) -> tuple[str, ...]:
        if self.categories is None:
            return (self.name,)
        return tuple(f"{self.name}={value}" for value in indicated(self.categories))


def indicated(categories: tuple[str, ...]) -> tuple[str, ...]:
    """The categories that get a 0/1 feature. One is enough for two."""
    return categories[-1:] if len(categories) <= 2 else categories


@dataclass(frozen=True)
class TableFormat:
    # The columns that the features are made of, in order.
    columns: tuple[InputColumn, ...]
    # Every column of the training table, in order.
    layout: tuple[str, ...] = ()
    # The corrections that were switched off.
    without: tuple[str, ...] = ()

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.feature_names)

    @property
    def named(self) -> bool:
        """False if the training data gave its columns no names."""
        return not all(_NUMBERED.fullmatch(column.name) for column in self.columns)


@dataclass(frozen=True)
class InputFormat:
    # For images, the columns of their pixels, if they came in a table.
    table: TableFormat | None = None
    images: ImageFormat | None = None

    @property
    def feature_names(self) -> tuple[str, ...]:
        """Empty for images."""
        return () if self.images or self.table is None else self.table.feature_names

    def takes(self, shape: tuple[int, ...]) -> bool:
        """Whether one sample of an array may have this shape."""
        if self.images is not None and len(shape) == 1:
            return self.images.sides_of_row(shape[0]) is not None
        if self.images is not None:
            return shape[:2] in (self.images.shape[:2], self.images.raw.narrowest)
        assert self.table is not None
        return shape in ((len(self.table.columns),), (len(self.table.feature_names),))
