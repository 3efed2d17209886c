"""Progress and cancelling. Long work calls `checkpoint`, and whoever started it is `watching`.

The watcher is a context variable. A thread that should report to the same one must be started with
a copy of the context. A generator reports to whoever advances it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Called with (what is being done, done, total). It cancels the work by raising.
Watcher = Callable[[str, int, int], object]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Cancelled(BaseException):
    """Ends work that is no longer wanted. Not an Exception, so no library swallows it."""


def checkpoint(text: str = "", done: int = 0, total: int = 0) -> None:
    """Raises if the work is cancelled. With a text, it also says how far the work has come.

    A total of 0 means that the length is unknown.
    """
    watcher = _watcher.get()
    if watcher is not None:
        watcher(text, done, total)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send this block's checkpoints to `watcher`. With None, nothing can cancel the block.

    Do not yield from a generator inside the block.
    """
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
