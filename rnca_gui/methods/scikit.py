"""What the learners use of scikit-learn. It takes a second to import, so import this late."""

from sklearn import clone, config_context
from sklearn.linear_model import LogisticRegression, lars_path, lasso_path
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

__all__ = [
    "SVC",
    "LogisticRegression",
    "clone",
    "compute_sample_weight",
    "config_context",
    "lars_path",
    "lasso_path",
]
