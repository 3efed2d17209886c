"""Pens that grow with the theme's scale."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QGuiApplication, QPen

from rnca_gui.ui.widgets.theme import colour, theme


def pen(ink: str, width: float = 2.0, *, dashed: bool = False, alpha: float = 1.0) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    # A cosmetic pen's width is in the screen's own pixels, which halves it at 200 %.
    screen = QGuiApplication.primaryScreen()
    ratio = screen.devicePixelRatio() if screen else 1
    made = QPen(colour(ink, alpha), width * theme().scale * ratio, style)
    made.setCosmetic(True)
    return made
