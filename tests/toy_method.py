"""A whole method in one file: a projection on the difference of the first two class means."""

from rnca_gui.learners.protocol import Embedding, Learner


class Direction(Embedding):
    def __init__(self, training, direction):
        super().__init__(training)
        self._direction = direction

    @property
    def filters(self):
        return self._direction[None]

    def transform(self, X):
        return X @ self.filters.T


class MeanDifference(Learner):
    def steps(self, data, params, warm=None):
        first, second = (data.X[data.y == label].mean(axis=0) for label in (0, 1))
        yield Direction(data.X, second - first)
