"""The classifier's regions behind a scatter."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QImage, QPainter

from rnca_gui.arrays import Floats, Ints
from rnca_gui.output.style import SUREST_OPACITY
from rnca_gui.studies.faces.inspection import parts_of, voters
from rnca_gui.studies.faces.shapes import regions
from rnca_gui.ui.faces.inspection.errand import Errand
from rnca_gui.ui.faces.scatter import Scatter
from rnca_gui.ui.faces.scatter_grid import Shown
from rnca_gui.ui.plots.markers import class_image

# Cells along the longer side; fewer while the fit moves.
FINE, COARSE = 200, 64
# Probabilities change smoothly, and every sample votes in every cell, so they get fewer.
SOFT_SHARE = 0.5
FILL, EDGE = 0.17, 0.5


class Shading:
    def __init__(self, scatter: Scatter, part: str) -> None:
        self._scatter, self._part = scatter, part
        self._wanted: tuple[Shown, tuple[int, int]] | None = None
        self._asked: object = None
        # Two opposite corners of the image, and the class of each of its pixels.
        self.found: tuple[Floats, Ints] | None = None
        self._image = QImage()
        self.errand: Errand[tuple[Floats, Ints, Floats | None]] = Errand(scatter, self._receive)
        scatter.underlays.append(self._paint)
        scatter.camera.moved.connect(self._ask)

    def show(self, shown: Shown | None, components: tuple[int, int]) -> None:
        """Regions exist only where the scatter shows all of the fit's space."""
        projection = shown.fit.projection if shown else None
        whole = projection is not None and len(projection.filters) <= len(set(components))
        old = self._wanted
        self._wanted = (shown, components) if shown and whole and not shown.fit.collapsed else None
        if old and (not self._wanted or self._wanted[0].task is not old[0].task):
            self.errand.cancel()
            self.found = self._asked = None
            self._scatter.update()
        self._ask()

    def _ask(self) -> None:
        if self._wanted is None:
            return
        (shown, components), scatter = self._wanted, self._scatter
        fine = shown.fit.done and scatter.camera.at_rest
        asked = (shown.fit.projection, components, shown.spec.vote_key, scatter.camera.view, fine)
        if asked == self._asked:
            return
        self._asked = asked
        source = voters(shown.spec, shown.task, self._part)
        # The soft vote's distances are those of the fit's own objective.
        scale = shown.fit.scale
        reference = scale * getattr(shown.fit.projection, source)
        if reference.shape[1] == 2:
            reference = reference[:, components]
        corners = scatter.to_data(np.array([(0, 0), scatter.room]))
        cells = (FINE if fine else COARSE) * (SOFT_SHARE if shown.spec.vote == "soft" else 1)
        columns, rows = np.ceil(scatter.room / scatter.room.max() * cells)
        labels = parts_of(shown.task)[source].y
        vote = partial(
            regions, shown.spec, reference, labels, scale * corners, (int(columns), int(rows))
        )
        self.errand.ask(lambda: (corners, *vote()))

    def _receive(self, found: tuple[Floats, Ints, Floats | None]) -> None:
        corners, classes, lead = found
        self.found = corners, classes
        if lead is None:
            # The edges tell regions apart without their colours.
            edges = np.zeros(classes.shape, bool)
            edges[1:] |= classes[1:] != classes[:-1]
            edges[:, 1:] |= classes[:, 1:] != classes[:, :-1]
            self._image = class_image(classes, np.where(edges, EDGE, FILL))
        else:
            self._image = class_image(classes, SUREST_OPACITY * lead)
        self._scatter.update()

    def _paint(self, painter: QPainter) -> None:
        if self.found is not None:
            start, end = (
                QPointF(*each) for each in self._scatter.to_pixels(self.found[0]).tolist()
            )
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(start, end), self._image)
