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
from rnca_gui.checkpoint import checkpoint, quietly
from rnca_gui.data.dataset import Dataset, origins_of
from rnca_gui.data.labels import plural
from rnca_gui.data.loading import load
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Monitor, Results, Study, is_finite, named, part_of
from rnca_gui.errors import UserError
from rnca_gui.learners.isolation import IsolatedWork, MethodFailed
from rnca_gui.learners.linear import Unchanged
from rnca_gui.learners.protocol import Model, TrainingSet
from rnca_gui.learners.registry import is_own, method_info
from rnca_gui.learners.rknn import PairModel
from rnca_gui.methods.steps import last
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries import pairs, tasks
from rnca_gui.studies.boundaries.curves import CurveCache, CurveRun
from rnca_gui.studies.boundaries.fit_cache import KEPT, MethodCache, assess
from rnca_gui.studies.boundaries.saved import curve_arrays, read_pin
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import (
    BoundariesSnapshot,
    Histograms,
    MapClassifier,
    MapFit,
    Pin,
    TooLarge,
)
from rnca_gui.studies.boundaries.spec import BLANK, MOST_PINS, TABLE, BoundariesSpec
from rnca_gui.studies.boundaries.tracing import FINE, Regions, trace
from rnca_gui.studies.boundaries.training import classifier_of, params_of, step_of, train

T = TypeVar("T")

