"""The eigenvectors of a kernel matrix, and the functions that carry them to new samples."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpstrf

from rnca_gui.arrays import Floats
from rnca_gui.methods.hyperkernel import Kernel
from rnca_gui.methods.threads import Check, cancellable

# Relative to the largest, smaller pivots and eigenvalues are rounding noise.
NOISE = 1e-13
# Below this size, looking for a low rank first saves no time.
SMALL_SIZE = 400
# From this size a decomposition takes long enough to be worth leaving when cancelled.
SLOW_SIZE = 800


@dataclass(frozen=True, eq=False)
class Eigenfunctions:
    """x ↦ kernel(x, landmarks) @ projection + offset, orthonormal over the training samples."""

    kernel: Kernel
    landmarks: Floats
    projection: Floats
    offset: Floats

    def __call__(self, X: Floats, count: int) -> Floats:
        """The first `count` functions at each row of X."""
        return self.kernel(X, self.landmarks) @ self.projection[:, :count] + self.offset[:count]


@dataclass(frozen=True, eq=False)
class Basis:
    # Falling.
    values: Floats
    # (N, rank): `functions` at the training samples.
    vectors: Floats
    functions: Eigenfunctions


def decompose(kernel: Kernel, X: Floats, centred: bool, check: Check) -> Basis:
    """The kernel's basis on X. A centred one has the constant first, and the rest sum to zero."""
    return cancellable(
        lambda: _decompose(kernel, X, centred), check if len(X) > SLOW_SIZE else None
    )


def _decompose(kernel: Kernel, X: Floats, centred: bool) -> Basis:
    with np.errstate(over="ignore", invalid="ignore"):
        K = kernel(X, X)
    if not np.abs(K).max() < 1e60:
        raise ValueError(f"The {kernel.name} kernel overflows on these values: scale the features.")
    if len(X) < SMALL_SIZE and not centred:
        return _from_matrix(kernel, X, K)
    packed, order, rank, _ = dpstrf(K, tol=NOISE * K.diagonal().max(), lower=True)
    order = order - 1
    if rank > 0.7 * len(X) and not centred:
        del packed
        return _from_matrix(kernel, X, K)

    # K = features @ features.T, and the pivots are the only samples that a query must meet.
    triangle = np.tril(packed[:, :rank])
    features = triangle[np.argsort(order)]
    mean = features.mean(axis=0) if centred else np.zeros(rank)
    features -= mean
    # Squaring loses the orthogonality of the last vectors, which a QR step first preserves.
    orthonormal, square = np.linalg.qr(features)
    inner, singular, rotation = np.linalg.svd(square)
    kept = singular**2 > NOISE * K.diagonal().max()
    values, vectors = singular[kept] ** 2, orthonormal @ inner[:, kept]
    directions = rotation[kept].T / singular[kept]
    projection = np.linalg.solve(triangle[:rank].T, directions)
    offset = -mean @ directions
    if centred:
        constant = len(X) ** -0.5
        values, offset = np.r_[len(X), values], np.r_[constant, offset]
        vectors = np.c_[np.full(len(X), constant), vectors]
        projection = np.c_[np.zeros(rank), projection]
    return Basis(values, vectors, Eigenfunctions(kernel, X[order[:rank]], projection, offset))


def _from_matrix(kernel: Kernel, X: Floats, K: Floats) -> Basis:
    values, vectors = np.linalg.eigh(K)
    kept = np.flatnonzero(values > max(NOISE * values[-1], 1e-100))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return Basis(values, vectors, Eigenfunctions(kernel, X, vectors / values, np.zeros(len(kept))))
