"""Σ p_i or Σ log p_i of a projection, with its gradient."""

from functools import partial

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.methods.compiled.pair_kernel import TILE, add_pairs
from rnca_gui.methods.compiled.simd import LANES, aligned_zeros
from rnca_gui.methods.nca.coordinates import Coordinates
from rnca_gui.methods.threads import MOST_THREADS, Check, together

# Work is counted in pairs times components, and an exponential costs about four components.
_EXPONENTIAL = 4
_WORK_PER_PART = 2_000_000
_WORK_PER_CHECK = 500_000_000


class Objective:
    """For samples sorted by class, with `class_sizes` of each. It keeps no state between calls."""

    def __init__(
        self,
        coordinates: Coordinates,
        class_sizes: Ints,
        *,
        log: bool = False,
        check: Check | None = None,
    ) -> None:
        self._coordinates = coordinates
        self._log = log
        self._check = check
        stops = np.cumsum(class_sizes, dtype=np.int64)
        self._classmates = np.column_stack([stops - class_sizes, stops]).repeat(class_sizes, axis=0)
        self.anchors = np.flatnonzero(np.repeat(class_sizes > 1, class_sizes))
        """The samples in the sum: one that is alone in its class has p_i = 0 whatever happens."""

    @np.errstate(over="ignore", invalid="ignore")  # The solvers step back from what overflows.
    def __call__(self, weights: Floats, anchors: Ints | None = None) -> tuple[float, Floats]:
        """The sum over `anchors` and its gradient, for weights of shape (r, axes)."""
        anchors = self.anchors if anchors is None else anchors
        r, width = len(weights), self._coordinates.width
        Y = aligned_zeros(r + 1, width)
        Y[:r], Y[r] = self._coordinates.project(weights), 1
        row_work = width * (r + _EXPONENTIAL)
        parts = min(1 + len(anchors) * row_work // _WORK_PER_PART, MOST_THREADS)
        tiles = aligned_zeros(parts * TILE, width + 2 * LANES).reshape(parts, TILE, -1)
        gradients, scores = aligned_zeros(parts * (r + 1), width), np.zeros(parts)
        rows = max(_WORK_PER_CHECK // row_work, parts * TILE)
        for start in range(0, len(anchors), rows):
            if self._check:
                self._check()
            batch = (np.zeros(1, np.int64), Y, anchors[start : start + rows], self._classmates)
            together(partial(add_pairs, *batch, self._log, tiles, gradients, scores), parts)
        sums = gradients.reshape(parts, r + 1, width).sum(axis=0)
        gradient = np.subtract(sums[:r], sums[r] * Y[:r], out=Y[:r])
        return float(scores.sum()), self._coordinates.pull_back(gradient)
