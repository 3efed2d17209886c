"""Console helpers for both commands. Keep imports light: the window loads this at startup."""

import errno
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

USER_MISTAKE = 2
INTERRUPTED = 130


@contextmanager
def exit_on_interrupt() -> Iterator[None]:
    """Make Ctrl+C end the process at once, for start-up, when there is nothing to tidy.

    A `KeyboardInterrupt` would not do: an extension module that is being imported turns it into an
    `ImportError`, and Qt prints it and carries on.
    """
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def repeat_lost_interrupts() -> None:
    """Python prints and ignores a Ctrl+C that lands in a callback of numba's compiler."""
    report = sys.unraisablehook

    def handle(lost: "sys.UnraisableHookArgs") -> None:
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        else:
            report(lost)

    sys.unraisablehook = handle


def prepare_streams() -> None:
    """Make printing safe where there is no console, or its encoding has no λ."""
    import logging

    # On Windows, files and pipes default to a legacy code page; consoles already use Unicode.
    unicode = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            stream = io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8")
            setattr(sys, name, stream)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if unicode else None, errors="backslashreplace")
    # With a read-only home folder, matplotlib warns that it uses a temporary font cache.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)


def is_closed_pipe(error: BaseException) -> bool:
    """Whether the reader, such as `head`, closed the pipe. Windows reports this as EINVAL."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)
