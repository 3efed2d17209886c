"""Each method of the roster, fitted to one set of rows with one setting after another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.data.splits import TOTAL_VARIANCE
from rnca_gui.methods.nca.kernel_map import KernelMap
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rnca_solver import rnca_steps
from rnca_gui.methods.nca.validation import fold_lam
from rnca_gui.methods.neighbours import nearest, vote
from rnca_gui.methods.rknn.hyperkernel import Hyperkernel, Kernel
from rnca_gui.methods.rknn.problem import PairProblem
from rnca_gui.methods.rknn.solver import solve
from rnca_gui.methods.steps import last
from rnca_gui.methods.svm import fit_svm
from rnca_gui.methods.threads import Check, cancellable, one_blas_thread
from rnca_gui.studies.benchmarks.roster import Choice

# Settings are compared on rough solutions; the chosen ones are then solved closely.
RKNN_EFFORT = {False: {"tol": 2e-2, "max_iter": 48}, True: {"tol": 1e-3, "max_iter": 1000}}
RNCA_STEPS = {False: 60, True: 300}
RNCA_COMPONENTS = 8
# From this many rows libsvm takes long enough to be worth leaving when cancelled.
SLOW_SVM_ROWS = 1000
QUERY_ROWS = 1000


@dataclass(frozen=True)
class Predictor:
    # (queries, ks) → a row of classes for each k. Without queries, those of the training rows.
    predict: Callable[[Floats | None, Sequence[int]], Ints]
    # The duality gap of a solver that stopped short.
    gap: float = 0.0


# (X, y, choices, share, check) → a Fit for each choice, in order. X is that share of the training
# part: less than 1 in a fold, and 1 for the final fit.
Learner = Callable[[Floats, Ints, list[Choice], float, Check], Iterator[Predictor]]
_Nearest = Callable[[Floats | None, int], tuple[Floats, Ints]]


def knn(
    X: Floats, y: Ints, choices: list[Choice], share: float, check: Check
) -> Iterator[Predictor]:
    yield _voting(partial(nearest, X, check=check), y)


def rknn(
    X: Floats, y: Ints, choices: list[Choice], share: float, check: Check
) -> Iterator[Predictor]:
    for gamma, group in _by_gamma(X, choices):
        problem, step = PairProblem(X, y, Hyperkernel(gamma=gamma), check), None
        for choice in group:
            step = solve(problem, choice["λ"], warm=step, check=check, **RKNN_EFFORT[share == 1])
            gap = 0.0 if step.converged else step.gap
            yield _voting(partial(step.measure.nearest, check=check), y, gap)


def svm(
    X: Floats, y: Ints, choices: list[Choice], share: float, check: Check
) -> Iterator[Predictor]:
    waiting = check if len(X) > SLOW_SVM_ROWS else None
    for gamma, group in _by_gamma(X, choices):
        kernel = partial(Kernel("rbf", gamma), B=X)
        gram = cancellable(partial(kernel, X), waiting)
        for choice in group:
            fitting = partial(fit_svm, gram, y, C=choice["C"], kernel="precomputed")
            machine = cancellable(fitting, waiting)
            yield Predictor(partial(_machine_predictions, machine, kernel, X, check))


def rnca(
    X: Floats, y: Ints, choices: list[Choice], share: float, check: Check
) -> Iterator[Predictor]:
    # Unscaled features are brought to the usual size as a whole, so that the range of λ fits.
    factor = (TOTAL_VARIANCE / _variance(X)) ** 0.5
    return _projections(lambda rows: factor * rows, factor * X, y, choices, share, check)


def kernel_rnca(
    X: Floats, y: Ints, choices: list[Choice], share: float, check: Check
) -> Iterator[Predictor]:
    for gamma, group in _by_gamma(X, choices):
        mapping = KernelMap(X, gamma=gamma, check=check)
        features = partial(mapping.transform, check=check)
        yield from _projections(features, mapping.features, y, group, share, check)


def _projections(
    features: Callable[[Floats], Floats],
    training: Floats,
    y: Ints,
    choices: list[Choice],
    share: float,
    check: Check,
) -> Iterator[Predictor]:
    """kNN after RNCA."""
    problem = Problem(training, y, check)
    start = problem.start(min(RNCA_COMPONENTS, problem.rank))

    def search(A: Floats, queries: Floats | None, k: int) -> tuple[Floats, Ints]:
        with one_blas_thread():
            projected = None if queries is None else features(queries) @ A.T
            return nearest(training @ A.T, projected, k, check)

    for choice in choices:
        steps = rnca_steps(
            problem,
            fold_lam(choice["λ"], share),
            start,
            max_iter=RNCA_STEPS[share == 1],
            check=check,
        )
        yield _voting(partial(search, last(steps).components), y)


def _variance(X: Floats) -> float:
    return float(X.var(axis=0).sum()) or 1.0


def _by_gamma(X: Floats, choices: list[Choice]) -> Iterator[tuple[float, list[Choice]]]:
    for multiple, group in groupby(choices, itemgetter("γ")):
        yield multiple / _variance(X), list(group)


def _voting(search: _Nearest, y: Ints, gap: float = 0.0) -> Predictor:
    def predict(queries: Floats | None, ks: Sequence[int]) -> Ints:
        distances, indices = search(queries, max(ks))
        voters, n_classes = y[indices], int(y.max()) + 1
        return np.array([vote(voters[:, :k], distances[:, :k], n_classes) for k in ks])

    return Predictor(predict, gap)


def _machine_predictions(
    machine: Any,
    kernel: Callable[[Floats], Floats],
    X: Floats,
    check: Check,
    queries: Floats | None,
    ks: Sequence[int],
) -> Ints:
    asked, predicted = X if queries is None else queries, []
    for start in range(0, len(asked), QUERY_ROWS):
        check()
        with one_blas_thread():
            predicted.append(machine.predict(kernel(asked[start : start + QUERY_ROWS])))
    return np.concatenate(predicted)[None]
