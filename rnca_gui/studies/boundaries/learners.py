"""How a method joins the study, and the two baselines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator

import numpy as np
from scipy.spatial.distance import cdist

from rnca_gui.arrays import Floats, Ints
from rnca_gui.methods.neighbours import nearest, vote
from rnca_gui.methods.rknn.hyperkernel import scale_gamma
from rnca_gui.methods.svm import fit_svm
from rnca_gui.methods.threads import Check
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import Classifier, Dissimilarity, Search
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.study import Results

FOLDS = 5
# Smoothest first, so that a tie goes to the smoother boundary. Widths are of the data's spread.
SVM_WIDTHS = (4.0, 2.0, 1.0, 0.5, 0.25)
SVM_COSTS = (1.0, 10.0, 100.0)
MOST_TUNING_POINTS = 1000


class Learner(ABC):
    """Training gives plain arrays, which a study file can hold; `build` makes them a classifier."""

    # What `build` can use before any training.
    untrained: Results | None = None

    def settings(self, spec: BoundariesSpec) -> Hashable:
        """What training depends on, besides the points."""
        return ()

    def vote_settings(self, spec: BoundariesSpec) -> Hashable:
        """What `build` depends on, besides the training."""
        return spec.neighbours

    @abstractmethod
    def train(self, scene: Scene, spec: BoundariesSpec, check: Check) -> Iterator[Results]:
        """The result after each step."""

    @abstractmethod
    def build(self, trained: Results, scene: Scene, spec: BoundariesSpec) -> Classifier:
        """`trained` may come from other points of the same plane, for a first picture."""


class KnnLearner(Learner):
    untrained: Results = {}  # noqa: RUF012

    def train(self, scene: Scene, spec: BoundariesSpec, check: Check) -> Iterator[Results]:
        yield {}

    def build(self, trained: Results, scene: Scene, spec: BoundariesSpec) -> Classifier:
        return vote_after(lambda X: X, scene, spec.neighbours, "Euclidean distance")


class SvmLearner(Learner):
    def vote_settings(self, spec: BoundariesSpec) -> Hashable:
        return None

    def settings(self, spec: BoundariesSpec) -> Hashable:
        return spec.seed

    def train(self, scene: Scene, spec: BoundariesSpec, check: Check) -> Iterator[Results]:
        rows = np.random.default_rng(spec.seed).permutation(len(scene.train))[:MOST_TUNING_POINTS]
        rows = rows[np.argsort(scene.train.y[rows], kind="stable")]
        X, y = scene.train.X[rows], scene.train.y[rows]
        # Dealing the sorted points out in turn gives each fold its share of each class.
        folds = [np.arange(len(y)) % FOLDS == fold for fold in range(min(FOLDS, len(y)))]
        folds = [held for held in folds if len(np.unique(y[~held])) > 1]
        scale = scale_gamma(scene.train.X)
        candidates = [(cost, scale / width**2) for width in SVM_WIDTHS for cost in SVM_COSTS]

        def mistakes(candidate: tuple[float, float]) -> int:
            (cost, gamma), total = candidate, 0
            for held in folds:
                check()
                machine = fit_svm(X[~held], y[~held], C=cost, gamma=gamma)
                total += int(np.sum(machine.predict(X[held]) != y[held]))
            return total

        cost, gamma = min(candidates, key=mistakes)
        yield {"cost": np.array(cost), "gamma": np.array(gamma)}

    def build(self, trained: Results, scene: Scene, spec: BoundariesSpec) -> Classifier:
        cost, gamma = float(trained["cost"]), float(trained["gamma"])
        machine = fit_svm(scene.train.X, scene.train.y, C=cost, gamma=gamma)
        # Of two points, either fold would leave a single class to learn from.
        how = "cross-validated" if len(scene.train) > 2 else "untuned"
        return Classifier(machine.predict, f"C = {cost:g}, γ = {gamma:.2g}, {how}")


def vote_after(project: Callable[[Floats], Floats], scene: Scene, k: int, words: str) -> Classifier:
    """The vote of the k nearest training points, by Euclidean distance after `project`."""
    reference = project(scene.train.X)

    def distances(queries: Floats, others: Floats | None) -> Floats:
        found: Floats = cdist(project(queries), reference if others is None else project(others))
        return found

    return voting(
        lambda X: nearest(reference, project(X), k), distances, scene, f"k = {k}, {words}"
    )


def voting(search: Search, dissimilarity: Dissimilarity, scene: Scene, words: str) -> Classifier:
    def predict(queries: Floats) -> Ints:
        near, rows = search(queries)
        return vote(scene.train.y[rows], near, len(scene.classes))

    return Classifier(predict, words, dissimilarity, search)
