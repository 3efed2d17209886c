"""RNCA on many halves of the training set: their filters, and their bias and variance."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.data.task import Task
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Results, named, part_of
from rnca_gui.memory import require_memory
from rnca_gui.methods.nca.orientation import align
from rnca_gui.methods.threads import one_blas_thread
from rnca_gui.studies.bias_variance import (
    UNKNOWN,
    BiasVariance,
    Decomposition,
    balanced_weights,
    decompose,
)
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.presenter import REFERENCE_WEIGHT
from rnca_gui.studies.faces.saved import check_resamples
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, Resampled, Score
from rnca_gui.studies.faces.spec import MOST_GRID_VALUES, FacesSpec
from rnca_gui.studies.faces.subsets import Subset, unit_words

# A resample is half of the training set, or about this many samples if that is less.
MOST_SAMPLES = 5000
# Prepared resamples are kept for the slider's next move while they hold at most this many values.
MOST_KEPT_VALUES = 4_000_000
# Fits are aligned by where they put at most this many training samples.
ALIGNED_SAMPLES = 500
KEPT_LAMS = MOST_GRID_VALUES + 8


class _Outcome(NamedTuple):
    components: Floats
    predicted: Ints


class _AtLambda:
    """The first resamples' fits at one λ, and what was last made of them."""

    def __init__(self) -> None:
        self.outcomes: list[_Outcome] = []
        self.shown: Memo[Resampled] = Memo()
        self.parts: Memo[Decomposition] = Memo()
        self.arrays: Memo[Results] = Memo()


class Resampling:
    """What is kept for one task, model and vote, whatever λ and the number of resamples."""

    def __init__(self) -> None:
        self._by_lam: Memo[_AtLambda] = Memo(KEPT_LAMS)
        self._subsets: dict[int, Subset] = {}

    def work(self, cache: FitCache, spec: FacesSpec, lam: float) -> Iterator[tuple[int, int]]:
        """The current λ comes first. Yields how many fits are done, and of how many."""
        count, lams = spec.resamples, _lams(cache, spec, lam)
        each = 12 * cache.components(spec) * len(cache.space.mean) + 8 * len(cache.task.test.y)
        if missing := count * len(lams) - self._done(spec, lams):
            require_memory(missing * each, f"Keeping {count} resamples", "Ask for fewer.")
        for some in ([lam], lams):
            for index in range(count):
                if wanted := [v for v in some if len(self._at(v).outcomes) <= index]:
                    subset = self._subset(cache, spec.seed, index)
                for value in wanted:
                    self._fit(cache, spec, subset, index, value)
                    yield self._done(spec, lams), count * len(lams)

    def onto(self, snapshot: FacesSnapshot, cache: FitCache) -> FacesSnapshot:
        task, count = cache.task, snapshot.spec.resamples
        fits = {fit.lam: fit for fit in snapshot.by_lambda}
        found = [self._shown(snapshot, cache, fit) for fit in fits.values()]
        grid = (0.0, *snapshot.scale.marks)
        # Every point is from the same resamples. A point from more or fewer would make a kink.
        done = min(len(each.filters) for each in found if each.lam in grid)
        parts = (self._parts(lam, done, task) for lam in fits)
        words = _words(task, done, count)
        return replace(
            snapshot,
            resampled=tuple(found),
            bias_variance=BiasVariance(tuple(fits), tuple(parts), words),
        )

    def results(self, cache: FitCache, spec: FacesSpec, lam: float) -> Results:
        results: dict[str, Array] = {}
        for value in _lams(cache, spec, lam):
            kept = self._at(value)
            if len(outcomes := kept.outcomes[: spec.resamples]) == spec.resamples:
                arrays = kept.arrays.get(len(outcomes), lambda: _stacked(outcomes))
                results |= named(_name(value), arrays)
        return results

    def restore(self, cache: FitCache, spec: FacesSpec, lam: float) -> None:
        for value in _lams(cache, spec, lam):
            kept = self._at(value)
            if not kept.outcomes and (saved := part_of(cache.saved, _name(value))):
                check_resamples(saved, cache.task, cache.components(spec))
                kept.outcomes = list(map(_Outcome, saved["components"], saved["predicted"]))

    def _at(self, lam: float) -> _AtLambda:
        return self._by_lam.get(lam, _AtLambda)

    def _done(self, spec: FacesSpec, lams: list[float]) -> int:
        return sum(min(len(self._at(lam).outcomes), spec.resamples) for lam in lams)

    def _subset(self, cache: FitCache, seed: int, index: int) -> Subset:
        if index in self._subsets:
            return self._subsets[index]
        X = cache.task.train.X
        share = min(0.5, MOST_SAMPLES / len(X))
        subset = Subset(cache.task, share, seed, index)
        if (index + 1) * share * X.size <= MOST_KEPT_VALUES:
            self._subsets[index] = subset
        return subset

    def _fit(
        self, cache: FitCache, spec: FacesSpec, subset: Subset, index: int, lam: float
    ) -> Floats:
        outcomes = self._at(lam).outcomes
        if len(outcomes) == index:
            above = cache.parent(spec, lam)
            parent = None if above is None else self._fit(cache, spec, subset, index, above)
            components, scores = subset.fit(cache, spec, lam, parent)
            outcomes.append(_Outcome(components, scores.test.predicted))
        elif len(outcomes) < index:
            # A study file may hold a fit without the one that it started from.
            self._fit(cache, spec, self._subset(cache, spec.seed, index - 1), index - 1, lam)
            return self._fit(cache, spec, subset, index, lam)
        return outcomes[index].components

    def _parts(self, lam: float, count: int, task: Task) -> Decomposition:
        """Over the first `count` resamples."""
        kept = self._at(lam)
        if not 0 < count <= len(kept.outcomes):
            return UNKNOWN
        predicted = [each.predicted for each in kept.outcomes[:count]]
        y = task.test.y
        weights = balanced_weights(y) * _score(task, y).counted
        return kept.parts.get(count, lambda: decompose(predicted, y, weights))

    def _shown(self, snapshot: FacesSnapshot, cache: FitCache, fit: Fit) -> Resampled:
        kept, task = self._at(fit.lam), cache.task
        count = snapshot.spec.resamples
        outcomes = kept.outcomes[:count]

        def make() -> Resampled:
            errors = [_score(task, o.predicted).balanced_error for o in outcomes]
            filters = _aligned([each.components for each in outcomes], snapshot, fit)
            return Resampled(fit.lam, filters, np.array(errors), _words(task, len(outcomes), count))

        return kept.shown.get((len(outcomes), count, fit.projection, snapshot.nca.projection), make)


