"""NCA's and RNCA's training and test errors as they train."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Results, named, part_of
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.saved import check_step_errors
from rnca_gui.studies.faces.snapshot import FacesSnapshot, StepErrors
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.subsets import solver_steps

# With more samples than this, in both parts together, scoring would slow the training. It then
# follows the training, and takes only these steps and the last.
MOST_LIVE_SAMPLES = 2000
SPARSE_STEPS = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 30, 45, 70, 100, 150, 220)
KEPT_LAMS = 24


class StepScoring:
    """What is kept for one task, model and vote: at each λ, the two errors by step."""

    def __init__(self) -> None:
        self._by_lam: Memo[dict[int, tuple[float, float]]] = Memo(KEPT_LAMS)

    def follow(self, cache: FitCache, spec: FacesSpec, lam: float) -> None:
        """Score the step that the fits have just taken."""
        for value in _lams(lam) if _is_small(cache) else ():
            training = cache.rnca(spec, value)
            if training is not None and training.step >= 0:
                self._score(cache, spec, value, training.step, training.components)

    def work(self, cache: FitCache, spec: FacesSpec, lam: float) -> Iterator[tuple[int, int]]:
        """Train again for the steps that were not scored as they were taken."""
        for value in _lams(lam):
            if not (missing := self._missing(cache, spec, value)):
                continue
            above = cache.parent(spec, value)
            parent = None if above is None else cache.rnca(spec, above)
            start = None if parent is None else parent.components
            for number, step in enumerate(solver_steps(cache, spec, cache.data, value, start)):
                if number in missing:
                    self._score(cache, spec, value, number, step.weights)
                    yield number, max(missing)
                if number == max(missing):
                    break

    def onto(self, snapshot: FacesSnapshot, cache: FitCache) -> FacesSnapshot:
        curves = (StepErrors(lam, **self._arrays(lam)) for lam in _lams(snapshot.rnca.lam))
        return replace(snapshot, by_step=tuple(curves))

    def results(self, cache: FitCache, spec: FacesSpec, lam: float) -> Results:
        known = (value for value in _lams(lam) if self._by_lam.peek(value))
        return {
            k: v for value in known for k, v in named(_name(value), self._arrays(value)).items()
        }

    def restore(self, cache: FitCache, spec: FacesSpec, lam: float) -> None:
        for value in _lams(lam):
            if saved := part_of(cache.saved, _name(value)):
                check_step_errors(saved)
                errors = zip(saved["train"].tolist(), saved["test"].tolist(), strict=True)
                self._by_lam.get(value, dict).update(
                    zip(saved["steps"].tolist(), errors, strict=True)
                )

    def _missing(self, cache: FitCache, spec: FacesSpec, lam: float) -> set[int]:
        training = cache.rnca(spec, lam)
        assert training is not None and training.done
        last = training.step
        wanted = range(last) if _is_small(cache) else (s for s in SPARSE_STEPS if s < last)
        return {*wanted, last} - set(self._by_lam.get(lam, dict))

    def _score(
        self, cache: FitCache, spec: FacesSpec, lam: float, step: int, components: Floats
    ) -> None:
        if step not in (errors := self._by_lam.get(lam, dict)):
            scores = cache.score(spec, cache.space.project(components)[0])
            errors[step] = scores.train.balanced_error, scores.test.balanced_error

    def _arrays(self, lam: float) -> Results:
        errors = self._by_lam.get(lam, dict)
        steps = sorted(errors)
        train, test = np.reshape([errors[step] for step in steps], (-1, 2)).T
        return {"steps": np.array(steps, int), "train": train, "test": test}


def _lams(lam: float) -> list[float]:
    return sorted({0.0, lam})


def _name(lam: float) -> str:
    return f"by_step_{float(lam)!r}"


def _is_small(cache: FitCache) -> bool:
    return len(cache.task.train.y) + len(cache.task.test.y) <= MOST_LIVE_SAMPLES
