"""Console helpers for both commands. Keep imports light: the window loads this at startup."""

import errno
import io
import logging
import os
import sys

USER_MISTAKE = 2


def prepare_streams() -> None:
    """Make printing safe where there is no console, or its encoding has no λ."""
    # On Windows, files and pipes default to a legacy code page; consoles already use Unicode.
    unicode = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, stream := io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8"))
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if unicode else None, errors="backslashreplace")
    # With a read-only home folder, matplotlib warns that it uses a temporary font cache.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)


def is_closed_pipe(error: BaseException) -> bool:
    """Whether the reader, such as `head`, closed the pipe. Windows reports this as EINVAL."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)
