"""Predictions and probabilities, by the vote and the protocol that a Spec asks for."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.data.task import Task
from rnca_gui.methods.voting import Search, Vote
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, Scores
from rnca_gui.studies.faces.spec import FacesSpec


def vote_of(spec: FacesSpec) -> Vote:
    return Vote(spec.n_neighbors, spec.balanced_vote, spec.vote == "soft")


def predict_test(
    spec: FacesSpec,
    task: Task,
    train: Floats,
    labels: Ints,
    test: Floats,
    search: Search | None = None,
) -> Ints:
    """The vote of the training samples, or of the other test samples, as the protocol says."""
    predict = partial(vote_of(spec).predict, n_classes=len(task.classes), search=search)
    if spec.votes_within(task):
        return predict(test, task.test.y, None, groups=spec.test_groups(task))
    return predict(train, labels, test)


def score(spec: FacesSpec, task: Task, train: Floats, test: Floats, scale: float = 1.0) -> Scores:
    """Training samples are scored leave-one-out. The soft vote multiplies distances by `scale`."""
    y = task.train.y
    if not train.any():
        # A collapsed fit has no nearest neighbours, so predict the most common class.
        commonest = np.bincount(y).argmax()
        guess = np.bincount(task.test.y).argmax() if task.unseen else commonest
        return Scores.of(task, np.full(len(train), commonest), np.full(len(test), guess))
    if spec.vote == "soft":
        train, test = scale * train, scale * test
    fitted = vote_of(spec).predict(train, y, None, len(task.classes))
    return Scores.of(task, fitted, predict_test(spec, task, train, y, test))


# With more classes, only the predicted class's probability is given.
MOST_CLASSES = 50


@dataclass(frozen=True, eq=False)
class VoteShares:
    # (n,): the share of the vote that the predicted class has.
    predicted: Floats
    # (n, classes), if there are few classes.
    by_class: Floats | None


def vote_shares(snapshot: FacesSnapshot, fit: Fit, part: str) -> VoteShares:
    """By the same voters as the fit's scores. A collapsed fit gives the classes' frequencies."""
    task, spec, voted = snapshot.task, snapshot.spec_for(fit), fit.unturned or fit.projection
    assert voted is not None
    count, scale = len(task.classes), fit.scale if spec.vote == "soft" else 1.0
    reference, labels, groups = scale * voted.train, task.train.y, None
    queries = None if part == "train" else scale * voted.test
    if not voted.train.any():
        guessed = task.test.y if part == "test" and task.unseen else labels
        shares = np.bincount(guessed, minlength=count) / len(guessed)
        rows: Floats = np.broadcast_to(shares, (len(getattr(voted, part)), count))
        return VoteShares(rows.max(axis=1), rows if count <= MOST_CLASSES else None)
    if queries is not None and spec.votes_within(task):
        reference, labels, queries, groups = queries, task.test.y, None, spec.test_groups(task)
    vote = vote_of(spec)
    if count > MOST_CLASSES:
        return VoteShares(vote.top_share(reference, labels, queries, count, groups=groups), None)
    rows = vote.probabilities(reference, labels, queries, count, groups=groups)
    return VoteShares(rows.max(axis=1), rows)
