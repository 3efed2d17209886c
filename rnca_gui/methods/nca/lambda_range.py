"""Finds the range of λ over which the fit changes, from short trial fits."""

import math
from collections.abc import Generator
from itertools import pairwise
from typing import Any

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.methods.nca.orientation import align
from rnca_gui.methods.nca.priors import Prior
from rnca_gui.methods.nca.problem import NEAR_COLLAPSE, Problem
from rnca_gui.methods.nca.rnca_solver import rnca_steps, rnca_steps_in_turn
from rnca_gui.methods.steps import TOL, Step
from rnca_gui.methods.threads import one_blas_thread

_TRIAL_RATIO = 4.0
_MOST_TRIALS, _MOST_HALVINGS = 20, 12
# A trial fit's budget, in pairs and weights over all steps. Larger data gets fewer steps.
_WORK_PER_TRIAL = 60_000_000
_FEWEST_STEPS, _MOST_STEPS = 25, 80
# The weights of three measures of change: sample movement, the gain in Σ p_i, and log λ.
_SHARES = np.array([0.7, 0.22, 0.08])
_ROUND_NUMBERS = np.array([1, 1.5, 2, 3, 5, 7, 10])


def find_range(
    problem: Problem, start: Floats, count: int, prior: Prior, solver: str
) -> Generator[None, None, Floats]:
    """Find a λ at which the fit still equals NCA's, then `count` increasing values of λ.

    The fit changes equally between consecutive values, and the last is slightly below the collapse.
    Yields between short pieces of work.
    """
    n = problem.n_samples
    steps = int(np.clip(_WORK_PER_TRIAL / (n * (n + problem.rank)), _FEWEST_STEPS, _MOST_STEPS))
    settings: dict[str, Any] = {"prior": prior, "solver": solver, "max_iter": steps}

    def trial(lam: float) -> Generator[None, None, Step]:
        for step in rnca_steps(problem, lam, start, **settings):  # noqa: B007
            yield None
        return step

    def survives(step: Step) -> bool:
        return bool(step.objective > problem.chance_fit + 1e-6 * n)

    nca = yield from trial(0.0)
    # At this λ, the whole penalty on NCA's solution is within the solver's tolerance.
    low = TOL * n / prior.penalty(nca.components, 1.0)
    # λ_max only estimates the collapse for the Laplacian prior, and for classes with equal means.
    top = max(NEAR_COLLAPSE * problem.lam_max(prior), _TRIAL_RATIO**3 * low)
    strongest = yield from trial(top)
    while survives(strongest) and survives(stronger := (yield from trial(2 * top))):
        top, strongest = 2 * top, stronger
    for _ in range(_MOST_HALVINGS):
        if survives(strongest):
            break
        top /= 2
        strongest = yield from trial(top)
    low = min(low, top / _TRIAL_RATIO**3)

    lams = np.geomspace(top, low, min(1 + round(math.log(top / low, _TRIAL_RATIO)), _MOST_TRIALS))
    between = {}
    for index, step in rnca_steps_in_turn(problem, lams[1:-1].tolist(), start, **settings):
        between[index] = step
        yield None
    changes = _changes(problem, [strongest, *map(between.__getitem__, sorted(between)), nca])
    # A jump between two local maxima has no intermediate solutions, so give it at most one value.
    changes = np.minimum(changes, changes.sum() / count)
    travelled = np.r_[0, np.cumsum(changes)]
    found: Floats = np.exp(
        np.interp(np.linspace(travelled[-1], 0, count + 1), travelled, np.log(lams))
    )
    return found


def round_range(lams: Floats) -> Floats:
    """Round increasing values where they stay distinct. The last is never rounded up."""
    units = 10.0 ** np.floor(np.log10(lams))
    nearest = np.abs(np.log(lams / units)[:, None] - np.log(_ROUND_NUMBERS)).argmin(axis=1)
    rounded = _ROUND_NUMBERS[nearest] * units
    rounded[-1] = np.floor(10 * lams[-1] / units[-1]) * units[-1] / 10
    rounded[:-1] = np.where(np.diff(np.log(lams)) > math.log(1.5), rounded[:-1], lams[:-1])
    return np.unique([float(f"{lam:.2g}") for lam in rounded])


@one_blas_thread()
def _changes(problem: Problem, fits: list[Step]) -> Floats:
    """The share of all change that lies between each fit and the next.

    Most of it is how far the projected samples move, with A scaled to norm 1. Noise in A moves
    them little, so one noisy filter is close to another and far from a clear one.
    """
    views = [
        problem.to_principal(fit.components)
        * problem.principal.spread
        / (np.linalg.norm(fit.components * problem.ranges) or 1)
        for fit in fits
    ]
    moves = np.array([np.linalg.norm(align(a, b) @ a - b) for a, b in pairwise(views)])
    gains = np.diff(np.maximum.accumulate([fit.fit for fit in fits]))
    parts = np.array([moves, gains, np.ones(len(moves))])
    changes: Floats = _SHARES @ (parts / parts.sum(axis=1, keepdims=True).clip(min=1e-12))
    return changes
