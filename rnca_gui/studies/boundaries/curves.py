"""The part of a run that follows the big slider: its method's curves and resampled boundaries."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from rnca_gui.checkpoint import checkpoint
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Results
from rnca_gui.learners.protocol import Model
from rnca_gui.studies.boundaries import saved
from rnca_gui.studies.boundaries.fit_cache import KEPT, MethodCache, errors_of
from rnca_gui.studies.boundaries.pairs import LambdaPath
from rnca_gui.studies.boundaries.refits import MOST_UPDATES, Refits
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, ErrorCurve
from rnca_gui.studies.boundaries.training import classifier_of, params_of, step_of, train

# Every step is scored at first, and later each that is this many times the last one scored.
STEP_GROWTH = 1.15


@dataclass
class CurveCache:
    refits: Memo[Refits] = field(default_factory=Memo)
    # A path takes 13 MB or more, and only a new k needs it again.
    paths: Memo[LambdaPath] = field(default_factory=Memo)
    finished: Memo[Any] = field(default_factory=partial(Memo, 8 * KEPT))
    # By the method and the Snapshot's field: a key, and the result last shown for it.
    latest: dict[tuple[str, str], tuple[Hashable, Any]] = field(default_factory=dict)


class CurveRun:
    """Works out the Snapshot's `curve`, `by_step`, `fan`, `bias_variance` and `learning`."""

    def __init__(
        self,
        kept: CurveCache,
        cache: MethodCache,
        start: BoundariesSnapshot,
    ) -> None:
        """`cache` is that of the method on the slider."""
        scene, spec = self._scene, self._spec = start.scene, start.spec.replace(step=None)
        self._kept, self._cache = kept, cache
        self._method = spec.regulariser
        at_any_value = self._method, cache.fit_key(scene, spec.at(spec.slid.marks[0]))
        at_this_value = self._method, cache.fit_key(scene, spec)
        refits = self._refits = kept.refits.get(at_any_value, partial(Refits, scene, spec))
        # For each field that is asked for, all that its result depends on.
        self._keys: dict[str, Hashable] = {"curve": ("curve", at_any_value)}
        self._shown: dict[str, Any] = {"curve": self._latest("curve")[1]}
        if spec.by_step and spec.slid.has_steps:
            self._ask("by_step", at_this_value, self._latest("by_step")[1])
        if spec.resamples:
            blank = refits.no_bias_variance(spec.resamples)
            self._ask("bias_variance", (at_any_value, spec.resamples), blank)
            self._show("fan", refits.fan(spec.slid_value, spec.resamples, self._latest("fan")[1]))
        if spec.learning_curve:
            self._ask("learning", at_any_value, refits.no_learning_curve())
        self._recall()

    def onto(self, snapshot: BoundariesSnapshot) -> BoundariesSnapshot:
        """The snapshot, with these results as they stand."""
        return replace(snapshot, **self._shown)

    def adopt(self, arrays: Results) -> None:
        spec, refits = self._spec, self._refits
        read = {
            "curve": saved.read_curve(arrays, "curve"),
            "by_step": saved.read_curve(arrays, "by_step"),
            "bias_variance": saved.read_bias_variance(
                arrays, refits.no_bias_variance(spec.resamples)
            ),
            "learning": saved.read_learning_curve(arrays, refits.no_learning_curve()),
        }
        for name, key in self._keys.items():
            if read[name] is not None:
                self._kept.finished.put(key, read[name])
        for index, lines in enumerate(saved.read_boundaries(arrays, spec.resamples)):
            refits.boundaries.put((spec.slid_value, index), lines)
        if spec.resamples:
            self._show("fan", refits.fan(spec.slid_value, spec.resamples, None))
        self._recall()

    def scored(self, models: Iterator[Model]) -> Iterator[Model]:
        """The steps of a whole training run, which are scored on the way if that is wanted."""
        if not self._is_wanted("by_step"):
            yield from models
            return
        rows: list[tuple[int, float, float]] = []

        def score(model: Model) -> None:
            classifier = classifier_of(self._method, model, self._scene, self._spec)
            errors = errors_of(classifier, self._scene)
            rows[:] = [
                *(row for row in rows if row[0] != step_of(model)),
                (step_of(model), *errors),
            ]
            self._show("by_step", ErrorCurve(*np.array(rows).T))

        for model in models:
            if not rows or step_of(model) >= int(STEP_GROWTH * rows[-1][0]):
                score(model)
            yield model
        score(model)
        self._kept.finished.put(self._keys["by_step"], self._shown["by_step"])

    def renew_one(self) -> bool:
        """Work out one more resampled boundary, and say whether any was missing."""
        if (fan := self._shown.get("fan")) is None or not fan.stale:
            return False
        count = len(fan.boundaries)
        checkpoint("Resampled boundaries", count - len(fan.stale), count)
        self._show("fan", self._refits.renew(fan, self._spec.slid_value))
        return True

    def finish(self) -> Iterator[None]:
        """Yields whenever there is more to show, and at the end."""
        spec, refits = self._spec, self._refits
        while self.renew_one():
            yield
        if self._is_wanted("by_step"):
            checkpoint("Error by step")
            params = params_of(self._method, self._scene, spec)
            models = train(self._method, self._cache.data(self._scene), params, False)
            yield from (None for _ in self.scored(models))
        sizes = len(refits.resampler.learning_sizes)
        works: tuple[tuple[str, str, int, Callable[[], Iterator[Any]]], ...] = (
            ("curve", f"Error by {spec.slid.symbol}", len(refits.values), self._error_curve),
            ("bias_variance", "Bias and variance", min(spec.resamples, MOST_UPDATES),
             partial(refits.bias_variance, spec.resamples)),
            ("learning", "Learning curve", sizes, refits.learning_curve),
        )  # fmt: skip
        for name, words, total, work in works:
            if self._is_wanted(name):
                checkpoint(words, 0, total)
                for done, result in enumerate(work(), 1):
                    checkpoint(words, min(done, total), total)
                    self._show(name, result)
                    yield
                self._kept.finished.put(self._keys[name], self._shown[name])
        yield

    def _error_curve(self) -> Iterator[ErrorCurve]:
        scene, k = self._scene, self._spec.neighbours
        if self._method != "rknn":
            yield from self._refits.error_curve(self._shown["curve"])
            return
        # RkNN is slow to train, so its path keeps the neighbours that any k needs.
        params, depth = params_of("rknn", scene, self._spec), LambdaPath.depth_for(k, scene)
        key = scene, params["hyperkernel"], depth
        path = self._kept.paths.get(key, partial(LambdaPath, scene, depth))
        while path.solved < len(path.lams):
            path.advance(self._cache.data(scene), params)
            yield path.curve(k, self._shown["curve"])
        yield path.curve(k, None)

    def _ask(self, name: str, key: Hashable, meanwhile: object) -> None:
        """A cancelled run's unfinished result for the same key is better than `meanwhile`."""
        self._keys[name] = name, key
        earlier_key, earlier = self._latest(name)
        self._shown[name] = earlier if earlier_key == self._keys[name] else meanwhile

    def _recall(self) -> None:
        for name, key in self._keys.items():
            if (result := self._kept.finished.peek(key)) is not None:
                self._kept.finished.put(key, result)
                self._show(name, result)

    def _is_wanted(self, name: str) -> bool:
        return name in self._keys and self._kept.finished.peek(self._keys[name]) is None

    def _latest(self, name: str) -> tuple[Hashable, Any]:
        return self._kept.latest.get((self._method, name), (None, None))

    def _show(self, name: str, result: object) -> None:
        self._shown[name] = result
        self._kept.latest[self._method, name] = self._keys.get(name), result
