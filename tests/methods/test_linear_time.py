"""The grid kernel and the near kernel against the float64 formulas, and the shared passes."""

import gc
import weakref

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from rnca_gui.checkpoint import watching
from rnca_gui.methods import RCA, RNCA, KernelRNCA, plane, threads
from rnca_gui.methods.compiled import grid_kernel, near_kernel
from rnca_gui.methods.compiled.jit import Compiled
from rnca_gui.methods.nca.coordinates import Coordinates
from rnca_gui.methods.nca.objective import Objective, SharedPasses
from rnca_gui.methods.nca.priors import GAUSSIAN, LAPLACIAN
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rca_solver import rca_steps
from rnca_gui.methods.nca.rnca_solver import rnca_steps, rnca_steps_in_turn
from rnca_gui.methods.steps import last
from rnca_gui.methods.voting import SoftVote
from tests.methods.nca_oracle import blobs

N = 1203
GRID, NEAR, PAIRS = "sum_groups", "add_near_pairs", "add_pairs"


@pytest.fixture
def kernels(monkeypatch):
    """The names of the kernels for pairs that have run."""
    names, call = set(), Compiled.__call__

    def record(self, *arguments):
        names.update({self._function.__name__} & {GRID, NEAR, PAIRS, "add_near_votes"})
        return call(self, *arguments)

    monkeypatch.setattr(Compiled, "__call__", record)
    return names


def formula(Y, y, log):
    """The objective, and its gradient by the projected samples."""
    Y, anchors = Y.astype(np.float64), np.flatnonzero(np.bincount(y)[y] > 1)
    logits = -cdist(Y[anchors], Y, "sqeuclidean")
    logits[np.arange(len(anchors)), anchors] = -np.inf
    own = np.where(y[anchors, None] == y, logits, -np.inf)
    log_p = logsumexp(own, axis=1) - logsumexp(logits, axis=1)
    weights = np.zeros((len(Y), len(Y)))
    weights[anchors] = softmax(logits, axis=1) - softmax(own, axis=1)
    weights[anchors] *= 1 if log else np.exp(log_p)[:, None]
    weights += weights.T
    gradient = 2 * (weights.sum(axis=1)[:, None] * Y - weights @ Y)
    return (log_p if log else np.exp(log_p)).sum(), gradient


def ours(Y, y, log=False, **options):
    order, padded = np.argsort(y, kind="stable"), np.zeros((Y.shape[1], len(y) + -len(y) % 16), "f")
    padded[:, : len(y)] = Y[order].T
    objective = Objective(Coordinates(np.ones(1), len(y)), np.bincount(y), log=log)
    value, gradient = objective.of_projected(padded, **options)
    assert not np.isfinite(value) or not gradient[:, len(y) :].any()
    return value, gradient.T[np.argsort(order)]


def cloud(scale=1.0, r=2, classes=3, n=N):
    Y, y = blobs(n, r, classes)
    return (scale * Y).astype(np.float32), y


def with_outliers():
    Y, y = cloud()
    # Far ones, and a chain that leads from the cloud to beyond the edge of the grid.
    Y[[1, 2, 4]] = [[3000, -2000], [3001, -2000], [-40, 0]]
    Y[5 : 5 + 3 * 20 : 3] = np.c_[np.arange(3.0, 23), np.zeros(20)]
    return Y, y


def with_duplicates():
    Y, y = cloud()
    return Y[np.arange(N) % 7], y


def with_classes_of_all_sizes():
    Y, y = cloud()
    y[:300] = 3 + np.arange(300) % 200
    return Y, y


def far_apart():
    Y, y = cloud()
    return Y + np.float32(900) * (np.arange(N) % 2)[:, None].astype(np.float32), y


