"""How sure a fit was of each of its mistakes."""

from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection.accounts import voters
from rnca_gui.studies.faces.inspection.samples import parts_of
from rnca_gui.studies.faces.snapshot import Fit
from rnca_gui.studies.faces.spec import FacesSpec

_PAIRS_PER_BLOCK = 1_000_000


@dataclass(frozen=True, eq=False)
class Sureness:
    """For some samples, how much the vote favoured the class that it gave them."""

    # That class's share of the vote. It is 1 where a single neighbour votes.
    shares: Floats
    # The distance to the nearest voter of the sample's own class, over that of the class given.
    ratios: Floats


def sureness(spec: FacesSpec, task: Task, fit: Fit, part: str, positions: Ints) -> Sureness:
    """Of a fit with scores and coordinates. Whoever may not vote on a sample is left out."""
    from scipy.spatial.distance import cdist

    from rnca_gui.methods.neighbours import balancing_weights

    assert fit.projection is not None and fit.scores is not None
    source, score = voters(spec, task, part), getattr(fit.scores, part)
    reference, labels = getattr(fit.projection, source), parts_of(task)[source].y
    groups = spec.test_groups(task) if source == "test" else None
    groups = np.arange(len(labels)) if groups is None else groups
    weights = balancing_weights(labels, len(task.classes))[labels] if spec.balanced_vote else 1.0
    shares, ratios = np.ones((2, len(positions)))
    size = _PAIRS_PER_BLOCK // len(labels) + 1
    for rows in (slice(start, start + size) for start in range(0, len(positions), size)):
        checkpoint()
        own = positions[rows]
        distances = fit.scale * cdist(getattr(fit.projection, part)[own], reference)
        if source == part:
            distances[groups[own, None] == groups] = np.inf
        true, said = (labels == each[own, None] for each in (score.truth, score.predicted))
        far, near = (distances.min(axis=1, where=each, initial=np.inf) for each in (true, said))
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios[rows] = np.where(far == near, 1, far / near)
        votes = weights * _votes(spec, distances)
        shares[rows] = votes.sum(axis=1, where=said) / votes.sum(axis=1)
    return Sureness(shares, ratios)


def _votes(spec: FacesSpec, distances: Floats) -> Floats:
    if spec.vote == "soft":
        squares = distances**2
        weights: Floats = np.exp(squares.min(axis=1, keepdims=True) - squares)
        return weights
    count = max(1, min(spec.n_neighbors, distances.shape[1] - 1))
    nearest, votes = distances.argpartition(count - 1)[:, :count], np.zeros(distances.shape)
    np.put_along_axis(votes, nearest, 1, axis=1)
    return votes * np.isfinite(distances)
