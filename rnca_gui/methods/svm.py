"""The one place where the baselines' support vector machines are fitted."""

import warnings
from typing import Any

from rnca_gui.arrays import Floats, Ints


def fit_svm(X: Floats, y: Ints, **settings: Any) -> Any:
    """scikit-learn's `SVC(**settings)`, fitted. Many small classes draw no warning."""
    # scikit-learn takes a second to import, so the other methods are shown first.
    from sklearn.svm import SVC

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return SVC(**settings).fit(X, y)
