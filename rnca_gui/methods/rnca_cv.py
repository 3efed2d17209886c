"""RNCA that chooses its own λ."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, column_or_1d

from rnca_gui.arrays import Array, Floats
from rnca_gui.errors import UserError
from rnca_gui.methods.checks import (
    check_count,
    check_switch,
    checked_lams,
)
from rnca_gui.methods.nca.priors import prior_named
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rnca_solver import rnca_steps
from rnca_gui.methods.nca.validation import FoldRows, candidate_lams, choose_lam, validation_steps
from rnca_gui.methods.projection import (
    BaseProjection,
    RandomState,
    seed_from,
)
from rnca_gui.methods.steps import MAX_ITER, TOL
from rnca_gui.methods.voting import Vote


class RNCACV(BaseProjection):
    """RNCA at the λ with the least cross-validated balanced error of a neighbour vote.

    Parameters
    ----------
    n_components, prior, solver, max_iter, tol : as for `RNCA`.
    lams : the values to try; None takes eight or more below the training set's λ_max, and adds
        to them while the best is at an end. A fold trains at its share of the samples times λ.
    cv : a number of stratified folds that keep `groups` whole, a splitter, or a list of splits.
    n_neighbors, balanced : the size of the vote, and whether it weighs the classes equally.
    random_state : seeds the folds.

    Attributes
    ----------
    lam_ : the chosen λ.
    lams_, cv_errors_ : the values tried, and their errors, of shape (len(lams_), folds).
    components_, objective_, n_iter_, lam_max_ : of the final fit, on every sample.
    """

    def __init__(
        self,
        n_components: int = 2,
        lams: ArrayLike | None = None,
        cv: Any = 3,
        *,
        prior: str = "gaussian",
        n_neighbors: int = 1,
        balanced: bool = False,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        random_state: RandomState = 0,
        solver: str = "plain",
    ) -> None:
        self.n_components = n_components
        self.lams = lams
        self.cv = cv
        self.prior = prior
        self.n_neighbors = n_neighbors
        self.balanced = balanced
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.solver = solver

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each sample's subject, who is then never on both sides of a fold."""
        check_count("n_neighbors", self.n_neighbors, 1)
        check_switch("balanced", self.balanced)
        samples, labels = self._training_set(X, y)
        subjects = None if groups is None else _subjects(groups)
        check_consistent_length(labels, subjects)
        problem = Problem(samples, labels)
        prior = prior_named(self.prior)
        lam_max = problem.lam_max(prior)
        lams = candidate_lams(problem, prior) if self.lams is None else checked_lams(self.lams)
        solver: dict[str, Any] = {
            "prior": prior,
            "solver": self.solver,
            "max_iter": self.max_iter,
            "tol": self.tol,
        }
        *_, (lams, errors) = validation_steps(
            samples,
            labels,
            subjects,
            lams,
            n_components=self.n_components,
            folds=self._folds(samples, labels, subjects),
            grow_below=lam_max if self.lams is None else None,
            vote=Vote(self.n_neighbors, self.balanced),
            seed=seed_from(self.random_state),
            **solver,
        )
        self.lams_, self.cv_errors_, self.lam_ = lams, errors, choose_lam(lams, errors)
        steps = rnca_steps(problem, self.lam_, problem.start(self.n_components), **solver)
        self.components_, self.lam_max_ = self._run(steps).components, lam_max
        return self

    def _folds(self, X: Floats, y: Array, subjects: Array | None) -> int | list[FoldRows]:
        if isinstance(self.cv, Integral):
            check_count("cv", self.cv, 2)
            return int(self.cv)
        splitter, rows = check_cv(self.cv, y, classifier=True), np.arange(len(y))
        try:
            splits = [(rows[fit], rows[held]) for fit, held in splitter.split(X, y, subjects)]
        except (TypeError, IndexError) as error:
            raise UserError(f"cv must give pairs of index arrays: {error}") from error
        if not splits:
            raise UserError("cv gives no splits.")
        return splits


def _subjects(groups: ArrayLike) -> Array:
    subjects: Array = column_or_1d(groups)
    try:
        np.sort(subjects)
    except TypeError as error:
        raise UserError("groups must be all numbers or all text, with none missing.") from error
    return subjects
