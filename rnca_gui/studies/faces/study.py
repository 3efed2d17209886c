"""The Faces study: load, train every method side by side, then the baselines and curves."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import origins_of
from rnca_gui.data.task import Task
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Monitor, Results, Study, named, part_of
from rnca_gui.methods.compiled.compilation import is_compiled, warm_up
from rnca_gui.studies.faces.corrections import with_corrections_told
from rnca_gui.studies.faces.explanations import Explanations
from rnca_gui.studies.faces.first_picture import first_picture
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.inspection.error_rates import breakdown
from rnca_gui.studies.faces.run import Run, checksums
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Pin
from rnca_gui.studies.faces.spec import MOST_PINS, FacesSpec
from rnca_gui.studies.faces.suspects import Ranking
from rnca_gui.studies.faces.tasks import Tasks
from rnca_gui.studies.faces.unseen import few_components

# One more than is on show, so that undoing "Rank again" brings the earlier list back at once.
KEPT_RANKINGS = 2


class FacesStudy(Study[FacesSpec, FacesSnapshot]):
    def __init__(self) -> None:
        self._monitor: Monitor[FacesSnapshot] = Monitor()
        self._tasks = Tasks()
        self._caches: Memo[FitCache] = Memo(on_drop=FitCache.close)
        self._pins: Memo[tuple[Pin, Results]] = Memo(MOST_PINS)
        self._explanations: Memo[Explanations] = Memo()
        self._rankings: Memo[Ranking] = Memo(KEPT_RANKINGS)
        self._saved: tuple[FacesSpec, Results] | None = None

    def forget(self) -> None:
        self._saved = None
        self._caches.clear()
        self._pins.clear()
        self._explanations.clear()
        self._rankings.clear()
        # The data may have changed on disk since it was read.
        self._tasks = Tasks()

    def restore(self, spec: FacesSpec, results: Results) -> None:
        self.forget()
        self._saved = (spec, results)

    def run(self, spec: FacesSpec, monitor: Monitor[FacesSnapshot]) -> None:
        self._monitor = monitor
        saved = self._saved[1] if self._saved is not None and self._saved[0] == spec else {}
        key = (spec.task_key, spec.model_key, spec.vote_key)
        explanations = self._explanations.get(key, Explanations)
        pins, pinned_results = self._pinned(spec, saved)
        run = self._begin(spec, saved, shown=True)
        ranking = self._rankings.get(spec.suspects_key, Ranking)
        ranked_task = partial(self._ranked_task, spec, run.cache.task)
        ranking.restore(spec, ranked_task, run.cache.saved)

        tasks = (run.cache.task, *(pin.task for pin in pins))
        origins = origins_of(part.dataset for task in tasks for part in (task.train, task.test))

        def snapshot() -> FacesSnapshot:
            if monitor.held:
                run.score()
            trained, warnings = {**run.results(), **pinned_results}, self._tasks.warnings(spec)
            warnings += few_components(run.cache.task, run.cache.components(spec))
            shown = replace(
                run.snapshot(), pins=pins, trained=trained, warnings=warnings, origins=origins
            )
            return explanations.onto(ranking.onto(with_corrections_told(shown)), run.cache)

        # It follows the first picture, and is done once for each split.
        audit = partial(self._tasks.audit, spec, run.cache.task)
        if monitor.held and run.is_under_way():
            # Changing a setting does not advance a paused fit.
            monitor.step(snapshot)
        for _ in self._fit(run):
            explanations.follow(run.cache, spec)
            monitor.step(snapshot)
            audit()
        audit()
        for turn, (done, total) in enumerate(run.retrieve()):
            if not turn:
                # The finished pictures must not wait for the first search.
                monitor(snapshot())
            checkpoint("Searching the unseen classes", done, total)
            monitor.step(snapshot, optimiser=False)
        if spec.suspects and ranking.found is None:
            # The same snapshot throughout, so that the window has nothing to draw again.
            monitor(waiting := snapshot())
            for _ in ranking.work(spec, ranked_task):
                checkpoint("Checking the labels", *ranking.progress)
                monitor.step(lambda: waiting, optimiser=False)
        jobs = {text: job for text, job in run.comparisons().items() if not job.done}
        if jobs:
            monitor(snapshot())
        for index, (text, job) in enumerate(jobs.items()):
            checkpoint(text, index, len(jobs))
            for _ in job.finish():
                monitor.step(snapshot, optimiser=False)
        if spec.by_step or spec.resamples or spec.learning_curve:
            monitor(shown := snapshot())
            for text, done, total in explanations.work(run.cache, spec, shown.rnca.lam):
                checkpoint(text, done, total)
                monitor.step(snapshot, optimiser=False)
        if added := run.added_jobs():
            monitor(snapshot())
        # In turn, so that a slow one holds up no other.
        for _ in zip_longest(*(job.finish() for job in added.values())):
            checkpoint(f"Scoring {', '.join(run.added_jobs()) or 'the last method'}")
            monitor.step(snapshot, optimiser=False)
        monitor(replace(snapshot(), final=True))

    def _ranked_task(self, spec: FacesSpec, task: Task) -> Task:
        return task if spec.ranked_with == spec.corrections else self._tasks.make(spec.as_ranked())

    def _fit(self, run: Run) -> Iterator[None]:
        """The grid comes first, so that there are pictures while λ is being chosen."""
        yield from self._train(run)
        checkpoint("Choosing λ")
        yield from run.validate()
        yield from self._train(run)

    def _train(self, run: Run) -> Iterator[None]:
        for done, total in run.train():
            checkpoint("Training", done, total)
            yield
        run.score()

    def _begin(self, spec: FacesSpec, saved: Results, shown: bool = False) -> Run:
        def prepare() -> FitCache:
            return FitCache(self._tasks.make(spec))

        cache = self._caches.get(spec.task_key, prepare)
        if spec.by is not None:
            # An unknown column is refused before anything is trained.
            breakdown(cache.task, spec.by)
        same_data = np.array_equal(saved.get("checksums", ()), checksums(cache.task))
        cache.saved = saved if same_data else {}
        if not cache.data.is_prepared("problem"):
            checkpoint("Finding the principal axes")
            if shown and (picture := first_picture(cache, spec)):
                self._monitor(with_corrections_told(picture))
            _ = cache.problem
        if not cache.saved and not is_compiled(size := len(cache.task.train.y)):
            checkpoint("Loading the solver; the first launch compiles it")
            warm_up(size)
        if (finding := cache.range_job(spec)) is not None and not finding.done:
            checkpoint("Finding the range of λ")
        return Run(cache, spec, self._tasks.make)

    def _pinned(self, spec: FacesSpec, saved: Results) -> tuple[tuple[Pin, ...], Results]:
        """A result that was just on screen is still cached, so pinning it trains nothing."""

        def pin(pinned: FacesSpec, name: str) -> tuple[Pin, Results]:
            run = self._begin(pinned, part_of(saved, name))
            for _ in chain(self._fit(run), run.retrieve()):
                checkpoint()
            found = run.snapshot()
            curve = tuple((fit.lam, fit.error("test")) for fit in found.by_lambda)
            return Pin(pinned, run.cache.task, found.rnca, curve), run.results()

        pins = []
        results: dict[str, Array] = {}
        for number, pinned in enumerate(spec.pins, 1):
            made, own = self._pins.get(pinned, lambda: pin(pinned, f"pin{number}"))  # noqa: B023
            pins.append(made)
            results.update(named(f"pin{number}", own))
        return tuple(pins), results
