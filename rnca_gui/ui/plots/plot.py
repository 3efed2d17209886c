"""The pyqtgraph widget that every plot starts from."""

import html

import pyqtgraph as pg
from PyQt6.QtCore import QSize, Qt

from rnca_gui.ui.plots.pens import pen
from rnca_gui.ui.widgets.theme import colour, font, looks, scaled, theme

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True)


class Plot(pg.PlotWidget):
    """Themed, and without pyqtgraph's menu, whose SVG export fails. Extend `restyle`."""

    def __init__(self, name: str, x_title: str = "", y_title: str = "") -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # A file dropped on a plot is the window's to open.
        self.setAcceptDrops(False)
        self.box = self.plotItem.getViewBox()
        self.box.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        self._titles = {"bottom": x_title, "left": y_title}
        looks.changed.connect(self.restyle)
        Plot.restyle(self)

    def sizeHint(self) -> QSize:
        return QSize(240, 160)

    def set_titles(self, x_title: str, y_title: str) -> None:
        if self._titles != {"bottom": x_title, "left": y_title}:
            self._titles = {"bottom": x_title, "left": y_title}
            Plot.restyle(self)

    def restyle(self) -> None:
        look = theme()
        self.setBackground(look.card)
        for side, title in self._titles.items():
            axis = self.plotItem.getAxis(side)
            axis.setPen(pen(look.line, 1))
            axis.setTextPen(colour(look.muted))
            axis.setStyle(tickFont=font(0.9), tickLength=3, maxTickLevel=0)
            axis.enableAutoSIPrefix(False)
            if title:
                style = {"color": look.muted, "font-size": f"{scaled(11)}px"}
                axis.setLabel(html.escape(title), **style)
                # pyqtgraph centres a title only when the axis is resized.
                axis.resizeEvent()