# If a map is already shown, a solver runs this long before its first update, to avoid flicker.
HEAD_START_SECONDS = 0.01
# The worker waits while the window paints, so growing curves are shown no more often than this.
CURVE_FRAME_SECONDS = 0.1
# How long the resampled boundaries go first, so that they keep up with a drag.
FAN_FIRST_SECONDS = 0.12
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
    curves: CurveCache = field(default_factory=CurveCache)
    # The pins, and the latest result, which may be pinned next.
    pins: Memo[Pin] = field(default_factory=partial(Memo, MOST_PINS + 1))
    caches: dict[str, MethodCache] = field(default_factory=dict)
    isolated: IsolatedWork = field(default_factory=IsolatedWork)
    # These results are shown until newer ones are ready, as long as `plane_key` is unchanged.
    plane: Hashable = None
    latest_fits: dict[str, MapFit] = field(default_factory=dict)
    latest_maps: BoundariesSnapshot | None = None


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
        unedited = kept.unedited.get(spec.sample_key, lambda: self._unedited(spec))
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
            kept.caches, kept.latest_fits, kept.curves = {}, {}, CurveCache()
        for key in spec.methods:
            if key not in kept.caches:
                kept.caches[key] = MethodCache(key)
        run = _BoundariesRun(kept, start, monitor)
        if self._saved is not None and self._saved[0] == spec:
            run.adopt(self._saved[1])
        self._saved = None
        run.finish()

    def _unedited(self, spec: BoundariesSpec) -> Scene:
        if spec.task == TABLE:
            read = partial(load, spec.source)
            return tasks.table_scene(spec, self._kept.tables.get(spec.source, read))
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
        self._lead = start.spec.regulariser
        self._curves = CurveRun(kept.curves, self._caches[self._lead], start)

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
                    self._assess(key, model, final=False)
                    cache.models.get(cache.training_key(scene, spec), lambda: model)
        self._curves.adopt(saved)
        for number, pinned in enumerate(spec.pins):
            if (pin := read_pin(saved, number, pinned)) is not None:
                self._kept.pins.put(pinned, pin)

    def finish(self) -> None:
        scene, spec, monitor = self._scene, self._spec, self._monitor
        self._answer_slider()
        self._begin()
        arrays = {"points": np.c_[scene.train.X, scene.train.y]}
        # An untrained RkNN has no map to show meanwhile, so it comes before the slider's method.
        first = self._lead if self._is_trained("rknn") else "rknn"
        for key in sorted(self._caches, key=lambda key: (key != first, key != self._lead)):
            cache = self._caches[key]
            model = cache.models.get(cache.training_key(scene, spec), partial(self._train, key))
            cache.latest = model.to_arrays()
            arrays |= named(key, cache.latest)
            monitor(self._add(key, model, final=True))
        self._shown = replace(self._shown, notes=self._notes())
        due = 0.0
        for _ in self._curves.finish():
            self._shown = self._curves.onto(self._shown)
            if time.monotonic() >= due:
                monitor(self._shown)
                due = time.monotonic() + CURVE_FRAME_SECONDS
        if (curve := self._shown.curve) is not None and curve.rough_below:
            self._note(
                f"On the error curve, RkNN did not converge at λ = "
                f"{format_number(curve.rough_below)}. Each smaller λ had only {pairs.ROUGH_STEPS} "
                "steps, so its errors are rough."
            )
        self._add_pins()
        arrays |= curve_arrays(self._shown)
        # In turn, so that a slow one holds up no other.
        for _ in zip_longest(*(self._run_added(key, arrays) for key in spec.method)):
            monitor(self._shown)
        monitor(replace(self._shown, trained=arrays, final=True))

    def _answer_slider(self) -> None:
        """If only the slider has moved, the resampled boundaries begin before the maps."""
        earlier, spec = self._kept.latest_maps, self._spec
        if not spec.resamples or earlier is None or earlier.scene is not self._scene:
            return
        anywhere = spec.slid.marks[0]
        same = earlier.spec.regulariser == spec.regulariser
        if not same or earlier.spec.at(anywhere) != spec.at(anywhere):
            return
        fits = {key: replace(fit, final=False) for key, fit in earlier.fits.items()}
        until, published = time.monotonic() + FAN_FIRST_SECONDS, False
        while time.monotonic() < until and self._curves.renew_one():
            if not published:
                self._monitor(replace(self._curves.onto(earlier), spec=spec, fits=fits))
                published = True

    def _begin(self) -> None:
        """Collect the cached results. After an edit, RkNN's map is updated before the others."""
        kept, scene, spec = self._kept, self._scene, self._spec
        plain = classifier_of("knn", Unchanged(scene.train.X), scene, spec)
        added = {
            key: kept.caches[key].fits.peek(kept.caches[key].fit_key(scene, spec))
            for key in spec.method
        }
        self._shown = replace(
            self._curves.onto(self._shown),
            fits={key: fit for key, fit in added.items() if fit is not None},
            bayes=kept.bayes.get(scene, self._bayes) if scene.mixture else None,
            euclidean=kept.euclidean.get(
                scene, lambda: pairs.pair_histograms(plain, scene, signed=False)
            ),
            pins=tuple(filter(None, map(kept.pins.peek, spec.pins))),
        )
        earlier = kept.latest_fits
        if (
            not self._is_trained("rknn")
            and "rknn" in earlier
            and earlier["rknn"].scene is not scene
        ):
            lagging = {
                key: earlier[key] for key in self._caches if key in earlier and key != "rknn"
            }
            fits = {key: replace(fit, final=False) for key, fit in lagging.items()}
            self._shown = replace(self._shown, fits={**fits, **self._shown.fits})
        else:
            self._sketch()

    def _is_trained(self, key: str) -> bool:
        cache = self._caches[key]
        return cache.models.peek(cache.training_key(self._scene, self._spec)) is not None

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
        checkpoint(f"Training {method_info(key).title}")
        unseen_until = time.monotonic() + HEAD_START_SECONDS * bool(cache.latest)
        params = params_of(key, scene, self._spec)
        models = train(key, cache.data(scene), params, False)
        # On the way back to an earlier step, the steps before it would only flicker.
        going_back = "stop" in params
        for model in (
            self._curves.scored(models) if key == self._lead and not going_back else models
        ):
            if key == "knn" or going_back or time.monotonic() < unseen_until:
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
        doing = f"Training {method_info(key).title}"
        self._monitor(self._shown)

        def cached(
            memo: Memo[T], name: Hashable, work: Callable[[], T]
        ) -> Generator[None, None, T]:
            value = memo.peek(name) or (yield from self._kept.isolated.run(key, name, work, doing))
            return memo.get(name, lambda: value)

        def fitted() -> Model:
            data = TrainingSet(scene.train.X, scene.train.y)
            return last(train(key, data, params_of(key, scene, spec), True))

        try:
            model = yield from cached(cache.models, cache.training_key(scene, spec), fitted)
            drawn = partial(self._assess, key, model, final=True)
            self._show(key, (yield from cached(cache.fits, cache.fit_key(scene, spec), drawn)))
            arrays |= named(key, model.to_arrays())
        except MethodFailed as failure:
            shown, why = self._shown, str(failure)
            self._shown = replace(shown, notes=(*shown.notes, why), failures=(*shown.failures, why))

    def _assess(self, key: str, model: Model, *, final: bool) -> MapFit:
        classifier = classifier_of(key, model, self._scene, self._spec)
        return assess(classifier, self._scene, final=final)

    def _add(self, key: str, model: Model, *, final: bool) -> BoundariesSnapshot:
        """Add a method's fit to the snapshot, from the cache or by training it."""
        cache, scene = self._caches[key], self._scene
        make = partial(self._assess, key, model, final=final)
        fit_key = cache.fit_key(scene, self._spec)
        fit = cache.fits.get(fit_key, make) if final else cache.fits.peek(fit_key) or make()
        self._kept.latest_fits[key] = fit
        self._show(key, fit)
        if key == "rknn":
            assert isinstance(model, PairModel)
            learned = self._kept.learned.get(
                fit, lambda: pairs.pair_histograms(fit.classifier, scene, signed=True)
            )
            self._shown = replace(self._shown, solving=model, learned=learned)
        if key == self._lead:
            self._shown = replace(self._curves.onto(self._shown), step=step_of(model))
        if self._caches.keys() <= self._shown.fits.keys():
            self._kept.latest_maps = self._shown
        return self._shown

    def _show(self, key: str, fit: MapFit) -> None:
        fits = {**self._shown.fits, key: fit}
        ordered = {name: fits[name] for name in self._spec.methods if name in fits}
        self._shown = replace(self._shown, fits=ordered)

    def _bayes(self) -> MapFit:
        scene, mixture = self._scene, self._scene.mixture
        assert mixture is not None and scene.bayes_error is not None
        regions = self._kept.bayes_regions.get(
            mixture, lambda: trace(mixture.predict, scene.home, FINE)
        )
        wrong = float(np.mean(mixture.predict(scene.train.X) != scene.train.y))
        classifier = MapClassifier(mixture.predict, "The best possible, from the task's density")
        return MapFit(classifier, scene, regions, wrong, scene.bayes_error, final=True)

    def _add_pins(self) -> None:
        kept, pins = self._kept.pins, []
        for number, spec in enumerate(self._spec.pins, 1):
            try:
                pins.append(kept.get(spec, partial(_trained_pin, spec, number)))
            except UserError as error:
                pins.append(Pin(spec, None, np.nan, np.nan, np.nan))
                self._note(f"Pin {number} has no result. {error}")
        kept.put(self._spec.alone(), _pin_of(self._spec.alone(), self._shown))
        self._shown = replace(self._shown, pins=tuple(pins))

    def _note(self, words: str) -> None:
        self._shown = replace(self._shown, notes=(*self._shown.notes, words))

    def _notes(self) -> tuple[str, ...]:
        notes, solving = list(self._shown.notes), self._shown.solving
        spec, title = self._spec, method_info(self._lead).title
        for name, asked in (("soft vote", spec.vote == "soft"), ("warp", spec.warp)):
            if asked and not spec.embeddings:
                notes.append(f"The {name} belongs to RNCA and kernel RNCA, and neither is shown.")
        if (spec.by_step or spec.step is not None) and not spec.slid.has_steps:
            notes.append(f"{title} is not trained in steps. Put RkNN or RNCA on the big slider.")
        elif spec.step is not None:
            notes.append(
                f"{title}'s map and errors stop at step {spec.step:,}. Its curves and resamples "
                "are trained to the end."
            )
        if spec.resamples and not len(self._scene.test):
            notes.append("Painted points have no test set, and so no bias and variance.")
        if solving is not None and not solving.converged and spec.stop_of("rknn") is None:
            notes.append(
                f"RkNN did not converge in {solving.steps:,} steps: its duality gap is "
                f"{solving.gap:.1g}. A larger λ is easier to solve."
            )
        return tuple(notes)


def _trained_pin(spec: BoundariesSpec, number: int) -> Pin:
    checkpoint(f"Training pin {number}")
    with quietly():
        return _pin_of(spec, BoundariesStudy().compute(spec.alone()))


def _pin_of(spec: BoundariesSpec, result: BoundariesSnapshot) -> Pin:
    if (fit := result.fits.get(spec.regulariser)) is None:
        return Pin(spec, None, np.nan, np.nan, np.nan)
    return Pin(spec, result.curve, fit.train_error, fit.test_error, fit.regions.length)


def _hint(scene: Scene, k: int) -> str:
    count, present = len(scene.train), np.unique(scene.train.y)
    if count == 0:
        return "No points yet. Choose a class, and paint on a map."
    if len(present) == 1:
        return f"All points are of class {scene.classes[present[0]]}. Paint another class too."
    if k > count:
        return f"k is {k:,}, but there are only {plural(count, 'point')}. Lower k, or add points."
    return ""
