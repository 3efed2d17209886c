"""L-BFGS as a generator, with an optional L1 penalty that gives exact zeros.

SciPy's cannot be paused between iterations. With the penalty this is an orthant-wise method: a
weight that would change sign stops at zero, and curvature is used only for those free to move.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.errors import UserError
from rnca_gui.methods.compiled.jit import compiled

_MEMORY = 12
_TRIALS = 25
_ENOUGH_GAIN, _ENOUGH_FLATTENING = 1e-4, 0.9
PATIENCE = 5
"""A run has converged when the total gain of this many consecutive iterations is small."""

Smooth = Callable[[Floats], tuple[float, Floats]]


class Iterate(NamedTuple):
    n_iter: int
    x: Floats
    value: float
    done: bool
    converged: bool


class _Point(NamedTuple):
    x: Floats
    value: float
    gradient: Floats
    """Of the smooth part."""
    ascent: Floats
    """The direction of steepest ascent, including the L1 penalty."""


def maximise(
    smooth: Smooth,
    x: Floats,
    *,
    first_step: float,
    max_iter: int,
    least_gain: float,
    l1: Floats | None = None,
    expect: Callable[[Floats], None] | None = None,
) -> Iterator[Iterate]:
    """Maximise smooth(x) − Σ l1·|x|, starting from the vector x, which is yielded first.

    Before each yield but the last, `expect` is given the point that will be tried next.
    """

    def visit(x: Floats) -> _Point:
        value, gradient = smooth(x)
        if l1 is None:
            return _Point(x, value, gradient, gradient)
        ascent = gradient - np.where(x, l1 * np.sign(x), np.clip(gradient, -l1, l1))
        return _Point(x, value - dot(l1, np.abs(x)), gradient, ascent)

    here = visit(x)
    if not math.isfinite(here.value):
        raise UserError(
            "The fit diverged at its start. Use a smaller λ or smaller starting values."
        )
    moves, changes = np.empty((2, _MEMORY, len(x)))
    remembered, free = 0, np.ones(len(x))
    values = deque([here.value], maxlen=PATIENCE + 1)

    def next_line() -> _Line:
        direction, scratch = here.ascent.copy(), np.empty((2, _MEMORY))
        two_loop_recursion(direction, moves, changes, remembered, free, first_step, scratch)
        return _Line(here, direction, keep_signs=l1 is not None)

    n_iter, converged = 0, False
    while not converged and n_iter < max_iter:
        if l1 is not None:
            free = ((here.x != 0) | (here.ascent != 0)).astype(np.float64)
        line = next_line()
        if expect:
            expect(line.at(1.0))
        yield Iterate(n_iter, here.x, here.value, False, False)
        n_iter += 1
        there = _search(visit, line)
        if there is None and remembered:
            remembered = 0
            there = _search(visit, next_line())
        if there:
            np.subtract(there.x, here.x, out=moves[remembered % _MEMORY])
            np.subtract(here.gradient, there.gradient, out=changes[remembered % _MEMORY])
            remembered, here = remembered + 1, there
        values.append(here.value)
        converged = not there or (n_iter >= PATIENCE and values[-1] - values[0] <= least_gain)
    yield Iterate(n_iter, here.x, here.value, True, converged)


class _Line:
    """The points from `here` along `direction`. With `keep_signs`, a weight stops at zero."""

    def __init__(self, here: _Point, direction: Floats, keep_signs: bool) -> None:
        self.here, self.direction = here, direction
        self._signs = np.sign(np.where(here.x, here.x, here.ascent)) if keep_signs else None
        if self._signs is not None:
            direction[(here.x == 0) & (direction * self._signs <= 0)] = 0

    def at(self, length: float) -> Floats:
        x = self.here.x + length * self.direction
        if self._signs is not None:
            x[x * self._signs <= 0] = 0
        return x


def _search(visit: Callable[[Floats], _Point], line: _Line) -> _Point | None:
    """Line search: find a point that meets the Wolfe conditions, or at least has a higher value."""
    here, direction = line.here, line.direction
    slope = dot(direction, here.ascent)
    best, length, too_far = None, 1.0, False
    for _ in range(_TRIALS):
        # Below float32's resolution a gain cannot be told from rounding.
        if not length * slope > 1e-10 * abs(here.value):
            break
        there = visit(line.at(length))
        gain = there.value - here.value
        if gain >= _ENOUGH_GAIN * length * slope and (best is None or there.value > best.value):
            best = there
            if too_far or dot(direction, there.ascent) <= _ENOUGH_FLATTENING * slope:
                break
            length *= 3
        elif best:
            break
        else:
            peak = slope * length / (2 * (slope * length - gain))  # Of the parabola through both.
            length *= min(peak, 0.5) if peak > 0.1 else 0.1
            too_far = True
    return best


@compiled("f8(f8[::1], f8[::1])", fastmath={"reassoc", "contract"})
def dot(a: Array, b: Array) -> float:
    """A dot product whose result, unlike BLAS's, does not depend on the number of threads."""
    product = 0.0
    for i in range(a.shape[0]):
        product += a[i] * b[i]
    return product


@compiled(
    "void(f8[::1], f8[:, ::1], f8[:, ::1], i8, f8[::1], f8, f8[:, ::1])",
    fastmath={"reassoc", "contract"},
)
def two_loop_recursion(
    direction: Array,
    moves: Array,
    changes: Array,
    count: int,
    free: Array,
    first_step: float,
    scratch: Array,
) -> None:
    """The two-loop recursion, in place, over the coordinates where `free` is one."""
    size, slots = direction.shape[0], moves.shape[0]
    oldest = count - slots if count > slots else 0
    scale = 0.0
    for age in range(count - 1, oldest - 1, -1):
        slot = age % slots
        curvature = change = along = 0.0
        for i in range(size):
            curvature += moves[slot, i] * changes[slot, i] * free[i]
            change += changes[slot, i] * changes[slot, i] * free[i]
            along += moves[slot, i] * direction[i]
        inverse = 1 / curvature if curvature > 1e-12 * change else 0.0
        if scale == 0 and inverse > 0:
            scale = curvature / change
        along *= inverse
        scratch[0, slot], scratch[1, slot] = inverse, along
        for i in range(size):
            direction[i] -= along * changes[slot, i] * free[i]
    if scale == 0:
        for i in range(size):
            scale += direction[i] * direction[i]
        scale = first_step / math.sqrt(scale) if scale > 0 else 0.0
    for i in range(size):
        direction[i] *= scale
    for age in range(oldest, count):
        slot = age % slots
        along = 0.0
        for i in range(size):
            along += changes[slot, i] * direction[i]
        along = scratch[1, slot] - along * scratch[0, slot]
        for i in range(size):
            direction[i] += along * moves[slot, i] * free[i]
