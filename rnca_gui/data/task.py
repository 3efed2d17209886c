"""A classification task: a training part and a test part, ready for the methods."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.data.dataset import Dataset

NORMALISATIONS: Mapping[str, str] = {
    "image": "Each image",
    "unit": "Pixels / 255",
    "feature": "Each feature",
    "none": "None",
}
# Large sets are converted in blocks of about this many numbers, so that no float64 copy is made.
_BLOCK = 1 << 18


def row_blocks(values: Array) -> list[slice]:
    step = max(1, _BLOCK // max(1, values[:1].size))
    return [slice(start, start + step) for start in range(0, len(values), step)]


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """The map from a Dataset's values to features, fitted on the training part alone."""

    # Each image is first normalised to mean 0 and this standard deviation. None skips this.
    image_std: float | None
    # Missing values become `fill`; features are (value - offset) * scale. Each has shape (m,).
    fill: Floats
    offset: Floats
    scale: Floats

    def apply(self, values: Array) -> Floats:
        """The float32 features of (n, m) values, or of one row."""
        rows = np.atleast_2d(values)
        features = np.empty(rows.shape, np.float32)
        for block in row_blocks(rows):
            part = rows[block].astype(np.float64)
            if rows.dtype.kind == "f":
                np.copyto(part, self.fill, where=np.isnan(part))
            if self.image_std is not None:
                part -= part.mean(axis=1, keepdims=True)
                spread = np.sqrt(np.einsum("ij,ij->i", part, part) / part.shape[1])
                part *= (self.image_std / np.where(spread > 1e-9, spread, np.inf))[:, None]
            part -= self.offset
            np.multiply(part, self.scale, out=features[block], casting="same_kind")
        return features.reshape(np.shape(values))


@dataclass(frozen=True, eq=False)
class Part:
    """The training or the test samples of a task."""

    dataset: Dataset
    # Rows of `dataset`.
    rows: Ints
    # (n, m) float32.
    X: Floats
    # Indices into the task's classes. In the training part, with the label noise.
    y: Ints
    # Which labels the noise changed.
    flipped: Array
    # A number for each sample's subject, or None when the data names no subjects.
    subjects: Ints | None


@dataclass(frozen=True, eq=False)
class Task:
    label: str
    classes: tuple[str, ...]
    # With two classes, the index of the one that counts as positive.
    positive: int | None
    train: Part
    test: Part
    preprocessing: Preprocessing
    notes: tuple[str, ...]
