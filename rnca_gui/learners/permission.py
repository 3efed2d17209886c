"""Which of the user's own methods may be imported. A name in a file gives no permission."""

import re
from collections.abc import Iterable

_OWN_METHOD = re.compile(r"[^\W\d][\w.]{0,200}:[^\W\d][\w.]{0,60}")
# It lasts until the program ends.
_allowed: set[str] = set()


def is_own(key: str) -> bool:
    """Whether it is MODULE:NAME, and so names the user's code."""
    return _OWN_METHOD.fullmatch(key) is not None


def allow(keys: Iterable[str]) -> None:
    """Call it only for names that the user has typed, or agreed to."""
    _allowed.update(keys)


def is_allowed(key: str) -> bool:
    return key in _allowed or not is_own(key)
