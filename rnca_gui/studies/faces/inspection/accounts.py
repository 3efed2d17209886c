"""Explains the position of a sample or a new photo in a fit's embedding."""

from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection.new_photo import NewPhoto
from rnca_gui.studies.faces.inspection.samples import Sample, mean_of, parts_of
from rnca_gui.studies.faces.snapshot import Fit
from rnca_gui.studies.faces.spec import FacesSpec


def place_of(task: Task, fit: Fit, features: Floats) -> Floats | None:
    """A new sample's coordinates in a fit's embedding, if they can be computed."""
    if fit.projection is None:
        return None
    if fit.transform is not None:
        place: Floats = fit.transform(features[None].astype(np.float32))[0]
        return place
    linear = fit.linear and fit.method != "kernel_rnca"
    return fit.projection.filters @ (features - mean_of(task)) if linear else None


def voters(spec: FacesSpec, task: Task, part: str) -> str:
    """The part whose samples vote on those of `part`."""
    return "test" if part == "test" and spec.votes_within(task) else "train"


@dataclass(frozen=True, eq=False)
class Account:
    """The neighbours, class probabilities and feature contributions of a sample in one fit."""

    place: Floats
    # Nearest first, each with its p_ij.
    neighbours: tuple[Sample, ...]
    weights: Floats
    # The sum of p_ij over each class, weighed as the soft vote weighs it if that is in use.
    shares: Floats
    predicted: int
    # (r, m): the centred sample times each filter. For a linear fit, a row sums to its coordinate.
    contributions: Floats


def account(
    spec: FacesSpec, task: Task, fit: Fit, who: Sample | NewPhoto, count: int
) -> Account | None:
    """Explain a sample. None if the fit has no coordinates for it yet, or has collapsed."""
    from rnca_gui.methods.neighbours import balancing_weights, soft_neighbours
    from rnca_gui.studies.faces.scoring import vote_of

    if fit.projection is None or fit.collapsed:
        return None
    source = "train"
    if isinstance(who, Sample):
        features, place = who.features, getattr(fit.projection, who.part)[who.position]
        source = voters(spec, task, who.part)
    else:
        features = task.preprocessing.apply(who.pixels.ravel())
        if (place := place_of(task, fit, features)) is None:
            return None
    reference, labels = getattr(fit.projection, source), parts_of(task)[source].y
    voting = np.arange(len(labels))
    if isinstance(who, Sample) and source == who.part:
        groups = spec.test_groups(task) if source == "test" else None
        groups = voting if groups is None else groups
        voting = np.flatnonzero(groups != groups[who.position])
    reference, labels, query = fit.scale * reference[voting], labels[voting], fit.scale * place
    weights = soft_neighbours(reference, query)
    # Sort by distance, because the weights of far neighbours all underflow to zero.
    squares = np.square(reference - query, dtype=np.float64).sum(axis=1)
    last = min(count, len(squares) - 1)
    near = np.flatnonzero(squares <= np.partition(squares, last)[last])
    nearest = near[np.argsort(squares[near], kind="stable")][:count]
    if isinstance(who, Sample) and fit.done and fit.scores is not None:
        predicted = getattr(fit.scores, who.part).predicted[who.position]
    else:
        predicted = vote_of(spec).predict(reference, labels, query[None], len(task.classes))[0]
    shares = np.bincount(labels, weights, len(task.classes)).astype(np.float64)
    if spec.vote == "soft" and spec.balanced_vote:
        shares *= balancing_weights(labels, len(task.classes))
        shares /= shares.sum()
    return Account(
        place,
        tuple(Sample(task, source, int(position)) for position in voting[nearest]),
        weights[nearest],
        shares,
        int(predicted),
        fit.projection.filters * (features - mean_of(task)),
    )
