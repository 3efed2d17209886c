"""The classifiers that Boundaries compares. A new one needs an entry here and its Learner."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    title: str
    help: str
    # "module:Class" in this package. It is imported only when the method is used.
    learner: str
    optional: bool = False


METHODS: Mapping[str, Method] = {
    "knn": Method(
        "kNN", "The k nearest training points vote, by Euclidean distance.", "learners:Euclidean"
    ),
    "rknn": Method(
        "RkNN",
        "The same vote, under a dissimilarity d that is learned from all pairs of points.",
        "pairs:Pairs",
    ),
    "svm": Method(
        "SVM",
        "A Gaussian support vector machine, tuned by cross-validation on the training points.",
        "learners:Machine",
    ),
    "rnca": Method(
        "RNCA + kNN",
        "The same vote, after the linear map that Regularized NCA learns.",
        "projections:Linear",
        optional=True,
    ),
    "kernel_rnca": Method(
        "Kernel RNCA + kNN",
        "The same vote, after the curved map that kernel RNCA learns.",
        "projections:Curved",
        optional=True,
    ),
}
