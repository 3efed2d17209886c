"""Shows exceptions as messages in the window. An uncaught one in a slot aborts the process."""

import sys
import traceback
from collections.abc import Callable
from types import TracebackType

from rnca_gui.errors import message_for


def explain(error: BaseException) -> str:
    """Return the message to show. For a bug, also print the traceback to standard error."""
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
