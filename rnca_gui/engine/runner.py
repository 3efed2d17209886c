"""The worker that runs a study, and can pause it, step it or slow it down."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, Generic

from rnca_gui.checkpoint import checkpoint
from rnca_gui.engine.codec import Results
from rnca_gui.engine.study import Monitor, SnapshotT, Study
from rnca_gui.engine.worker import Worker, WorkerJob
from rnca_gui.settings import SpecT

FRAME_SECONDS = 1 / 30
# The worker waits while the window paints, so growing curves are shown less often.
CURVE_FRAME_SECONDS = 0.1
# Making snapshots may take this share of the worker's time; costly ones are made less often.
SNAPSHOT_SHARE = 0.25


class Runner(Worker[SnapshotT], Generic[SpecT, SnapshotT]):
    """The study is built in the worker's thread, so that its imports do not stall the window."""

    keeps_thread = True

    def __init__(self, make_study: Callable[[], Study[SpecT, SnapshotT]]) -> None:
        super().__init__("study")
        self.paused = False
        # The least time between optimiser steps, for slow motion.
        self.step_seconds = 0.0
        self._make_study = make_study
        self._study: Study[SpecT, SnapshotT] | None = None
        self._steps_allowed = 0
        self._must_forget = False

    def submit(self, spec: SpecT, *, restart: bool = False, results: Results | None = None) -> None:
        """Cancel the current run and begin this one, from saved `results` if there are any."""
        with self._changed:
            self._must_forget |= restart
            self._steps_allowed = 0
            shown = self.status.snapshot
            job = _StudyJob(self, partial(self._run, spec, results))
            self._begin(job, None if shown is None else shown.preview(spec))

    def set_paused(self, paused: bool) -> None:
        with self._changed:
            self.paused = paused
            self._steps_allowed = 0
            self._changed.notify_all()

    def step(self) -> None:
        """Pause if running; if paused, let the optimiser take one step."""
        with self._changed:
            self._steps_allowed += self.paused
            self.paused = True
            self._changed.notify_all()

    def close(self, timeout: float | None = 10.0) -> None:
        super().close(timeout)
        # Its data is freed now, although the window may still refer to the runner.
        self._study = None

    def _run(self, spec: SpecT, results: Results | None, monitor: Monitor[SnapshotT]) -> None:
        study = self._study = self._study or self._make_study()
        with self._changed:
            # A replaced run must leave the restart to the run that asked for it.
            if monitor is not self._job:
                return
            forget, self._must_forget = self._must_forget, False
        if forget:
            study.forget()
        if results is not None:
            study.restore(spec, results)
        study.run(spec, monitor)


class _StudyJob(WorkerJob[SnapshotT]):
    def __init__(
        self, runner: Runner[Any, SnapshotT], work: Callable[[Monitor[SnapshotT]], object]
    ) -> None:
        super().__init__(runner, work)
        self._runner = runner
        self._snapshot_due = 0.0
        self._last_step = time.monotonic()

    @property
    def held(self) -> bool:
        return self._runner.paused or self._runner.step_seconds > 0

    def step(self, make_snapshot: Callable[[], SnapshotT], *, optimiser: bool = True) -> None:
        runner = self._runner
        checkpoint()
        started = time.monotonic()
        held = runner.paused or (optimiser and runner.step_seconds > 0)
        if held or started >= self._snapshot_due:
            self(make_snapshot())
            cost = time.monotonic() - started
            frame = FRAME_SECONDS if optimiser else CURVE_FRAME_SECONDS
            self._snapshot_due = started + max(frame, min(cost / SNAPSHOT_SHARE, cost + 1))
        if held:
            self._hold()

    def _hold(self) -> None:
        runner = self._runner
        with runner._changed:
            rest = self._last_step + runner.step_seconds - time.monotonic()
            runner._changed.wait_for(lambda: not self.wanted or runner.paused, rest)
            runner._changed.wait_for(
                lambda: not self.wanted or not runner.paused or runner._steps_allowed
            )
            self._raise_if_unwanted()
            runner._steps_allowed = max(0, runner._steps_allowed - 1)
        self._last_step = time.monotonic()
