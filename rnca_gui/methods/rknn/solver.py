"""RkNN's support vector machine over all N² ordered pairs, solved by ADMM.

With C = 1/(2λN²), and T = +1 for pairs of different classes and −1 otherwise, it minimises
½‖g‖² + C Σ max(0, 1 − T (g + b)), which is the paper's equation 1 divided by 2λ.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rnca_gui.arrays import Bools, Floats
from rnca_gui.checkpoint import checkpoint
from rnca_gui.errors import UserError
from rnca_gui.methods.checks import (
    check_count,
    check_positive,
)
from rnca_gui.methods.rknn.acceleration import Anderson
from rnca_gui.methods.rknn.measure import Measure
from rnca_gui.methods.rknn.problem import PairBasis, PairProblem, Precision
from rnca_gui.methods.steps import last
from rnca_gui.methods.threads import one_blas_thread

MAX_ITER = 2000
RELAXATION = 1.7
# Iterations per round. Each round ends with a lower bound, retuning and acceleration.
ROUND = 4
# Eigenvectors are left out only while they account for less than this share of the tolerance.
TAIL_SHARE = 0.1
# Acceleration keeps ten arrays of pair values, which above this size is not worth their memory.
ACCELERATED_SIZE = 1500
# Beyond this stiffness, the penalty is lost to rounding in double precision.
MOST_STIFFNESS = 1e30


@dataclass(frozen=True, eq=False)
class _State:
    """ADMM's two variables in one array, pair by pair.

    The part of `slack` between 0 and `box` is α · box / C; the rest is 1 minus the pair's margin.
    """

    slack: Floats
    # C / ρ, where ρ is ADMM's penalty.
    box: float
    different: Bools

    def with_box(self, box: float) -> "_State":
        slack = self.slack + (box / self.box - 1) * self.slack.clip(0, self.box)
        return _State(slack, box, self.different)


@dataclass(frozen=True, eq=False)
class PairStep:
    """The best dissimilarity so far."""

    n_iter: int
    # Equation 1.
    objective: float
    # The penalty term of the objective: λ times the squared norm.
    penalty: float
    # No dissimilarity has an objective below objective · (1 − gap).
    gap: float
    done: bool
    converged: bool
    measure: Measure
    # The α of equation 5 that proves the gap, of shape (N, N). None before the first bound.
    alpha: Floats | None = field(repr=False)
    _state: _State = field(repr=False)


def rknn_steps(
    problem: PairProblem,
    lam: float,
    *,
    tol: float = 1e-3,
    max_iter: int = MAX_ITER,
    warm: PairStep | None = None,
) -> Iterator[PairStep]:
    """One step per iteration, until the relative duality gap is at most `tol`.

    `warm` may come from another λ or another problem.
    """
    check_positive("lam", lam)
    check_positive("tol", tol)
    check_count("max_iter", max_iter, 1)
    with one_blas_thread():
        solver = _Solver(problem, float(lam), float(tol), warm)
    n_iter, done = 0, False
    while not done:
        n_iter += 1
        spent = n_iter >= max_iter
        with one_blas_thread():
            solver.iterate()
            if n_iter % ROUND == 0 or spent:
                solver.end_round(n_iter)
        converged = solver.gap <= tol
        done = converged or spent
        yield PairStep(
            n_iter, solver.upper, solver.penalty, solver.gap, done, converged, solver.best,
            solver.alpha, solver.state,
        )  # fmt: skip


def solve(problem: PairProblem, lam: float, **options: Any) -> PairStep:
    """The last of `rknn_steps`."""
    return last(rknn_steps(problem, lam, **options))


class _Solver:
    """Objectives are on the scale of equation 1, where the zero function scores 1."""

    def __init__(self, problem: PairProblem, lam: float, tol: float, warm: PairStep | None) -> None:
        self._problem, self._lam, self._tol = problem, lam, tol
        self._pairs = problem.different.size
        self._C = 1 / (2 * lam * self._pairs)
        self.upper, self.penalty, self._lower = math.inf, 0.0, 0.0
        self.best = problem.measure(np.zeros((0, 0)), 0.0)
        self.alpha: Floats | None = None
        self.state = _start(problem, warm)
        first, second = problem.first.values, problem.second.values
        tops = float(first.max(initial=0)), float(second.max(initial=0))
        # C times the hyperkernel's largest eigenvalue: how badly the dual is conditioned.
        self._stiffness = self._C * math.prod(tops)
        if not max(self._C, self._stiffness) < MOST_STIFFNESS:
            raise UserError(
                f"lam={lam:g} is too small to compute with on these values: "
                "raise it, or scale the features."
            )
        self._set_precision(self._precision_needed())
        # A first guess; `end_round` adds eigenvectors when they prove to matter.
        share = min(1e-3, 100 * tol / max(self._stiffness, 1e-300))
        self._prepare((int(np.sum(first > share * tops[0])), int(np.sum(second > share * tops[1]))))

    @property
    def gap(self) -> float:
        return max(0.0, 1 - self._lower / self.upper)

    def iterate(self) -> None:
        slack, box, basis = self.state.slack, self.state.box, self._basis
        # The hinge's proximal map splits the slack into a multiplier and a margin beyond 1.
        targets = slack.clip(0, box)
        beyond = targets - slack
        targets += beyond
        targets += 1
        targets *= self._signs

        # A ridge fit to the targets, with a free bias: in the eigenbasis, a filter.
        residual = basis.analyse(targets)
        bias = float(np.vdot(self._bias_weights, residual))
        constant = bias * basis.ones
        residual -= constant
        weights = self._filter * residual
        residual *= self._norm_filter
        penalty = float(np.vdot(residual, residual)) / (2 * box * self._pairs)
        constant += weights
        shortfall = basis.synthesise(constant)
        shortfall *= self._signs
        np.subtract(1, shortfall, out=shortfall)

        checkpoint()
        objective = penalty + float(shortfall.clip(0, np.inf, out=targets).mean())
        if objective < self.upper:
            self.upper, self.best = objective, self._problem.measure(weights[:-1, :-1], bias)
            self.penalty = penalty
        shortfall += beyond
        shortfall *= RELAXATION
        shortfall += slack
        self.state = replace(self.state, slack=shortfall)

    def end_round(self, n_iter: int) -> None:
        """Raise the lower bound, then tune the next round."""
        checkpoint()
        shares = self.state.slack.clip(0, self.state.box)
        shares /= self.state.box
        mean_share = float(shares.mean())
        ranks = self._bound(shares)
        if self.gap <= self._tol:
            return
        # ADMM converges faster with a larger `box` if the multipliers are small or the problem is
        # ill-conditioned.
        hardness = max(1.0, min(n_iter / 10, 3 + self._stiffness**0.5 / 2)) ** 0.7
        box = hardness / math.sqrt(max(mean_share, 0.1 * self._lower, 1e-3 * self.upper))
        refined = self._precision is np.float32 and self._precision_needed() is np.float64
        if refined:
            self._set_precision(np.float64)
        if refined or ranks != self._basis.ranks or not 0.6 < box / self.state.box < 1.6:
            self.state = self.state.with_box(box)
            self._prepare(ranks)
        elif len(shares) <= ACCELERATED_SIZE:
            self.state = replace(self.state, slack=self._anderson.improve(self.state.slack))

    def _bound(self, shares: Floats) -> tuple[int, int]:
        """Score α = C · shares in the dual, over all eigenvectors. Returns the ranks it needs."""
        signed = shares * self._signs
        total, excess = float(shares.sum(dtype=np.float64)), float(signed.sum(dtype=np.float64))
        lighter = (total - abs(excess)) / 2
        if lighter <= 0:
            return self._basis.ranks
        # Satisfy the equality constraint by scaling down the kind of pair (same class or different)
        # whose multipliers have the larger sum.
        shrink = lighter / (total - lighter)
        signed *= math.copysign(1 - shrink, -excess) / 2
        shares *= (1 + shrink) / 2
        shares += signed
        np.multiply(shares, self._signs, out=signed)
        energy = np.square(self._whole.analyse(signed), dtype=np.float64)
        energy *= self._whole.spectrum
        scale = self._C / (2 * self._pairs)
        by_first, by_second = scale * energy.sum(axis=1), scale * energy.sum(axis=0)
        linear, quadratic = 2 * lighter / self._pairs, float(by_first.sum())
        # Any multiple of α up to 1 is feasible too, and early on a smaller one scores better.
        multiple = 1.0 if 2 * quadratic <= linear else linear / (2 * quadratic)
        lower = multiple * linear - multiple**2 * quadratic
        if lower > self._lower:
            self._lower, self.alpha = lower, shares * (multiple * self._C)
        checkpoint()
        allowed = TAIL_SHARE * self._tol * self.upper
        first, second = self._basis.ranks
        return _rank_for(by_first, allowed, first), _rank_for(by_second, allowed, second)

    def _precision_needed(self) -> Precision:
        """Single precision, unless its rounding could reach the tolerance."""
        coarse = self._tol >= 1e-4 and self._tol * self.upper > 3e-7
        return np.float32 if coarse and self._stiffness < 1e9 else np.float64

    def _set_precision(self, precision: Precision) -> None:
        problem, state = self._problem, self.state
        checkpoint()
        self._precision = precision
        self._signs = problem.different * precision(2) - precision(1)
        self.state = replace(state, slack=state.slack.astype(precision, copy=False))
        ranks = len(problem.first.values), len(problem.second.values)
        self._basis = self._whole = PairBasis(problem, ranks, precision)

    def _prepare(self, ranks: tuple[int, int]) -> None:
        checkpoint()
        if ranks == self._whole.ranks:
            self._basis = self._whole
        elif ranks != self._basis.ranks:
            self._basis = PairBasis(self._problem, ranks, self._precision)
        checkpoint()
        basis = self._basis
        gain = (self._C / self.state.box * basis.spectrum).astype(self._precision, copy=False)
        rest = 1 / (1 + gain)
        self._filter = np.multiply(gain, rest, out=gain)
        self._norm_filter = np.sqrt(self._filter * rest)
        rest *= basis.ones
        self._bias_weights = rest / np.vdot(rest, basis.ones)
        self._anderson = Anderson()


def _start(problem: PairProblem, warm: PairStep | None) -> _State:
    different = problem.different
    if warm is None or warm.measure.training.shape[1] != problem.X.shape[1]:
        return _State(np.ones(different.shape, np.float32), 1.0, different)
    if np.array_equal(warm._state.different, different):
        state = warm._state.with_box(max(1.0, warm._state.box / 2))
    else:
        d = warm.measure(problem.X, problem.X)
        state = _State(1 - np.where(different, d, -d), 1.0, different)
    return replace(state, slack=(state.slack + state.slack.T) / 2) if problem.symmetric else state


def _rank_for(energy: Floats, allowed: float, rank: int) -> int:
    """Keep `rank` if the energy beyond it is within `allowed`; else raise it with a margin."""
    tails = energy[::-1].cumsum()[::-1]
    return rank if tails[rank] <= allowed else int(np.sum(tails > allowed / 4))
