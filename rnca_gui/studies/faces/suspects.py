"""Ranks the training samples by how likely their labels are, under folds that left them out."""

import itertools
import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import unwatched
from rnca_gui.data.splits import subsample, usable_groups
from rnca_gui.data.task import Task
from rnca_gui.engine.study import Results, named, part_of
from rnca_gui.errors import UserError
from rnca_gui.learners.protocol import TrainingSet
from rnca_gui.learners.rnca import Rnca
from rnca_gui.memory import require_memory
from rnca_gui.methods.nca.validation import FoldRows, candidate_lams, usable_folds
from rnca_gui.methods.voting import SoftVote
from rnca_gui.studies.faces.fit_cache import Job, Work
from rnca_gui.studies.faces.saved import check_suspects
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Suspects
from rnca_gui.studies.faces.spec import FacesSpec

FOLDS, SHUFFLES = 5, 3
MOST_COMPONENTS = 8
# How many values of λ are usually tried.
USUAL_LAMS = 5
# A fold learns its map from at most this many samples. All of its samples vote.
MOST_SAMPLES = 3000
# Keeps one hopeless sample from deciding the log loss.
LEAST_PROBABILITY = 1e-3
# Bounds the memory of a task with thousands of classes.
PROBABILITIES_AT_ONCE = 4_000_000


class Ranking:
    """The ranking for one `suspects_key`. It is kept while the user corrects labels."""

    def __init__(self) -> None:
        self._job: Job | None = None
        self.found: Suspects | None = None

    def restore(self, spec: FacesSpec, task: Callable[[], Task], saved: Results) -> None:
        if self.found is None and (found := part_of(saved, "suspects")):
            check_suspects(found, ranked := task())
            self.found = _suspects(spec, ranked, found)

    def work(self, spec: FacesSpec, task: Callable[[], Task]) -> Iterator[None]:
        """Yields between the solver's steps. A cancelled run is taken up where it stopped."""
        ranked = task()
        if self._job is None or self._job.failed:
            self._job = Job(ranking_work(ranked, spec.seed))
        yield from self._job.finish()
        self.found, self._job = _suspects(spec, ranked, self._job.value), None

    @property
    def progress(self) -> tuple[int, int]:
        """The fits that are done, and an estimate of their number."""
        done = int(self._job.value.get("fits", 0)) if self._job else 0
        return done, max(FOLDS * (USUAL_LAMS + SHUFFLES - 1), done + 1)

    def onto(self, snapshot: FacesSnapshot) -> FacesSnapshot:
        if not snapshot.spec.suspects or (found := self.found) is None:
            return snapshot
        trained = {**snapshot.trained, **named("suspects", found.results)}
        return replace(snapshot, suspects=found, trained=trained)


def ranking_work(task: Task, seed: int) -> Work:
    """The last result has `lam`, and each training sample's `probability` and `suggested` class.

    A probability is the mean over the shuffles. It is NaN, and the suggestion is the sample's own
    class, if no fold could judge it: no sample of its class was left to vote.
    """
    part, n_classes = task.train, len(task.training_classes)
    # Wrong labels must not decide whether a subject's samples can be kept together.
    groups = usable_groups(
        part.dataset, part.rows, part.dataset.labels[task.label].codes[part.rows]
    )
    units = len(part.y) if groups is None else len(np.unique(groups))
    components = min(max(2, n_classes - 1), MOST_COMPONENTS, part.X.shape[1])
    # Each fold has a copy of its samples, and their principal coordinates.
    needed = FOLDS * 2 * min(len(part.y), MOST_SAMPLES) * part.X[0].nbytes
    require_memory(needed, "Checking the labels", "Use fewer features, or smaller images.")
    fits = itertools.count(1)
    lam, votes = math.nan, list[Floats]()
    for shuffle in range(SHUFFLES):
        rows = usable_folds(part.y, groups, min(FOLDS, units), seed + shuffle)
        folds = [_Fold(task, each, components, seed) for each in rows]
        # Samples that are all the same give nothing to learn from.
        folds = [fold for fold in folds if np.ptp(fold.data.X, axis=0).any()]
        if not folds:
            continue
        if votes:
            votes.append((yield from _vote(folds, lam, len(part.y), fits)))
        else:
            lam, first = yield from _best_vote(folds, len(part.y), fits)
            votes.append(first)
    own, rivals, shares = np.stack(votes or [np.full((3, len(part.y)), np.nan)], axis=1)
    probability = np.ma.masked_invalid(own).mean(axis=0).filled(np.nan)
    # Each shuffle's rival class, summed over the shuffles that have the same rival.
    support = np.nansum((rivals[:, None] == rivals) * shares, axis=1)
    rival = rivals[support.argmax(axis=0), np.arange(len(part.y))]
    outvoted = support.max(axis=0) > np.nansum(own, axis=0)
    suggested = np.where(outvoted, rival, part.y).astype(np.int64)
    yield {"lam": np.array(lam), "probability": probability, "suggested": suggested}


