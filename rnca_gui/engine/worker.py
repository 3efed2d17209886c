"""Work in a background thread. The newest request cancels the one before, and none queue up."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from rnca_gui.checkpoint import Cancelled, watching
from rnca_gui.engine import paint_priority
from rnca_gui.engine.study import Monitor

T = TypeVar("T")


@dataclass(frozen=True)
class Status(Generic[T]):
    """The slot that the worker overwrites and the window reads."""

    snapshot: T | None = None
    busy: bool = False
    text: str = ""
    done: int = 0
    total: int = 0
    error: Exception | None = None


class Worker(Generic[T]):
    # Whether the thread waits for more work until `close`. Otherwise it ends when it is idle.
    keeps_thread = False

    def __init__(self, name: str) -> None:
        self.status: Status[T] = Status()
        self._name = name
        self._changed = threading.Condition()
        self._job: WorkerJob[T] | None = None
        self._closed = self._working = False
        self._thread: threading.Thread | None = None

    def start(self, work: Callable[[Monitor[T]], object]) -> None:
        """Cancel the current work, and begin this. It reports through the monitor that it gets."""
        self._begin(WorkerJob(self, work), None)

    def cancel(self) -> None:
        """Stop the current work, and keep what it has shown."""
        with self._changed:
            self._job = None
            self.status = Status(self.status.snapshot)
            self._changed.notify_all()

    def wait(self, timeout: float | None = None) -> bool:
        """Block until the current work has ended, and return whether it has."""
        with self._changed:
            return self._changed.wait_for(lambda: not self.status.busy, timeout)

    def close(self, timeout: float | None = 10.0) -> None:
        """Cancel, and wait for the thread to end."""
        with self._changed:
            self._closed = True
        self.cancel()
        if self._thread is not None:
            self._thread.join(timeout)

    def _begin(self, job: "WorkerJob[T]", shown: T | None) -> None:
        with self._changed:
            if self._closed:
                return
            self._job, self.status = job, Status(shown, busy=True)
            self._changed.notify_all()
            if not self._working:
                self._working = True
                self._thread = threading.Thread(target=self._work, name=self._name, daemon=True)
                self._thread.start()

    def _work(self) -> None:
        while (job := self._next_job()) is not None:
            error = None
            paint_priority.give_way()
            try:
                with watching(job.watch):
                    job.work(job)
            except Cancelled:
                continue
            except Exception as failure:
                error = failure
            with self._changed:
                if self._job is job:
                    self._job = None
                    self.status = Status(self.status.snapshot, error=error)
                    self._changed.notify_all()

    def _next_job(self) -> "WorkerJob[T] | None":
        with self._changed:
            if self.keeps_thread:
                self._changed.wait_for(lambda: self._closed or self._job is not None)
            job = None if self._closed else self._job
            self._working = job is not None
            return job


class WorkerJob(Monitor[T]):
    """Writes to the worker's slot for as long as it is the newest request."""

    def __init__(self, worker: Worker[T], work: Callable[[Monitor[T]], object]) -> None:
        super().__init__()
        self._worker, self.work = worker, work

    @property
    def wanted(self) -> bool:
        return self._worker._job is self

    def __call__(self, snapshot: T) -> None:
        with self._worker._changed:
            self._raise_if_unwanted()
            self._worker.status = replace(self._worker.status, snapshot=snapshot)

    def watch(self, text: str, done: float, total: int) -> None:
        paint_priority.give_way()
        self._raise_if_unwanted()
        if text:
            with self._worker._changed:
                self._raise_if_unwanted()
                status = self._worker.status
                self._worker.status = replace(status, text=text, done=round(done), total=total)

    def _raise_if_unwanted(self) -> None:
        if not self.wanted:
            raise Cancelled
