"""A study computes Snapshots from a Spec: first its main fits, and then its analyses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from typing import Any, Generic, Self, TypeVar

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import Origin
from rnca_gui.engine.analysis import Analysis
from rnca_gui.engine.codec import Damaged, Result, Results, named, part_of
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.store import FitStore, Job
from rnca_gui.settings import SpecT

# Enough for every pin and the suspect labels, and for one more that Undo may ask for.
KEPT_LASTING = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot(Generic[SpecT]):
    """All that the views draw at one moment. Neither it nor its arrays ever change."""

    spec: SpecT
    final: bool = False
    # Optimiser steps so far.
    step: int = 0
    # Things that the user should know, as sentences.
    notes: tuple[str, ...] = ()
    # Those of the notes that say why an added method gave no result.
    failures: tuple[str, ...] = ()
    # What the audit of the data found.
    warnings: tuple[Finding, ...] = ()
    # When there is nothing to train on: what to do about it.
    hint: str = ""
    # The data that it was computed from.
    origins: tuple[Origin, ...] = ()
    # By its key, the result so far of each analysis that is asked for.
    analyses: Mapping[str, Any] = field(default_factory=dict)
    # The keys of those that are finished, and the arrays of the finished main fits.
    finished: frozenset[str] = frozenset()
    trained: Results = field(default_factory=dict)

    def preview(self, spec: SpecT) -> Self:
        """What to show until the run of `spec` reports. It runs in the window's thread."""
        return replace(self, final=False)

    def for_other(self, spec: SpecT) -> Self:
        """These pictures in place of those of other settings. They have nothing to save."""
        return replace(self, spec=spec, final=False, finished=frozenset(), trained={})

    def results(self) -> Results:
        """What `Study.restore` needs to show this again without training."""
        results = dict(self.trained)
        for key, result in self.analyses.items():
            if key in self.finished and not result.failure:
                results |= named(key, result.to_arrays())
        return results


T = TypeVar("T")
SnapshotT = TypeVar("SnapshotT", bound=Snapshot)  # type: ignore[type-arg]


class Monitor(Generic[T]):
    """What a study calls to show its results. Every call may raise Cancelled.

    This one only keeps the last snapshot, which is all that a script needs.
    """

    # The keys of the analyses and compared methods that are needed. Others may be left out.
    only: Collection[str] | None = None

    def __init__(self, only: Collection[str] | None = None) -> None:
        self.latest: T | None = None
        self.only = only

    @property
    def held(self) -> bool:
        """The run is paused or slowed, so each snapshot will be looked at closely."""
        return False

    def __call__(self, snapshot: T) -> None:
        """Show a snapshot now."""
        self.latest = snapshot

    def step(self, make_snapshot: Callable[[], T], *, optimiser: bool = True) -> None:
        """Mark the end of a step: the run pauses here, and is shown when due.

        Slow motion waits only after the steps of an `optimiser`, which show something moving.
        """
        checkpoint()


class Study(ABC, Generic[SpecT, SnapshotT]):
    """Computes snapshots, and keeps between runs whatever a new Spec leaves valid.

    A final snapshot depends on its Spec alone, never on the Specs that came before.
    """

    def __init__(self) -> None:
        # The analyses that outlast a task.
        self.lasting: Memo[Job[Any]] = Memo(KEPT_LASTING, on_drop=Job.stop)
        self._saved: tuple[SpecT, Results] | None = None

    @abstractmethod
    def run(self, spec: SpecT, monitor: Monitor[SnapshotT]) -> None:
        """Work until a final snapshot is reported. Bad input raises UserError."""

    def forget(self) -> None:
        """Drop what was read and trained, so that the next run begins from the files."""
        self.lasting.clear()
        self._saved = None

    def restore(self, spec: SpecT, results: Results) -> None:
        """Take saved results, so that runs of `spec` need not train."""
        self.forget()
        self._saved = spec, results

    def saved_for(self, spec: SpecT) -> Results:
        return self._saved[1] if self._saved is not None and self._saved[0] == spec else {}

    def compute(self, spec: SpecT, monitor: Monitor[SnapshotT] | None = None) -> SnapshotT:
        """Run to the end in this thread, and return the final snapshot."""
        monitor = monitor or Monitor()
        self.run(spec, monitor)
        assert monitor.latest is not None
        return monitor.latest


