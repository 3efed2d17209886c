"""Work that is too slow for the window's thread. Only the newest request waits."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QWidget

T = TypeVar("T")
POLL_MILLISECONDS = 8


class LatestWorker(Generic[T]):
    """`deliver` is called on the window's thread, and an error of the work is raised there."""

    def __init__(self, owner: QWidget, deliver: Callable[[T], None]) -> None:
        self._deliver = deliver
        self._running: Future[T] | None = None
        self._next: Callable[[], T] | None = None
        self._timer = QTimer(owner)  # type: ignore[arg-type, unused-ignore]
        self._timer.setInterval(POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def ask(self, work: Callable[[], T]) -> None:
        self._next = work
        if self._running is None:
            self._start_next()

    def cancel(self) -> None:
        self._running = self._next = None
        self._timer.stop()

    def _start_next(self) -> None:
        work, self._next = self._next, None
        if work is None:
            self.cancel()
        else:
            # The thread ends with its work, so none outlives the window.
            worker = ThreadPoolExecutor(1, "latest-worker")
            self._running = worker.submit(work)
            worker.shutdown(wait=False)
            self._timer.start()

    def _poll(self) -> None:
        if (finished := self._running) is not None and finished.done():
            self._start_next()
            self._deliver(finished.result())
