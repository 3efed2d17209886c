"""The one error that users are meant to read."""


class UserError(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the mend."""


def message_for(error: BaseException) -> str | None:
    """The words for a failure that the user can mend; None for a fault in the program."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use fewer samples or smaller images."
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        return f"{error.strerror or error}{where}."
    return None
