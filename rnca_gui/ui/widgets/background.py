"""Work outside the window's thread: jobs with progress and a way to cancel, and pictures."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar, cast

from PyQt6.QtCore import QEventLoop
from PyQt6.QtWidgets import QProgressBar, QProgressDialog, QWidget

from rnca_gui.checkpoint import Cancelled, watching
from rnca_gui.engine.worker import Worker
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.text import label
from rnca_gui.ui.widgets.theme import scaled

T = TypeVar("T")
# Most work is over before a dialog would be worth showing.
UNSEEN_SECONDS = 0.2
POLL_MILLISECONDS = 40
BAR_STEPS = 1000
PICTURE_POLL_MILLISECONDS = 8


def progress_bar(name: str = "Progress") -> QProgressBar:
    made = QProgressBar()
    made.setTextVisible(False)
    made.setAccessibleName(name)
    return made


class BackgroundJob(threading.Thread, Generic[T]):
    """Starts at once. It watches the checkpoints of `work`."""

    def __init__(self, text: str, work: Callable[[], T]) -> None:
        super().__init__(name="job")
        self.text, self.wanted = text, True
        self._share: float | None = None
        self._work = work
        self._failure: BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            with watching(self._watch):
                self._outcome = self._work()
        except (Cancelled, Exception) as failure:
            self._failure = failure

    def _watch(self, text: str, done: float, total: int) -> None:
        # The main thread ends without closing the window only when the program is dying.
        if not self.wanted or not threading.main_thread().is_alive():
            raise Cancelled
        if text:
            self.text, self._share = text, done / total if total else None

    def show_on(self, bar: QProgressBar) -> None:
        share = self._share
        bar.setRange(0, 0 if share is None else BAR_STEPS)
        bar.setValue(round(BAR_STEPS * (share or 0)))

    def result(self) -> T:
        """Waits for the work to end, and raises what it raised."""
        self.join()
        if self._failure is not None:
            raise self._failure
        return self._outcome


def wait_for(parent: QWidget, title: str, work: Callable[[], T]) -> T:
    """The result of `work`, with a dialog if it takes long. Raises Cancelled if it is cancelled."""

    def look() -> None:
        dialog.setLabelText(f"{job.text}…")
        job.show_on(bar)
        if not job.is_alive():
            loop.quit()

    job: BackgroundJob[T] = BackgroundJob(title, work)
    job.join(UNSEEN_SECONDS)
    if job.is_alive():
        dialog, bar = QProgressDialog(parent), progress_bar()
        dialog.setWindowTitle(title)
        dialog.setLabel(label(f"{title}…"))
        dialog.setBar(bar)
        dialog.setMinimumWidth(scaled(380))
        # It stays modal until the wait is over, so that no click slips in at the end.
        loop = QEventLoop(dialog)
        dialog.canceled.connect(loop.quit)
        dialog.rejected.connect(loop.quit)
        polling = timer(dialog, look)
        polling.start(POLL_MILLISECONDS)
        dialog.setModal(True)
        dialog.show()
        loop.exec()
        job.wanted = False
        polling.stop()
        dialog.reset()
        dialog.deleteLater()
    return job.result()


class LatestWorker(Generic[T]):
    """For pictures: the running request finishes, so that a drag shows results as it goes.

    `deliver` is called on the window's thread, and an error of the work is raised there.
    """

    def __init__(self, owner: QWidget, deliver: Callable[[T], None]) -> None:
        self._deliver = deliver
        self._worker: Worker[T] = Worker("latest-worker")
        self._next: Callable[[], T] | None = None
        self._timer = timer(owner, self._poll, PICTURE_POLL_MILLISECONDS)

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
        status = self._worker.status
        if not status.busy:
            self._start_next()
            if status.error is not None:
                raise status.error
            self._deliver(cast(T, status.snapshot))
