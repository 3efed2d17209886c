"""What both commands share. It is light, since the window waits for it."""

import io
import sys

USER_MISTAKE = 2


def tolerate_narrow_consoles() -> None:
    """A pipe on Windows may have an encoding without λ."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
