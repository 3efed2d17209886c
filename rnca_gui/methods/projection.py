"""What the scikit-learn estimators of the NCA family share."""

import warnings
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rnca_gui.arrays import Array, Floats
from rnca_gui.methods.steps import Step

Callback = Callable[[Step], object] | None
RandomState = int | np.random.RandomState | None
FLOAT_TYPES = (np.float64, np.float32)


class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A supervised projection that a step-by-step solver fits."""

    n_components: int
    max_iter: int
    tol: float
    components_: Floats

    def transform(self, X: ArrayLike) -> Floats:
        """Project samples of shape (n, m) to (n, n_components)."""
        check_is_fitted(self)
        return self._project(validate_data(self, X, reset=False, dtype=FLOAT_TYPES))

    def _project(self, X: Floats) -> Floats:
        return X @ self.components_.T

    def _training_set(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Array]:
        check_solver_settings(self.n_components, self.max_iter, self.tol)
        samples, labels = validate_data(self, X, y, dtype=FLOAT_TYPES, ensure_min_samples=2)
        check_classification_targets(labels)
        return samples, labels

    def _run(self, steps: Iterable[Step], callback: Callback = None) -> Step:
        """Follow a solver until it ends or the callback stops it, and record how it went."""
        for step in steps:
            if callback is not None and callback(step):
                break
        if step.collapsed:
            warnings.warn(
                "The penalty outweighs the data, so every component is zero. Lower lam.",
                stacklevel=3,
            )
        warn_if_cut_short(step)
        self.objective_, self.n_iter_ = step.objective, step.n_iter
        self._n_features_out = self.n_components
        return step

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def warn_if_cut_short(step: Step) -> None:
    if step.done and not step.converged and step.n_iter:
        message = f"The objective was still rising after {step.n_iter} iterations. Raise max_iter."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)


def check_solver_settings(n_components: int, max_iter: int, tol: float) -> None:
    check_count("n_components", n_components, 1)
    check_count("max_iter", max_iter, 0)
    check_amount("tol", tol)


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")


def check_amount(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be zero or a positive number, not {value!r}.")


def checked_lams(lams: ArrayLike) -> Floats:
    values = np.array(lams, np.float64)
    if values.ndim != 1 or not len(values) or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(f"lams must be a list of numbers from zero up, not {lams!r}.")
    return values


def seed_from(random_state: RandomState) -> int:
    """A whole number is used as it is, so that it gives the same result as the window's seed."""
    random = check_random_state(random_state)
    return int(random_state if isinstance(random_state, Integral) else random.randint(2**31 - 1))
