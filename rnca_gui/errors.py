"""The one error that users are meant to read."""


class UserError(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the mend."""
