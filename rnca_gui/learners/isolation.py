"""Runs an added method's work so that it can neither fail nor hold up the rest of a study."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, TypeVar

from rnca_gui.checkpoint import Cancelled, checkpoint, watching
from rnca_gui.errors import UserError
from rnca_gui.learners.registry import is_allowed, is_own, method_info

T = TypeVar("T")
# Other code cannot be stopped, so a fit that was replaced runs on. While a method has this many
# threads, its next fit waits for one of them to end.
MOST_THREADS = 3
_POLL_SECONDS = 0.02
# How long one method is waited for before the next gets its turn.
_TURN_SECONDS = 0.3
_threads = defaultdict[str, threading.Semaphore](lambda: threading.Semaphore(MOST_THREADS))


class MethodFailed(UserError):
    """An added method gave no result. The study says so in a note, and goes on."""


def failures_ignored(method: str) -> AbstractContextManager[None]:
    """For using a trained model outside a study. Only the user's own method may fail."""
    return suppress(Exception, SystemExit) if is_own(method) else nullcontext()


class IsolatedWork:
    """Each method's latest piece of work, in a thread that a cancelled run leaves behind."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Hashable, Future[Any] | None]] = {}

    def run(
        self, method: str, key: Hashable, work: Callable[[], T], doing: str = ""
    ) -> Generator[None, None, T]:
        """Wait for `work`, and yield whenever another method should get a turn.

        Asked again with the same key, it waits for the same thread. The work is cancelled once it
        has been replaced. `doing` is shown as the progress meanwhile.
        """
        key = (key, is_allowed(method))
        latest, future = self._latest.get(method, (None, None))
        if future is None or latest != key:
            self._latest[method] = key, None
            yield from _until(lambda: _threads[method].acquire(timeout=_POLL_SECONDS), doing)
            future = self._start(method, key, work)
        yield from _until(lambda: wait([future], _POLL_SECONDS).done, doing)
        value: T = future.result()
        return value

    def _start(self, method: str, key: Hashable, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._latest[method] = key, future

        def still_wanted(*_: object) -> None:
            if self._latest[method][1] is not future:
                raise Cancelled

        def run() -> None:
            try:
                with watching(still_wanted):
                    future.set_result(work())
            except BaseException as error:  # The user's code may even call sys.exit.
                kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
                cause = " ".join(f"{kind}{error}".split())[:300]
                title = method_info(method).title
                future.set_exception(MethodFailed(f"{title} gave no result. {cause}"))
            finally:
                _threads[method].release()

        # A daemon, so that it does not keep the program from ending.
        threading.Thread(target=run, name="added-method", daemon=True).start()
        return future


def _until(ready: Callable[[], object], doing: str) -> Iterator[None]:
    started = time.monotonic()
    while not ready():
        checkpoint(doing)
        if time.monotonic() - started > _TURN_SECONDS:
            yield
            started = time.monotonic()
