"""Recall@1, MAP@R and the equal error rate, by plain loops and scikit-learn's ROC."""

from itertools import combinations
from math import dist

import numpy as np
from sklearn.metrics import roc_curve


def ranked_scores(X, y):
    """Recall@1 and MAP@R. Of samples at the same distance, the earlier row comes first."""
    X, y, scores = np.asarray(X).tolist(), list(y), []
    for query, own in enumerate(y):
        others = [row for row in range(len(y)) if row != query]
        hits = [y[row] == own for row in sorted(others, key=lambda row: dist(X[row], X[query]))]
        if r := sum(hits):
            precisions = [sum(hits[: k + 1]) / (k + 1) for k in range(r) if hits[k]]
            scores.append((hits[0], sum(precisions) / r))
    return tuple(np.mean(scores, axis=0))


def counted(X, y):
    rows, pairs = np.asarray(X).tolist(), list(combinations(range(len(y)), 2))
    same, nearness = [y[i] == y[j] for i, j in pairs], [-dist(rows[i], rows[j]) for i, j in pairs]
    accepts, true, _ = roc_curve(same, nearness, drop_intermediate=False)
    lead = 1 - true - accepts
    after = int(np.argmax(lead <= 0))
    share = lead[after - 1] / (lead[after - 1] - lead[after])
    return (
        *ranked_scores(X, y),
        accepts[after - 1] + share * (accepts[after] - accepts[after - 1]),
    )
