"""The learning curve: RNCA's errors on smaller and larger subsets of the training set."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.engine.study import Results, named, part_of
from rnca_gui.studies.bias_variance import LearningCurve
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.saved import check_learning_curve
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Scores
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.subsets import Subset, draw_rows, unit_words

# The whole training set can be drawn only once, so the largest size is a little less.
SHARES = (0.1, 0.2, 0.3, 0.5, 0.9)
# Large subsets differ less, and take longer.
DRAWS, DRAWS_WHEN_LARGE, LARGE = 10, 3, 2000


class Learning:
    """What is kept for one task, model and vote. It does not depend on the slider."""

    def __init__(self, cache: FitCache, spec: FacesSpec) -> None:
        task, grid = cache.task, cache.grid(spec)
        # No penalty, a middling one, and a strong one that is short of the collapse.
        strong = grid[-2] if len(grid) > 4 else grid[-1]
        self._lams = tuple(sorted({0.0, grid[(len(grid) - 1) // 2], strong}))
        draws = DRAWS if len(task.train.y) <= LARGE else DRAWS_WHEN_LARGE
        sizes = {
            round(np.mean([len(draw_rows(task, share, spec.seed, i)) for i in range(draws)])): share
            for share in SHARES
        }
        # A sample needs a neighbour of its own class.
        fewest = min(2 * len(task.training_classes), max(sizes))
        self._shares = {size: sizes[size] for size in sorted(sizes) if size >= fewest}
        # For each draw, size and λ: the training and test errors.
        self._errors = np.full((draws, len(self._shares), len(self._lams), 2), np.nan)

    def work(self, cache: FitCache, spec: FacesSpec, lam: float) -> Iterator[tuple[int, int]]:
        """Every size comes before the next draw, so that whole curves appear and then settle."""
        shares = list(self._shares.values())
        for draw, size in np.ndindex(self._errors.shape[:2]):
            if np.isnan(errors := self._errors[draw, size]).any():
                subset = Subset(cache.task, shares[size], spec.seed, draw)
                fits: dict[float, tuple[Floats, Scores]] = {}
                for at, value in enumerate(self._lams):
                    if np.isnan(errors[at]).any():
                        scores = _fit(cache, spec, subset, value, fits)[1]
                        errors[at] = scores.train.balanced_error, scores.test.balanced_error
                        yield int(np.isfinite(self._errors).sum()), self._errors.size

    def onto(self, snapshot: FacesSnapshot, cache: FitCache) -> FacesSnapshot:
        train, test = np.ma.masked_invalid(self._errors).mean(axis=0).filled(np.nan).T
        words = f"{len(self._errors)} random subsets of each size{unit_words(cache.task)}"
        curve = LearningCurve(self._lams, tuple(self._shares), train, test, words)
        return replace(snapshot, learning=curve)

    def results(self, cache: FitCache, spec: FacesSpec, lam: float) -> Results:
        done = np.isfinite(self._errors).all()
        return named("learning_curve", {"errors": self._errors}) if done else {}

    def restore(self, cache: FitCache, spec: FacesSpec, lam: float) -> None:
        if saved := part_of(cache.saved, "learning_curve"):
            check_learning_curve(saved, self._errors.shape)
            self._errors = saved["errors"]


def _fit(
    cache: FitCache, spec: FacesSpec, subset: Subset, lam: float,
    fits: dict[float, tuple[Floats, Scores]],
) -> tuple[Floats, Scores]:  # fmt: skip
    """The fit at `lam`, after those that it starts from. `fits` keeps them all."""
    if lam not in fits:
        above = cache.parent(spec, lam)
        parent = None if above is None else _fit(cache, spec, subset, above, fits)[0]
        fits[lam] = subset.fit(cache, spec, lam, parent)
    return fits[lam]
