"""What every reader gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from rnca_gui.arrays import Array, Ints

MISSING = -1

# Called with (what is being done, done, total). It cancels the work by raising.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False)
class Labels:
    """One label column: for each sample an index into `classes`, or MISSING."""

    classes: tuple[str, ...]
    codes: Ints

    def text(self, row: int) -> str:
        code = int(self.codes[row])
        return "" if code == MISSING else self.classes[code]


@dataclass(frozen=True)
class Skipped:
    """A file or row that was left out."""

    name: str
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples with any number of label columns, each of which is a task."""

    name: str
    # (n, m). Images: uint8, flattened row by row. Tables: float64, with NaN for a gap.
    values: Array
    # (height, width) when the columns are pixels.
    image_shape: tuple[int, int] | None
    # Empty for images.
    feature_names: tuple[str, ...]
    # A file name or row name for each sample.
    names: tuple[str, ...]
    labels: Mapping[str, Labels]
    default_label: str
    # The key of `labels` that tells people apart, if any does.
    subject_column: str | None
    # Changes whenever the content that was read does, and not when it is moved or copied.
    checksum: str
    skipped: tuple[Skipped, ...] = ()
    # Things that the user should know, as sentences.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)