class Run(ABC, Generic[SpecT, SnapshotT]):
    """One Spec's work on one task. A workspace trains the main fits, and this runs the analyses."""

    def __init__(
        self,
        study: Study[SpecT, SnapshotT],
        spec: SpecT,
        store: FitStore,
        analyses: Sequence[Analysis[Any]],
        saved: Results,
    ) -> None:
        """`saved` must belong to this Spec and this data."""
        self.study, self.spec, self.store, self.saved = study, spec, store, saved
        self.analyses = {analysis.key: analysis for analysis in analyses}
        self.jobs: dict[str, Job[Any]] = {}

    @abstractmethod
    def train(self, monitor: Monitor[SnapshotT]) -> None:
        """Train the main fits, and show them as they go."""

    @abstractmethod
    def main_snapshot(self, results: Mapping[str, Result]) -> SnapshotT:
        """The main fits as they stand. `results` are those of the analyses."""

    def finish(self, monitor: Monitor[SnapshotT]) -> None:
        try:
            self.train(monitor)
            waiting = [each for each in self.wanted() if not self.job(each.key).done]
            if monitor.only is not None:
                waiting = [each for each in waiting if each.key in monitor.only]
            if waiting:
                # The finished fits must not wait for the first slice of an analysis.
                monitor(self.snapshot())
            groups = [[each] for each in waiting if not each.takes_turns]
            groups.append([each for each in waiting if each.takes_turns])
            shown: Memo[SnapshotT] = Memo()

            def latest() -> SnapshotT:
                """The same one while nothing is new, so that the window need not draw again."""
                state = tuple((job.value, job.done) for job in self.jobs.values())
                return shown.get(state, self.snapshot)

            for done, group in enumerate(groups):
                for _ in zip_longest(*(self.complete(a.key, done, len(waiting)) for a in group)):
                    monitor.step(latest, optimiser=False)
            monitor(replace(self.snapshot(), final=True))
        finally:
            for key, job in self.jobs.items():
                if self.analyses[key].depends_on is None:
                    job.stop()

    def wanted(self) -> list[Analysis[Any]]:
        return [each for each in self.analyses.values() if each.is_wanted(self)]

    def job(self, key: str) -> Job[Any]:
        """That of an analysis: from an earlier run, from the study file, or new."""
        if key not in self.jobs:
            analysis = self.analyses[key]
            begin = partial(self._begin, analysis)
            if analysis.depends_on is None:
                self.jobs[key] = begin()
            elif analysis.outlasts_task:
                self.jobs[key] = self.study.lasting.get(analysis.depends_on(self), begin)
            else:
                self.jobs[key] = self.store.jobs.get((key, analysis.depends_on(self)), begin)
        return self.jobs[key]

    def complete(self, key: str, done: int = 0, total: int = 0) -> Iterator[None]:
        """Run an analysis to its end, after `done` others. Yields after each slice of work."""
        analysis, job = self.analyses[key], self.job(key)
        if not job.done:
            checkpoint(analysis.doing, done, total)
            self.store.take_up(key, job)
        return job.finish(partial(analysis.run, self))

    def follow(self, step: object) -> None:
        """Tell the analyses of a step that a main fit has taken."""
        for analysis in self.analyses.values():
            if analysis.follow is not None and analysis.is_wanted(self):
                job = self.job(analysis.key)
                if not job.done:
                    job.value = analysis.follow(self, job.value, step)

    def snapshot(self) -> SnapshotT:
        jobs = {each.key: self.job(each.key) for each in self.wanted()}
        results = {key: job.value for key, job in jobs.items()}
        main = self.main_snapshot(results)
        notes = [note for result in results.values() for note in result.notes]
        failures = [result.failure for result in results.values() if result.failure]
        return replace(
            main,
            analyses=results,
            finished=frozenset(key for key, job in jobs.items() if job.done),
            notes=(*main.notes, *notes, *failures),
            failures=(*main.failures, *failures),
        )

    def _begin(self, analysis: Analysis[Any]) -> Job[Any]:
        start, saved = analysis.start(self), part_of(self.saved, analysis.key)
        if saved and analysis.restore is not None:
            with suppress(Damaged):
                return Job(analysis.restore(self, start, saved), done=True)
        return Job(start)
