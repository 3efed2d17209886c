"""Asks for zoomed maps, and for the neighbours of the pointer, away from the window's thread."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QObject

from rnca_gui.engine.worker import Worker
from rnca_gui.studies.boundaries.probing import Prober, ProbeRequest, ProbeResult
from rnca_gui.ui.widgets.signals import timer

POLL_MILLISECONDS = 10


class ProbeWorker(Worker[ProbeResult]):
    """`answered` is called with each new `result`, and `failed` with an error."""

    def __init__(
        self, owner: QObject, answered: Callable[[], None], failed: Callable[[Exception], None]
    ) -> None:
        super().__init__("probe")
        self.result: ProbeResult | None = None
        self._answered, self._failed = answered, failed
        self._prober = Prober()
        self._asked: ProbeRequest | None = None
        self._timer = timer(owner, self._poll, POLL_MILLISECONDS)

    def ask(self, request: ProbeRequest | None) -> None:
        """None: nothing is wanted any more."""
        if request is None:
            self.cancel()
            self._asked = self.result = None
            return
        # A moving pointer would cancel every request before its first picture.
        answered = self.result is not None and self.result.request is self._asked
        if request != self._asked and (answered or not self.status.busy):
            self._asked = request
            self.start(partial(self._prober.run, request))
            self._timer.start()

    def _poll(self) -> None:
        status = self.status
        result = status.snapshot
        if not status.busy:
            self._timer.stop()
        if status.error is not None:
            self._failed(status.error)
        if result is not None and result is not self.result and result.request is self._asked:
            self.result = result
            self._answered()
