"""Random subsets of the training set, and RNCA trained on one as it is on the whole."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.splits import hold_out
from rnca_gui.data.task import Task
from rnca_gui.errors import UserError
from rnca_gui.learners.protocol import TrainingSet
from rnca_gui.learners.rnca import LinearStep, Rnca
from rnca_gui.methods.nca.rnca_solver import warm_start
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.scoring import score
from rnca_gui.studies.faces.snapshot import Scores
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.training import Space
from rnca_gui.subjects import separable_groups


def draw_rows(task: Task, share: float, seed: int, index: int) -> Ints:
    """Whole groups, with every class, and without replacement.

    A copy of a sample would be its nearest neighbour under any filters, and flatter the objective.
    """
    y = np.unique(task.train.y, return_inverse=True)[1]
    groups = separable_groups(y, task.train.groups)
    groups = np.arange(len(y)) if groups is None else groups
    rng = np.random.default_rng([seed, 1 + index])
    return np.flatnonzero(~hold_out(y, groups, 1 - share, rng))


def unit_words(task: Task) -> str:
    """What `draw_rows` keeps together, to end a phrase."""
    if separable_groups(task.train.y, task.train.groups) is None:
        return ""
    return ", by group" if task.train.subjects is None else ", by subject"


def solver_steps(
    cache: FitCache, spec: FacesSpec, data: TrainingSet, lam: float, parent: Floats | None
) -> Iterator[LinearStep]:
    """RNCA's steps. `parent` is the solution that it starts from, as `FitCache.parent` names it."""
    params = {
        "lam": lam, "prior": spec.chosen_prior, "solver": spec.solver,
        "n_components": cache.components(spec), "start_seed": spec.start_seed,
    }  # fmt: skip
    try:
        if parent is not None and parent.any():
            params["start"] = warm_start(data.problem(), parent, spec.seed)
        for step in Rnca().steps(data, params):
            checkpoint()
            yield step
    except (ValueError, ArithmeticError) as error:
        raise UserError(f"RNCA could not be trained on {len(data.y):,} samples: {error}") from error


class Subset:
    """Its λ is scaled by its share of the samples, as in a fold of cross-validation."""

    def __init__(self, task: Task, share: float, seed: int, index: int) -> None:
        whole, rows = task.train, draw_rows(task, share, seed, index)
        part = replace(
            whole, rows=whole.rows[rows], X=whole.X[rows], y=whole.y[rows],
            flipped=whole.flipped[rows], subjects=None, groups=None,
        )  # fmt: skip
        self._task = replace(task, train=part)
        self._data = TrainingSet(part.X, part.y, len(rows) / len(whole.y))
        # A random start is part of the variance, so each subset has its own.
        self._seed = (seed + 1 + index) % 2**31

    def fit(
        self, cache: FitCache, spec: FacesSpec, lam: float, parent: Floats | None
    ) -> tuple[Floats, Scores]:
        """The components, in the single precision in which they are saved, and their scores."""
        task, start = self._task, None if parent is None else parent.astype(np.float64)
        for step in solver_steps(cache, spec.replace(seed=self._seed), self._data, lam, start):  # noqa: B007
            pass
        found = Space(task.train.X, task.test.X, cache.space.mean).project(step.weights)[0]
        return found.filters, score(spec, task, found.train, found.test)
