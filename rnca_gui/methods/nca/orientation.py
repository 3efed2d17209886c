"""Rotates A for display. For every Q returned here, Q @ A has the same objective as A."""

import numpy as np

from rnca_gui.arrays import Floats


def first_orientation(A: Floats, toward: Floats | None = None) -> Floats:
    """The rotation that gives every row an equal share of A's leading direction.

    At rank one the rows become identical, as in the paper. That direction is signed to agree with
    the vector `toward`; otherwise, like the others, to make its largest weight positive.
    """
    r = len(A)
    if not A.any():
        return np.eye(r)
    unmix = np.linalg.eigh(A @ A.T).eigenvectors.T[::-1]
    directions = unmix @ A
    leanings = directions[np.arange(r), np.abs(directions).argmax(axis=1)]
    agreement = 0 if toward is None else directions[0] @ toward
    if agreement:
        leanings[0] = agreement
    # The cosine basis is orthogonal for every r, and its first vector is constant.
    share = np.cos(np.pi / r * np.outer(np.arange(r) + 0.5, np.arange(r)))
    rotation: Floats = share / np.linalg.norm(share, axis=0) * _signs(leanings) @ unmix
    return rotation


def align(A: Floats, reference: Floats, rotate: bool = True) -> Floats:
    """The orthogonal Q that brings Q @ A closest to `reference`.

    Unless it may `rotate`, which would spoil exact zeros, Q only reorders and negates rows.
    """
    overlap = np.asarray(reference, np.float64) @ A.T
    r, size = len(A), np.abs(overlap).max()
    if size == 0:
        return np.eye(r)
    if not rotate:
        return _signed_matching(overlap)
    # For a rank-deficient overlap Q is not unique. The small diagonal selects the least rotation.
    left, _, right = np.linalg.svd(overlap / size + 1e-12 * np.eye(r))
    rotation: Floats = left @ right
    return rotation


def effective_rank(A: Floats) -> float:
    """The exponential of the entropy of A's singular values: 1 to r, or 0 when A is zero."""
    values = np.linalg.svd(A, compute_uv=False)
    if not values.any():
        return 0.0
    shares = values[values > 0] / values.sum()
    return float(np.exp(-shares @ np.log(shares)))


def _signs(values: Floats) -> Floats:
    return np.where(values < 0, -1.0, 1.0)


def _signed_matching(overlap: Floats) -> Floats:
    """Match the rows greedily, the most similar pair first."""
    matching, likeness = np.zeros_like(overlap), np.abs(overlap)
    for _ in overlap:
        row, column = np.unravel_index(likeness.argmax(), likeness.shape)
        matching[row, column] = 1
        likeness[row] = likeness[:, column] = -1
    return matching * _signs(overlap)
