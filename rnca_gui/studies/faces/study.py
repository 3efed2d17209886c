"""The Faces study: load, train every method side by side, then the baselines and surveys."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.methods.compilation import is_compiled, warm_up
from rnca_gui.studies.faces.lab import Lab
from rnca_gui.studies.faces.run import Run, checksums
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Pin
from rnca_gui.studies.faces.spec import MOST_PINS, FacesSpec
from rnca_gui.studies.faces.tasks import Tasks
from rnca_gui.studies.memo import Memo
from rnca_gui.studies.study import Report, Results, Study, named, part_of


class FacesStudy(Study[FacesSpec, FacesSnapshot]):
    def __init__(self) -> None:
        # Kept work outlives a run, so it reports through whichever run is the current one.
        self._report: Report[FacesSnapshot] = Report()
        self._tasks = Tasks(self._progress)
        self._labs: Memo[Lab] = Memo(on_drop=Lab.close)
        self._pins: Memo[tuple[Pin, Results]] = Memo(MOST_PINS)
        self._saved: tuple[FacesSpec, Results] | None = None

    def forget(self) -> None:
        self._saved = None
        self._labs.clear()
        # The data may have changed on disk since it was read.
        self._tasks = Tasks(self._progress)

    def restore(self, spec: FacesSpec, results: Results) -> None:
        self.forget()
        self._pins.clear()
        self._saved = (spec, results)

    def run(self, spec: FacesSpec, report: Report[FacesSnapshot]) -> None:
        self._report = report
        saved = self._saved[1] if self._saved is not None and self._saved[0] == spec else {}
        pins, pinned_results = self._pinned(spec, saved)
        run = self._begin(spec, saved)

        def snapshot() -> FacesSnapshot:
            if report.held:
                run.score()
            return replace(run.snapshot(), pins=pins, trained={**run.results(), **pinned_results})

        if report.held and run.is_under_way():
            # A change of setting is no step of a paused fit.
            report.step(snapshot)
        for _ in self._fit(run):
            report.step(snapshot)
        jobs = {text: job for text, job in run.comparisons().items() if not job.done}
        if jobs:
            report(snapshot())
        for index, (text, job) in enumerate(jobs.items()):
            report.progress(text, index, len(jobs))
            for _ in job.finish():
                report.step(snapshot, optimiser=False)
        report(replace(snapshot(), final=True))

    def _progress(self, text: str, done: int, total: int) -> None:
        self._report.progress(text, done, total)

    def _fit(self, run: Run) -> Iterator[None]:
        """The grid comes first, so that there are pictures while λ is being chosen."""
        yield from self._train(run)
        self._report.progress("Choosing λ")
        yield from run.validate()
        yield from self._train(run)

    def _train(self, run: Run) -> Iterator[None]:
        for done, total in run.train():
            self._report.progress("Training", done, total)
            yield
        run.score()

    def _begin(self, spec: FacesSpec, saved: Results) -> Run:
        def prepare() -> Lab:
            task = self._tasks.make(spec)
            self._report.progress("Finding the principal axes")
            return Lab(task, lambda: self._report.check())

        lab = self._labs.get(spec.task_key, prepare)
        same_data = np.array_equal(saved.get("checksums", ()), checksums(lab.task))
        lab.saved = saved if same_data else {}
        if not lab.saved and not is_compiled():
            self._report.progress("Compiling, just this once")
            warm_up()
        if (finding := lab.range_job(spec)) is not None and not finding.done:
            self._report.progress("Finding the range of λ")
        return Run(lab, spec, self._tasks.make)

    def _pinned(self, spec: FacesSpec, saved: Results) -> tuple[tuple[Pin, ...], Results]:
        """A result that was just on screen is still in its Lab, so pinning it trains nothing."""

        def pin(pinned: FacesSpec, name: str) -> tuple[Pin, Results]:
            run = self._begin(pinned, part_of(saved, name))
            for _ in self._fit(run):
                self._report.check()
            return Pin(pinned, run.lab.task, run.snapshot().rnca), run.results()

        pins = []
        results: dict[str, Array] = {}
        for number, pinned in enumerate(spec.pins, 1):
            made, own = self._pins.get(pinned, lambda: pin(pinned, f"pin{number}"))  # noqa: B023
            pins.append(made)
            results.update(named(f"pin{number}", own))
        return tuple(pins), results
