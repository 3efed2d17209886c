"""The exception type for errors that are shown to users."""


class UserError(ValueError):
    """Input that cannot be used. The message gives the cause and, if possible, the fix."""


def message_for(error: BaseException) -> str | None:
    """The message for an error that the user can fix, or None for a bug in the program."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use fewer samples or smaller images."
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        return f"{error.strerror or error}{where}."
    return None
