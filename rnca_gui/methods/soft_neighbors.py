"""The soft vote as a scikit-learn classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rnca_gui.arrays import Array, Floats
from rnca_gui.methods.base import BaseClassifier
from rnca_gui.methods.checks import check_switch
from rnca_gui.methods.voting import SoftVote


class SoftNeighborsClassifier(BaseClassifier):
    """NCA's own classifier: p(c | x) ∝ Σ exp(−‖x − x_j‖²) over the training samples of class c.

    It has no width of its own. It is meant to follow `RNCA` or `KernelRNCA`, which learn the
    scale of the distances. After `RCA`, multiply the samples by the square root of `beta_`.

    Parameters
    ----------
    balanced : bool, default=False
        Divide each class's sum by its size, so that the classes count equally.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of `predict_proba`.
    n_features_in_ : int
        The number of columns of the training data.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Set only for a data frame whose column names are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.pipeline import make_pipeline
    >>> from rnca_gui.methods import RNCA, SoftNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> make_pipeline(RNCA(), SoftNeighborsClassifier()).fit(X, y).predict_proba(X).shape
    (150, 3)
    """

    def __init__(self, balanced: bool = False) -> None:
        self.balanced = balanced

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store a copy of the training set.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            Their class labels.

        Returns
        -------
        self : SoftNeighborsClassifier
            This estimator, fitted.
        """
        check_switch("balanced", self.balanced)
        samples, self.classes_, self._codes = self._training_set(X, y)
        self._samples = np.copy(samples)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's probability under the soft vote.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            One column for each entry of `classes_`. Each row sums to 1.
        """
        return self._vote().probabilities(self._checked(X))

    def predict(self, X: ArrayLike) -> Array:
        """Predict the most probable class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted labels.
        """
        codes = self._vote().likeliest(self._checked(X))[0]
        predicted: Array = self.classes_[codes]
        return predicted

    def _vote(self) -> SoftVote:
        check_is_fitted(self, "classes_")
        return SoftVote(self._samples, self._codes, len(self.classes_), self.balanced)
