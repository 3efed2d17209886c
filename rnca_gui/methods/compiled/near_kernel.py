"""Exact sums over the nearby pairs only, for points in the plane that have few neighbours.

The points are sorted into rows of cells, so those near a query are a few ranges of columns. A
neighbour is left out if its weight is below float32's precision beside that of the nearest.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.methods.compiled.jit import compiled, inner
from rnca_gui.methods.compiled.pair_kernel import decay, score_and_slope
from rnca_gui.methods.compiled.simd import (
    LANES,
    claim,
    first,
    fma,
    least,
    load,
    minimum,
    replace_lane,
    splat,
    store,
    total,
    where_equal,
)
from rnca_gui.methods.threads import MOST_THREADS, together

# A neighbour counts if its squared distance is within this of the nearest one's.
_CUTOFF = 19.0
_LEAST_HEIGHT, _LEAST_WIDTH = 3.0, 0.75
# Costs in nanoseconds, as in the grid kernel.
QUERY_COST, _PAIR_COST = 130.0, 1.2
_COST_PER_PART = 150_000
_VECTORS_PER_CHECK = 500_000  # For each part.


class Cells:
    """`points` of shape (2, n), sorted into cells that divide the box from `low` to `high`.

    The outermost cells also hold whatever lies outside the box.
    """

    def __init__(self, points: Floats, labels: Floats, low: Floats, high: Floats) -> None:
        n = self._n = points.shape[1]
        across, up = (max(float(side), _LEAST_HEIGHT) for side in high - low)
        rows = min(int(up / max(_LEAST_HEIGHT, math.sqrt(4 * across * up / n))) or 1, n)
        columns = min(int(across / _LEAST_WIDTH), n // rows)
        self._sides = across / columns, up / rows
        self._layout = np.array([*low, columns / across, rows / up, columns, rows], np.float64)
        self._starts = np.zeros(rows * columns + 2, np.int32)
        self._order, self._ranks = np.empty((2, n), np.int32)
        self._sorted = np.zeros((3, n + LANES), np.float32)
        x, y = points
        sort_points(
            x, y, labels, self._layout, self._starts, self._order, self._ranks, self._sorted
        )
        self._most_vectors = n // LANES + rows + 1

    def cost_per_query(self) -> float:
        """An estimate for a query at a typical point."""
        counts = np.diff(self._starts[:-1]).astype(np.float32)
        cells_searched = math.prod(1 + 2 * math.sqrt(_CUTOFF) / side for side in self._sides)
        others = max(float(np.square(counts).sum()) / self._n - 1, 0) * cells_searched
        return QUERY_COST + _PAIR_COST * min(others, self._n)

    def sum_pairs(self, anchors: Array, log: bool) -> tuple[float, Floats]:
        """Σ p_i (or Σ log p_i) over the points where `anchors` is true, and its gradient: (2, n).

        Each anchor must have another point with its label.
        """
        queries = np.flatnonzero(anchors.take(self._order))
        parts = self._parts(len(queries))
        gradients, scores = np.zeros((2 * parts, self._n + LANES), np.float32), np.zeros(parts)
        self._run(add_near_pairs, len(queries), queries, log, gradients, scores)
        summed = gradients.reshape(parts, 2, -1).sum(axis=0)
        return float(scores.sum()), summed.take(self._ranks, axis=1)

    def votes(self, queries: Floats, own: Ints | None, n_labels: int) -> Floats:
        """(queries, labels): Σ exp(−squared distance), each row times a factor of its own.

        `queries` is (2, count). `own` gives for each a point that does not vote on it.
        """
        count = queries.shape[1]
        sums = np.zeros((count, n_labels))
        left_out = np.full(count, -1) if own is None else self._ranks[own].astype(np.int64)
        self._run(add_near_votes, count, np.ascontiguousarray(queries), left_out, sums)
        return sums

    def _parts(self, queries: int) -> int:
        return min(1 + int(queries * QUERY_COST // _COST_PER_PART), MOST_THREADS)

    def _run(self, kernel: Callable[..., None], count: int, *own: Any) -> None:
        """Each part has a range of the queries, and returns now and then for a checkpoint."""
        parts = self._parts(count)
        ends = np.arange(parts + 1) * count // parts
        left = np.column_stack([ends[:-1], ends[1:]])
        distances = np.empty((parts, LANES * self._most_vectors), np.float32)
        columns = np.empty((parts, self._most_vectors), np.int64)
        cells = self._sorted, self._starts, self._layout
        while (left[:, 0] < left[:, 1]).any():
            checkpoint()
            counter = np.zeros(1, np.int64)
            together(partial(kernel, counter, left, *cells, distances, columns, *own), parts)


@inner
def _cell(value: float, layout: Array, axis: int) -> int:
    return int(min(max((value - layout[axis]) * layout[2 + axis], 0.0), layout[4 + axis] - 1))


@compiled(
    "void(f4[::1], f4[::1], f4[::1], f8[::1], i4[::1], i4[::1], i4[::1], f4[:, ::1])", nogil=True
)
def sort_points(
    x: Array, y: Array, labels: Array, layout: Array, starts: Array, order: Array, ranks: Array,
    points: Array,
) -> None:  # fmt: skip
    """A counting sort. `layout` is the box's corner, the cells per unit, and the cells in all."""
    across, cells = int(layout[4]), ranks
    for i in range(x.shape[0]):
        cells[i] = _cell(np.float64(y[i]), layout, 1) * across + _cell(np.float64(x[i]), layout, 0)
        starts[cells[i] + 2] += 1
    for cell in range(2, starts.shape[0]):
        starts[cell] += starts[cell - 1]
    for i in range(x.shape[0]):
        at = starts[cells[i] + 1]
        starts[cells[i] + 1] = at + 1
        order[at], ranks[i] = i, at
        points[0, at], points[1, at], points[2, at] = x[i], y[i], labels[i]


