"""Predictions by the vote and the protocol that a Spec asks for."""

from functools import partial

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.data.task import Task
from rnca_gui.methods.voting import Search, Vote
from rnca_gui.studies.faces.snapshot import Scores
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
