"""Work on files that the user must wait for, without the window freezing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QProgressBar, QProgressDialog, QWidget

from rnca_gui.data.dataset import Progress
from rnca_gui.studies.study import Cancelled
from rnca_gui.ui.theme import scaled
from rnca_gui.ui.widgets.text import label

T = TypeVar("T")

# Most work is over before a dialog would be worth showing.
UNSEEN_SECONDS = 0.2
POLL_MILLISECONDS = 40
BAR_STEPS = 1000


def wait_for(parent: QWidget, title: str, work: Callable[[Progress], T]) -> T:
    """The result of `work`, done in another thread. Raises Cancelled if the user cancels."""
    latest, cancelled = (title, 0, 0), False

    def progress(text: str, done: int, total: int) -> None:
        nonlocal latest
        if cancelled:
            raise Cancelled
        latest = (text, done, total)

    def look() -> None:
        text, done, total = latest
        dialog.setLabelText(f"{text}…")
        dialog.setMaximum(BAR_STEPS if total else 0)
        bar.setValue(BAR_STEPS * done // max(total, 1))
        if future.done():
            dialog.accept()

    with ThreadPoolExecutor(1, "files") as pool:
        future = pool.submit(work, progress)
        if not wait([future], UNSEEN_SECONDS).done:
            dialog, bar = QProgressDialog(parent), QProgressBar()
            dialog.setWindowTitle(title)
            dialog.setLabel(label(f"{title}…"))
            bar.setTextVisible(False)
            dialog.setBar(bar)
            dialog.setMinimumWidth(scaled(380))
            dialog.canceled.connect(dialog.reject)
            timer = QTimer(dialog)
            timer.timeout.connect(look)
            timer.start(POLL_MILLISECONDS)
            dialog.exec()
            cancelled = True
            timer.stop()
            dialog.reset()
            dialog.deleteLater()
    return future.result()
