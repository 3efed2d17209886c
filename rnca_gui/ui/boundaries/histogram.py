"""How a dissimilarity is spread over same-class pairs and over different-class pairs."""

import pyqtgraph as pg

from rnca_gui.output.style import PAIR_COLOURS
from rnca_gui.studies.boundaries.snapshot import Histograms
from rnca_gui.ui.plots.pens import pen
from rnca_gui.ui.plots.plot import Plot
from rnca_gui.ui.widgets.theme import colour, theme


class HistogramPlot(Plot):
    """With `margins`, it marks ±1, beyond which the hinge loss leaves a pair alone."""

    def __init__(self, name: str, x_title: str, *, margins: bool = False) -> None:
        super().__init__(name, x_title, "pairs, %")
        self.curves = {kind: pg.PlotCurveItem() for kind in PAIR_COLOURS}
        self._drawn: object = None
        self._margins = [pg.InfiniteLine(at) for at in (-1, 1) if margins]
        for item in (*self._margins, *self.curves.values()):
            self.addItem(item)

    def set_histograms(self, histograms: Histograms) -> None:
        if (histograms, theme()) == self._drawn:
            return
        self._drawn = (histograms, theme())
        shares = {"within": histograms.within, "between": histograms.between}
        for kind, ink in PAIR_COLOURS.items():
            self.curves[kind].setData(
                histograms.edges, 100 * shares[kind], stepMode="center", fillLevel=0,
                pen=pen(ink, 1), brush=colour(ink, 0.38), antialias=False,
            )  # fmt: skip
        for line in self._margins:
            line.setPen(pen(theme().muted, 1, dashed=True, alpha=0.6))
        top = 100 * max(float(share.max()) for share in shares.values())
        self.box.setRange(xRange=histograms.edges[[0, -1]], yRange=(0, 1.05 * top), padding=0.02)
