"""Qt's signal type. PyQt6 6.12's own type hints wrongly make its `arguments` compulsory."""

from collections.abc import Callable

from PyQt6.QtCore import pyqtSignal

Signal: Callable[..., pyqtSignal] = pyqtSignal
