"""Nearest-neighbour predictions, under either protocol."""

from collections.abc import Callable

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.data.task import Task
from rnca_gui.methods.neighbours import balancing_weights, nearest, vote
from rnca_gui.studies.faces.snapshot import Scores
from rnca_gui.studies.faces.spec import FacesSpec

Check = Callable[[], None]
# Gives the distances and indices of the k nearest reference samples. No queries: leave one out.
Search = Callable[[Floats, Floats | None, int], tuple[Floats, Ints]]


def predict(
    spec: FacesSpec,
    reference: Floats,
    labels: Ints,
    queries: Floats | None,
    n_classes: int,
    search: Search = nearest,
) -> Ints:
    """The vote of each query's neighbours. Without queries, of each reference sample's."""
    k = max(1, min(spec.n_neighbors, len(reference) - 1))
    distances, indices = search(reference, queries, k)
    weights = balancing_weights(labels, n_classes) if spec.balanced_vote else None
    predicted: Ints = vote(labels[indices], distances, n_classes, weights)
    return predicted


def score(
    spec: FacesSpec, task: Task, train: Floats, test: Floats, search: Search = nearest
) -> Scores:
    """Training samples are scored leave-one-out; test samples as the Spec's protocol says."""
    count = len(task.classes)
    if not train.any():
        # A collapsed fit has no nearest neighbours: all that is left is the commonest class.
        commonest = np.bincount(task.train.y).argmax()
        return Scores.of(task, np.full(len(train), commonest), np.full(len(test), commonest))
    if spec.protocol == "within" and len(test) > 1:
        tested = predict(spec, test, task.test.y, None, count, search)
    else:
        tested = predict(spec, train, task.train.y, test, count, search)
    return Scores.of(task, predict(spec, train, task.train.y, None, count, search), tested)


def cancellable(check: Check) -> Search:
    return lambda reference, queries, k: nearest(reference, queries, k, check=check)