@inner
def _search(
    points: Array, starts: Array, layout: Array, x: Any, y: Any, label: Any, own: int,
    needs_classmate: bool, distances: Array, columns: Array, part: int,
) -> tuple[int, Any, Any]:  # fmt: skip
    """Store the squared distances to every point that counts but `own`, in vectors.

    Returns the number of vectors, and the least distances within and outside the class `label`.
    """
    across, far = int(layout[4]), splat(np.inf)
    reach = _CUTOFF + 0.25 / layout[3] ** 2
    while True:
        radius, count = 1.00001 * math.sqrt(reach), 0
        left, right = _cell(x - radius, layout, 0), _cell(x + radius, layout, 0) + 1
        same = other = far
        for row in range(_cell(y - radius, layout, 1), _cell(y + radius, layout, 1) + 1):
            stop = starts[row * across + right]
            for j in range(starts[row * across + left], stop, LANES):
                dx, dy = load(points, 0, j) - splat(x), load(points, 1, j) - splat(y)
                distance = replace_lane(own - j, far, first(stop - j, fma(dx, dx, dy * dy), far))
                labels = load(points, 2, j)
                same = minimum(where_equal(labels, splat(label), distance, far), same)
                other = minimum(where_equal(labels, splat(label), far, distance), other)
                store(distances, part, LANES * count, distance)
                columns[part, count] = j
                count += 1
        nearest_same, nearest_other = least(same), least(other)
        needed = _CUTOFF + (nearest_same if needs_classmate else min(nearest_same, nearest_other))
        if needed <= reach:
            return count, nearest_same, nearest_other
        reach = min(needed, 4 * reach)


