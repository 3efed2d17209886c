"""The Boundaries study. It shows a coarse preview, then RkNN's solution, then the rest."""

import time
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from typing import TypeVar

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import Dataset, origins_of
from rnca_gui.data.labels import plural
from rnca_gui.data.loading import load
from rnca_gui.learners.isolation import IsolatedWork, MethodFailed
from rnca_gui.learners.knn import Unchanged
from rnca_gui.learners.permission import is_own
from rnca_gui.learners.protocol import Model, TrainingSet
from rnca_gui.learners.registry import method_info
from rnca_gui.learners.rknn import PairModel
from rnca_gui.methods.steps import last
from rnca_gui.methods.threads import Check
from rnca_gui.studies.boundaries import pairs, tasks
from rnca_gui.studies.boundaries.fit_cache import KEPT, MethodCache, assess
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import (
    BoundariesSnapshot,
    ErrorCurve,
    Histograms,
    MapClassifier,
    MapFit,
    TooLarge,
)
from rnca_gui.studies.boundaries.spec import BLANK, TABLE, BoundariesSpec
from rnca_gui.studies.boundaries.tracing import FINE, Regions, trace
from rnca_gui.studies.boundaries.training import classifier_of, params_of, train
from rnca_gui.studies.memo import Memo
from rnca_gui.studies.study import Monitor, Results, Study, is_finite, named, part_of

T = TypeVar("T")

# If a map is already shown, a solver runs this long before its first update, to avoid flicker.
HEAD_START_SECONDS = 0.01
SUM_NOTE = (
    "The sum form learns d(x, x′) = g(x) + h(x′), so every place has the same neighbours and "
    "RkNN draws no boundary."
)


@dataclass
class _Kept:
    """State that is cached between runs."""

    tables: Memo[Dataset] = field(default_factory=Memo)
    unedited: Memo[Scene] = field(default_factory=Memo)
    scenes: Memo[Scene] = field(default_factory=partial(Memo, KEPT))
    bayes_regions: Memo[Regions] = field(default_factory=Memo)
    bayes: Memo[MapFit] = field(default_factory=Memo)
    euclidean: Memo[Histograms] = field(default_factory=Memo)
    learned: Memo[Histograms] = field(default_factory=Memo)
    # A path takes 13 MB or more, and only a new k needs it again.
    paths: Memo[pairs.LambdaPath] = field(default_factory=Memo)
    curves: Memo[ErrorCurve] = field(default_factory=partial(Memo, KEPT))
    caches: dict[str, MethodCache] = field(default_factory=dict)
    isolated: IsolatedWork = field(default_factory=IsolatedWork)
    # These results are shown until newer ones are ready, as long as `plane_key` is unchanged.
    plane: Hashable = None
    latest_fits: dict[str, MapFit] = field(default_factory=dict)
    latest_curve: ErrorCurve | None = None


class BoundariesStudy(Study[BoundariesSpec, BoundariesSnapshot]):
    def __init__(self) -> None:
        self._kept = _Kept()
        self._saved: tuple[BoundariesSpec, Results] | None = None

    def forget(self) -> None:
        self._kept, self._saved = _Kept(), None

    def restore(self, spec: BoundariesSpec, results: Results) -> None:
        self._saved = spec, results

    def run(self, spec: BoundariesSpec, monitor: Monitor[BoundariesSnapshot]) -> None:
        kept = self._kept
        unedited = kept.unedited.get(spec.sample_key, lambda: self._unedited(spec, monitor))
        scene = kept.scenes.get((unedited, spec.edits), lambda: unedited.edited(spec.edits))
        TooLarge.check(len(scene.train))
        notes = (*scene.notes, SUM_NOTE) if spec.form == "sum" else scene.notes
        origins = origins_of([kept.tables.peek(spec.source)]) if spec.task == TABLE else ()
        start = BoundariesSnapshot(
            spec=spec, unedited=unedited, scene=scene, notes=notes, warnings=scene.warnings,
            origins=origins,
        )  # fmt: skip
        if hint := _hint(scene, spec.neighbours):
            monitor(replace(start, hint=hint, final=True))
            return
        if kept.plane != (spec.plane_key, scene.dimensions):
            kept.plane = (spec.plane_key, scene.dimensions)
            kept.caches, kept.latest_fits, kept.latest_curve = {}, {}, None
        for key in spec.methods:
            if key not in kept.caches:
                kept.caches[key] = MethodCache(key)
        run = _BoundariesRun(kept, start, monitor)
        if self._saved is not None and self._saved[0] == spec:
            run.adopt(self._saved[1])
        self._saved = None
        run.finish()

    def _unedited(self, spec: BoundariesSpec, monitor: Monitor[BoundariesSnapshot]) -> Scene:
        if spec.task == TABLE:
            read = partial(load, spec.source, progress=monitor.progress)
            return tasks.table_scene(
                spec, self._kept.tables.get(spec.source, read), monitor.progress
            )
        return tasks.blank_scene() if spec.task == BLANK else tasks.synthetic_scene(spec)


