"""The one search that every method gets: the same folds, the same measure, the same tie rule."""

from collections.abc import Generator

import numpy as np

from rnca_gui.methods.threads import Check
from rnca_gui.studies.benchmarks import learners
from rnca_gui.studies.benchmarks.roster import METHODS, NEIGHBOURS
from rnca_gui.studies.benchmarks.snapshot import SplitScore
from rnca_gui.studies.benchmarks.splits import Fold


def search(
    key: str, name: str, folds: list[Fold], whole: Fold, check: Check
) -> Generator[float, None, SplitScore]:
    """Choose a method's settings on the folds, then score them. Yields the share that is done."""
    method = METHODS[name]
    learner: learners.Learner = getattr(learners, name)
    candidates = method.candidates
    fewest = min(len(fold.y) for fold in folds)
    ks = [k for k in NEIGHBOURS if k <= fewest] if method.votes else [1]
    mistakes = np.zeros((len(candidates), len(ks)), int)
    # The last fit, on more rows and to a finer tolerance, costs about as much as a fold.
    fits = (len(folds) + 1) * len(candidates)
    for number, fold in enumerate(folds):
        share = len(fold.y) / len(whole.y)
        for index, fit in enumerate(learner(fold.X, fold.y, candidates, share, check)):
            mistakes[index] += (fit.predict(fold.queries, ks) != fold.answers).sum(axis=1)
            yield (number * len(candidates) + index + 1) / fits
    best, best_k = np.unravel_index(mistakes.argmin(), mistakes.shape)
    choice, k = candidates[best], ks[best_k]
    (fit,) = learner(whole.X, whole.y, [choice], 1.0, check)
    return SplitScore(
        key,
        name,
        train=float(np.mean(fit.predict(None, [k]) != whole.y)),
        test=float(np.mean(fit.predict(whole.queries, [k]) != whole.answers)),
        validation=float(mistakes.min() / sum(len(fold.answers) for fold in folds)),
        gap=fit.gap,
        chosen={**choice, "k": k} if method.votes else choice,
    )
