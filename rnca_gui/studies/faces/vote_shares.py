"""The probabilities behind a fit's predictions."""

from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.studies.faces.scoring import vote_of
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit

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
