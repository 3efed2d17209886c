"""The results that show why a penalty helps, each computed only when its setting asks for it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Protocol

from rnca_gui.engine.study import Results
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.learning import Learning
from rnca_gui.studies.faces.resampling import Resampling
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.step_errors import StepScoring


class Explanation(Protocol):
    """It keeps each finished fit, so that a cancelled run loses only the fit in progress."""

    def restore(self, cache: FitCache, spec: FacesSpec, lam: float) -> None:
        """Take what `cache.saved` holds."""

    def work(self, cache: FitCache, spec: FacesSpec, lam: float) -> Iterator[tuple[int, int]]:
        """Compute what is missing, after the main fits. Yields the work done, and its total."""

    def onto(self, snapshot: FacesSnapshot, cache: FitCache) -> FacesSnapshot:
        """The snapshot, with this result as it stands."""

    def results(self, cache: FitCache, spec: FacesSpec, lam: float) -> Results:
        """What to save."""


class Explanations:
    """Those of one task, model and vote."""

    def __init__(self) -> None:
        self._steps = StepScoring()
        self._kept: dict[str, Explanation] = {}

    def follow(self, cache: FitCache, spec: FacesSpec) -> None:
        """Call it after each step of the main fits."""
        if spec.by_step:
            self._steps.follow(cache, spec, spec.lam or 0.0)

    def work(self, cache: FitCache, spec: FacesSpec, lam: float) -> Iterator[tuple[str, int, int]]:
        """Yields what it is doing, the work done, and its total."""
        asked = self._asked(cache, spec)
        for each in asked.values():
            each.restore(cache, spec, lam)
        for words, each in asked.items():
            for done, total in each.work(cache, spec, lam):
                yield words, done, total

    def onto(self, snapshot: FacesSnapshot, cache: FitCache) -> FacesSnapshot:
        for each in self._asked(cache, snapshot.spec).values():
            saved = each.results(cache, snapshot.spec, snapshot.rnca.lam)
            snapshot = replace(each.onto(snapshot, cache), trained={**snapshot.trained, **saved})
        return snapshot

    def _asked(self, cache: FitCache, spec: FacesSpec) -> dict[str, Explanation]:
        kinds: tuple[tuple[object, str, Callable[[], Explanation]], ...] = (
            (spec.by_step, "Scoring the steps", lambda: self._steps),
            (spec.resamples, "Training on resamples", Resampling),
            (spec.learning_curve, "Learning curve", lambda: Learning(cache, spec)),
        )
        for asked, words, make in kinds:
            if asked and words not in self._kept:
                self._kept[words] = make()
        return {words: self._kept[words] for asked, words, _ in kinds if asked}
