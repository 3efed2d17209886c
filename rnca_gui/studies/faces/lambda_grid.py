"""The λ values of the filter columns, and the slider's scale around them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rnca_gui.checkpoint import unwatched
from rnca_gui.data.splits import subsample
from rnca_gui.engine.study import Results
from rnca_gui.learners.protocol import TrainingSet
from rnca_gui.methods.nca.priors import GAUSSIAN, Prior
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.validation import find_range, round_range
from rnca_gui.settings.lambda_scale import LambdaScale
from rnca_gui.studies.faces.spec import HIGHEST_LAM, LOWEST_COLUMN, FacesSpec

GRID_SIZE = 7
# The paper's largest λ is 3⁵.
PAPER_TOP_POWER = 5
# The range is found on at most this many samples and components.
MOST_SAMPLES, MOST_COMPONENTS = 3000, 2


def powers_of_three(lam_max: float, prior: Prior) -> list[float]:
    """The paper's values, unless λmax is far from them."""
    top = math.floor(math.log(max(lam_max, 1e-4), 3))
    if prior is GAUSSIAN and abs(top - PAPER_TOP_POWER) <= 1:
        top = PAPER_TOP_POWER
    powers = range(top - GRID_SIZE + 1, top + 1)
    return [float(3**power) if power >= 0 else 1 / 3**-power for power in powers]


def small_problem(data: TrainingSet, seed: int) -> Problem:
    """The training set, or a seeded part of it if it is large."""
    if len(data.y) <= MOST_SAMPLES:
        return data.problem()

    def prepare() -> Problem:
        rows = subsample(data.y, MOST_SAMPLES, seed)
        return Problem(data.X[rows], data.y[rows])

    return data.prepared("small problem", seed, prepare)


def range_work(
    data: TrainingSet, problem: Problem, spec: FacesSpec, count: int
) -> Iterator[Results | None]:
    """Find the range of λ. The result's `lams` are the slider's lower end, then the columns."""
    small = small_problem(data, spec.seed)
    start = small.start(count, spec.start_seed)
    lams = yield from unwatched(find_range(small, start, GRID_SIZE, spec.chosen_prior, spec.solver))
    lams *= problem.lam_max(spec.chosen_prior) / small.lam_max(spec.chosen_prior)
    lams = round_range(lams.clip(LOWEST_COLUMN, HIGHEST_LAM))
    yield {"lams": lams if len(lams) > 1 else np.r_[lams / 3, lams]}


def scale_around(grid: Sequence[float], low: float | None, lam_max: float) -> LambdaScale:
    """From `low`, or a third of the first column, to a little past the collapse."""
    if low is None:
        return LambdaScale(grid[0] / 3, 1.3 * max(grid[-1], lam_max), tuple(grid), True, lam_max)
    # A trial fit at twice the last column has collapsed, whatever λmax estimates.
    limit = lam_max if lam_max > grid[-1] else None
    return LambdaScale(low, 2.1 * grid[-1], tuple(grid), True, limit)
