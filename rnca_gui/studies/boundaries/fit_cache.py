"""The cached models and decision regions of one method."""

from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Results
from rnca_gui.learners.protocol import Model, TrainingSet
from rnca_gui.learners.registry import method_info
from rnca_gui.methods.threads import one_blas_thread
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import MapClassifier, MapFit
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.boundaries.tracing import DRAFT, FINE, predict_all
from rnca_gui.studies.boundaries.training import params_of
from rnca_gui.studies.boundaries.warp import Warp
from rnca_gui.studies.comparing import ON_REQUEST

KEPT = 3


class MethodCache:
    def __init__(self, key: str) -> None:
        self._key = key
        self._data: Memo[TrainingSet] = Memo()
        self.models: Memo[Model] = Memo(KEPT)
        self.fits: Memo[MapFit] = Memo(KEPT)
        # The latest result with the same axes and classes, shown until the next one is trained.
        self.latest: Results = {}

    def data(self, scene: Scene) -> TrainingSet:
        return self._data.get(scene, lambda: TrainingSet(scene.train.X, scene.train.y))

    def restored(self, arrays: Results, scene: Scene) -> Model | None:
        """None if the arrays that the method needs are not there."""
        with suppress(KeyError):
            return method_info(self._key).load().restore(arrays, self.data(scene))
        return None

    def training_key(self, scene: Scene, spec: BoundariesSpec) -> Hashable:
        return scene, tuple(params_of(self._key, scene, spec).items())

    def fit_key(self, scene: Scene, spec: BoundariesSpec) -> Hashable:
        vote = (self._key != "svm" and spec.neighbours, self._key in ON_REQUEST and spec.vote)
        has_margin = self._key == "svm" == spec.regulariser
        return self.training_key(scene, spec), vote, has_margin


@one_blas_thread()
def assess(classifier: MapClassifier, scene: Scene, *, final: bool) -> MapFit:
    """Score a classifier and trace its regions: finely if it is final, otherwise coarsely."""
    regions = classifier.regions(scene, scene.home, FINE if final else DRAFT)
    warp = Warp.of(scene, classifier.transform) if classifier.transform else None
    return MapFit(classifier, scene, regions, *errors_of(classifier, scene), final, warp)


@one_blas_thread()
def errors_of(classifier: MapClassifier, scene: Scene) -> tuple[float, float]:
    """The training error and the test error."""
    train = scene.train
    predicted = predict_all(classifier.predict, np.vstack([train.X, scene.test.X]))
    wrong = float(np.mean(predicted[: len(train)] != train.y))
    return wrong, scene.test_error(predicted[len(train) :])
