"""Other training sets for a scene: fresh draws from its density, or parts of its own points."""

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.labels import plural
from rnca_gui.studies.boundaries.scene import Points, Scene

# The sizes of a learning curve where any number of points can be drawn.
# Two or three classes share each of them equally, so that no size favours one class.
FRESH_SIZES = (12, 24, 48, 96, 192, 384)
FEWEST_POINTS = 4


class Resampler:
    """Under one index, a smaller set is the start of a larger one."""

    def __init__(self, scene: Scene, seed: int, edited: bool) -> None:
        self._scene, self._seed = scene, seed
        # Edited points no longer come from the density.
        self._mixture = None if edited else scene.mixture
        count = len(scene.train)
        # Drawing with replacement would give a point its own copies as neighbours.
        self.size = count if self._mixture else max(2, count // 2)
        halved = {count >> times for times in range(len(FRESH_SIZES))}
        own = sorted({count, *(size for size in halved if size >= FEWEST_POINTS)})
        self.learning_sizes = FRESH_SIZES if self._mixture else tuple(own)

    def draw(self, index: int, size: int) -> Points:
        train, rng = self._scene.train, np.random.default_rng([self._seed, 1 + index])
        if self._mixture is not None:
            return Points(*self._mixture.sample(size, rng, self._scene.dimensions - 2))
        rows = np.sort(self._shuffled(rng)[:size])
        return Points(train.X[rows], train.y[rows])

    def varies(self, size: int) -> bool:
        """False if every set of this size holds the same points."""
        return self._mixture is not None or size < len(self._scene.train)

    def words(self, count: int, size: int | None = None) -> str:
        kind = "fresh draws" if self._mixture else "random subsets"
        by = ", by group" * (self._scene.groups is not None)
        sized = f" of {plural(size, 'point')}" if size else ""
        return f"{count} {kind}{sized}{by}"

    def _shuffled(self, rng: np.random.Generator) -> Ints:
        """The rows, so that any start holds whole groups, or else each class's share."""
        y, groups = self._scene.train.y, self._scene.groups
        if groups is not None:
            codes = np.unique(groups, return_inverse=True)[1]
            return np.argsort(rng.random(len(y))[codes], kind="stable")
        places = np.empty(len(y))
        for label, count in zip(*np.unique(y, return_counts=True), strict=True):
            places[y == label] = (rng.permutation(count) + rng.random()) / count
        return np.argsort(places)