class _BoundariesRun:
    """Fills in a snapshot, part by part."""

    def __init__(
        self, kept: _Kept, start: BoundariesSnapshot, monitor: Monitor[BoundariesSnapshot]
    ) -> None:
        self._kept, self._shown, self._monitor = kept, start, monitor
        self._spec, self._scene = start.spec, start.scene
        # Without the added methods, which run apart and last.
        built_in = (key for key in start.spec.methods if key not in start.spec.method)
        self._caches = {key: kept.caches[key] for key in built_in}
        self._sketched = False
        self._rknn_params = params_of("rknn", self._scene, self._spec)
        self._path_key = (self._scene, self._rknn_params["hyperkernel"])
        self._curve_key = (self._path_key, self._spec.neighbours)

    def adopt(self, saved: Results) -> None:
        """Load saved results. Those that are damaged or belong to other points are retrained."""
        scene, spec = self._scene, self._spec
        if not np.array_equal(saved.get("points", ()), np.c_[scene.train.X, scene.train.y]):
            return
        for key in (key for key in spec.methods if not is_own(key)):
            own, cache = part_of(saved, key), self._kept.caches[key]
            with suppress(ValueError, TypeError, IndexError, OverflowError):
                numbers = {name: array for name, array in own.items() if name != "penalty"}
                same_size = len(own.get("training", scene.train)) == len(scene.train)
                if same_size and is_finite(numbers) and (model := cache.restored(own, scene)):
                    self._assess(key, model, self._monitor.check, final=False)
                    cache.models.get(cache.training_key(scene, spec), lambda: model)
        curve = saved.get("curve", np.zeros(0))
        if curve.ndim == 2 and len(curve) == 3 and curve.dtype.kind == "f":
            self._kept.curves.get(self._curve_key, lambda: ErrorCurve(*curve))

    def finish(self) -> None:
        scene, spec, monitor = self._scene, self._spec, self._monitor
        self._begin()
        arrays = {"points": np.c_[scene.train.X, scene.train.y]}
        for key in sorted(self._caches, key=lambda key: key != "rknn"):
            cache = self._caches[key]
            model = cache.models.get(cache.training_key(scene, spec), partial(self._train, key))
            cache.latest = model.to_arrays()
            arrays |= named(key, cache.latest)
            monitor(self._add(key, model, final=True))
        curve = self._kept.curves.get(self._curve_key, self._trace_curve)
        self._kept.latest_curve = curve
        arrays["curve"] = np.stack([curve.lams, curve.train, curve.test])
        self._shown = replace(self._shown, curve=curve, notes=self._notes())
        # In turn, so that a slow one holds up no other.
        for _ in zip_longest(*(self._run_added(key, arrays) for key in spec.method)):
            monitor(self._shown)
        monitor(replace(self._shown, trained=arrays, final=True))

    def _begin(self) -> None:
        """Collect the cached results. After an edit, RkNN's map is updated before the others."""
        kept, scene, spec = self._kept, self._scene, self._spec
        plain = classifier_of("knn", Unchanged(scene.train.X), scene, spec)
        added = {
            key: kept.caches[key].fits.peek(kept.caches[key].fit_key(scene, spec))
            for key in spec.method
        }
        self._shown = replace(
            self._shown,
            fits={key: fit for key, fit in added.items() if fit is not None},
            bayes=kept.bayes.get(scene, self._bayes) if scene.mixture else None,
            euclidean=kept.euclidean.get(
                scene, lambda: pairs.pair_histograms(plain, scene, signed=False)
            ),
            curve=kept.curves.peek(self._curve_key) or kept.latest_curve,
        )
        rknn, earlier = self._caches["rknn"], kept.latest_fits
        untrained = rknn.models.peek(rknn.training_key(scene, spec)) is None
        if untrained and "rknn" in earlier and earlier["rknn"].scene is not scene:
            lagging = {
                key: earlier[key] for key in self._caches if key in earlier and key != "rknn"
            }
            fits = {key: replace(fit, final=False) for key, fit in lagging.items()}
            self._shown = replace(self._shown, fits={**fits, **self._shown.fits})
        else:
            self._sketch()

    def _sketch(self) -> None:
        """Preview each method with its latest model, even one fitted to earlier points."""
        if self._sketched:
            return
        self._sketched = True
        for key, cache in self._caches.items():
            model = cache.models.peek(cache.training_key(self._scene, self._spec))
            if model is None and key != "rknn":
                model = cache.restored(cache.latest, self._scene)
            if model is not None:
                self._add(key, model, final=False)
        if "rknn" in self._shown.fits or not self._caches["rknn"].latest:
            self._monitor(self._shown)

    def _train(self, key: str) -> Model:
        cache, monitor, scene = self._caches[key], self._monitor, self._scene
        monitor.progress(f"Training {method_info(key).title}")
        unseen_until = time.monotonic() + HEAD_START_SECONDS * bool(cache.latest)
        params = params_of(key, scene, self._spec)
        for model in train(key, cache.data(scene), params, False, monitor.check):
            if key == "knn" or time.monotonic() < unseen_until:
                continue
            if self._sketched:
                monitor.step(partial(self._add, key, model, final=False))
            else:
                monitor(self._add(key, model, final=False))
                self._sketch()
                monitor.step(lambda: self._shown)
        if key not in self._shown.fits:
            monitor(self._add(key, model, final=False))
        self._sketch()
        return model

    def _run_added(self, key: str, arrays: dict[str, Array]) -> Iterator[None]:
        """Show an added method's map, or say why there is none. Its model goes into `arrays`."""
        cache, scene, spec = self._kept.caches[key], self._scene, self._spec
        # Like `check`, it raises if the run is cancelled.
        report = partial(self._monitor.progress, f"Training {method_info(key).title}")
        self._monitor(self._shown)

        def cached(
            memo: Memo[T], name: Hashable, work: Callable[[Check], T]
        ) -> Generator[None, None, T]:
            value = memo.peek(name) or (yield from self._kept.isolated.run(key, name, work, report))
            return memo.get(name, lambda: value)

        def fitted(check: Check) -> Model:
            data = TrainingSet(scene.train.X, scene.train.y)
            return last(train(key, data, params_of(key, scene, spec), True, check))

        try:
            model = yield from cached(cache.models, cache.training_key(scene, spec), fitted)
            drawn = partial(self._assess, key, model, final=True)
            self._show(key, (yield from cached(cache.fits, cache.fit_key(scene, spec), drawn)))
            arrays |= named(key, model.to_arrays())
        except MethodFailed as failure:
            shown, why = self._shown, str(failure)
            self._shown = replace(shown, notes=(*shown.notes, why), failures=(*shown.failures, why))

    def _assess(self, key: str, model: Model, check: Check, *, final: bool) -> MapFit:
        classifier = classifier_of(key, model, self._scene, self._spec)
        return assess(classifier, self._scene, check, final=final)

    def _add(self, key: str, model: Model, *, final: bool) -> BoundariesSnapshot:
        """Add a method's fit to the snapshot, from the cache or by training it."""
        cache, scene = self._caches[key], self._scene
        make = partial(self._assess, key, model, self._monitor.check, final=final)
        fit_key = cache.fit_key(scene, self._spec)
        fit = cache.fits.get(fit_key, make) if final else cache.fits.peek(fit_key) or make()
        self._kept.latest_fits[key] = fit
        self._show(key, fit)
        if key == "rknn":
            assert isinstance(model, PairModel)
            learned = self._kept.learned.get(
                fit, lambda: pairs.pair_histograms(fit.classifier, scene, signed=True)
            )
            self._shown = replace(self._shown, solving=model, learned=learned, step=model.steps)
        return self._shown

    def _show(self, key: str, fit: MapFit) -> None:
        fits = {**self._shown.fits, key: fit}
        ordered = {name: fits[name] for name in self._spec.methods if name in fits}
        self._shown = replace(self._shown, fits=ordered)

    def _bayes(self) -> MapFit:
        scene, mixture = self._scene, self._scene.mixture
        assert mixture is not None and scene.bayes_error is not None
        regions = self._kept.bayes_regions.get(
            mixture, lambda: trace(mixture.predict, scene.home, FINE, check=self._monitor.check)
        )
        wrong = float(np.mean(mixture.predict(scene.train.X) != scene.train.y))
        classifier = MapClassifier(mixture.predict, "The best possible, from the task's density")
        return MapFit(classifier, scene, regions, wrong, scene.bayes_error, final=True)

    def _trace_curve(self) -> ErrorCurve:
        kept, scene, monitor, k = self._kept, self._scene, self._monitor, self._spec.neighbours
        data, depth = self._caches["rknn"].data(scene), pairs.LambdaPath.depth_for(k, scene)
        path = kept.paths.get((self._path_key, depth), lambda: pairs.LambdaPath(scene, depth))
        while path.solved < len(path.lams):
            monitor.progress("Error by λ", path.solved, len(path.lams))
            path.advance(data, self._rknn_params, monitor.check)
            kept.latest_curve = path.curve(k, kept.latest_curve)
            monitor(replace(self._shown, curve=kept.latest_curve))
        return path.curve(k, None)

    def _notes(self) -> tuple[str, ...]:
        notes, solving = list(self._shown.notes), self._shown.solving
        if self._spec.vote == "soft" and not self._spec.also:
            notes.append("The soft vote belongs to RNCA and kernel RNCA, and neither is shown.")
        if solving is not None and not solving.converged:
            notes.append(
                f"RkNN did not converge in {solving.steps:,} steps: its duality gap is "
                f"{solving.gap:.1g}. A larger λ is easier to solve."
            )
        return tuple(notes)


def _hint(scene: Scene, k: int) -> str:
    count, present = len(scene.train), np.unique(scene.train.y)
    if count == 0:
        return "No points yet. Choose a class, and paint on a map."
    if len(present) == 1:
        return f"All points are of class {scene.classes[present[0]]}. Paint another class too."
    if k > count:
        return f"k is {k:,}, but there are only {plural(count, 'point')}. Lower k, or add points."
    return ""
