"""Lets the window finish a frame before the workers go on.

One frame calls from Qt into Python hundreds of times, and each call would wait for a busy worker
to hand back Python's lock. With the workers held, a frame takes a fraction of the time.
"""

import threading
import time

# A claim that is never given back ends by itself.
LONGEST_SECONDS = 0.05

_free = threading.Event()
_free.set()
_deadline = 0.0


def claim(seconds: float = LONGEST_SECONDS) -> None:
    global _deadline
    _deadline = max(0.0 if _free.is_set() else _deadline, time.monotonic() + seconds)
    _free.clear()


def give_back() -> None:
    _free.set()


def give_way() -> None:
    """Called by a worker between two pieces of its work."""
    if not _free.is_set() and (left := _deadline - time.monotonic()) > 0:
        _free.wait(left)
