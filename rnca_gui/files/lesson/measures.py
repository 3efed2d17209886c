"""Numbers that describe a learned projection, for lessons to quote."""

import math

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data.task import Part

# Soft neighbours are averaged over at most this many evenly spaced samples.
MOST_QUERIES = 256


def soft_neighbours(embedding: Floats) -> Floats:
    """Rows of the paper's p_ij, for samples at these places (n, r)."""
    wide = embedding.astype(np.float64)
    rows = np.arange(0, len(wide), math.ceil(len(wide) / MOST_QUERIES))
    # A query's own squared length is the same along its row, so it cancels.
    closeness = 2 * wide[rows] @ wide.T - np.sum(wide**2, axis=1)
    closeness[np.arange(len(rows)), rows] = -np.inf
    weights: Floats = np.exp(closeness - closeness.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def effective_neighbours(embedding: Floats) -> float:
    """The mean perplexity: weight that is spread evenly over k samples counts as k."""
    weights = soft_neighbours(embedding)
    entropies = -np.sum(weights * np.log(weights.clip(min=1e-300)), axis=1)
    return float(np.mean(np.exp(entropies)))


def class_mean_cosine(filters: Floats, train: Part) -> float:
    """|cos| between the filters' leading direction and the difference of two class means."""
    classes = np.unique(train.y)
    if len(classes) != 2 or not filters.any():
        return math.nan
    first, second = (train.X[train.y == code].mean(axis=0) for code in classes)
    leading = np.linalg.svd(filters, full_matrices=False)[2][0]
    return float(abs(leading @ (first - second)) / (np.linalg.norm(first - second) or math.nan))


def smoothness(filters: Floats, image_shape: tuple[int, int] | None) -> float:
    """The correlation of weights at adjacent pixels: 0 for noise, near 1 for a smooth picture."""
    if image_shape is None or not filters.any():
        return math.nan
    images = filters.reshape(-1, *image_shape).astype(np.float64)
    here = np.concatenate([images[:, :-1].ravel(), images[:, :, :-1].ravel()])
    beside = np.concatenate([images[:, 1:].ravel(), images[:, :, 1:].ravel()])
    return float(here @ beside / (np.linalg.norm(here) * np.linalg.norm(beside)))


def leading_share(filters: Floats) -> float:
    """The share of the squared weights that lies along one direction."""
    squares = np.linalg.svd(filters, compute_uv=False) ** 2
    return float(squares[0] / (squares.sum() or math.nan))


def fewest_people(part: Part) -> float:
    """How many people the class with the fewest has."""
    if (subjects := part.subjects) is None:
        return math.nan
    return min(len(np.unique(subjects[part.y == code])) for code in np.unique(part.y))
