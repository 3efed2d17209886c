"""Turns exceptions into messages in the window. Left alone, one in a slot aborts the process."""

import sys
import traceback
from collections.abc import Callable
from types import TracebackType

from rnca_gui.errors import message_for


def explain(error: BaseException) -> str:
    """The words to show. A fault of ours also leaves its traceback on standard error."""
    message = message_for(error)
    if message is not None:
        return message
    traceback.print_exception(error)
    return (
        f"Something went wrong inside the program ({type(error).__name__}: {error}). "
        "Your settings and data are unchanged."
    )


def report_faults_to(show: Callable[[str], None]) -> None:
    def hook(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        show(explain(error))

    sys.excepthook = hook
