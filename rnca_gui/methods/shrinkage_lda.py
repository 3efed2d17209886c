"""Fisher's directions, with each class's covariance shrunk by Ledoit and Wolf's rule."""

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.memory import require_memory
from rnca_gui.methods.nca.principal import eigen_axes, lower_gram, peak_bytes
from rnca_gui.methods.threads import cancellable, one_blas_thread

# A feature that is constant within each class is given this share of its variance there.
_LEAST_VARIANCE = 1e-6


@one_blas_thread()
def shrinkage_lda(X: Floats, y: Ints, r: int) -> tuple[Floats, float]:
    """At most r directions, best first, as rows; and the mean shrinkage, from 0 to 1.

    The covariance is that of scikit-learn's shrinkage="auto". It is kept as a diagonal plus the
    samples, so no matrix larger than min(n, m) squared is formed, and it suits large images too.
    """
    (n, m), (_, labels, sizes) = X.shape, np.unique(y, return_inverse=True, return_counts=True)
    require_memory(peak_bytes(n, m) // 2, "Shrinkage LDA", "Use fewer samples, or smaller images.")
    residuals = X[np.argsort(labels, kind="stable")].astype(np.float32, copy=False)
    means, shrinkages, diagonal = np.empty((len(sizes), m)), np.empty(len(sizes)), np.zeros(m)
    for code, members in enumerate(np.split(residuals, np.cumsum(sizes)[:-1])):
        means[code] = members.mean(axis=0, dtype=np.float64)
        members -= means[code]
        variances = np.einsum("ij,ij->j", members, members, dtype=np.float64) / len(members)
        spread = np.sqrt(np.where(variances > 0, variances, 1)).astype(np.float32)
        shrinkages[code] = _ledoit_wolf(members / spread)
        diagonal += len(members) / n * shrinkages[code] * variances
        members *= np.sqrt(1 - shrinkages[code])
    between = np.sqrt(sizes / n)[:, None] * (means - sizes @ means / n)
    total = (between**2).sum(axis=0) + np.einsum("ij,ij->j", residuals, residuals) / n
    unit = np.sqrt(np.maximum(diagonal, _LEAST_VARIANCE * total))
    unit[np.ptp(X, axis=0) == 0] = 1
    residuals /= unit

    # In these units the covariance is the identity plus the residuals' own.
    values, axes = eigen_axes(lower_gram(residuals if n < m else residuals.T) / n)
    if n < m:
        axes = axes.astype(np.float32) @ residuals / np.sqrt(n * values)[:, None]

    def whiten(rows: Floats) -> Floats:
        whitened: Floats = rows + (rows @ axes.T * ((1 + values) ** -0.5 - 1)) @ axes
        return whitened

    directions = cancellable(lambda: np.linalg.svd(whiten(between / unit), full_matrices=False).Vh)
    return whiten(directions[: min(r, len(sizes) - 1)]) / unit, float(sizes @ shrinkages / n)


def _ledoit_wolf(samples: Floats) -> float:
    """The Ledoit-Wolf shrinkage for centred samples. Two samples cannot estimate correlations."""
    n, m = samples.shape
    lower = np.tril(lower_gram(samples if n < m else samples.T)) / n
    squared_norm = 2 * np.sum(lower**2) - np.sum(lower.diagonal() ** 2)
    lengths = np.einsum("ij,ij->i", samples, samples, dtype=np.float64)
    uncertainty = (np.mean(lengths**2) - squared_norm) / n
    distance = squared_norm - lengths.mean() ** 2 / m
    return float(np.clip(uncertainty / distance, 0, 1)) if n > 2 and distance > 0 else 1.0
