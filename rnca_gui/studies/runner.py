"""Runs a study in a background thread. The newest Spec wins, and nothing queues up."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

from rnca_gui.settings import SpecT
from rnca_gui.studies import paint_priority
from rnca_gui.studies.study import Cancelled, Monitor, Results, SnapshotT, Study

FRAME_SECONDS = 1 / 30
# Making snapshots may take this share of the worker's time; costly ones come at a slower beat.
SNAPSHOT_SHARE = 0.25


@dataclass(frozen=True)
class Status(Generic[SnapshotT]):
    """The slot that the worker overwrites and the window reads."""

    snapshot: SnapshotT | None = None
    busy: bool = False
    text: str = ""
    done: int = 0
    total: int = 0
    error: Exception | None = None


@dataclass(eq=False)
class _Job(Generic[SpecT]):
    spec: SpecT
    forget: bool
    results: Results | None


class Runner(Generic[SpecT, SnapshotT]):
    """Owns one study and its thread. The study is built there, so slow imports stall no one."""

    def __init__(self, make_study: Callable[[], Study[SpecT, SnapshotT]]) -> None:
        self.status: Status[SnapshotT] = Status()
        self.paused = False
        # The least time between optimiser steps, for slow motion.
        self.step_seconds = 0.0
        self._make_study = make_study
        self._changed = threading.Condition()
        self._job: _Job[SpecT] | None = None
        self._steps_allowed = 0
        self._closed = False
        self._thread: threading.Thread | None = None

    def submit(self, spec: SpecT, *, restart: bool = False, results: Results | None = None) -> None:
        """Cancel the current run and begin this one, from saved `results` if there are any."""
        with self._changed:
            if self._closed:
                return
            waiting = self._job
            if waiting is not None:
                restart = restart or waiting.forget
            self._job = _Job(spec, restart, results)
            self._steps_allowed = 0
            shown = self.status.snapshot
            self.status = Status(None if shown is None else shown.preview(spec), busy=True)
            self._changed.notify_all()
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="study", daemon=True)
                self._thread.start()

    def cancel(self) -> None:
        """Stop the current run, and keep what it has shown."""
        with self._changed:
            self._job = None
            self.status = Status(self.status.snapshot)
            self._changed.notify_all()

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

    def wait(self, timeout: float | None = None) -> bool:
        """Block until the current run has ended, and return whether it has."""
        with self._changed:
            return self._changed.wait_for(lambda: not self.status.busy, timeout)

    def close(self, timeout: float | None = 10.0) -> None:
        """Cancel, and wait for the thread to end."""
        with self._changed:
            self._closed = True
        self.cancel()
        if self._thread is not None:
            self._thread.join(timeout)

    def _work(self) -> None:
        study: Study[SpecT, SnapshotT] | None = None
        while (job := self._next_job()) is not None:
            error = None
            paint_priority.give_way()
            try:
                study = study or self._make_study()
                if job.forget:
                    study.forget()
                    job.forget = False
                if job.results is not None:
                    study.restore(job.spec, job.results)
                study.run(job.spec, _LiveMonitor(self, job))
            except Cancelled:
                continue
            except Exception as failure:
                error = failure
            with self._changed:
                if self._job is job:
                    self._job = None
                    self.status = Status(self.status.snapshot, error=error)
                    self._changed.notify_all()

    def _next_job(self) -> _Job[SpecT] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._job is not None)
            return None if self._closed else self._job


class _LiveMonitor(Monitor[SnapshotT], Generic[SpecT, SnapshotT]):
    """Writes to the runner's slot for as long as its job is the wanted one."""

    def __init__(self, runner: Runner[SpecT, SnapshotT], job: _Job[SpecT]) -> None:
        super().__init__()
        self._runner = runner
        self._job = job
        self._snapshot_due = 0.0
        self._last_step = time.monotonic()

    @property
    def held(self) -> bool:
        return self._runner.paused or self._runner.step_seconds > 0

    def check(self) -> None:
        paint_priority.give_way()
        self._raise_if_unwanted()

    def _raise_if_unwanted(self) -> None:
        if self._runner._job is not self._job:
            raise Cancelled

    def __call__(self, snapshot: SnapshotT) -> None:
        with self._runner._changed:
            self._raise_if_unwanted()
            self._runner.status = replace(self._runner.status, snapshot=snapshot)

    def progress(self, text: str, done: int = 0, total: int = 0) -> None:
        paint_priority.give_way()
        with self._runner._changed:
            self._raise_if_unwanted()
            self._runner.status = replace(self._runner.status, text=text, done=done, total=total)

    def step(self, make_snapshot: Callable[[], SnapshotT], *, optimiser: bool = True) -> None:
        runner = self._runner
        self.check()
        started = time.monotonic()
        held = runner.paused or (optimiser and runner.step_seconds > 0)
        if held or started >= self._snapshot_due:
            self(make_snapshot())
            cost = time.monotonic() - started
            self._snapshot_due = started + max(FRAME_SECONDS, min(cost / SNAPSHOT_SHARE, cost + 1))
        if held:
            self._hold()

    def _hold(self) -> None:
        runner = self._runner
        with runner._changed:
            rest = self._last_step + runner.step_seconds - time.monotonic()
            runner._changed.wait_for(lambda: runner._job is not self._job or runner.paused, rest)
            runner._changed.wait_for(
                lambda: runner._job is not self._job or not runner.paused or runner._steps_allowed
            )
            self._raise_if_unwanted()
            runner._steps_allowed = max(0, runner._steps_allowed - 1)
        self._last_step = time.monotonic()
