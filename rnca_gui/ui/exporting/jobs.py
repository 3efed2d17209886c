"""Exports run in threads of their own. A strip in the top bar shows the newest, and cancels it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QWidget

from rnca_gui.checkpoint import Cancelled
from rnca_gui.ui.app.faults import explain
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.widgets.asking import Role, ask
from rnca_gui.ui.widgets.background import POLL_MILLISECONDS, BackgroundJob
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import row
from rnca_gui.ui.widgets.progress import progress_bar
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.text import ElidedLabel
from rnca_gui.ui.widgets.theme import scaled

T = TypeVar("T")
MESSAGE_MILLISECONDS = 12_000
UNFINISHED = "An export is still running. If you quit now, it writes nothing."


class Jobs(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        # Each job, with what takes its outcome.
        self._running: dict[BackgroundJob[Any], Callable[[Any], None]] = {}
        self._saved: Path | None = None
        self.words = ElidedLabel(role="muted")
        self.bar = progress_bar("Progress of the export")
        self.bar.setFixedWidth(scaled(90))
        self.cancel = IconButton("close", "Cancel the export", "Stop this export.", self._cancel)
        self.open = IconButton("open-in-new", "Open", "Open what was just saved.", self._open)
        self.setLayout(row(None, self.words, self.bar, self.cancel, self.open))
        self.setContentsMargins(12, 0, 18, 0)
        self.hide()
        window.top_row.insertWidget(window.top_row.count() - 1, self)
        self._polling = timer(self, self._poll, POLL_MILLISECONDS)
        self._fading = timer(self, self.hide, once=True)
        window.close_guards.insert(0, self._may_close)
        window.closed.connect(self._shut_down)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(self, text: str, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """`then` gets the outcome in the window's thread. A failure is shown in its place."""
        self._running[BackgroundJob(text, work)] = then
        self._polling.start()
        self._poll()

    def tell(self, text: str, saved: Path | None = None) -> None:
        """Say for a while what was done, with a button that opens the `saved` file or folder."""
        self._saved = saved
        self._show(text, busy=False)
        self._fading.start(MESSAGE_MILLISECONDS)

    def _show(self, text: str, *, busy: bool) -> None:
        self.words.setText(text)
        self.bar.setVisible(busy)
        self.cancel.setVisible(busy)
        self.open.setVisible(not busy and self._saved is not None)
        self.show()

    def _poll(self) -> None:
        for job in [job for job in self._running if not job.is_alive()]:
            then = self._running.pop(job)
            try:
                then(job.result())
            except Cancelled:
                self.tell("The export was cancelled.")
            except Exception as failure:
                self.hide()
                self._window.say(explain(failure))
        if self._running:
            job = next(reversed(self._running))
            self._fading.stop()
            self._show(f"{job.text if job.wanted else 'Cancelling'}…", busy=True)
            job.show_on(self.bar)
        else:
            self._polling.stop()

    def _cancel(self) -> None:
        if self._running:
            next(reversed(self._running)).wanted = False

    def _open(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._saved))):
            self._window.say(f"No program was found that opens {self._saved}.")

    def _may_close(self) -> bool:
        if not any(job.wanted for job in self._running):
            return True
        answers = {"&Quit anyway": Role.DestructiveRole}
        return ask(self._window, "Unfinished export", UNFINISHED, answers) is not None

    def _shut_down(self) -> None:
        self._polling.stop()
        for job in self._running:
            job.wanted = False
        while self._running:
            self._running.popitem()[0].join()
