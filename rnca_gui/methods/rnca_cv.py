"""RNCA that chooses its own λ."""

from numbers import Integral
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, column_or_1d

from rnca_gui.methods.problem import Problem
from rnca_gui.methods.projection import (
    Projection,
    RandomState,
    check_count,
    checked_lams,
    seed_from,
)
from rnca_gui.methods.rnca_solver import MAX_ITER, TOL, rnca_steps
from rnca_gui.methods.validation import candidate_lams, choose_lam, validation_steps


class RNCACV(Projection):
    """RNCA at the λ with the least cross-validated balanced error of a neighbour vote.

    Parameters
    ----------
    n_components, prior, max_iter, tol : as for `RNCA`.
    lams : the values to try; None takes eight below the training set's λ_max.
    cv : a number of stratified folds that keep `groups` whole, a splitter, or a list of splits.
    n_neighbors, balanced : the size of the vote, and whether it weighs the classes equally.
    random_state : seeds the folds.

    Attributes
    ----------
    lam_ : the chosen λ.
    lams_, cv_errors_ : the values tried, and their errors, of shape (len(lams_), folds).
    components_, objective_, n_iter_ : of the final fit, on every sample.
    """

    def __init__(
        self,
        n_components: int = 2,
        lams: ArrayLike | None = None,
        cv: Any = 3,
        prior: str = "gaussian",
        n_neighbors: int = 1,
        balanced: bool = False,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        random_state: RandomState = 0,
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

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each sample's subject, who is then never on both sides of a fold."""
        check_count("n_neighbors", self.n_neighbors, 1)
        samples, labels = self._training_set(X, y)
        subjects = None if groups is None else column_or_1d(groups)
        check_consistent_length(labels, subjects)
        problem = Problem(samples, labels)
        if self.lams is None:
            lams = candidate_lams(problem.lam_max(self.prior), self.prior)
        else:
            lams = checked_lams(self.lams)
        folds = self.cv
        if not isinstance(folds, Integral):
            folds = list(check_cv(folds, labels, classifier=True).split(samples, labels, subjects))
        solver: dict[str, Any] = {"prior": self.prior, "max_iter": self.max_iter, "tol": self.tol}
        *_, errors = validation_steps(
            samples,
            labels,
            subjects,
            lams,
            n_components=self.n_components,
            folds=folds,
            n_neighbors=self.n_neighbors,
            balanced=self.balanced,
            seed=seed_from(self.random_state),
            **solver,
        )
        self.lams_, self.cv_errors_, self.lam_ = lams, errors, choose_lam(lams, errors)
        steps = rnca_steps(problem, self.lam_, problem.start(self.n_components), **solver)
        self.components_ = self._run(steps).components
        return self
