"""The soft vote as a scikit-learn classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rnca_gui.arrays import Array, Floats
from rnca_gui.methods.checks import check_switch
from rnca_gui.methods.soft_vote import SoftVote


class SoftNeighborsClassifier(ClassifierMixin, BaseEstimator):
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
        The number of features seen in `fit`.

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
        """Keep the samples X, of shape (n_samples, n_features), and their labels y."""
        check_switch("balanced", self.balanced)
        self._samples, labels = validate_data(self, X, y, dtype=np.float64, copy=True)
        check_classification_targets(labels)
        self.classes_, self._codes = np.unique(labels, return_inverse=True)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, of shape (n_samples, n_classes)."""
        return self._vote().probabilities(validate_data(self, X, reset=False, dtype=np.float64))

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest class of each sample, of shape (n_samples,)."""
        codes = self._vote().likeliest(validate_data(self, X, reset=False, dtype=np.float64))[0]
        predicted: Array = self.classes_[codes]
        return predicted

    def _vote(self) -> SoftVote:
        check_is_fitted(self, "classes_")
        return SoftVote(self._samples, self._codes, len(self.classes_), self.balanced)