@compiled(
    "void(i8[::1], i8[:, ::1], f4[:, ::1], i4[::1], f8[::1], f4[:, ::1], i8[:, ::1],"
    " i8[::1], b1, f4[:, ::1], f8[::1])",
    nogil=True,
)
def add_near_pairs(
    counter: Array, left: Array, points: Array, starts: Array, layout: Array, distances: Array,
    columns: Array, anchors: Array, log: bool, gradients: Array, scores: Array,
) -> None:  # fmt: skip
    """Claim parts; add some of what is `left` of each to its score and two rows of `gradients`."""
    zeros = splat(0.0)
    while True:
        part = claim(counter)
        if part >= left.shape[0]:
            return
        at, work, score = left[part, 0], 0, 0.0
        while at < left[part, 1] and work < _VECTORS_PER_CHECK:
            i = anchors[at]
            x, y, label = points[0, i], points[1, i], points[2, i]
            count, nearest_same, nearest_other = _search(
                points, starts, layout, x, y, label, i, log, distances, columns, part
            )
            at, work = at + 1, work + count
            lead = np.float64(nearest_other) - nearest_same
            if lead > _CUTOFF:
                score += 0.0 if log else 1.0
                continue
            if lead < -_CUTOFF and not log:
                continue

            same = other = zeros
            for k in range(count):
                labels = load(points, 2, columns[part, k])
                nearest = where_equal(
                    labels, splat(label), splat(nearest_same), splat(nearest_other)
                )
                weight = decay(load(distances, part, LANES * k) - nearest)
                store(distances, part, LANES * k, weight)
                same = same + where_equal(labels, splat(label), weight, zeros)
                other = other + where_equal(labels, splat(label), zeros, weight)
            same_sum, other_sum = np.float64(total(same)), np.float64(total(other))
            own, slope = score_and_slope(lead + math.log(same_sum / other_sum), log)
            score += own

            pull, push = splat(-2 * slope / same_sum), splat(2 * slope / other_sum)
            along_x = along_y = zeros
            for k in range(count):
                j = columns[part, k]
                weight = where_equal(load(points, 2, j), splat(label), pull, push)
                weight = weight * load(distances, part, LANES * k)
                dx = weight * (load(points, 0, j) - splat(x))
                dy = weight * (load(points, 1, j) - splat(y))
                store(gradients, 2 * part, j, load(gradients, 2 * part, j) + dx)
                store(gradients, 2 * part + 1, j, load(gradients, 2 * part + 1, j) + dy)
                along_x, along_y = along_x + dx, along_y + dy
            gradients[2 * part, i] -= total(along_x)
            gradients[2 * part + 1, i] -= total(along_y)
        left[part, 0] = at
        scores[part] += score


@compiled(
    "void(i8[::1], i8[:, ::1], f4[:, ::1], i4[::1], f8[::1], f4[:, ::1], i8[:, ::1],"
    " f4[:, ::1], i8[::1], f8[:, ::1])",
    nogil=True,
)
def add_near_votes(
    counter: Array, left: Array, points: Array, starts: Array, layout: Array, distances: Array,
    columns: Array, queries: Array, own: Array, sums: Array,
) -> None:  # fmt: skip
    """Claim parts; fill the rows of `sums` for some of what is `left` of each."""
    while True:
        part = claim(counter)
        if part >= left.shape[0]:
            return
        at, work = left[part, 0], 0
        while at < left[part, 1] and work < _VECTORS_PER_CHECK:
            # No point has the label −1, so all are of another class.
            count, _, nearest = _search(
                points, starts, layout, queries[0, at], queries[1, at], np.float32(-1), own[at],
                at < 0, distances, columns, part,
            )  # fmt: skip
            for k in range(count):
                excess = load(distances, part, LANES * k) - splat(nearest)
                if least(excess) < _CUTOFF:
                    store(distances, part, 0, decay(excess))
                    for lane in range(LANES):
                        label = int(points[2, columns[part, k] + lane])
                        sums[at, label] += distances[part, lane]
            at, work = at + 1, work + count
        left[part, 0] = at
