from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from rnca_gui.methods import threads
from rnca_gui.methods.compiled import pair_kernel
from rnca_gui.methods.nca.objective import Objective
from rnca_gui.methods.nca.problem import Problem
from tests.methods.nca_oracle import blobs, oracle


def ours(X, y, **options):
    problem = Problem(X, y)
    return Objective(problem.features, problem.class_sizes, **options)


def assert_matches_oracle(A, X, y, log, tolerance=1e-4):
    value, gradient = ours(X, y, log=log)(A)
    expected, slope = oracle(A, X, y, log)
    assert value == pytest.approx(expected, rel=tolerance, abs=tolerance)
    np.testing.assert_allclose(gradient, slope, atol=tolerance * (1 + np.abs(slope).max()))


@given(st.integers(2, 70), st.integers(1, 9), st.integers(1, 5), st.integers(2, 40), st.booleans())
def test_any_shape_matches_the_oracle(n, m, r, classes, log):
    X, y = blobs(n, m, classes)
    assert_matches_oracle(np.random.default_rng(n).normal(size=(r, m)) / 2, X, y, log)


@pytest.mark.parametrize("log", [False, True])
def test_many_parts_strips_and_rounds_match_the_oracle(log, monkeypatch):
    monkeypatch.setattr(pair_kernel, "_WORK_PER_CHECK", 3_000_000)
    X, y = blobs(1101, 130, 5)
    A = np.random.default_rng(1).normal(size=(9, 130)) / 30
    value, gradient = ours(X, y, log=log)(A)
    # The outer products are slow in 130 features, so the gradient is compared after projection.
    expected, slope = oracle(np.eye(9), X @ A.T, y, log)
    assert value == pytest.approx(expected, rel=1e-6)
    np.testing.assert_allclose(gradient @ A.T, slope, atol=1e-4 * np.abs(slope).max())


@pytest.mark.parametrize("log", [False, True])
def test_an_outlier_among_the_wrong_class_does_not_underflow(log):
    X, y = blobs(40, 2, 2)
    X[y == 1] += 12
    X[np.flatnonzero(y == 0)[0]] = 60
    assert_matches_oracle(np.eye(2), X, y, log, tolerance=1e-3)


@pytest.mark.parametrize("log", [False, True])
def test_gradient_matches_finite_differences(log):
    function = ours(*blobs(), log=log)
    A, direction = np.random.default_rng(2).normal(size=(2, 2, 6)) / 2
    rise = function(A + 0.003 * direction)[0] - function(A - 0.003 * direction)[0]
    assert np.sum(function(A)[1] * direction) == pytest.approx(rise / 0.006, rel=2e-3)


def test_matches_scikit_learn():
    X, y = blobs()
    A = np.random.default_rng(3).normal(size=(2, 6))
    peer = NeighborhoodComponentsAnalysis()
    peer.n_iter_ = 1
    expected, slope = peer._loss_grad_lbfgs(A.ravel(), X, y[:, None] == y)
    value, gradient = ours(X, y)(A)
    assert value == pytest.approx(expected, rel=1e-6)
    np.testing.assert_allclose(gradient.ravel(), slope, atol=1e-4)


def test_batches_of_anchors_add_up_to_the_whole():
    function, A = ours(*blobs(), log=True), np.eye(2, 6)
    halves = function(A, function.anchors[:37]), function(A, function.anchors[37:])
    assert halves[0][0] + halves[1][0] == pytest.approx(function(A)[0])
    np.testing.assert_allclose(halves[0][1] + halves[1][1], function(A)[1], atol=1e-4)


def test_the_bits_do_not_depend_on_threads(monkeypatch):
    X, y = blobs(1500, 400)
    A = np.random.default_rng(4).normal(size=(3, 400)) / 20
    with ThreadPoolExecutor(4) as callers:
        results = list(callers.map(lambda _: ours(X, y)(A), range(6)))
    monkeypatch.setattr(threads, "THREADS", 1)
    value, gradient = ours(X, y)(A)
    assert all(other == value and np.array_equal(slope, gradient) for other, slope in results)
