"""Centring samples and finding their principal axes, in blocks that can be cancelled."""

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.errors import UserError
from rnca_gui.memory import require_memory
from rnca_gui.methods.nca.coordinates import Coordinates
from rnca_gui.methods.threads import Check, cancellable, in_blocks

_BLOCK = 256
_QUICK_ORDER = 400  # Smaller matrices decompose too quickly to need cancelling.
# An axis with less than this share of the largest variance is rounding error.
_NEGLIGIBLE = 1e-13
_LARGEST_SPREAD = 1e100


def eigen_axes(gram: Floats, check: Check | None) -> tuple[Floats, Floats]:
    """The eigenvalues that are not rounding error, largest first, and their vectors as rows.

    Only the lower triangle is read.
    """
    values, vectors = cancellable(
        lambda: np.linalg.eigh(gram), check if len(gram) > _QUICK_ORDER else None
    )
    kept = np.flatnonzero(values > _NEGLIGIBLE * max(values[-1], 0))[::-1]
    return values[kept], vectors.T[kept]


def peak_bytes(n: int, m: int) -> int:
    """The peak memory of `principal_coordinates`: during the decomposition, or at its end."""
    rank = min(n, m)
    # With few samples, the padding and the per-feature arrays are significant too.
    return 13 * (n + 16) * m + max(44 * rank**2, 8 * rank**2 + 4 * rank * n + 19 * rank * m)


def principal_coordinates(
    X: Array, order: Ints, check: Check | None
) -> tuple[Floats, Coordinates, Floats, Coordinates]:
    """The mean, X[order] by feature, the (rank, m) principal axes, and X[order] along those."""
    n, m = X.shape
    require_memory(
        peak_bytes(n, m),
        f"Training on {n:,} samples of {m:,} features",
        "Use fewer samples, or smaller images.",
    )
    centred, mean, spread = _centre(X, order, check)
    features = Coordinates(spread, n)
    in_blocks(lambda rows: features.fill(rows, centred[rows].T), n, _BLOCK, check)

    values, vectors = eigen_axes(lower_gram(centred if n < m else centred.T, check), check)
    principal = Coordinates(np.sqrt(values / n), n)
    if n < m:
        principal.standardised[:] = vectors * np.sqrt(n)
        axes: Floats = np.empty((len(values), m))

        def find_axes(rows: slice) -> None:
            axes[rows] = vectors[rows] @ centred / np.sqrt(values[rows, None])

        in_blocks(find_axes, len(axes), _BLOCK // 2, check)
    else:
        axes = vectors
        in_blocks(lambda rows: principal.fill(rows, axes @ centred[rows].T), n, _BLOCK, check)

    # Take each axis's sign from the samples, so that it does not depend on the order or rotation of
    # the features.
    along = principal.standardised
    signs = np.where(along.max(axis=1) < -along.min(axis=1), -1, 1).astype(np.float32)[:, None]
    along *= signs
    return mean, features, axes * signs, principal


def _centre(X: Array, order: Ints, check: Check | None) -> tuple[Floats, Floats, Floats]:
    """Return X[order] minus its mean, the mean, and each feature's standard deviation."""
    n, m = X.shape
    centred = np.empty((n, m))
    sums, squares = np.empty((2, -(-n // _BLOCK), m))
    # Subtracting one sample first makes a constant column exactly zero.
    origin = X[order[0]].astype(np.float64)

    @np.errstate(all="ignore")
    def shift(rows: slice) -> None:
        np.subtract(X[order[rows]], origin, out=centred[rows]).sum(
            0, out=sums[rows.start // _BLOCK]
        )

    @np.errstate(all="ignore")
    def centre(rows: slice) -> None:
        centred[rows] -= offset
        np.einsum("ij,ij->j", centred[rows], centred[rows], out=squares[rows.start // _BLOCK])

    in_blocks(shift, n, _BLOCK, check)
    if not np.isfinite(sums).all():
        raise UserError("The samples hold missing or infinite values.")
    offset = (sums / n).sum(axis=0)
    in_blocks(centre, n, _BLOCK, check)
    spread = np.sqrt((squares / n).sum(axis=0))
    if spread.max() > _LARGEST_SPREAD:
        raise UserError("The samples' values are too large to square. Rescale them.")
    if spread.max() < 1 / _LARGEST_SPREAD:
        raise UserError("Every sample is the same, so there is nothing to learn from.")
    return centred, origin + offset, spread


def lower_gram(rows: Floats, check: Check | None) -> Floats:
    """The lower triangle of rows @ rows.T."""
    count, length = rows.shape
    gram = np.zeros((count, count))
    depth = max(4_000_000 // count, _BLOCK)
    for start in range(0, length, depth):

        def add(block: slice, part: Floats = rows[:, start : start + depth]) -> None:
            # Process the longest rows of the triangle first, to balance the threads' work.
            top, bottom = count - block.stop, count - block.start
            gram[top:bottom, :bottom] += part[top:bottom] @ part[:bottom].T

        in_blocks(add, count, _BLOCK // 2, check)
    return gram
