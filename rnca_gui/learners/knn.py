"""Plain k-nearest neighbours."""

from collections.abc import Iterator

from rnca_gui.arrays import Floats
from rnca_gui.learners.protocol import Arrays, Embedding, Learner, Model, Params, TrainingSet


class Unchanged(Embedding):
    def transform(self, X: Floats) -> Floats:
        return X


class Knn(Learner):
    def steps(
        self, data: TrainingSet, params: Params, warm: Model | None = None
    ) -> Iterator[Model]:
        yield self.restore({}, data)

    def restore(self, arrays: Arrays, data: TrainingSet) -> Model:
        model = Unchanged(data.X)
        model.detail = f"All {data.X.shape[1]:,} features, as they are."
        return model
