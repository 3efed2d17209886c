"""A classification task: a training part and a test part, ready for the methods."""

from dataclasses import dataclass

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """The map from a Dataset's values to features, fitted on the training part alone."""

    # Each image is first brought to mean 0 and this standard deviation. None: it is not.
    image_std: float | None
    # Then gaps become `fill`, and features are (value - offset) * scale. Each has shape (m,).
    fill: Floats
    offset: Floats
    scale: Floats

    def apply(self, values: Array) -> Floats:
        raise NotImplementedError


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
