"""Each class's density along a scatter that has shrunk to a line."""

import numpy as np
from PyQt6.QtGui import QPainter

from rnca_gui.arrays import Floats
from rnca_gui.studies.faces.shapes import Ridges
from rnca_gui.ui.plots.markers import Marker
from rnca_gui.ui.plots.pens import pen
from rnca_gui.ui.widgets.theme import colour

# Lower than this share of the tallest ridge, an outline would only run along the line.
FOOT = 0.015


def paint_ridges(
    painter: QPainter, found: Ridges, line: Floats, markers: tuple[Marker, ...], height: float
) -> None:
    """`line` is in pixels. The height stays the same at any zoom: it is no coordinate."""
    # It is not loaded before the window shows.
    from pyqtgraph import arrayToQPath

    along = line[-1] - line[0]
    upwards = np.array([along[1], -along[0]]) / np.linalg.norm(along)
    tallest = max(density.max() for density in found.densities.values())
    for kind, density in found.densities.items():
        crest = line + np.outer(height * density / tallest, upwards)
        area = arrayToQPath(*np.vstack([line[:1], crest, line[-1:]]).T)
        painter.fillPath(area, colour(markers[kind].colour, 0.22))
        raised = np.append(density[1:] > FOOT * tallest, False)
        outline = arrayToQPath(*crest.T, connect=raised)
        painter.strokePath(outline, pen(markers[kind].colour, 1, alpha=0.75))
