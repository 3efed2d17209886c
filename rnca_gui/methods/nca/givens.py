"""RCA's original optimiser: stochastic gradient ascent on the angles of Givens rotations."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.methods.compiled.jit import compiled
from rnca_gui.methods.nca.lbfgs import PATIENCE, Iterate, dot
from rnca_gui.methods.nca.objective import Objective
from rnca_gui.methods.threads import one_blas_thread

_BATCHES = 8
_FIRST_TURN = 0.05  # Radians in one update.
_MOMENTUM = 0.8


def givens_iterates(
    objective: Objective, start: Floats, scale: float, max_iter: int, least_gain: float, seed: int
) -> Iterator[Iterate]:
    """Yield one iterate for each shuffled pass over the samples.

    There is an angle between each row of `start` and each direction orthogonal to them all. A pass
    that lowers the objective is undone, and the learning rate is halved.
    """
    r, size = start.shape
    with one_blas_thread():
        frame = np.linalg.qr(start.T, mode="complete").Q.T.copy()
    frame[:r] = start
    random = np.random.default_rng(seed)

    def turned(angles: Floats) -> Floats:
        rows = np.eye(r, size)
        rotate(rows, angles)
        return rows

    @one_blas_thread()
    def one_pass(angles: Floats, rate: float) -> tuple[Floats, Floats, float]:
        velocity, slope = np.zeros((2, angles.size))
        for batch in np.array_split(random.permutation(objective.anchors), _BATCHES):
            rows = turned(angles)
            gradient = objective(scale * rows @ frame, batch)[1] @ frame.T
            unwind(rows, gradient, angles, slope.reshape(angles.shape))
            velocity = _MOMENTUM * velocity + slope
            if speed := math.sqrt(dot(velocity, velocity)):
                angles = angles + rate / speed * velocity.reshape(angles.shape)
        rows = turned(angles) @ frame
        return angles, rows, objective(scale * rows)[0]

    angles, rows, fit = np.zeros((r, size - r)), start, objective(scale * start)[0]
    yield Iterate(0, rows, fit, max_iter == 0, False)
    rate, fits = _FIRST_TURN, deque([fit], maxlen=PATIENCE + 1)
    for n_iter in range(1, max_iter + 1):
        tried = one_pass(angles, rate)
        if tried[2] > fit:
            (angles, rows, fit), rate = tried, min(1.2 * rate, _FIRST_TURN)
            fits.append(fit)
        else:
            rate /= 2
        converged = rate < 1e-6 or (len(fits) > PATIENCE and fits[-1] - fits[0] <= least_gain)
        yield Iterate(n_iter, rows, fit, converged or n_iter == max_iter, converged)
        if converged:
            return


@compiled("void(f8[:, ::1], f8[:, ::1])")
def rotate(rows: Array, angles: Array) -> None:
    """Turn `rows` in place, by angles[a, b] in the plane of columns a and r + b."""
    r = rows.shape[0]
    for a in range(r):
        for b in range(angles.shape[1]):
            cos, sin = math.cos(angles[a, b]), math.sin(angles[a, b])
            for k in range(r):
                u, v = rows[k, a], rows[k, r + b]
                rows[k, a], rows[k, r + b] = cos * u - sin * v, sin * u + cos * v


@compiled("void(f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[:, ::1])")
def unwind(rows: Array, gradient: Array, angles: Array, slope: Array) -> None:
    """Undo `rotate` on the rows and their gradient, and write the derivative by each angle."""
    r = rows.shape[0]
    for a in range(r - 1, -1, -1):
        for b in range(angles.shape[1] - 1, -1, -1):
            cos, sin = math.cos(angles[a, b]), math.sin(angles[a, b])
            torque = 0.0
            for k in range(r):
                u, v, du, dv = rows[k, a], rows[k, r + b], gradient[k, a], gradient[k, r + b]
                torque += dv * u - du * v
                rows[k, a], rows[k, r + b] = cos * u + sin * v, cos * v - sin * u
                gradient[k, a], gradient[k, r + b] = cos * du + sin * dv, cos * dv - sin * du
            slope[a, b] = torque
