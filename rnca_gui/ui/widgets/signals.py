"""Signals and timers."""

from collections.abc import Callable

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

# PyQt6 6.12's own type hints wrongly make its `arguments` compulsory.
Signal: Callable[..., pyqtSignal] = pyqtSignal


def timer(
    parent: QObject, slot: Callable[[], object], milliseconds: int = 0, *, once: bool = False
) -> QTimer:
    """A timer that is not yet started."""
    made = QTimer(parent)  # type: ignore[arg-type, unused-ignore]
    made.setInterval(milliseconds)
    made.setSingleShot(once)
    made.timeout.connect(slot)
    return made
