"""A closer look at trained classifiers: a zoomed square, and what a pointer's place is near to.

None of it changes a result, so it runs beside the study, on a worker of its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import contourpy
import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Monitor
from rnca_gui.learners.isolation import failures_ignored
from rnca_gui.render.view import Square
from rnca_gui.studies.boundaries.snapshot import MapFit
from rnca_gui.studies.boundaries.tracing import DRAFT, FINE, Detail, Regions

FIELD_CELLS = 47
FIELD_LEVELS = 7


@dataclass(frozen=True, eq=False)
class Probe:
    """One place of the plane, as a neighbour vote sees it."""

    place: Floats
    square: Square
    # d(place, ·) at the nodes of a grid over the square, [row, column] with y rising,
    # rescaled so that the nearest node has 1 and the farthest 0.
    nearness: Floats
    # Lines of equal d.
    contours: tuple[Floats, ...]
    # The k nearest training points, on the plane, with their classes.
    neighbours: Floats
    votes: Ints
    label: int
    # The soft vote's probability of that class. It has no k nearest.
    probability: float | None


def probe(fit: MapFit, place: Floats, square: Square) -> Probe | None:
    """The dissimilarity field and the neighbours of a place. None unless the method votes."""
    classifier, scene = fit.classifier, fit.scene
    if classifier.dissimilarity is None:
        return None
    query = scene.lift(place[None])
    rows = classifier.search(query)[1][0] if classifier.search else np.empty(0, np.intp)
    probability = float(classifier.likeliest(query)[1][0, 0]) if classifier.likeliest else None
    ticks = np.arange(FIELD_CELLS + 1)
    nodes = square.place(np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2), FIELD_CELLS)
    d = classifier.dissimilarity(query, scene.lift(nodes)).reshape(len(ticks), -1)
    # The floor keeps a flat field flat, instead of stretching its rounding noise.
    nearness = (d.max() - d) / max(float(np.ptp(d)), 1e-9)
    levels = contourpy.contour_generator(z=nearness, line_type="Separate")
    contours = tuple(
        square.place(np.asarray(line), FIELD_CELLS)
        for level in range(1, FIELD_LEVELS + 1)
        for line in levels.lines(level / (FIELD_LEVELS + 1))
    )
    label = int(classifier.predict(query)[0])
    train = scene.train
    return Probe(
        place, square, nearness, contours, train.X[rows, :2], train.y[rows], label, probability
    )


@dataclass(frozen=True)
class ProbeRequest:
    """The fits to look at, the square on show, and where the pointer is."""

    fits: tuple[tuple[str, MapFit], ...]
    square: Square
    pointer: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class ProbeResult:
    request: ProbeRequest
    regions: Mapping[str, Regions]
    probes: Mapping[str, Probe]


class Prober:
    """Reports coarse pictures and the probes at once, then one fine picture after another."""

    def __init__(self) -> None:
        self._traced: Memo[Regions] = Memo(16)

    def run(self, request: ProbeRequest, monitor: Monitor[ProbeResult]) -> None:
        square = request.square

        def traced(fit: MapFit, detail: Detail) -> Regions:
            if square == fit.regions.square:
                return fit.regions
            work = partial(fit.classifier.regions, fit.scene, square, detail)
            fine = self._traced.peek((fit, square, FINE))
            return fine or self._traced.get((fit, square, detail), work)

        # The user's own method keeps its unzoomed map if it fails here, and spoils no other.
        probes, regions = {}, {}
        for key, fit in request.fits:
            with failures_ignored(key):
                regions[key] = traced(fit, DRAFT)
                found = probe(fit, np.array(request.pointer), square) if request.pointer else None
                if found:
                    probes[key] = found
        for key, fit in request.fits:
            monitor(ProbeResult(request, regions, probes))
            if fit.final:
                with failures_ignored(key):
                    regions = {**regions, key: traced(fit, FINE)}
        monitor(ProbeResult(request, regions, probes))
