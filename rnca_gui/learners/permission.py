"""Which of the user's own methods may be imported. A name in a file gives no permission."""

from collections.abc import Iterable

from rnca_gui.learners.registry import is_own

# It lasts until the program ends.
_allowed: set[str] = set()


def allow(keys: Iterable[str]) -> None:
    """Call it only for names that the user has typed, or agreed to."""
    _allowed.update(keys)


def is_allowed(key: str) -> bool:
    return key in _allowed or not is_own(key)