def _score(task: Task, predicted: Ints) -> Score:
    return Score(task.test.y, predicted, len(task.classes), task.unseen)


def _lams(cache: FitCache, spec: FacesSpec, lam: float) -> list[float]:
    return sorted({0.0, *cache.grid(spec), lam}, reverse=True)


def _words(task: Task, done: int, count: int) -> str:
    halves = len(task.train.y) <= 2 * MOST_SAMPLES
    kind = "halves of the training set" if halves else f"subsets of about {MOST_SAMPLES:,} samples"
    return f"{f'{done} of ' * (done < count)}{count} random {kind}{unit_words(task)}"


def _name(lam: float) -> str:
    return f"resamples_{float(lam)!r}"


def _stacked(outcomes: list[_Outcome]) -> Results:
    return dict(zip(_Outcome._fields, map(np.stack, zip(*outcomes, strict=True)), strict=True))


@one_blas_thread()
def _aligned(matrices: list[Floats], snapshot: FacesSnapshot, fit: Fit) -> Floats:
    """Each matrix, turned to put the samples where the fit to all of them does.

    Turning changes no distance. NCA's fit decides what a fit of low rank leaves open.
    """
    if not matrices:
        return np.empty((0, snapshot.n_components, len(snapshot.mean)), np.float32)
    rows = slice(None, None, 1 + len(snapshot.task.train.y) // ALIGNED_SAMPLES)
    samples = snapshot.task.train.X[rows] - snapshot.mean.astype(np.float32)
    target = np.zeros((snapshot.n_components, len(samples)))
    for weight, each in ((1.0, fit), (REFERENCE_WEIGHT, snapshot.nca)):
        if each.projection is not None:
            embedding = each.projection.train[rows].T
            target += weight * embedding / (np.linalg.norm(embedding) or 1.0)
    rotate = fit.lam == 0 or snapshot.spec.chosen_prior.rotation_invariant
    return np.array([align(A @ samples.T, target, rotate) @ A for A in matrices], np.float32)
