import subprocess
import sys
from itertools import pairwise, zip_longest

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from rnca_gui.checkpoint import watching
from rnca_gui.methods.nca.orientation import effective_rank
from rnca_gui.methods.nca.priors import GAUSSIAN, LAPLACIAN
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rca_solver import rca_steps, rotate, unwind
from rnca_gui.methods.nca.rnca_solver import rnca_steps, warm_start
from rnca_gui.methods.steps import last
from tests.methods.nca_oracle import blobs, oracle

X, y = blobs(120, 20, 2, gap=2)
PROBLEM = Problem(X, y)


def solve(lam, r=2, **options):
    return last(rnca_steps(PROBLEM, lam, PROBLEM.start(r), **options))


@pytest.mark.parametrize("prior", [GAUSSIAN, LAPLACIAN])
def test_every_step_stays_true_after_the_run(prior):
    steps = list(rnca_steps(PROBLEM, 2, PROBLEM.start(2), prior=prior))
    assert [step.n_iter for step in steps] == list(range(len(steps)))
    assert [step.done for step in steps] == [False] * (len(steps) - 1) + [True]
    assert steps[-1].converged
    np.testing.assert_allclose(steps[0].components, PROBLEM.start(2), atol=1e-12)
    assert all(b.objective >= a.objective - 1e-9 for a, b in pairwise(steps[1:]))
    for step in steps[::7]:
        A = step.components
        assert step.fit == pytest.approx(oracle(A, X, y)[0], rel=1e-5)
        assert step.penalty == pytest.approx(2 * np.sum(np.abs(A) ** (1 + (prior == GAUSSIAN))))


@pytest.mark.parametrize("prior", [GAUSSIAN, LAPLACIAN])
@pytest.mark.parametrize("max_iter", [0, 1, 2, 3])
def test_max_iter_is_exact(max_iter, prior):
    step = solve(3, prior=prior, max_iter=max_iter)
    assert (step.n_iter, step.done, step.converged) == (max_iter, True, False)


def test_the_gaussian_solution_is_stationary():
    A = solve(3, tol=0).components
    np.testing.assert_allclose(oracle(A, X, y)[1], 2 * 3 * A, atol=0.02)


@pytest.mark.parametrize("lam", [1, 3, 6])
def test_the_laplacian_solution_meets_its_optimality_conditions(lam):
    A = solve(lam, prior=LAPLACIAN, tol=0).components
    slope, zero = oracle(A, X, y)[1], A == 0
    assert zero.any() and not zero.all()
    np.testing.assert_allclose(slope[~zero], lam * np.sign(A[~zero]), atol=0.02 * lam)
    assert np.abs(slope[zero]).max() <= 1.01 * lam


def test_the_laplacian_range_runs_from_a_useful_fit_to_zero():
    top = PROBLEM.lam_max(LAPLACIAN)
    assert solve(top / 4, prior=LAPLACIAN).objective > PROBLEM.chance_fit + 5
    assert solve(2 * top, prior=LAPLACIAN).collapsed


def test_rank_one_below_lam_max_and_collapse_above():
    below, above = solve(0.7 * PROBLEM.lam_max()), solve(1.05 * PROBLEM.lam_max())
    assert not below.collapsed
    assert effective_rank(below.components) == pytest.approx(1, abs=0.05)
    assert above.collapsed and not above.components.any()
    assert above.objective == pytest.approx(oracle(above.components, X, y)[0])


def test_a_warm_start_revives_a_dead_row():
    A = solve(0.7 * PROBLEM.lam_max()).components
    A = np.vstack([A[np.abs(A).sum(axis=1).argmax()], np.zeros(20)])
    stuck = last(rnca_steps(PROBLEM, 0.3, A))
    pushed = last(rnca_steps(PROBLEM, 0.3, warm_start(PROBLEM, A, seed=0)))
    assert effective_rank(stuck.components) == pytest.approx(1)
    assert effective_rank(pushed.components) > 1.5
    assert np.array_equal(warm_start(PROBLEM, pushed.components, 0), pushed.components)
    assert np.array_equal(warm_start(PROBLEM, 0 * A, 0), PROBLEM.start(2))


def test_interleaved_fits_equal_separate_ones():
    runs = list(zip_longest(*(rnca_steps(PROBLEM, lam, PROBLEM.start(2)) for lam in (1, 9))))
    for lam, steps in zip((1, 9), zip(*runs, strict=True), strict=True):
        assert np.array_equal(last(filter(None, steps)).components, solve(lam).components)


def test_a_step_can_be_cancelled_from_within():
    def check(*_):
        raise InterruptedError

    for steps in rnca_steps(PROBLEM, 1, X[:2]), rca_steps(PROBLEM, 2):
        with pytest.raises(InterruptedError), watching(check):
            next(steps)


@pytest.mark.parametrize("solver", ["stiefel", "givens"])
@pytest.mark.parametrize(("n", "m", "r"), [(80, 8, 2), (20, 40, 3), (6, 12, 8), (30, 2, 2)])
def test_rca_climbs_with_orthonormal_rows(solver, n, m, r):
    X, y = blobs(n, m, 2)
    steps = list(rca_steps(Problem(X, y), r, solver=solver, max_iter=30))
    assert steps[-1].done
    assert all(b.fit >= a.fit for a, b in pairwise(steps))
    for step in steps[0], steps[-1]:
        W = step.components
        np.testing.assert_allclose(W @ W.T, np.eye(r), atol=1e-10)
        expected = oracle(step.scale * W, X, y, log=True)[0]
        assert step.objective == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_rca_starts_from_lda_and_both_solvers_reach_a_stationary_point():
    X, y = blobs(150, 5, 2, gap=2)
    problem = Problem(X, y)
    start, *_, full = rca_steps(problem, 1, tol=0)
    fisher = problem.lda(1) / np.linalg.norm(problem.lda(1))
    np.testing.assert_allclose(start.components, fisher, atol=1e-9)
    W, slope = full.components, oracle(full.scale * full.components, X, y, log=True)[1]
    assert np.abs(slope - slope @ W.T @ W).max() < 0.02
    stochastic = last(rca_steps(problem, 1, solver="givens"))
    assert stochastic.fit - start.fit > 0.9 * (full.fit - start.fit) > 0


def test_the_slope_by_givens_angles_matches_finite_differences():
    random = np.random.default_rng(0)
    angles, weights = random.normal(size=(2, 3)), random.normal(size=(2, 5))

    def turned(angles):
        rotate(rows := np.eye(2, 5), angles.reshape(2, 3))
        return rows

    expected = approx_fprime(angles.ravel(), lambda a: np.sum(weights * turned(a)))
    unwind(turned(angles), weights.copy(), angles, slope := np.empty((2, 3)))
    np.testing.assert_allclose(slope.ravel(), expected, atol=1e-6)


def test_the_solvers_import_neither_scikit_learn_nor_qt():
    modules = "rnca_solver, rca_solver, validation, kernel_map, orientation"
    compiled = "from rnca_gui.methods.compiled import compilation"
    code = (
        f"import sys; {compiled}; from rnca_gui.methods.nca import {modules}; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert {b"numba", b"sklearn", b"PyQt6"} & set(loaded.split()) == {b"numba"}