CASES = {
    "dense": (lambda: cloud(0.5), {GRID}),
    "one component": (lambda: cloud(2, r=1), {GRID}),
    "isolated samples": (lambda: cloud(3), {GRID, NEAR}),
    "outliers": (with_outliers, {GRID, NEAR}),
    "duplicates": (with_duplicates, {GRID}),
    "singletons, pairs and large classes": (with_classes_of_all_sizes, {GRID}),
    "a thousand classes": (lambda: cloud(0.7, classes=1000, n=2500), {GRID}),
    "two clouds far apart": (far_apart, {NEAR}),
    "wide": (lambda: cloud(25), {NEAR}),
    "wide, with one component": (lambda: cloud(2000, r=1), {NEAR}),
    "huge": (lambda: cloud(1e6), {NEAR}),
    "too huge for the cells": (lambda: cloud(2e9), {PAIRS}),
    "nearly collapsed": (lambda: cloud(1e-3), {GRID}),
    "three components": (lambda: cloud(r=3), {PAIRS}),
    "just too few": (lambda: cloud(n=plane.FEWEST_SAMPLES - 1), {PAIRS}),
    "just enough": (lambda: cloud(n=plane.FEWEST_SAMPLES), {GRID}),
}


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_objective_matches_the_formula(case, log, kernels):
    make, needed = CASES[case]
    (value, gradient), (expected, slope) = ours(*make(), log), formula(*make(), log)
    assert kernels - {NEAR} <= needed <= kernels
    assert value == pytest.approx(expected, rel=1e-6)
    assert np.linalg.norm(gradient - slope) <= 1e-3 * np.linalg.norm(slope) + 1e-6


@pytest.mark.parametrize("cost", [0, np.inf])
def test_either_kernel_alone_matches_it_where_they_cost_about_the_same(cost, kernels, monkeypatch):
    monkeypatch.setattr(plane, "QUERY_COST", cost)
    monkeypatch.setattr(near_kernel.Cells, "cost_per_query", lambda _: cost)
    (value, gradient), (expected, slope) = ours(*cloud(6)), formula(*cloud(6), False)
    assert (GRID in kernels) == bool(cost)
    assert value == pytest.approx(expected, rel=1e-6)
    assert np.linalg.norm(gradient - slope) <= 1e-3 * np.linalg.norm(slope)


@pytest.mark.parametrize("place", [0, 1e-7, 0.3])
def test_many_samples_on_one_point_score_as_chance(place):
    sizes = np.array([40_000, 19_000, 997, 3])
    value, gradient = ours(np.full((60_000, 2), place), np.repeat(np.arange(4), sizes))
    assert value == pytest.approx((sizes * (sizes - 1)).sum() / 59_999, rel=1e-6)
    assert not gradient.any()


def test_weights_that_overflow_give_no_finite_value():
    assert not np.isfinite(ours(np.full((N, 2), np.nan), cloud()[1])[0])


def test_batches_of_anchors_add_up_to_the_whole():
    halves = [ours(*cloud(3), True, anchors=np.arange(k, N, 2)) for k in (0, 1)]
    value, gradient = ours(*cloud(3), True)
    assert halves[0][0] + halves[1][0] == pytest.approx(value)
    np.testing.assert_allclose(halves[0][1] + halves[1][1], gradient, atol=1e-4)


@pytest.mark.parametrize("scale", [4, 100])
def test_the_bits_depend_on_neither_the_threads_nor_the_checks(scale, monkeypatch):
    data = cloud(scale, n=20_000)
    value, gradient = ours(*data)
    monkeypatch.setattr(threads, "THREADS", 1)
    monkeypatch.setattr(grid_kernel, "_COST_PER_CHECK", 1000)
    with watching(lambda *_: None):
        again = ours(*data)
    assert again[0] == value and np.array_equal(again[1], gradient)


@pytest.mark.parametrize("scale", [1, 100])
def test_it_can_be_cancelled(scale):
    with pytest.raises(ZeroDivisionError), watching(lambda *_: 1 / 0):
        ours(*cloud(scale))


def test_a_long_search_is_resumed_after_each_check():
    Y, y = cloud(n=24_000)
    Y[::2] += 5000
    checks = []
    with watching(lambda *_: checks.append(1)):
        value = ours(Y, y)[0]
    assert len(checks) > 3
    assert value == pytest.approx(ours(Y[::2] - 5000, y[::2])[0] + ours(Y[1::2], y[1::2])[0])


