"""RkNN in the Boundaries study: its training, its error against λ, and its histograms."""

from collections.abc import Hashable, Iterator
from functools import partial

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.methods.neighbours import vote
from rnca_gui.methods.rknn.hyperkernel import Hyperkernel, scale_gamma
from rnca_gui.methods.rknn.measure import Measure
from rnca_gui.methods.rknn.problem import PairProblem
from rnca_gui.methods.rknn.solver import rknn_steps
from rnca_gui.methods.threads import Check
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries.learners import Learner, voting
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import Classifier, ErrorCurve, Histograms, Solving
from rnca_gui.studies.boundaries.spec import HIGHEST_LAM, LOWEST_LAM, MOST_SLID_K, BoundariesSpec
from rnca_gui.studies.memo import Memo
from rnca_gui.studies.study import Results

# Up to this many points the curve has two values of λ to a decade; beyond it, one.
DENSE_CURVE_POINTS = 500
BINS = 60
_REACHES = (1.5, 3.0, 6.0, 15.0, 30.0, 60.0, 150.0)


class RknnLearner(Learner):
    def __init__(self) -> None:
        self._problem: Memo[PairProblem] = Memo()

    def settings(self, spec: BoundariesSpec) -> Hashable:
        return spec.lam, kernel_settings(spec)

    def problem(self, scene: Scene, spec: BoundariesSpec, check: Check) -> PairProblem:
        def make() -> PairProblem:
            X, width = scene.train.X, spec.kernel_width
            power = 1 if spec.kernel == "laplacian" else 2
            gamma = scale_gamma(X, spec.kernel) / width**power
            gammas = (gamma, gamma / spec.width_ratio**power)
            hyperkernel = Hyperkernel(spec.kernel, gammas, form=spec.form)
            return PairProblem(X, scene.train.y, hyperkernel, check)

        return self._problem.get((scene, kernel_settings(spec)), make)

    def train(self, scene: Scene, spec: BoundariesSpec, check: Check) -> Iterator[Results]:
        # Never a warm start: the result must not depend on where the slider has been.
        for step in rknn_steps(self.problem(scene, spec, check), spec.lam, check=check):
            progress = np.array([step.objective, step.gap, step.n_iter, step.converged])
            yield {
                **step.measure.to_arrays(),
                "solving": progress,
                "penalty": np.array(step.penalty),
            }

    def build(self, trained: Results, scene: Scene, spec: BoundariesSpec) -> Classifier:
        measure, k = Measure.from_arrays(trained), spec.neighbours
        words = f"k = {k}, λ = {format_number(spec.lam)}"
        return voting(partial(measure.nearest, k=k), measure, scene, words)


def kernel_settings(spec: BoundariesSpec) -> Hashable:
    return spec.kernel, spec.kernel_width, spec.width_ratio, spec.form


def solving_of(trained: Results) -> Solving:
    objective, gap, steps, converged = trained["solving"].tolist()
    return Solving(
        objective, gap, int(steps), bool(converged), float(trained.get("penalty", np.nan))
    )


def pair_histograms(classifier: Classifier, scene: Scene, *, signed: bool) -> Histograms:
    """Over all ordered pairs of two training points. The end bins take what lies beyond them."""
    assert classifier.dissimilarity is not None
    d, y = classifier.dissimilarity(scene.train.X, None), scene.train.y
    # A round range, so that the axis stays still while the solver runs.
    top = float(np.quantile(np.abs(d[:: 1 + len(d) // 60]), 0.995)) or 1.0
    reach = next((each for each in _REACHES if top <= each), top) if signed else top
    edges = np.linspace(-reach if signed else 0, reach, BINS + 1)
    # Half a bin's shift puts the margins, where pairs pile up, in the middle of a bin.
    edges += signed * reach / BINS
    bins = ((d - edges[0]) / (edges[1] - edges[0])).clip(0, BINS - 1).astype(np.uint8)
    bins += np.uint8(BINS) * (y[:, None] != y)
    np.fill_diagonal(bins, 2 * BINS)
    counts = np.bincount(bins.ravel())[: 2 * BINS].reshape(2, BINS)
    within, between = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return Histograms(edges, within, between)


class Path:
    """RkNN at falling λ, each solved as on the map. It keeps neighbours: a new k is a recount."""

    def __init__(self, scene: Scene, depth: int) -> None:
        self._scene, self._depth = scene, depth
        per_decade = 2 if len(scene.train) <= DENSE_CURVE_POINTS else 1
        decades = round(np.log10(HIGHEST_LAM / LOWEST_LAM))
        exact = np.geomspace(LOWEST_LAM, HIGHEST_LAM, per_decade * decades + 1)
        self.lams = np.array([float(f"{lam:.1g}") for lam in exact])
        self._neighbours: list[tuple[Floats, Ints]] = []
        self._errors: Memo[tuple[float, float]] = Memo(4 * len(self.lams))

    @staticmethod
    def depth_for(k: int, scene: Scene) -> int:
        return min(max(k, MOST_SLID_K), len(scene.train))

    @property
    def solved(self) -> int:
        return len(self._neighbours)

    def advance(self, problem: PairProblem, check: Check) -> None:
        lam = float(self.lams[-1 - self.solved])
        for step in rknn_steps(problem, lam, check=check):
            check()
            measure = step.measure
        queries = np.vstack([self._scene.train.X, self._scene.test.X])
        near, rows = measure.nearest(queries, self._depth, check)
        self._neighbours.append((near, self._scene.train.y.astype(np.int16)[rows]))

    def curve(self, k: int, earlier: ErrorCurve | None) -> ErrorCurve:
        """Where there is no error yet, an earlier curve's stands in, so the plot does not blink."""
        errors = np.full((len(self.lams), 2), np.nan)
        if earlier is not None and len(earlier.lams) == len(self.lams):
            errors[:] = np.column_stack([earlier.train, earlier.test])
        for index in range(self.solved):
            errors[-1 - index] = self._errors.get((index, k), partial(self._score, index, k))
        return ErrorCurve(self.lams, *errors.T)

    def _score(self, index: int, k: int) -> tuple[float, float]:
        scene, (near, labels) = self._scene, self._neighbours[index]
        voted = vote(labels[:, :k], near[:, :k], len(scene.classes))
        train, test = np.split(voted, [len(scene.train)])
        return float(np.mean(train != scene.train.y)), scene.test_error(test)
