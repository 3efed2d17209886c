"""RkNN in the Boundaries study: its error against λ, and its histograms."""

from functools import partial

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.engine.memo import Memo
from rnca_gui.learners.protocol import Params, TrainingSet
from rnca_gui.learners.rknn import Rknn
from rnca_gui.methods.neighbours import vote
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import ErrorCurve, Histograms, MapClassifier
from rnca_gui.studies.boundaries.spec import HIGHEST_LAM, LOWEST_LAM, MOST_SLID_K

# Up to this many points the curve has two values of λ to a decade; beyond it, one.
DENSE_CURVE_POINTS = 500
# Once RkNN has not converged at one λ, a smaller λ will not either, and gets only this many steps.
ROUGH_STEPS = 150
BINS = 60
_REACHES = (1.5, 3.0, 6.0, 15.0, 30.0, 60.0, 150.0)


def pair_histograms(classifier: MapClassifier, scene: Scene, *, signed: bool) -> Histograms:
    """Histograms over all ordered pairs of training points. The end bins include outliers."""
    assert classifier.dissimilarity is not None
    d, y = classifier.dissimilarity(scene.train.X, None), scene.train.y
    # A round range, so that the axis stays still while the solver runs.
    top = float(np.quantile(np.abs(d[:: 1 + len(d) // 60]), 0.995)) or 1.0
    reach = next((each for each in _REACHES if top <= each), top) if signed else top
    edges = np.linspace(-reach if signed else 0, reach, BINS + 1)
    # Shift by half a bin, so that the margins, where many pairs lie, are at bin centres.
    edges += signed * reach / BINS
    bins = ((d - edges[0]) / (edges[1] - edges[0])).clip(0, BINS - 1).astype(np.uint8)
    bins += np.uint8(BINS) * (y[:, None] != y)
    np.fill_diagonal(bins, 2 * BINS)
    counts = np.bincount(bins.ravel())[: 2 * BINS].reshape(2, BINS)
    within, between = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return Histograms(edges, within, between)


class LambdaPath:
    """RkNN solutions at decreasing λ. Neighbours are cached, so a new k needs no refit."""

    def __init__(self, scene: Scene, depth: int) -> None:
        self._scene, self._depth = scene, depth
        per_decade = 2 if len(scene.train) <= DENSE_CURVE_POINTS else 1
        decades = round(np.log10(HIGHEST_LAM / LOWEST_LAM))
        exact = np.geomspace(LOWEST_LAM, HIGHEST_LAM, per_decade * decades + 1)
        self.lams = np.array([float(f"{lam:.1g}") for lam in exact])
        self._neighbours: list[tuple[Floats, Ints]] = []
        self._rough_below = 0.0
        self._errors: Memo[tuple[float, float]] = Memo(4 * len(self.lams))

    @staticmethod
    def depth_for(k: int, scene: Scene) -> int:
        return min(max(k, MOST_SLID_K), len(scene.train))

    @property
    def solved(self) -> int:
        return len(self._neighbours)

    def advance(self, data: TrainingSet, params: Params) -> None:
        lam = float(self.lams[-1 - self.solved])
        limit = {"max_iter": ROUGH_STEPS} if lam < self._rough_below else {}
        for model in Rknn().steps(data, {**params, "lam": lam, **limit}):
            checkpoint()
            measure = model.measure
        if not model.converged and lam > self.lams[0]:
            self._rough_below = max(self._rough_below, lam)
        queries = np.vstack([self._scene.train.X, self._scene.test.X])
        near, rows = measure.nearest(queries, self._depth)
        self._neighbours.append((near, self._scene.train.y.astype(np.int16)[rows]))

    def curve(self, k: int, earlier: ErrorCurve | None) -> ErrorCurve:
        """The error curve. Missing values come from an earlier curve, to avoid flicker."""
        errors = np.full((len(self.lams), 2), np.nan)
        if earlier is not None and len(earlier.lams) == len(self.lams):
            errors[:] = np.column_stack([earlier.train, earlier.test])
        for index in range(self.solved):
            errors[-1 - index] = self._errors.get((index, k), partial(self._score, index, k))
        return ErrorCurve(self.lams, errors[:, 0], errors[:, 1], self._rough_below)

    def _score(self, index: int, k: int) -> tuple[float, float]:
        scene, (near, labels) = self._scene, self._neighbours[index]
        voted = vote(labels[:, :k], near[:, :k], len(scene.classes))
        train, test = np.split(voted, [len(scene.train)])
        return float(np.mean(train != scene.train.y)), scene.test_error(test)