@pytest.mark.parametrize(
    "estimator",
    [RNCA(), RNCA(1), RNCA(prior="laplacian"), KernelRNCA(n_landmarks=20), RCA(),
     RCA(solver="givens", max_iter=100, tol=1e-3, random_state=0)],
    ids=repr,
)  # fmt: skip
def test_a_fit_ends_where_that_of_the_pair_kernel_does(estimator, kernels, monkeypatch):
    X, y = blobs(N, 6, gap=3)
    found = estimator.fit(X, y).objective_
    assert GRID in kernels and PAIRS not in kernels
    monkeypatch.setattr(plane, "FEWEST_SAMPLES", N + 1)
    assert found == pytest.approx(estimator.fit(X, y).objective_, rel=1e-3)


def test_a_fit_above_lam_max_collapses():
    problem = Problem(*blobs(N))
    assert last(rnca_steps(problem, 1.1 * problem.lam_max(), problem.start(2))).collapsed


@pytest.mark.parametrize(("r", "prior"), [(1, GAUSSIAN), (2, GAUSSIAN), (2, LAPLACIAN)])
def test_fits_that_share_passes_take_fewer_and_have_the_same_bits(r, prior, monkeypatch):
    problem, lams = Problem(*blobs(N, 20)), [0, *np.geomspace(0.1, 30, 14)]
    passes, project = [], Coordinates.project
    monkeypatch.setattr(Coordinates, "project", lambda *given: passes.append(1) or project(*given))
    settings = {"start": problem.start(r), "prior": prior, "max_iter": 12}
    together = dict(rnca_steps_in_turn(problem, lams, **settings))
    shared = len(passes)
    for index, lam in enumerate(lams):
        alone = last(rnca_steps(problem, lam, **settings))
        assert np.array_equal(alone.components, together[index].components)
    assert shared < (len(passes) - shared) / 2


def test_rca_shares_passes_too_and_a_dropped_fit_is_freed():
    problem, shared = Problem(*blobs(N)), SharedPasses()
    rca = rca_steps(problem, 2, shared=shared)
    rnca = rnca_steps(problem, 0, problem.start(2), shared=shared)
    for _ in range(4):
        step, _ = next(rca), next(rnca)
    assert np.array_equal(step.components, last(rca_steps(problem, 2, max_iter=3)).components)
    samples = weakref.ref(problem.principal)
    gc.disable()
    try:
        del problem, rca, rnca, step, _
        assert samples() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("leave_out", [False, True])
@pytest.mark.parametrize(
    "case", ["one component", "outliers", "singletons, pairs and large classes", "wide"]
)
def test_the_soft_vote_matches_the_formula(case, leave_out, kernels, monkeypatch):
    monkeypatch.setattr("rnca_gui.methods.voting._SUMS_PER_BLOCK", 100_000)
    Y, y = CASES[case][0]()
    queries = Y if leave_out else Y[:900] * np.linspace(0, 6, 900, dtype=np.float32)[:, None]
    allowed = ~np.eye(len(queries), N, dtype=bool) | (not leave_out)
    weights = softmax(np.where(allowed, -cdist(queries, Y, "sqeuclidean"), -np.inf), axis=1)
    members = np.eye(y.max() + 2)[y]
    sums = weights @ members / (allowed @ members).clip(min=1)
    found = SoftVote(Y, y, y.max() + 2, True).probabilities(None if leave_out else queries)
    assert kernels
    np.testing.assert_allclose(found, sums / sums.sum(axis=1, keepdims=True), atol=1e-3)


@pytest.mark.parametrize("r", [1, 2])
@pytest.mark.parametrize("leave_out", [False, True])
def test_the_balanced_vote_is_precise_beside_a_rare_class(r, leave_out, kernels):
    Y, y = cloud(2, r=r, classes=2, n=20_000)
    edge = np.argsort(Y[:, 0])[-100:]
    y[edge[[-1, -2, -5]]] = 2, 3, 3
    # Enough queries for the grid to pay. Those near the rare classes are compared.
    queries = Y if leave_out else Y + np.float32(0.3)
    allowed = (edge[:, None] != np.arange(len(y))) | (not leave_out)
    weights = softmax(np.where(allowed, -cdist(queries[edge], Y, "sqeuclidean"), -np.inf), axis=1)
    members = np.eye(4)[y]
    sums = weights @ members / (allowed @ members).clip(min=1)
    found = SoftVote(Y, y, 4, True).probabilities(None if leave_out else queries)[edge]
    assert GRID in kernels
    np.testing.assert_allclose(found, sums / sums.sum(axis=1, keepdims=True), atol=1e-3)
