"""Runs an added method's work so that it can neither fail nor hold up the rest of a study."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from rnca_gui.errors import UserError
from rnca_gui.learners.permission import is_allowed
from rnca_gui.learners.registry import method_info
from rnca_gui.methods.threads import Check

T = TypeVar("T")
_POLL_SECONDS = 0.02
# How long one method is waited for before the next gets its turn.
_TURN_SECONDS = 0.3


class StillRunning(Exception):
    """The work goes on in its thread. Ask again later."""


def in_turn(methods: Iterable[str], finish: Callable[[str], object]) -> None:
    """Call `finish` for each method, and again later for those that raise StillRunning."""
    waiting = list(methods)
    while waiting:
        try:
            finish(method := waiting.pop(0))
        except StillRunning:
            waiting.append(method)


class MethodFailed(UserError):
    """An added method gave no result. The study says so in a note, and goes on."""


class IsolatedWork:
    """Each method's latest piece of work, in a thread that a cancelled run leaves behind."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Hashable, Future[Any]]] = {}

    def result(self, method: str, key: Hashable, work: Callable[[Check], T], check: Check) -> T:
        """Wait briefly for `work`. Asked again with the same key, it waits for the same thread.

        The check that `work` gets raises once it has been replaced.
        """
        key = (key, is_allowed(method))
        if method not in self._latest or self._latest[method][0] != key:
            self._start(method, key, work)
        future: Future[T] = self._latest[method][1]
        deadline = time.monotonic() + _TURN_SECONDS
        while not wait([future], _POLL_SECONDS).done:
            check()
            if time.monotonic() > deadline:
                raise StillRunning
        return future.result()

    def _start(self, method: str, key: Hashable, work: Callable[[Check], object]) -> None:
        future: Future[Any] = Future()
        self._latest[method] = key, future

        def still_wanted() -> None:
            if self._latest[method][1] is not future:
                raise UserError("It was replaced.")

        def run() -> None:
            try:
                future.set_result(work(still_wanted))
            except BaseException as error:  # The user's code may even call sys.exit.
                kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
                cause = " ".join(f"{kind}{error}".split())[:300]
                title = method_info(method).title
                future.set_exception(MethodFailed(f"{title} gave no result. {cause}"))

        # Other code cannot be stopped, so it must not keep the program from ending.
        threading.Thread(target=run, name="added-method", daemon=True).start()
