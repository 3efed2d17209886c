"""Peltonen and Kaski's RCA: maximising Σ log p_i over orthonormal rows, one step at a time."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.errors import UserError
from rnca_gui.methods.checks import (
    check_choice,
    is_positive,
)
from rnca_gui.methods.nca.givens import givens_iterates
from rnca_gui.methods.nca.lbfgs import Iterate, maximise
from rnca_gui.methods.nca.objective import Objective
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.shared_passes import SharedPasses
from rnca_gui.methods.steps import MAX_ITER, TOL, Step
from rnca_gui.methods.threads import one_blas_thread

SOLVERS = ("stiefel", "givens")


def rca_steps(
    problem: Problem,
    r: int,
    *,
    beta: float | str = "auto",
    solver: str = "stiefel",
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: int = 0,
    shared: SharedPasses | None = None,
) -> Iterator[Step]:
    """The iterates from orthonormalised LDA, which comes first. See `rnca_steps` for the rest."""
    check_choice("solver", solver, SOLVERS)
    start = _start(problem, min(r, problem.rank))
    if isinstance(beta, str) and beta == "auto":
        beta = _scott_beta(problem, start)
    if isinstance(beta, str) or not is_positive(beta):
        raise UserError(f'beta must be "auto" or a positive number, not {beta!r}.')
    scale = math.sqrt(beta)
    objective = Objective(problem.principal, problem.class_sizes, log=True, shared=shared)
    least_gain = tol * problem.n_samples
    if solver == "givens":
        iterates = givens_iterates(objective, start, scale, max_iter, least_gain, seed)
    else:
        spread = problem.principal.spread
        iterates = _stiefel_iterates(objective, start, scale, spread, max_iter, least_gain)

    def components(rows: Floats) -> Floats:
        found = problem.principal_axes(r)
        found[: len(rows)] = _orthonormal(problem.from_principal(rows))
        return found

    for n_iter, rows, fit, done, converged in iterates:
        yield Step(n_iter, fit, 0.0, partial(components, rows), done, converged, scale=scale)


@one_blas_thread()
def _orthonormal(rows: Floats) -> Floats:
    """Gram-Schmidt orthonormalisation, which is a smooth function of the rows."""
    q, triangle = np.linalg.qr(rows.T)
    result: Floats = q.T * np.where(triangle.diagonal() < 0, -1, 1)[:, None]
    return result


def _start(problem: Problem, r: int) -> Floats:
    """The initial rows in principal coordinates: LDA directions, then principal axes."""
    fisher = problem.to_principal(problem.lda(r))
    return _orthonormal(np.vstack([fisher, np.eye(r, problem.rank)])[:r])


def _scott_beta(problem: Problem, start: Floats) -> float:
    """1/(2σ²) for the width σ that Scott's rule gives a density estimate of the start."""
    unit = problem.principal.spread[0]
    Y = unit * problem.principal.project(start / unit)[:, : problem.n_samples].astype(np.float64)
    # Clip the tails, so that one far outlier does not inflate the width.
    clipped = Y.clip(*np.quantile(Y, [0.02, 0.98], axis=1, keepdims=True))
    variances = np.maximum(clipped.var(axis=1), 1e-6 * Y.var(axis=1))
    return float(problem.n_samples ** (2 / (len(start) + 4)) / 2 / np.exp(np.log(variances).mean()))


def _stiefel_iterates(
    objective: Objective,
    start: Floats,
    scale: float,
    spread: Floats,
    max_iter: int,
    least_gain: float,
) -> Iterator[Iterate]:
    """L-BFGS on unconstrained rows B. The objective depends on their orthonormal form W."""
    stiffness: Floats = np.sqrt(1 + (scale * spread) ** 2)

    def free_rows(x: Floats) -> Floats:
        return x.reshape(start.shape) / stiffness

    def smooth(x: Floats) -> tuple[float, Floats]:
        with one_blas_thread():
            B = free_rows(x)
            W = _orthonormal(B)
            fit, gradient = objective(scale * W)
            # Rotations within the rows' span do not change the objective, so project them out.
            gradient = np.linalg.solve(W @ B.T, gradient - gradient @ W.T @ W)
        return fit, (gradient * (scale / stiffness)).ravel()

    def expect(x: Floats) -> None:
        objective.expect(scale * _orthonormal(free_rows(x)))

    x = (start * stiffness).ravel()
    for iterate in maximise(
        smooth, x, first_step=0.3, max_iter=max_iter, least_gain=least_gain, expect=expect
    ):
        yield iterate._replace(x=_orthonormal(free_rows(iterate.x)))
