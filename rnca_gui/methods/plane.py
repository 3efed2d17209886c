"""Projected samples with one or two components, and the choice of kernel for their sums."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.methods.compiled.grid_kernel import MARGIN, GaussSums
from rnca_gui.methods.compiled.near_kernel import QUERY_COST, Cells

FEWEST_SAMPLES = 1000
"""With fewer, all pairs are quick enough that these kernels are not worth compiling."""
_LARGEST = 1e9
# The bulk of the points is found from about this many, without this share at each end.
_SAMPLED, _TAIL = 512, 0.005


def is_planar(n: int, r: int) -> bool:
    """Whether sums over n samples of r components take linear time."""
    return r <= 2 and n >= FEWEST_SAMPLES


def fits_plane(values: Floats) -> bool:
    """Whether they are small enough for float32 to square their distances."""
    return bool(values.min(initial=0) > -_LARGEST and values.max(initial=0) < _LARGEST)


class Plane:
    """`projected` is (1 or 2, points). The first len(labels) are the labelled ones."""

    def __init__(self, projected: Floats, labels: Floats) -> None:
        self.points = np.zeros((2, projected.shape[1]), np.float32)
        self.points[: len(projected)] = projected
        self._labels = labels
        self.low, self.high = self.points.min(axis=1), self.points.max(axis=1)

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.points[:, : len(self._labels)], self._labels, *self._bulk)

    def grid(
        self, sums_of: Callable[[Floats], GaussSums], passes: int, queries: int
    ) -> tuple[GaussSums, Array] | None:
        """What `sums_of` makes of the points, and those it holds for; None if `cells` is cheaper.

        Outliers would stretch the grid, so they are moved in to just beyond the others' reach.
        """
        low, high = self._bulk
        beyond = (high - low) / 4 + MARGIN
        low, high = (low - beyond)[:, None], (high + beyond)[:, None]
        points, inside = self.points, np.ones(self.points.shape[1], bool)
        if (self.low < low[:, 0] - MARGIN).any() or (self.high > high[:, 0] + MARGIN).any():
            np.all((points >= low) & (points <= high), axis=0, out=inside)
            points = points.clip(low - MARGIN, high + MARGIN)
        sums = sums_of(points)
        cost = passes * sums.cost / queries
        return (sums, inside) if cost < QUERY_COST or cost < self.cells.cost_per_query() else None

    @cached_property
    def _bulk(self) -> tuple[Floats, Floats]:
        """The corners of a box around all but the outermost labelled points."""
        n = len(self._labels)
        sampled = np.sort(self.points[:, : n : 1 + n // _SAMPLED])
        tail = int(_TAIL * sampled.shape[1])
        return sampled[:, tail], sampled[:, -1 - tail]
