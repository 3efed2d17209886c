"""The classifiers that Boundaries compares. A new one needs an entry here and its Learner."""

from collections.abc import Mapping
from dataclasses import dataclass

from rnca_gui.studies.roster import Entry


@dataclass(frozen=True)
class MapMethod(Entry):
    # "module:Class" in this package. It is imported only when the method is used.
    learner: str
    help: str

    @property
    def title(self) -> str:
        """Here the vote is a setting, which the map's footnote gives."""
        return super().title.removesuffix(" + kNN")


METHODS: Mapping[str, MapMethod] = {
    method.key: method
    for method in (
        MapMethod(
            "knn",
            "learners:KnnLearner",
            "k-nearest neighbours: the k nearest training points vote, by Euclidean distance.",
        ),
        MapMethod(
            "rknn",
            "pairs:RknnLearner",
            "Regularized k-nearest neighbours: the same vote, under a dissimilarity d that is "
            "learned from all pairs of points.",
        ),
        MapMethod(
            "svm",
            "learners:SvmLearner",
            "A Gaussian support vector machine, tuned by cross-validation on the training points.",
        ),
        MapMethod(
            "rnca",
            "projections:RncaLearner",
            "A vote after the linear map that Regularized Neighborhood Component Analysis learns.",
        ),
        MapMethod(
            "kernel_rnca",
            "projections:KernelRncaLearner",
            "A vote after the curved map that kernel RNCA learns.",
        ),
    )
}
