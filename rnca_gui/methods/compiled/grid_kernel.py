"""Sums of Gaussians in the plane, in time linear in the number of points.

Each source is spread onto 8×8 nodes of a grid by a B-spline, the grid is blurred, and each target
reads it back by the same B-spline. The blur is chosen so that the three together are the Gaussian,
to within 1e-5 of its peak. Where there are few pairs, they are summed directly instead.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.methods.compiled.jit import compiled, inner
from rnca_gui.methods.compiled.pair_kernel import decay
from rnca_gui.methods.compiled.simd import (
    LANES,
    NARROW,
    claim,
    first,
    fma,
    load,
    narrow_load,
    narrow_load_one,
    narrow_splat,
    replace_lane,
    splat,
    store,
    total,
)
from rnca_gui.methods.threads import MOST_THREADS, together

SPACING = 0.36
MARGIN = 5.0
"""Points further apart than this add nothing to each other's sums."""
LEAST_SUM = 0.1
"""A smaller sum from the grid has lost too much of its precision to divide by."""
_WINDOW = NARROW
_BLUR = 8  # The blur reaches this many nodes to each side.
_BATCH = 32  # The points whose windows are worked out together.
_MOST_NODES = 8_000_000
# Costs in nanoseconds. Only their ratios, here and in the other kernels, decide anything.
_POINT_COST, _NODE_COST, _PAIR_COST = 15.0, 1.5, 0.65
_COST_PER_THREAD, _COST_PER_CHECK = 200_000, 100_000_000


def _spline_table() -> Floats:
    """The weights of a window's nodes as polynomials in the offset from the middle of the cell.

    A column is a node. The rows are the coefficients, highest first, then those of the derivative.
    """
    pieces: list[Any] = [
        sum(
            (-1) ** k * math.comb(_WINDOW, k) * Polynomial([piece - k + 0.5, 1]) ** (_WINDOW - 1)
            for k in range(piece + 1)
        )
        for piece in reversed(range(_WINDOW))
    ]
    values = np.array([piece.coef[::-1] for piece in pieces]).T / math.factorial(_WINDOW - 1)
    slopes = values[:-1] * np.arange(_WINDOW - 1, 0, -1)[:, None] / SPACING
    return np.ascontiguousarray(np.vstack([values, slopes]), np.float32)


def _blur_taps() -> tuple[float, ...]:
    """The Gaussian's spectrum, divided twice by the B-spline's, transformed back."""
    frequencies = (np.arange(64) + 0.5) / 128
    spectrum = math.sqrt(math.pi) / SPACING * np.exp(-((math.pi * frequencies / SPACING) ** 2))
    waves = np.cos(2 * math.pi * np.outer(np.arange(_BLUR + 1), frequencies))
    return tuple(waves @ (spectrum / np.sinc(frequencies) ** (2 * _WINDOW)) / len(frequencies))


_SPLINE, _TAPS = _spline_table(), _blur_taps()


