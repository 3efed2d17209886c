"""What training on resamples shows: the bias and variance of the error, and the learning curve.

The decomposition of the 0–1 loss is that of Kohavi and Wolpert (1996). At a test point, let q(c)
be the chance that a fit to a random training set predicts class c, and P(c) the chance that c is
the true class. Then the expected error is the sum of

    variance = ½ (1 − Σ q(c)²)        half the chance that two fits disagree
    bias²    = ½ Σ (P(c) − q(c))²
    noise    = ½ (1 − Σ P(c)²)

One label for each point cannot tell noise from bias², so `bias` here is always their sum.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats, Ints


@dataclass(frozen=True)
class Decomposition:
    """Shares of 1. The bias includes the noise, which is NaN unless the density is known."""

    bias: float
    variance: float
    noise: float = math.nan

    @property
    def error(self) -> float:
        """The mean test error of the fits."""
        return self.bias + self.variance


UNKNOWN = Decomposition(math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class BiasVariance:
    """The decomposition at each value of a regulariser, rising. UNKNOWN where there is none yet."""

    values: tuple[float, ...]
    parts: tuple[Decomposition, ...]
    # The training sets in words, such as "20 fresh draws of 100 points".
    resamples: str

    def of(self, part: str) -> Floats:
        """Each value's "bias", "variance", "noise" or "error"."""
        return np.array([getattr(each, part) for each in self.parts], float)


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Mean errors against the training size, at a few values of a regulariser. Both rise."""

    values: tuple[float, ...]
    sizes: tuple[int, ...]
    # Shares of 1, (values, sizes). NaN where there is none yet.
    train: Floats
    test: Floats
    # What each mean is taken over, in words, such as "5 fresh draws".
    resamples: str


def decompose(
    predictions: Sequence[Ints] | Ints, truth: Ints | Floats, weights: Floats | None = None
) -> Decomposition:
    """Split the mean error of two or more fits on the same test points.

    `predictions` is (fits, points). `truth` is each point's class, or its (points, classes)
    probabilities. The variance is counted over pairs of different fits, so that it does not grow
    with their number.
    """
    predicted = np.asarray(predictions)
    fits, points = predicted.shape
    if fits < 2 or not points:
        return UNKNOWN
    noise = math.nan
    if truth.ndim == 1:
        right = (predicted == truth).mean(axis=0)
    else:
        # A class that the density lacks, such as a painted one, is never right.
        padded = np.pad(truth, ((0, 0), (0, max(0, predicted.max() + 1 - truth.shape[1]))))
        right = padded[np.arange(points), predicted].mean(axis=0)
        noise = float(np.average(1 - (truth**2).sum(axis=1), weights=weights)) / 2
    # For each point and each class that it is given, the number of fits that give it.
    classes = int(predicted.max()) + 1
    cells, counts = np.unique(np.arange(points) * classes + predicted, return_counts=True)
    disagreeing = np.bincount(cells // classes, counts * (fits - counts)) / 2
    variance = float(np.average(disagreeing, weights=weights)) / (fits * (fits - 1))
    return Decomposition(float(np.average(1 - right, weights=weights)) - variance, variance, noise)


def balanced_weights(y: Ints) -> Floats:
    """The weights under which each class counts equally, as in the balanced error."""
    return 1.0 / np.bincount(y)[y]
