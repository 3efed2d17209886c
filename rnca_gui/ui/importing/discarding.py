"""Asks before a choice of data loses corrections or corrected eyes."""

from PyQt6.QtWidgets import QWidget

from rnca_gui.data.labels import plural
from rnca_gui.ui.widgets.asking import Role, ask

NOT_IN_DATA = "Their samples are not in the chosen data, or have changed."


def may_discard(
    parent: QWidget, corrections: int, eyes: int, *, kept: int = 0, why: str = NOT_IN_DATA
) -> bool:
    """`corrections` and `eyes` count what would be lost, and `kept` the other corrections."""
    lost = []
    if corrections:
        count = plural(corrections + kept, "label correction")
        lost.append(f"{corrections:,} of {count}" if kept else count)
    if eyes:
        lost.append(f"the corrected eyes of {plural(eyes, 'photo')}")
    if not lost:
        return True
    text = f"This would discard {' and '.join(lost)}.\n\n{why}"
    return ask(parent, "Discard corrections", text, {"&Discard": Role.DestructiveRole}) is not None
