"""How a training set was read, and the new samples that are prepared the same way."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data import features
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.corrections import eyes_by_row
from rnca_gui.data.dataset import Dataset, Labels, RawImages, Skipped
from rnca_gui.data.labels import path_listing, plural
from rnca_gui.data.source import Alignment, Eyes

_NUMBERED = re.compile(r"(feature|column) \d+")


@dataclass(frozen=True)
class CorrectedEyes:
    """Eyes that were set by hand. They apply to a photo only if they give the same pixels."""

    file: str
    eyes: Eyes
    pixels_hash: str


@dataclass(frozen=True)
class ImageFormat:
    # The (height, width) that the methods see.
    shape: tuple[int, ...]
    raw: RawImages
    alignment: Alignment
    origin: Literal["photos", "arrays", "unknown"]
    # Where eye positions come from, as in `Source.eyes`. "none" if no photo had any.
    eyes: Literal["auto", "given", "none"] = "auto"
    # Whether most photos were aligned by their eyes.
    by_eyes: bool = False
    # The order of an image's pixels in a flat row.
    order: Literal["rows", "columns"] = "rows"
    corrected: tuple[CorrectedEyes, ...] = ()

    @property
    def uses_eyes(self) -> bool:
        """Eye positions give a square picture, which is of no use among oblong arrays."""
        height, width = self.raw.narrowest
        return self.eyes != "none" and (self.origin == "photos" or height == width)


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
        return features.feature_names({self.name: Labels(self.categories, np.empty(0, int))})


@dataclass(frozen=True)
class TableFormat:
    # The columns that the features are made of, in order.
    columns: tuple[InputColumn, ...]
    # Every column of the training table, in order.
    layout: tuple[str, ...] = ()
    # The corrections that were switched off.
    without: tuple[str, ...] = ()

    @classmethod
    def numbered(cls, count: int) -> "TableFormat":
        return cls(tuple(InputColumn(f"feature {index + 1}") for index in range(count)))

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.feature_names)

    @property
    def named(self) -> bool:
        """False if the training data gave its columns no names."""
        return not all(_NUMBERED.fullmatch(column.name) for column in self.columns)


@dataclass(frozen=True)
class InputFormat:
    # For images, the columns of their pixels.
    table: TableFormat | None
    images: ImageFormat | None

    @property
    def columns(self) -> TableFormat:
        """What a table of new samples must hold."""
        if self.table is not None:
            return self.table
        assert self.images is not None
        height, width = self.images.raw.narrowest
        return TableFormat.numbered(height * width)


def input_format(dataset: Dataset, alignment: Alignment) -> InputFormat:
    return InputFormat(_table_format(dataset), image_format(dataset, alignment))


def image_format(dataset: Dataset, alignment: Alignment) -> ImageFormat | None:
    shape = dataset.image_shape
    if shape is None:
        return None
    raw, source = (
        dataset.raw_images or RawImages((shape[0], shape[1]), (shape[0], shape[1])),
        dataset.source,
    )
    if dataset.eyes is None:
        by_column = dataset.understood.get("pixels") == "columns"
        return ImageFormat(
            shape, raw, alignment, "arrays", order="columns" if by_column else "rows"
        )
    aligned = ~np.isnan(dataset.eyes[:, 0])
    corrected = (
        CorrectedEyes(dataset.names[row].rpartition("/")[2], eyes, pixels_hash(dataset.values[row]))
        for row, eyes in eyes_by_row(source, dataset.names, dataset.photo_hashes).items()
    )
    unused = source.eyes == "none" or not aligned.any()
    return ImageFormat(
        shape,
        raw,
        alignment,
        "photos",
        "none" if unused else "given" if source.eyes == "given" else "auto",
        by_eyes=bool(aligned.mean() > 0.5),
        corrected=tuple(corrected),
    )


def pixels_hash(row: Array) -> str:
    return hashlib.sha256(row.tobytes()).hexdigest()[:16]


def _table_format(dataset: Dataset) -> TableFormat | None:
    if not dataset.feature_columns:
        columns = tuple(map(InputColumn, dataset.feature_names))
        return TableFormat(columns) if columns else None
    used = ((name, dataset.columns[name]) for name in dataset.feature_columns)
    return TableFormat(
        tuple(InputColumn(name, c.classes if isinstance(c, Labels) else None) for name, c in used),
        tuple(dataset.columns),
        dataset.source.without,
    )


@dataclass(eq=False)
class NewSamples:
    """In the input's order."""

    names: list[str]
    # (n, m), as in the training set's `Dataset.values`.
    values: Array
    # By position, why a sample could not be read. Its row of `values` means nothing.
    unread: dict[int, str] = field(default_factory=dict)
    # By position, the kinds of the warnings about a sample.
    flags: dict[int, list[str]] = field(default_factory=dict)
    warnings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Files, lines and arrays that are no samples.
    skipped: list[Skipped] = field(default_factory=list)

    def flag(
        self, kind: str, rows: Sequence[int], noun: str, text: str, columns: Sequence[str] = ()
    ) -> None:
        """Warn about some samples, if there are any."""
        for row in rows:
            self.flags.setdefault(row, []).append(kind)
        if rows:
            names = path_listing([self.names[row] for row in rows], 3)
            self.warnings.append(
                Finding(kind, tuple(columns), f"{plural(len(rows), noun)} ({names}): {text}")
            )

    @property
    def unreadable(self) -> list[Skipped]:
        return [Skipped(self.names[row], self.unread[row]) for row in sorted(self.unread)]

    def all_warnings(self) -> list[Finding]:
        """With one for the samples that could not be read, and one for what was skipped."""
        unread, found = self.unreadable, list(self.warnings)
        for kind, entries, words in (
            ("unreadable", unread, f"No result for {plural(len(unread), 'sample')}"),
            ("skipped", self.skipped, f"Skipped {plural(len(self.skipped), 'item')}"),
        ):
            if entries:
                names = path_listing([entry.name for entry in entries], 5)
                first = f"{entries[0].name}: " if len(entries) > 1 else ""
                found.append(Finding(kind, (), f"{words} ({names}). {first}{entries[0].reason}"))
        return found
