"""RkNN's support vector machine over all N² ordered pairs, solved by ADMM in two eigenbases."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.methods.hyperkernel import Hyperkernel
from rnca_gui.methods.hyperkernel_basis import Check, decompose
from rnca_gui.methods.rknn_limits import MAX_SAMPLES, check_size, memory_needed
from rnca_gui.methods.rknn_measure import Measure

__all__ = [
    "MAX_SAMPLES",
    "PairProblem",
    "PairStep",
    "check_size",
    "memory_needed",
    "rknn_steps",
    "solve",
]


class PairProblem:
    def __init__(
        self, X: Floats, y: Array, hyperkernel: Hyperkernel, check: Check | None = None
    ) -> None:
        check_size(len(X))
        self.X = np.array(X, dtype=np.float64)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("RkNN needs at least two classes, but the samples have one class.")
        self.codes = codes.astype(np.int32)
        self.summed = hyperkernel.form == "sum"
        first, second = hyperkernel.factors(self.X)
        self.first = decompose(first, self.X, self.summed, check)
        self.second = (
            self.first if second == first else decompose(second, self.X, self.summed, check)
        )


@dataclass(frozen=True, eq=False)
class PairStep:
    n_iter: int
    objective: float
    gap: float
    done: bool
    converged: bool
    measure: Measure


def rknn_steps(
    problem: PairProblem,
    lam: float,
    *,
    tol: float = 1e-3,
    max_iter: int = 2000,
    warm: PairStep | None = None,
    check: Check | None = None,
) -> Iterator[PairStep]:
    n = len(problem.X)
    C = 1 / (2 * lam * n * n)
    U, W = problem.first.vectors, problem.second.vectors
    spectrum = np.outer(problem.first.values, problem.second.values)
    if problem.summed:
        spectrum[1:, 1:] = spectrum[0, 0] = 0
    T = np.where(problem.codes[:, None] == problem.codes, -1.0, 1.0)
    ones = np.outer(U.sum(0), W.sum(0))
    rho = C
    F = rho * spectrum / (1 + rho * spectrum)
    V = T.copy()
    dual = 0.0
    for n_iter in range(1, max_iter + 1):
        a = np.clip(1 - T * V, 0, 1)
        R = V + 2 * T * a
        Rh = U.T @ R @ W
        b = (R.sum() - (ones * F * Rh).sum()) / (n * n - (F * ones * ones).sum())
        G = F * (Rh - b * ones)
        D = U @ G @ W.T + b
        V += 1.7 * (D - V - T * a)
        primal = (
            0.5 * (G * (Rh - b * ones) * rho * (1 - F)).sum() + C * np.maximum(1 - T * D, 0).sum()
        )
        plus, minus = a[T > 0].sum(), a[T < 0].sum()
        if n_iter % 5 == 0 and min(plus, minus) > 0:
            A = rho * a * min(plus, minus) * np.where(T > 0, 1 / plus, -1 / minus)
            dual = max(dual, np.abs(A).sum() - 0.5 * (spectrum * (U.T @ A @ W) ** 2).sum())
        gap = (primal - dual) / primal
        done = gap <= tol or n_iter == max_iter
        measure = Measure(problem.first.functions, problem.second.functions, G, b, problem.X)
        yield PairStep(n_iter, 2 * lam * primal, gap, done, gap <= tol, measure)
        if done:
            return


def solve(problem: PairProblem, lam: float, **options: Any) -> PairStep:
    """The last of `rknn_steps`."""
    return deque(rknn_steps(problem, lam, **options), maxlen=1)[0]
