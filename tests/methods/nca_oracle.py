"""The paper's formulas in plain float64, and data to try them on."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp


def blobs(n=90, m=6, classes=3, seed=0, gap=1.5):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n) % classes)
    centres = gap * random.normal(size=(classes, m)) / np.sqrt(m)
    return centres[y] + random.normal(size=(n, m)), y


def oracle(A, X, y, log=False):
    """Equation 3 or 5, and its gradient as a sum of outer products (equation 4)."""
    logits = -cdist(X @ A.T, X @ A.T, "sqeuclidean")
    np.fill_diagonal(logits, -np.inf)
    log_p = logits - logsumexp(logits, axis=1, keepdims=True)
    value, scatter = 0.0, np.zeros((X.shape[1],) * 2)
    for i in range(len(X)):
        same = y == y[i]
        if same.sum() == 1:
            continue
        log_right = logsumexp(log_p[i, same])
        weights = np.exp(log_p[i]) - np.exp(np.where(same, log_p[i] - log_right, -np.inf))
        value += log_right if log else np.exp(log_right)
        gaps = X - X[i]
        scatter += (1 if log else np.exp(log_right)) * (gaps.T * weights) @ gaps
    return value, 2 * A @ scatter
