"""Tunes and scores a method on one split. All methods share folds, metric and tie-breaking."""

from collections.abc import Generator

from rnca_gui.data.splits import TOTAL_VARIANCE
from rnca_gui.learners.protocol import Classifier, Params, TrainingSet
from rnca_gui.learners.registry import method_info
from rnca_gui.learners.rknn import PairModel
from rnca_gui.learners.search import (
    Fold,
    class_balanced_error,
    error_rate,
    mistakes,
    predictions,
    search,
)
from rnca_gui.methods.steps import last, result_of
from rnca_gui.studies.benchmarks.snapshot import SYMBOLS, SplitScore

# From the smoothest vote to the most flexible, since a tie goes to the first.
NEIGHBOURS = (31, 21, 15, 11, 9, 7, 5, 3, 1)
# Unscaled features are multiplied by one common factor, so that the grid of λ suits them.
PROJECTING = {"n_components": 8, "within_rank": True, "total_variance": TOTAL_VARIANCE}
# Cross-validation uses loose tolerances. The chosen settings are then refitted accurately.
ROUGH: dict[str, Params] = {
    "rknn": {"tol": 2e-2, "max_iter": 48},
    "rnca": {"max_iter": 60},
    "kernel_rnca": {"max_iter": 60},
}
CLOSE: dict[str, Params] = {"rknn": {"tol": 1e-3, "max_iter": 1000}}


def score_split(
    key: str, method: str, folds: list[Fold], whole: Fold, balanced: bool
) -> Generator[float, None, SplitScore]:
    """Choose a method's settings on the folds, then score them. Yields the share that is done."""
    info = method_info(method)
    learner, grid, fixed = info.load(), info.candidates, {**PROJECTING, **info.params}
    if balanced:
        fixed["class_weight"] = "balanced"
    ks = [k for k in NEIGHBOURS if k <= min(len(fold.y) for fold in folds)]
    candidates = [{**fixed, **ROUGH.get(method, {}), **each} for each in grid]
    error = class_balanced_error if balanced else mistakes
    fits = search(learner, candidates, folds, error, ks, balanced)
    # The last fit, on more rows and to a finer tolerance, costs about as much as a fold.
    for done in range(1, len(folds) * len(grid) + 1):
        next(fits)
        yield done / ((len(folds) + 1) * len(grid))
    best = result_of(fits)
    choice, k = grid[best.candidate], ks[best.k]
    params = {**fixed, **CLOSE.get(method, {}), **choice}
    model = last(learner.steps(TrainingSet(whole.X, whole.y), params))
    chosen = {SYMBOLS.get(name, name): value for name, value in choice.items()}
    votes = not isinstance(model, Classifier)
    train, test = (
        predictions(model, whole.y, queries, [k], balanced)[0]
        for queries in (None if votes else whole.X, whole.queries)
    )
    return SplitScore(
        key,
        method,
        train=error_rate(train, whole.y, balanced),
        test=error_rate(test, whole.answers, balanced),
        validation=best.error / sum(1 if balanced else len(fold.answers) for fold in folds),
        gap=model.gap if isinstance(model, PairModel) and not model.converged else 0.0,
        chosen={**chosen, "k": k} if votes else chosen,
        balanced_test=error_rate(test, whole.answers, True),
    )
