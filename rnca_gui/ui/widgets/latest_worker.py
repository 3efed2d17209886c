"""A Worker for pictures: the running request finishes, so that a drag shows results as it goes."""

from collections.abc import Callable
from typing import Generic, TypeVar, cast

from PyQt6.QtWidgets import QWidget

from rnca_gui.engine.worker import Worker
from rnca_gui.ui.widgets.signals import timer

T = TypeVar("T")
POLL_MILLISECONDS = 8


class LatestWorker(Generic[T]):
    """`deliver` is called on the window's thread, and an error of the work is raised there."""

    def __init__(self, owner: QWidget, deliver: Callable[[T], None]) -> None:
        self._deliver = deliver
        self._worker: Worker[T] = Worker("latest-worker")
        self._next: Callable[[], T] | None = None
        self._timer = timer(owner, self._poll, POLL_MILLISECONDS)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def ask(self, work: Callable[[], T]) -> None:
        self._next = work
        if not self.busy:
            self._start_next()

    def cancel(self) -> None:
        self._next = None
        self._worker.cancel()
        self._timer.stop()

    def _start_next(self) -> None:
        work, self._next = self._next, None
        if work is None:
            self.cancel()
        else:
            self._worker.start(lambda monitor: monitor(work()))
            self._timer.start()

    def _poll(self) -> None:
        if not (status := self._worker.status).busy:
            self._start_next()
            if status.error is not None:
                raise status.error
            self._deliver(cast(T, status.snapshot))
