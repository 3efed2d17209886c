"""Anderson acceleration: extrapolates a fixed point from the last few iterations."""

import numpy as np

from rnca_gui.arrays import Floats

DEPTH = 5
RIDGE = 1e-4


class Anderson:
    def __init__(self) -> None:
        self._start: Floats | None = None
        self._ends: list[Floats] = []
        self._moves: list[Floats] = []
        self._products = np.zeros((0, 0))

    def improve(self, end: Floats) -> Floats:
        """Return the extrapolated next point, given the iteration's result for the last one."""
        if self._start is not None:
            self._remember(end, end - self._start)
        if len(self._ends) > 1 and self._products[-1, -1] > 0:
            count = len(self._ends)
            system = self._products / self._products[-1, -1] + RIDGE * np.eye(count)
            weights = np.linalg.lstsq(system, np.ones(count))[0]
            shares = (weights / weights.sum()).tolist()
            end = shares[0] * self._ends[0]
            for share, earlier in zip(shares[1:], self._ends[1:], strict=True):
                end += share * earlier
        self._start = end
        return end

    def _remember(self, end: Floats, move: Floats) -> None:
        size = float(np.vdot(move, move))
        kept = min(len(self._moves), DEPTH - 1)
        if kept and size > self._products[-1, -1]:
            # The last extrapolation made things worse, so discard the history.
            kept = 0
        first = len(self._moves) - kept
        self._ends, self._moves = [*self._ends[first:], end], [*self._moves[first:], move]
        products = np.empty((kept + 1, kept + 1))
        products[:kept, :kept] = self._products[first:, first:]
        products[kept] = products[:, kept] = [np.vdot(move, other) for other in self._moves]
        self._products = products