class GaussSums:
    """For groups of points: at each target t, Σ w_s·exp(−‖t − s‖²) over the sources s ≠ t.

    `sources` and `targets` are (groups, 2) ranges of the columns of `points`. `low` and `high`, of
    shape (2, groups), are the corners of a box around each group's sources and targets.
    """

    def __init__(
        self, points: Floats, sources: Ints, targets: Ints, low: Floats, high: Floats
    ) -> None:
        self._points = np.zeros((2, points.shape[1] + LANES), np.float32)
        scale = np.float32(1 / SPACING)
        np.multiply(points, scale, out=self._points[:, :-LANES])
        corner = np.floor(low * scale).astype(np.int64)
        shape = np.floor(high * scale).astype(np.int64) - corner + _WINDOW
        shape[0] += -shape[0] % LANES
        nodes = shape[0] * (shape[1] + 2.0 * _BLUR)
        n_sources, n_targets = sources[:, 1] - sources[:, 0], targets[:, 1] - targets[:, 0]
        on_grid = _NODE_COST * nodes + _POINT_COST * (n_sources + n_targets)
        in_pairs = _PAIR_COST * n_targets * (n_sources + 2 * LANES)
        self.direct = (in_pairs <= on_grid) | (nodes > _MOST_NODES)
        """The groups that sum their pairs, and so are precise however small a sum is."""
        shape[:, self.direct] = 0
        costs = np.cumsum(np.where(self.direct, in_pairs, on_grid))
        self.cost = float(costs[-1])
        self._cuts = np.searchsorted(costs, np.arange(0, self.cost, _COST_PER_CHECK)).tolist()
        self._nodes = int(np.max(nodes, where=~self.direct, initial=0)) + 2 * LANES
        self._n_targets = int(n_targets.sum())
        starts = np.cumsum(n_sources) - n_sources, np.cumsum(n_targets) - n_targets
        self._groups = np.column_stack([sources, targets, *starts, corner.T, shape.T])

    def __call__(self, weights: Floats) -> Floats:
        """The sums and their derivatives by each coordinate of the target, as three rows.

        The weights of the sources, and the columns of the result, follow group after group.
        """
        padded_weights = np.zeros((1, len(weights) + LANES), np.float32)
        padded_weights[0, :-LANES] = weights
        sums = np.empty((3, self._n_targets), np.float32)
        threads = min(1 + int(self.cost // _COST_PER_THREAD), MOST_THREADS, len(self._groups))
        for start, stop in pairwise([*self._cuts, len(self._groups)]):
            checkpoint()
            groups, counter = self._groups[start:stop], np.zeros(1, np.int64)

            def work(groups: Ints = groups, counter: Ints = counter) -> None:
                grids, precise = np.empty((3, self._nodes), np.float32), np.empty(self._nodes)
                windows = np.empty((_BATCH, 4 * _WINDOW), np.float32)
                sum_groups(
                    counter, groups, self._points, padded_weights, _SPLINE, windows, grids, precise,
                    sums,
                )  # fmt: skip

            together(work, threads)
        return sums


@inner
def _windows(
    points: Array, start: int, stop: int, spline: Array, slopes: bool, windows: Array
) -> None:
    """A row for each point: its nodes' weights along x and y, then the derivatives of those."""
    for i in range(start, stop):
        x = narrow_splat(points[0, i] - np.floor(points[0, i]) - np.float32(0.5))
        y = narrow_splat(points[1, i] - np.floor(points[1, i]) - np.float32(0.5))
        along_x = along_y = narrow_load(spline, 0, 0)
        for power in range(1, _WINDOW):
            term = narrow_load(spline, power, 0)
            along_x, along_y = fma(along_x, x, term), fma(along_y, y, term)
        store(windows, i - start, 0, along_x)
        store(windows, i - start, _WINDOW, along_y)
        if slopes:
            along_x = along_y = narrow_load(spline, _WINDOW, 0)
            for power in range(_WINDOW + 1, 2 * _WINDOW - 1):
                term = narrow_load(spline, power, 0)
                along_x, along_y = fma(along_x, x, term), fma(along_y, y, term)
            store(windows, i - start, 2 * _WINDOW, along_x)
            store(windows, i - start, 3 * _WINDOW, along_y)


@inner
def _node(x: float, y: float, origin: int, width: int) -> int:
    """The first node of a point's window."""
    return int(np.floor(y)) * width + int(np.floor(x)) - origin


@inner
def _clear(grids: Array, row: int, nodes: int) -> None:
    for node in range(0, nodes, LANES):
        store(grids, row, node, splat(0.0))


@inner
def _spread(
    group: Array, points: Array, weights: Array, spline: Array, windows: Array, grids: Array,
    precise: Array,
) -> None:  # fmt: skip
    """Add the sources' windows to grids[0], below and above which lie rows of zeros."""
    start, stop, weight_at, width = group[0], group[1], group[4] - group[0], group[8]
    origin, nodes = (group[7] - _BLUR) * width + group[6], width * (group[9] + 2 * _BLUR)
    # Many points on few nodes would lose precision in float32, so they are added up in rounds.
    round_size = _BATCH * (4 + nodes // (4 * _BATCH))
    in_rounds, zero = stop - start > round_size, start - start
    if in_rounds:
        for node in range(nodes):
            precise[node] = 0
    for round_start in range(start, stop, round_size):
        _clear(grids, zero, nodes)
        for batch in range(round_start, min(round_start + round_size, stop), _BATCH):
            end = min(batch + _BATCH, stop)
            _windows(points, batch, end, spline, zero > 0, windows)
            for i in range(batch, end):
                node = _node(points[0, i], points[1, i], origin, width)
                along_x = narrow_load(windows, i - batch, 0)
                along_x = along_x * narrow_load_one(weights, 0, weight_at + i)
                for k in range(_WINDOW):
                    along_y = narrow_load_one(windows, i - batch, _WINDOW + k)
                    at = node + k * width
                    store(grids, 0, at, fma(along_x, along_y, narrow_load(grids, 0, at)))
        if in_rounds:
            for node in range(nodes):
                precise[node] += grids[0, node]
    if in_rounds:
        for node in range(nodes):
            grids[0, node] = precise[node]


@inner
def _blurred(grids: Array, row: int, at: int, stride: int) -> Any:
    value = load(grids, row, at) * splat(_TAPS[0])
    for k in range(1, _BLUR + 1):
        pair = load(grids, row, at - k * stride) + load(grids, row, at + k * stride)
        value = fma(pair, splat(_TAPS[k]), value)
    return value


@inner
def _blur(grids: Array, width: int, height: int) -> None:
    """From grids[0] to grids[1], a row at a time. grids[2] holds that row between zeros."""
    zero = width - width  # A literal would make numba compile the helper twice.
    store(grids, 2, 0, splat(0.0))
    store(grids, 2, LANES + width, splat(0.0))
    for row in range(height):
        for x in range(0, width, LANES):
            store(grids, 2, LANES + x, _blurred(grids, zero, (row + _BLUR) * width + x, width))
        for x in range(0, width, LANES):
            store(grids, 1, row * width + x, _blurred(grids, zero + 2, LANES + x, zero + 1))


@inner
def _read(
    group: Array, points: Array, weights: Array, spline: Array, windows: Array, grids: Array,
    sums: Array,
) -> None:  # fmt: skip
    start, stop, weight_at, sum_at = group[0], group[1], group[4] - group[0], group[5] - group[2]
    width, origin, last = group[8], group[7] * group[8] + group[6], group[3]
    for batch in range(group[2], last, _BATCH):
        end = min(batch + _BATCH, last)
        _windows(points, batch, end, spline, width > 0, windows)
        for i in range(batch, end):
            node = _node(points[0, i], points[1, i], origin, width)
            values = slopes = narrow_splat(0.0)
            for k in range(_WINDOW):
                row = narrow_load(grids, 1, node + k * width)
                values = fma(row, narrow_load_one(windows, i - batch, _WINDOW + k), values)
                slopes = fma(row, narrow_load_one(windows, i - batch, 3 * _WINDOW + k), slopes)
            along_x = narrow_load(windows, i - batch, 0)
            own = weights[0, weight_at + i] if start <= i < stop else np.float32(0)
            sums[0, sum_at + i] = total(values * along_x) - own
            sums[1, sum_at + i] = total(values * narrow_load(windows, i - batch, 2 * _WINDOW))
            sums[2, sum_at + i] = total(slopes * along_x)


@inner
def _sum_directly(group: Array, points: Array, weights: Array, sums: Array) -> None:
    start, stop, weight_at, sum_at = group[0], group[1], group[4] - group[0], group[5] - group[2]
    for i in range(group[2], group[3]):
        x, y = splat(points[0, i]), splat(points[1, i])
        mass = along_x = along_y = zeros = splat(0.0)
        for j in range(start, stop, LANES):
            dx, dy = load(points, 0, j) - x, load(points, 1, j) - y
            term = decay(fma(dx, dx, dy * dy) * splat(SPACING**2)) * load(weights, 0, weight_at + j)
            term = replace_lane(i - j, zeros, first(stop - j, term, zeros))
            mass, along_x, along_y = mass + term, fma(term, dx, along_x), fma(term, dy, along_y)
        sums[0, sum_at + i] = total(mass)
        sums[1, sum_at + i] = 2 * SPACING * total(along_x)
        sums[2, sum_at + i] = 2 * SPACING * total(along_y)


@compiled(
    "void(i8[::1], i8[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f8[::1],"
    " f4[:, ::1])",
    nogil=True,
)
def sum_groups(
    counter: Array, groups: Array, points: Array, weights: Array, spline: Array, windows: Array,
    grids: Array, precise: Array, sums: Array,
) -> None:  # fmt: skip
    """Claim groups, and write their columns of `sums`. `points` are in units of the spacing.

    A group is ten numbers: the ranges of its sources and targets, its first column of `weights` and
    of `sums`, its grid's corner, and that grid's width and height, which are 0 if it has none.
    """
    while True:
        index = claim(counter)
        if index >= groups.shape[0]:
            return
        group = groups[index]
        if group[8] == 0:
            _sum_directly(group, points, weights, sums)
        else:
            _spread(group, points, weights, spline, windows, grids, precise)
            _blur(grids, group[8], group[9])
            _read(group, points, weights, spline, windows, grids, sums)
