"""Keys as the user's keyboard names them. Our texts say Ctrl and Alt; a Mac has ⌘ and ⌥."""

import re
import sys

_ON_A_MAC = {"Ctrl": "⌘", "Alt": "⌥"}
_MODIFIER = re.compile(r"\b(Ctrl|Alt)\b")


def native_keys(text: str) -> str:
    if sys.platform != "darwin":
        return text
    return _MODIFIER.sub(lambda found: _ON_A_MAC[found[1]], text)
