"""Regularized Neighborhood Component Analysis (Yang and Laaksonen, 2007)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_X_y

from rnca_gui.arrays import Floats
from rnca_gui.errors import UserError
from rnca_gui.methods.checks import (
    check_amount,
    checked_lams,
)
from rnca_gui.methods.nca.orientation import align
from rnca_gui.methods.nca.priors import prior_named
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rnca_solver import rnca_steps, warm_start
from rnca_gui.methods.projection import (
    FLOAT_TYPES,
    BaseProjection,
    Callback,
    RandomState,
    check_labels,
    check_solver_settings,
    seed_from,
    warn_if_cut_short,
)
from rnca_gui.methods.steps import MAX_ITER, TOL, last


class RNCA(BaseProjection):
    """A linear projection A that maximises Σ p_i − lam·‖A‖²; with lam=0 it is NCA.

    Parameters
    ----------
    n_components : the number of rows of A.
    lam : the penalty's weight, against a sum (not a mean) over the samples.
    prior : "gaussian" penalises Σ A², and "laplacian" Σ |A|, which gives exact zeros.
    init : "pca", "lda", "random", or an array of shape (n_components, n_features).
    max_iter, tol : stop after so many iterations, or when five gain under `tol` per sample.
    callback : called with every `Step`, the start included; a true result stops the fit.
    random_state : seeds init="random".
    solver : "plain" generalises as ordinary NCA does. "whitened" reaches a higher objective at
        small lam, by using directions in which the samples hardly vary, and overfits more.

    Attributes
    ----------
    components_ : (n_components, n_features), for X as it was given.
    objective_, n_iter_ : the final objective, and the iterations that it took.
    lam_max_ : the top of lam's useful range on this training set.
    """

    def __init__(
        self,
        n_components: int = 2,
        lam: float = 1.0,
        prior: str = "gaussian",
        init: str | ArrayLike = "pca",
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        callback: Callback = None,
        random_state: RandomState = None,
        *,
        solver: str = "plain",
    ) -> None:
        self.n_components = n_components
        self.lam = lam
        self.prior = prior
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.callback = callback
        self.random_state = random_state
        self.solver = solver

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_amount("lam", self.lam)
        prior = prior_named(self.prior)
        problem = Problem(*self._training_set(X, y))
        start = self._start(problem)
        steps = rnca_steps(
            problem, self.lam, start, prior=prior, solver=self.solver,
            max_iter=self.max_iter, tol=self.tol,
        )  # fmt: skip
        self.components_ = self._run(steps, self.callback).components
        self.lam_max_ = problem.lam_max(prior)
        return self

    def _start(self, problem: Problem) -> Floats:
        r, spread = self.n_components, problem.principal.spread
        if not isinstance(self.init, str):
            if (shape := np.shape(self.init)) != (r, problem.n_features):
                raise UserError(f"init must have shape {r, problem.n_features}, not {shape}.")
            given: Floats = check_array(self.init, dtype=np.float64, input_name="init")
            return given
        if self.init == "pca":
            return problem.start(r)
        if self.init == "random":
            return problem.start(r, seed_from(self.random_state))
        if self.init != "lda":
            raise UserError(f'init must be "pca", "lda", "random" or an array, not {self.init!r}.')
        rows = np.vstack([problem.lda(r), problem.principal_axes(r) / spread[0]])[:r]
        return rows * problem.start_scale(problem.to_principal(rows) * spread)


def rnca_path(
    X: ArrayLike,
    y: ArrayLike,
    lams: ArrayLike,
    n_components: int = 2,
    *,
    prior: str = "gaussian",
    follow: bool = False,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    random_state: RandomState = 0,
    solver: str = "plain",
) -> Floats:
    """RNCA's components at each λ: (len(lams), n_components, n_features), in the order of `lams`.

    Each result is turned to match that of the next larger λ, which changes no distance. With
    `follow` it also starts from there, after a push seeded by `random_state`; λ = 0 never does.
    """
    check_solver_settings(n_components, max_iter, tol)
    lams, seed = checked_lams(lams), seed_from(random_state)
    named = prior_named(prior)
    samples, labels = check_X_y(X, y, dtype=FLOAT_TYPES, ensure_min_samples=2)
    check_labels(labels)
    problem = Problem(samples, labels)
    path = np.empty((len(lams), n_components, problem.n_features))
    above = np.zeros(path.shape[1:])
    for lam in np.unique(lams)[::-1].tolist():
        start = warm_start(problem, above, seed) if follow and lam else problem.start(n_components)
        step = last(
            rnca_steps(problem, lam, start, prior=named, solver=solver, max_iter=max_iter, tol=tol)
        )
        warn_if_cut_short(step)
        above = path[lams == lam] = (
            align(step.components, above, named.rotation_invariant) @ step.components
        )
    return path
