"""Relevant Component Analysis (Peltonen and Kaski, 2005), not the RCA of Bar-Hillel et al."""

from typing import Self

from numpy.typing import ArrayLike

from rnca_gui.errors import UserError
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rca_solver import rca_steps
from rnca_gui.methods.projection import BaseProjection, Callback, RandomState, seed_from
from rnca_gui.methods.steps import MAX_ITER, TOL


class RCA(BaseProjection):
    """A projection with orthonormal rows that maximises Σ log p_i, starting from LDA.

    Parameters
    ----------
    n_components : the number of rows, at most the number of features.
    beta : multiplies the squared distances; "auto" takes it from Scott's rule at the start.
    solver : "stiefel" is full-batch L-BFGS, and "givens" the paper's stochastic rotations.
    max_iter, tol, callback : as for `RNCA`; a "givens" iteration is one pass over the samples.
    random_state : seeds solver="givens".

    Attributes
    ----------
    components_, objective_, n_iter_ : as for `RNCA`.
    beta_ : the β that was used.
    """

    def __init__(
        self,
        n_components: int = 2,
        beta: float | str = "auto",
        solver: str = "stiefel",
        *,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        callback: Callback = None,
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.callback = callback
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        problem = Problem(*self._training_set(X, y))
        if self.n_components > problem.n_features:
            raise UserError(
                f"n_components={self.n_components} rows cannot be orthonormal "
                f"with n_features={problem.n_features}."
            )
        steps = rca_steps(
            problem,
            self.n_components,
            beta=self.beta,
            solver=self.solver,
            max_iter=self.max_iter,
            tol=self.tol,
            seed=seed_from(self.random_state),
        )
        step = self._run(steps, self.callback)
        self.components_, self.beta_ = step.components, step.scale**2
        return self