class _Fold:
    def __init__(self, task: Task, rows: FoldRows, components: int, seed: int) -> None:
        self._task, self._components = task, components
        (self._voters, held), X, y = rows, task.train.X, task.train.y
        self.held = held[np.isin(y[held], y[self._voters])]
        learned = self._voters[subsample(y[self._voters], MOST_SAMPLES, seed)]
        self.data = TrainingSet(X[learned], y[learned], len(learned) / len(y))

    def lams(self) -> Floats:
        """Falling, and on the scale of the whole training set."""
        return candidate_lams(self.data.problem())[1:] / self.data.share

    def vote(self, lam: float) -> Generator[None, None, Floats]:
        """For its held-out samples: p of their class, the likeliest other class, and its p."""
        X, y, n_classes = self._task.train.X, self._task.train.y, len(self._task.training_classes)
        params = {"lam": lam, "n_components": self._components, "within_rank": True}
        self.data.problem()
        try:
            for step in unwatched(Rnca().steps(self.data, params)):  # noqa: B007
                yield None
        except (ValueError, ArithmeticError) as error:
            raise UserError(f"The labels could not be checked: {error}") from error
        weights = step.weights.astype(np.float32)
        embedding = X @ weights.T
        vote = SoftVote(embedding[self._voters], y[self._voters], n_classes)
        found = np.empty((3, len(self.held)))
        size = PROBABILITIES_AT_ONCE // n_classes + 1
        for start in range(0, len(self.held), size):
            rows = self.held[block := slice(start, start + size)]
            shares, each = vote.probabilities(embedding[rows]), np.arange(len(rows))
            own = shares[each, y[rows]]
            shares[each, y[rows]] = -1
            found[:, block] = own, shares.argmax(axis=1), shares.max(axis=1)
        return found


def _vote(
    folds: list[_Fold], lam: float, count: int, fits: Iterator[int]
) -> Generator[Results | None, None, Floats]:
    found = np.full((3, count), np.nan)
    for fold in folds:
        found[:, fold.held] = yield from fold.vote(lam)
        yield {"fits": np.array(next(fits))}
    return found


def _best_vote(
    folds: list[_Fold], count: int, fits: Iterator[int]
) -> Generator[Results | None, None, tuple[float, Floats]]:
    """Lower λ until the log loss of the held-out labels rises."""
    tried: list[tuple[float, float, Floats]] = []
    for lam in folds[0].lams().tolist():
        found = yield from _vote(folds, lam, count, fits)
        loss = -float(np.nansum(np.log(found[0] + LEAST_PROBABILITY)))
        if tried and loss > tried[-1][0] + 1e-6 * count:
            break
        tried = [(loss, lam, found)]
    return tried[0][1:]


def _suspects(spec: FacesSpec, task: Task, results: Results) -> Suspects:
    part, probability, suggested = task.train, results["probability"], results["suggested"]
    doubted: Ints = np.flatnonzero(suggested != part.y)
    ranked = doubted[np.argsort(probability[doubted], kind="stable")]
    return Suspects(
        spec.suspects_key, part.rows[ranked], part.y[ranked], suggested[ranked],
        probability[ranked], float(results["lam"]), int(np.isfinite(probability).sum()),
        len(part.y), results,
    )  # fmt: skip
