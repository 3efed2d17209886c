"""One method's place in the study: its learner, with what it has trained and drawn."""

from collections.abc import Hashable
from pkgutil import resolve_name

import numpy as np

from rnca_gui.methods.threads import Check, one_blas_thread
from rnca_gui.studies.boundaries.learners import Learner
from rnca_gui.studies.boundaries.roster import METHODS
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import Classifier, MapFit
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.boundaries.tracing import DRAFT, FINE, predict_all
from rnca_gui.studies.memo import Memo
from rnca_gui.studies.study import Results

KEPT = 3


class MethodCache:
    def __init__(self, key: str) -> None:
        self.learner: Learner = resolve_name(f"{__package__}.{METHODS[key].learner}")()
        self.trained: Memo[Results] = Memo(KEPT)
        self.fits: Memo[MapFit] = Memo(KEPT)
        # The last result on this plane, which stands in until the next is trained.
        self.latest = self.learner.untrained

    def training_key(self, scene: Scene, spec: BoundariesSpec) -> Hashable:
        return scene, self.learner.settings(spec)

    def fit_key(self, scene: Scene, spec: BoundariesSpec) -> Hashable:
        return self.training_key(scene, spec), self.learner.vote_settings(spec)


@one_blas_thread()
def assess(classifier: Classifier, scene: Scene, check: Check, *, final: bool) -> MapFit:
    """Score a classifier and trace its regions: finely if it is final, else quickly."""
    train = scene.train
    regions = classifier.regions(scene, scene.home, FINE if final else DRAFT, check)
    predicted = predict_all(classifier.predict, np.vstack([train.X, scene.test.X]), check)
    wrong = float(np.mean(predicted[: len(train)] != train.y))
    return MapFit(
        classifier, scene, regions, wrong, scene.test_error(predicted[len(train) :]), final
    )
