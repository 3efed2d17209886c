"""Runs windows inside another program: a script, IPython or a notebook's kernel."""

import signal
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import cache
from types import TracebackType
from typing import Any

from PyQt6.QtCore import QEvent, QEventLoop, QTimer
from PyQt6.QtWidgets import QApplication

from rnca_gui.paths import APP_NAME
from rnca_gui.ui.app.faults import explain
from rnca_gui.ui.shell.window import Window

_POLL_MILLISECONDS = 20


@cache
def application() -> QApplication:
    """The host's own, or else a new one that lasts until the process ends."""
    found = QApplication.instance()
    return found if isinstance(found, QApplication) else QApplication([APP_NAME])


def has_prompt() -> bool:
    """Whether someone can type the next command."""
    if (shell := _ipython()) is not None:
        # `ipython script.py` ends with the script.
        return bool(getattr(shell.parent, "interact", True))
    return hasattr(sys, "ps1") or bool(sys.flags.interactive)


def run_between_commands() -> None:
    """Have IPython run Qt's events while it waits. At Python's own prompt, PyQt does so itself."""
    if (shell := _ipython()) is None:
        return
    active = getattr(shell, "active_eventloop", None)
    if not active:
        shell.enable_gui("qt")
    elif not active.startswith(("qt", "osx")):
        warnings.warn(
            f"IPython is running the event loop of {active}, so the window cannot answer. Run "
            "%gui and then %gui qt, or pass block=True.",
            stacklevel=4,
        )


def _ipython() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def run_until(done: Callable[[], bool], *, as_main_loop: bool = False) -> None:
    """Keep the windows alive meanwhile. Ctrl+C raises KeyboardInterrupt here, and not in a slot.

    A main loop also ends when the application is told to quit.
    """
    if done():
        return
    thread = application().thread()
    as_main_loop = as_main_loop and thread is not None and thread.loopLevel() == 0
    loop: Any = application() if as_main_loop else QEventLoop()
    interrupts: list[int] = []
    # Python handles signals only while it runs, which this timer sees to.
    timer = QTimer()
    timer.timeout.connect(lambda: loop.exit() if interrupts or done() else None)
    timer.start(_POLL_MILLISECONDS)
    before = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        loop.exec()
    finally:
        timer.stop()
        if as_main_loop:
            # Closing the last window posts a request to quit, and the timer may end the loop
            # first. Delivered later, it would make the host's dialogs and loops return at once.
            QApplication.removePostedEvents(application(), QEvent.Type.Quit)
        signal.signal(signal.SIGINT, signal.SIG_DFL if before is None else before)
    if interrupts:
        raise KeyboardInterrupt


class Guests:
    """The open windows. What they change in the host is put back when the last one closes."""

    def __init__(self) -> None:
        self.windows: list[Window] = []
        self._hook, self._interval = sys.excepthook, sys.getswitchinterval()

    def add(self, build: Callable[[], Window]) -> Window:
        if not self.windows:
            self._interval = sys.getswitchinterval()
        self.windows.append(window := build())
        if sys.excepthook != self._report:
            # With Python's own hook, PyQt would end the process at an exception in a slot.
            self._hook, sys.excepthook = sys.excepthook, self._report
        window.closed.connect(lambda: self._remove(window))
        return window

    def close_all(self) -> None:
        for window in self.windows[:]:
            window.close_guards.clear()
            window.close()

    def _remove(self, window: Window) -> None:
        self.windows = [each for each in self.windows if each is not window]
        if not self.windows:
            sys.setswitchinterval(self._interval)
            if sys.excepthook == self._report:
                sys.excepthook = self._hook

    def _report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """An exception that began in one of the windows is shown there; any other is the host's."""
        outermost = next((frame for frame, _ in traceback.walk_tb(trace)), None)
        ours = outermost and outermost.f_globals.get("__name__", "").startswith("rnca_gui.")
        if ours and self.windows and isinstance(error, Exception):
            active = [each for each in self.windows if each.isActiveWindow()]
            (active or self.windows)[-1].say(explain(error))
        else:
            self._hook(kind, error, trace)
