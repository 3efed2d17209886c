"""From one or two data sets to a task: the training size, the label noise and the preprocessing."""

import numpy as np

from rnca_gui.arrays import Array, Ints
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.holdout import add_noise, keep_share
from rnca_gui.data.labels import find_name, require_name
from rnca_gui.data.pairing import ClassMap
from rnca_gui.data.partition import generators, partition, subject_numbers, usable_groups
from rnca_gui.data.task import NORMALISATIONS, Part, Preprocessing, Side, Task, row_blocks
from rnca_gui.errors import UserError
from rnca_gui.memory import require_memory

IMAGE_STD = 0.2
# The total variance of a normalised 32×32 image. Scaling to it makes λ comparable across data sets.
TOTAL_VARIANCE = 32 * 32 * IMAGE_STD**2
_POSITIVE_NAMES = ("male", "yes", "true")


def fit_preprocessing(
    values: Array, image_shape: tuple[int, int] | None, normalise: str
) -> Preprocessing:
    """Fit on training values. For a table, "image" and "unit" mean "feature"."""
    require_name(normalise, NORMALISATIONS, "normalisation")
    zeros, ones = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if image_shape is not None and normalise not in ("feature", "length"):
        image_std = IMAGE_STD if normalise == "image" else None
        return Preprocessing(image_std, zeros, zeros, ones / 255 if normalise == "unit" else ones)
    blocks = [values[block] for block in row_blocks(values)]
    known = sum((~np.isnan(block)).sum(axis=0) for block in blocks)
    mean = sum(np.nansum(block, axis=0, dtype=float) for block in blocks) / np.maximum(known, ones)
    if normalise == "none":
        return Preprocessing(None, mean, zeros, ones)
    if normalise == "length":
        # One shift and one factor for all features keep the neighbours those of the cosine.
        unit = Preprocessing(None, mean, zeros, ones, True)
        centre = sum(unit.apply(block).sum(axis=0, dtype=float) for block in blocks) / len(values)
        spread = sum(np.square(unit.apply(block) - centre).sum() for block in blocks) / len(values)
        factor = np.sqrt(TOTAL_VARIANCE / spread) if spread > 1e-12 else 1.0
        return Preprocessing(None, mean, zeros + centre, factor * ones, True)
    std = np.sqrt(sum(np.nansum((block - mean) ** 2, axis=0) for block in blocks) / len(values))
    # Do not scale constant columns, which would only amplify rounding error.
    varies = std > 1e-12 * np.abs(mean)
    wanted = np.sqrt(TOTAL_VARIANCE / max(1, varies.sum()))
    return Preprocessing(None, mean, mean, np.divide(wanted, std, out=zeros, where=varies))


def make_task(
    train: Dataset,
    test: Dataset | None,
    *,
    label: str | None = None,
    classes: tuple[str, ...] = (),
    positive: str | None = None,
    test_share: float = 0.5,
    train_share: float = 1.0,
    label_noise: float = 0.0,
    normalise: str = "image",
    class_map: ClassMap = (),
    seed: int = 0,
    unseen: bool = False,
) -> Task:
    """The `partition`, cut down to `train_share`, with noisy labels, and normalised."""
    split = partition(
        train,
        test,
        label=label,
        classes=classes,
        test_share=test_share,
        class_map=class_map,
        seed=seed,
        unseen=unseen,
    )
    _, sharing, noising = generators(seed)
    y, tested = split.train.y, split.test
    kept = keep_share(y, train_share, sharing)
    rows, noisy = split.train.rows[kept], add_noise(y, kept, label_noise, noising)
    if len(np.unique(noisy)) < 2:
        raise UserError("The label noise leaves only one class. Use less noise or more samples.")
    count, width = len(rows) + len(tested.rows), train.values.shape[1]
    require_memory(
        (4 + train.values.itemsize) * count * width,
        f"Preparing {count:,} samples of {width:,} features",
        "Use fewer samples, or smaller images.",
    )
    values = train.values[rows]
    preprocessing = fit_preprocessing(values, train.image_shape, normalise)

    def part(side: Side, rows: Ints, values: Array, true: Ints, shown: Ints) -> Part:
        dataset, X = side.dataset, preprocessing.apply(values)
        subjects, groups = subject_numbers(dataset, rows), usable_groups(dataset, rows, shown)
        return Part(dataset, rows, X, shown, shown != true, subjects, groups)

    counted = np.r_[y, tested.y] if split.is_random else y
    return Task(
        split,
        _positive(split.classes, counted, positive),
        part(split.train, rows, values, y[kept], noisy),
        part(tested, tested.rows, tested.values[tested.rows], tested.y, tested.y),
        preprocessing,
    )


def _positive(classes: tuple[str, ...], y: Ints, wanted: str | None) -> int | None:
    if len(classes) != 2:
        return None
    if wanted is not None:
        return classes.index(require_name(wanted, classes, "class"))
    for name in _POSITIVE_NAMES:
        found = find_name(name, classes)
        if found is not None:
            return classes.index(found)
    first, second = np.bincount(y)
    return int(second <= first)
