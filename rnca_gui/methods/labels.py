"""Checks of the labels that the estimators are given."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from rnca_gui.errors import UserError


def check_sortable(name: str, values: ArrayLike | None) -> None:
    """Refuse missing values and mixed types, which would fail to sort or be turned into text."""
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim == 0:
        return  # scikit-learn names this mistake.
    try:
        # NaN differs from itself, and pandas' NA cannot be compared at all.
        ordered = np.sort(array, axis=None)
        usable = (ordered == ordered).all()
    except TypeError:
        usable = False
    if not usable:
        raise UserError(
            f"{name} must be all numbers or all text, with none missing (None, NaN or NA)."
        )


class CheckedClassifierMixin(ClassifierMixin):
    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of the samples that `predict` gets right.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.
        y : array-like of shape (n_samples,)
            Their true labels.
        sample_weight : array-like of shape (n_samples,) or None, default=None
            The weight of each sample.

        Returns
        -------
        float
            The accuracy, from 0 to 1.
        """
        check_sortable("y", y)
        return float(super().score(X, y, sample_weight))
