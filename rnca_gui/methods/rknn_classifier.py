"""The regularized k-nearest neighbour classifier of Ouyang and Gray."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.errors import UserError
from rnca_gui.methods.checks import (
    check_count,
    check_switch,
)
from rnca_gui.methods.neighbours import vote
from rnca_gui.methods.rknn.hyperkernel import Hyperkernel
from rnca_gui.methods.rknn.problem import PairProblem
from rnca_gui.methods.rknn.solver import MAX_ITER, PairStep, solve

# The part of a vote that the winner of a tie gains, so that it is also the most probable class.
TIE_MARGIN = 1e-9


class RkNNClassifier(ClassifierMixin, BaseEstimator):
    """k nearest neighbours under a dissimilarity d that is learned from all N² ordered pairs.

    Parameters
    ----------
    n_neighbors : how many training samples vote.
    lam : λ, the weight of ‖d‖² against the mean hinge loss. 1e-3 to 1e-7 is the useful range.
    kernel : "rbf", "laplacian", "poly" or "linear", for both factors of the hyperkernel.
    gamma : "scale", a number, or one number for each factor.
    exponents : the factors' powers in the product form, and their weights in the sum form.
    form : "product" or "sum". Under the sum form all queries have the same neighbours.
    degree : that of the "poly" kernel.
    tol : the relative duality gap at which to stop.
    max_iter : stop here even if the gap is larger, with a ConvergenceWarning.
    warm_start : begin where the last fit ended, as when walking along λ.

    Attributes
    ----------
    classes_ : the class labels.
    objective_ : the paper's equation 1.
    gap_ : no d has an objective below objective_ · (1 − gap_).
    n_iter_ : the solver's iterations.
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        lam: float = 1e-5,
        kernel: str = "rbf",
        gamma: str | float | tuple[float, float] = "scale",
        exponents: tuple[float, float] = (1, 1),
        form: str = "product",
        tol: float = 1e-3,
        *,
        degree: int = 3,
        max_iter: int = MAX_ITER,
        warm_start: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.lam = lam
        self.kernel = kernel
        self.gamma = gamma
        self.exponents = exponents
        self.form = form
        self.tol = tol
        self.degree = degree
        self.max_iter = max_iter
        self.warm_start = warm_start

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn d from X of shape (N, m) and y of shape (N,)."""
        hyperkernel = Hyperkernel(self.kernel, self.gamma, self.exponents, self.form, self.degree)
        check_switch("warm_start", self.warm_start)
        samples, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        problem = PairProblem(samples, codes, hyperkernel)
        self._check_neighbours(len(samples))
        warm = getattr(self, "_last_step", None) if self.warm_start else None
        step = solve(problem, self.lam, tol=self.tol, max_iter=self.max_iter, warm=warm)
        self.classes_, self._codes, self._measure = classes, codes, step.measure
        self.objective_, self.gap_, self.n_iter_ = step.objective, step.gap, step.n_iter
        self._last_step: PairStep | None = step if self.warm_start else None
        if not step.converged:
            warnings.warn(
                f"RkNN stopped after {step.n_iter} iterations at a duality gap of {step.gap:.2g}, "
                f"above tol={self.tol:g}. Raise max_iter, tol or lam.",
                ConvergenceWarning,
                stacklevel=2,
            )
        if self.form == "sum":
            warnings.warn(
                "Under the sum form every query has the same neighbours, and so the same class.",
                stacklevel=2,
            )
        return self

    def dissimilarity(self, Xa: ArrayLike, Xb: ArrayLike | None = None) -> Floats:
        """d(a, b) with the bias, of shape (len(Xa), len(Xb)). Xb defaults to the training X."""
        queries = self._checked(Xa)
        return self._measure(queries, None if Xb is None else self._checked(Xb))

    def predict(self, X: ArrayLike) -> Array:
        """The class with most votes; of equals, the one whose voters have the smaller summed d."""
        winners = self._vote(X)[1]
        predicted: Array = self.classes_[winners]
        return predicted

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the votes, of shape (len(X), len(classes_))."""
        voters, winners = self._vote(X)
        rows = np.arange(len(voters))
        votes = np.zeros((len(voters), len(self.classes_)))
        np.add.at(votes, (rows[:, None], voters), 1)
        votes[rows, winners] += TIE_MARGIN * (votes.argmax(axis=1) != winners)
        shares: Floats = votes / votes.sum(axis=1, keepdims=True)
        return shares

    def _vote(self, X: ArrayLike) -> tuple[Ints, Ints]:
        queries = self._checked(X)
        self._check_neighbours(len(self._codes))
        d, indices = self._measure.nearest(queries, self.n_neighbors)
        voters = self._codes[indices]
        return voters, vote(voters, d, len(self.classes_))

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "classes_")
        samples: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return samples

    def _check_neighbours(self, n_samples: int) -> None:
        check_count("n_neighbors", self.n_neighbors, 1)
        if self.n_neighbors > n_samples:
            raise UserError(f"n_neighbors={self.n_neighbors} is more than n_samples={n_samples}.")
