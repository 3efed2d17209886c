"""Keeps names in right-to-left scripts from turning the line that they stand in."""

import unicodedata

_LEFT_TO_RIGHT_MARK = "\u200e"
# Unicode's bidirectional classes of right-to-left letters, and of Arabic digits.
_RIGHT_TO_LEFT = {"R", "AL", "AN"}


def isolated(name: str) -> str:
    """The name, which keeps its place in a line that runs from left to right."""
    if _RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, name)):
        return name
    # Unicode's isolates would do too, but the figures' font lacks them.
    return f"{_LEFT_TO_RIGHT_MARK}{name}{_LEFT_TO_RIGHT_MARK}"


def arrow(source: str, target: str) -> str:
    """Two names, and an arrow that points from the first to the second in any script."""
    return f"{isolated(source)} → {isolated(target)}"
