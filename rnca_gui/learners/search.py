"""The one search for a method's settings. Workspaces differ in their grids, folds and errors."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.learners.protocol import (
    Classifier,
    Learner,
    Model,
    NeighbourModel,
    Params,
    TrainingSet,
)
from rnca_gui.learners.registry import MethodInfo
from rnca_gui.methods.nca.validation import class_folds, usable_folds
from rnca_gui.methods.neighbours import balanced_error, balancing_weights, vote
from rnca_gui.methods.retrieval import map_at_r
from rnca_gui.methods.steps import last

FOLDS = 3


@dataclass(frozen=True, eq=False)
class Fold:
    """Samples to train on, and samples to predict."""

    X: Floats
    y: Ints
    queries: Floats
    answers: Ints
    # Its share of the samples of the final fit.
    share: float = 1.0


def folds_of(X: Floats, y: Ints, splits: Iterable[tuple[Array, Array]]) -> Iterator[Fold]:
    """One at a time, since each holds a copy of the samples."""
    for train, held in splits:
        yield Fold(X[train], y[train], X[held], y[held], len(y[train]) / len(y))


def predictions(
    model: Model, y: Ints, queries: Floats | None, ks: Sequence[int], balanced_vote: bool = False
) -> Ints:
    """A row of classes for each k; only one for a classifier, which needs its queries."""
    if isinstance(model, Classifier):
        assert queries is not None
        return model.predict(queries)[None]
    assert isinstance(model, NeighbourModel)
    distances, rows = model.kneighbors(queries, max(ks))
    n_classes = int(y.max()) + 1
    weights = balancing_weights(y, n_classes) if balanced_vote else None
    return np.array([vote(y[rows[:, :k]], distances[:, :k], n_classes, weights) for k in ks])


def mistakes(predicted: Ints, answers: Ints) -> float:
    return float(np.sum(predicted != answers))


def class_balanced_error(predicted: Ints, answers: Ints) -> float:
    return balanced_error(answers, predicted, 0)


def error_rate(predicted: Ints, answers: Ints, balanced: bool) -> float:
    if balanced:
        return class_balanced_error(predicted, answers)
    return mistakes(predicted, answers) / len(answers)


@dataclass(frozen=True)
class SearchResult:
    # The index of the best candidate, and of the best k. Of equals, the first.
    candidate: int
    k: int
    # Its error, summed over the folds.
    error: float


def _fits(
    learner: Learner, candidates: Sequence[Params], folds: Iterable[Fold]
) -> Iterator[tuple[Fold, int, Model]]:
    """Each candidate's index and model, on each fold. A fit may start from the one before."""
    for fold in folds:
        data, model = TrainingSet(fold.X, fold.y, fold.share), None
        for index, params in enumerate(candidates):
            model = last(learner.steps(data, params, model))
            yield fold, index, model


def search(
    learner: Learner,
    candidates: Sequence[Params],
    folds: Iterable[Fold],
    error: Callable[[Ints, Ints], float],
    ks: Sequence[int] = (1,),
    balanced_vote: bool = False,
) -> Generator[None, None, SearchResult]:
    """Try every candidate on every fold, with each k if its neighbours vote. Yields after a fit."""
    totals = np.zeros((len(candidates), len(ks)))
    for fold, index, model in _fits(learner, candidates, folds):
        rows = predictions(model, fold.y, fold.queries, ks, balanced_vote)
        totals[index] += [error(predicted, fold.answers) for predicted in rows]
        yield
    candidate, k = np.unravel_index(totals.argmin(), totals.shape)
    return SearchResult(int(candidate), int(k), float(totals.min()))


def _search_by_retrieval(
    learner: Learner, candidates: Sequence[Params], folds: Iterable[Fold]
) -> Generator[None, None, int]:
    """The index of the candidate with the highest MAP@R among each fold's queries."""
    totals = np.zeros(len(candidates))
    for fold, index, model in _fits(learner, candidates, folds):
        if not isinstance(model, NeighbourModel):
            return 0
        totals[index] += map_at_r(fold.queries, fold.answers, model.dissimilarity)
        yield
    return int(totals.argmax())


def tuned_params(
    info: MethodInfo, data: TrainingSet, params: Params, groups: Ints | None
) -> Generator[None, None, Params]:
    """`params` with the best of the method's grid, by balanced error on folds of whole groups.

    Values that `params` gives are not searched. `tuned` says whether there were folds to use.
    If `params` has `unseen`, the folds hold out whole classes, and the highest MAP@R wins.
    """
    params = {**info.params, **params}
    if set(info.grid) <= set(params):
        return params
    # Relative values then mean the same in every fold.
    candidates = [{**each, **params, "variance": data.variance} for each in info.candidates]
    if params.get("unseen"):
        splits = class_folds(data.y, FOLDS, params["seed"])
        folds = folds_of(data.X, data.y, splits)
        chosen = yield from _search_by_retrieval(info.load(), candidates, folds)
        return {**candidates[chosen], "tuned": bool(splits)}
    splits = usable_folds(data.y, groups, FOLDS, params["seed"])
    folds = folds_of(data.X, data.y, splits)
    best = yield from search(info.load(), candidates, folds, class_balanced_error)
    return {**candidates[best.candidate], "tuned": bool(splits)}
