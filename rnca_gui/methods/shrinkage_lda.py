"""Fisher's directions, with the within-class covariance shrunk by Ledoit and Wolf's rule."""

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.memory import require_memory
from rnca_gui.methods.principal import eigen_axes, lower_gram, peak_bytes
from rnca_gui.methods.threads import Check, cancellable, one_blas_thread

_LEAST_SHRINKAGE = 1e-6
# A feature that is constant within each class gets this share of its total spread as its unit.
_LEAST_SPREAD = 1e-3


@one_blas_thread()
def shrinkage_lda(X: Floats, y: Ints, r: int, check: Check | None = None) -> tuple[Floats, float]:
    """At most r directions, best first, as rows; and the shrinkage, from 0 to 1.

    The pooled covariance is shrunk toward its diagonal. No matrix larger than min(n, m) squared
    is formed, so it suits large images too.
    """
    (n, m), (_, labels, sizes) = X.shape, np.unique(y, return_inverse=True, return_counts=True)
    require_memory(peak_bytes(n, m) // 2, "Shrinkage LDA", "Use fewer samples, or smaller images.")
    residuals = X[np.argsort(labels, kind="stable")].astype(np.float32, copy=False)
    means = np.empty((len(sizes), m))
    for mean, members in zip(means, np.split(residuals, np.cumsum(sizes)[:-1]), strict=True):
        mean[:] = members.mean(axis=0, dtype=np.float64)
        members -= mean
    between = np.sqrt(sizes / n)[:, None] * (means - sizes @ means / n)
    within = np.einsum("ij,ij->j", residuals, residuals, dtype=np.float64) / n
    unit = np.sqrt(np.maximum(within, _LEAST_SPREAD**2 * (between**2).sum(axis=0)))
    unit[np.ptp(X, axis=0) == 0] = 1
    residuals /= unit

    values, vectors = eigen_axes(lower_gram(residuals if n < m else residuals.T, check) / n, check)
    lengths = np.einsum("ij,ij->i", residuals, residuals, dtype=np.float64)
    target = lengths.mean() / m or 1.0
    uncertainty = (np.mean(lengths**2) - np.sum(values**2)) / n
    distance = np.sum(values**2) - m * target**2
    shrinkage = float(np.clip(uncertainty / distance, _LEAST_SHRINKAGE, 1)) if distance > 0 else 1.0
    axes = vectors
    if n < m:
        axes = vectors.astype(np.float32) @ residuals / np.sqrt(n * values)[:, None]
    rest = (shrinkage * target) ** -0.5
    along = ((1 - shrinkage) * values + shrinkage * target) ** -0.5 - rest

    def whiten(rows: Floats) -> Floats:
        whitened: Floats = rest * rows + (rows @ axes.T * along) @ axes
        return whitened

    directions = cancellable(
        lambda: np.linalg.svd(whiten(between / unit), full_matrices=False).Vh, check
    )
    return whiten(directions[: min(r, len(sizes) - 1)]) / unit, shrinkage
