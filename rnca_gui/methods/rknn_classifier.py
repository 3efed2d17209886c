"""The regularized k-nearest neighbour classifier of Ouyang and Gray."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.errors import UserError
from rnca_gui.methods.base import BaseClassifier
from rnca_gui.methods.checks import check_count, check_switch
from rnca_gui.methods.neighbours import count_votes, vote
from rnca_gui.methods.rknn.hyperkernel import Hyperkernel
from rnca_gui.methods.rknn.solver import MAX_ITER, PairProblem, PairStep, solve

# Added to the votes of a class that wins a tie, so that `predict_proba` agrees with `predict`.
TIE_MARGIN = 1e-9


class RkNNClassifier(BaseClassifier):
    """k nearest neighbours under a learned dissimilarity (Ouyang and Gray).

    The dissimilarity d is learned by a support vector machine on all ordered pairs of training
    samples, so memory grows with the square of their number.

    Parameters
    ----------
    n_neighbors : int, default=3
        The number of training samples that vote.
    lam : float, default=1e-5
        The weight of ‖d‖² against the mean hinge loss. The useful range is 1e-7 to 1e-3.
    kernel : {"rbf", "laplacian", "poly", "linear"}, default="rbf"
        The kernel of both factors of the hyperkernel.
    gamma : "scale", float or pair of floats, default="scale"
        The inverse width of both factors, or of each. "scale" computes it from the data.
    exponents : pair of floats, default=(1, 1)
        The factors' powers in the product form, or their weights in the sum form.
    form : {"product", "sum"}, default="product"
        How the factors are combined. With "sum", all queries have the same neighbours, and `fit`
        warns.
    tol : float, default=1e-3
        The relative duality gap at which to stop.
    degree : int, default=3
        The degree of the "poly" kernel.
    max_iter : int, default=2000
        The iteration limit. Reaching it gives a ConvergenceWarning.
    warm_start : bool, default=False
        Start from the previous fit's solution, for example when fitting a series of `lam` values.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of `predict_proba`.
    objective_ : float
        The mean hinge loss plus lam·‖d‖² (equation 1 of the paper).
    gap_ : float
        The relative duality gap: the optimum is at least objective_ · (1 − gap_).
    n_iter_ : int
        The number of iterations run.
    n_features_in_ : int
        The number of columns of the training data.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Set only for a data frame whose column names are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from rnca_gui.methods import RkNNClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RkNNClassifier().fit(X, y)
    >>> model.predict(X[[0, 50, 100]]).tolist()
    [0, 1, 2]
    >>> model.dissimilarity(X[:2]).shape
    (2, 150)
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
        """Learn the dissimilarity.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            Their class labels.

        Returns
        -------
        self : RkNNClassifier
            This estimator, fitted.
        """
        hyperkernel = Hyperkernel(self.kernel, self.gamma, self.exponents, self.form, self.degree)
        check_switch("warm_start", self.warm_start)
        samples, classes, codes = self._training_set(X, y)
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
        """Evaluate the learned dissimilarity between two sets of samples.

        Parameters
        ----------
        Xa : array-like of shape (n_a, n_features)
            The first sample of each pair.
        Xb : array-like of shape (n_b, n_features) or None, default=None
            The second sample of each pair. None uses the training samples.

        Returns
        -------
        ndarray of shape (n_a, n_b)
            d(a, b), including the bias. It is negative for similar pairs.
        """
        queries = self._checked(Xa)
        return self._measure(queries, None if Xb is None else self._checked(Xb))

    def predict(self, X: ArrayLike) -> Array:
        """Predict the class with the most votes.

        A tie goes to the class whose neighbours have the smaller summed dissimilarity.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted labels.
        """
        winners = self._vote(X)[1]
        predicted: Array = self.classes_[winners]
        return predicted

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's fraction of the votes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            One column for each entry of `classes_`. Each row sums to 1.
        """
        voters, winners = self._vote(X)
        votes = count_votes(voters, len(self.classes_))
        votes[np.arange(len(votes)), winners] += TIE_MARGIN * (votes.argmax(axis=1) != winners)
        shares: Floats = votes / votes.sum(axis=1, keepdims=True)
        return shares

    def _vote(self, X: ArrayLike) -> tuple[Ints, Ints]:
        queries = self._checked(X)
        self._check_neighbours(len(self._codes))
        d, indices = self._measure.nearest(queries, self.n_neighbors)
        voters = self._codes[indices]
        return voters, vote(voters, d, len(self.classes_))

    def _check_neighbours(self, n_samples: int) -> None:
        check_count("n_neighbors", self.n_neighbors, 1)
        if self.n_neighbors > n_samples:
            raise UserError(f"n_neighbors={self.n_neighbors} is more than n_samples={n_samples}.")
