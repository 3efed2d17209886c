"""Pauses the workers while the window paints a frame.

A frame calls from Qt into Python hundreds of times, and each call would wait for a busy worker to
release the GIL. With the workers paused, a frame takes a fraction of the time.
"""

import threading
import time

# A claim that is never released expires after this time.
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
