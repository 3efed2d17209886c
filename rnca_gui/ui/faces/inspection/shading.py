"""The classifier's regions behind a scatter."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QImage, QPainter

from rnca_gui.arrays import Floats, Ints
from rnca_gui.engine.memo import Memo
from rnca_gui.render.style import SUREST_OPACITY
from rnca_gui.studies.faces.inspection import parts_of, voters
from rnca_gui.studies.faces.shapes import regions
from rnca_gui.ui.faces.scatter import Scatter
from rnca_gui.ui.faces.scatter_grid import Shown
from rnca_gui.ui.plots.dots import keep_dots
from rnca_gui.ui.plots.markers import class_image
from rnca_gui.ui.widgets.latest_worker import LatestWorker
from rnca_gui.ui.widgets.painting import blank_image
from rnca_gui.ui.widgets.theme import theme

# Cells along the longer side; fewer while the fit moves.
FINE, COARSE = 200, 64
# Probabilities change smoothly, and every sample votes in every cell, so they get fewer.
SOFT_FINE, SOFT_COARSE = 100, 24
# Up to this many cells times voters, the soft vote costs less than handing it to a thread.
MOST_PAIRS_IN_A_FRAME = 400_000
Found = tuple[Floats, Ints, Floats | None]
# A method's two scatters usually have the same voters and the same view.
_last_found: Memo[Found] = Memo()
# Opacities. The dots of the dark theme must not be taken for samples.
FILL, EDGE, DOTS = 0.17, 0.4, 0.8


class Shading:
    def __init__(self, scatter: Scatter, part: str) -> None:
        self._scatter, self._part = scatter, part
        self._wanted: tuple[Shown, tuple[int, int]] | None = None
        self._asked: object = None
        self._trained = self._asked_fine = False
        # Two opposite corners of the image, and the class of each of its pixels.
        self.found: tuple[Floats, Ints] | None = None
        self._fill = QImage()
        self._edges: QImage | None = None
        # Quick work, which the next painting does.
        self._due: Callable[[], Found] | None = None
        self.worker: LatestWorker[Found] = LatestWorker(scatter, self._receive)
        scatter.underlays.append(self._paint)
        scatter.camera.moved.connect(self._ask)

    def show(self, shown: Shown | None, components: tuple[int, int], trained: bool) -> None:
        """Regions exist only where the scatter shows all of the fit's space.

        They are coarse until every fit is `trained`, which leaves the processor to the fits.
        """
        self._trained = trained
        projection = shown.fit.projection if shown else None
        whole = projection is not None and len(projection.filters) <= len(set(components))
        old = self._wanted
        self._wanted = (shown, components) if shown and whole and not shown.fit.collapsed else None
        if old and (not self._wanted or self._wanted[0].task is not old[0].task):
            self.worker.cancel()
            self.found = self._asked = self._due = None
            self._scatter.update()
        self._ask()

    def _ask(self) -> None:
        if self._wanted is None:
            return
        (shown, components), scatter = self._wanted, self._scatter
        fine = self._trained and shown.fit.done and scatter.camera.at_rest
        asked = (shown.fit.projection, components, shown.spec.vote_key, scatter.camera.view)
        if asked == self._asked and (self._asked_fine or not fine):
            return
        self._asked, self._asked_fine = asked, fine
        source = voters(shown.spec, shown.task, self._part)
        # The soft vote's distances are those of the fit's own objective.
        scale = shown.fit.scale
        reference = scale * getattr(shown.fit.projection, source)
        if reference.shape[1] == 2:
            reference = reference[:, components]
        corners = scatter.to_data(np.array([(0, 0), scatter.room]))
        soft = shown.spec.vote == "soft"
        cells = ((COARSE, FINE), (SOFT_COARSE, SOFT_FINE))[soft][fine]
        columns, rows = np.ceil(scatter.room / scatter.room.max() * cells)
        labels = parts_of(shown.task)[source].y
        vote = partial(
            regions, shown.spec, reference, labels, scale * corners, (int(columns), int(rows))
        )

        def work() -> Found:
            return corners, *vote()

        quick = soft and columns * rows * len(labels) <= MOST_PAIRS_IN_A_FRAME
        self._due = partial(_last_found.get, (asked, fine, source), work) if quick else None
        if quick:
            self.worker.cancel()
            scatter.update()
        else:
            self.worker.ask(work)

    def _receive(self, found: Found) -> None:
        self._keep(found)
        self._scatter.update()

    def _keep(self, found: Found) -> None:
        corners, classes, lead = found
        self.found = corners, classes
        self._fill = class_image(classes, np.ones(classes.shape) if lead is None else lead)
        self._edges = None
        if lead is None:
            # The edges tell regions apart without their colours.
            edges = np.zeros(classes.shape, bool)
            edges[1:] |= classes[1:] != classes[:-1]
            edges[:, 1:] |= classes[:, 1:] != classes[:, :-1]
            self._edges = class_image(classes, EDGE * edges)

    def _paint(self, painter: QPainter) -> None:
        if self._due is not None:
            self._keep(self._due())
            self._due = None
        if self.found is None:
            return
        start, end = self._scatter.to_pixels(self.found[0]).tolist()
        box = QRectF(QPointF(*start), QPointF(*end))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if theme().dark:
            painter.drawImage(0, 0, self._dotted(box))
        else:
            painter.setOpacity(SUREST_OPACITY if self._edges is None else FILL)
            painter.drawImage(box, self._fill)
        if self._edges is not None:
            painter.setOpacity(1)
            painter.drawImage(box, self._edges)

    def _dotted(self, box: QRectF) -> QImage:
        width, height = self._scatter.width(), self._scatter.height()
        image = blank_image(width, height, self._scatter.devicePixelRatioF())
        with QPainter(image) as painter:
            painter.setOpacity(DOTS)
            painter.drawImage(box, self._fill)
            painter.setOpacity(1)
            keep_dots(painter, width, height)
        return image
