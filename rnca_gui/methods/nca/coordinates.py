"""Sample coordinates, stored for the two matrix products of each solver iteration.

BLAS copies the whole matrix before multiplying. For small r, that copy costs more than the pass
over all pairs, so the products are compiled here.
"""

from functools import partial

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.methods.compiled.jit import compiled
from rnca_gui.methods.compiled.simd import (
    LANES,
    STRIP,
    aligned_zeros,
    claim,
    fma,
    load,
    load_one,
    padded,
    splat,
    store,
    strip_end,
    total,
)
from rnca_gui.methods.threads import MOST_THREADS, together

_AXES_AT_ONCE = 4
_PRODUCTS_PER_PART = 1_000_000


class Coordinates:
    """Stored in float32 with unit variance, so that data of any magnitude keeps its precision."""

    def __init__(self, spread: Floats, n: int) -> None:
        self.spread = spread
        """The standard deviation along each axis."""
        self.width = padded(n)
        self._values = aligned_zeros(padded(len(spread), _AXES_AT_ONCE), self.width)
        self.standardised = self._values[: len(spread), :n]
        """(axes, n), in units of `spread`."""

    def fill(self, samples: slice, values: Floats) -> None:
        """Set some samples from their centred coordinates, of shape (axes, samples)."""
        self.standardised[:, samples] = values / np.where(self.spread, self.spread, 1)[:, None]

    def project(self, weights: Floats) -> Floats:
        """(r, axes) → the projected samples, (r, padded n)."""
        r, (axes, width) = len(weights), self._values.shape
        scaled = np.zeros((r, axes), np.float32)
        np.multiply(weights, self.spread, out=scaled[:, : len(self.spread)])
        parts = self._parts(r)
        sums = aligned_zeros(parts * r, width)
        together(partial(combine, np.zeros(1, np.int64), scaled, self._values, sums), parts)
        projected: Floats = sums.reshape(parts, r, width).sum(axis=0)
        return projected

    def pull_back(self, gradient: Floats) -> Floats:
        """Convert a gradient by the projected samples, (r, padded n), to one by the weights.

        The result has shape (r, axes).
        """
        r = len(gradient)
        products, parts = np.zeros((r, len(self._values))), self._parts(r)
        counter = np.zeros(1, np.int64)
        together(partial(correlate, counter, parts, gradient, self._values, products), parts)
        return products[:, : len(self.spread)] * self.spread

    def _parts(self, r: int) -> int:
        return min(1 + r * self._values.size // _PRODUCTS_PER_PART, MOST_THREADS)


@compiled("void(i8[::1], f4[:, ::1], f4[:, ::1], f4[:, ::1])", nogil=True)
def combine(counter: Array, weights: Array, values: Array, sums: Array) -> None:
    """Claim parts of the axes; add each one's share of weights @ values to its r rows of `sums`."""
    r, groups, width = weights.shape[0], values.shape[0] // _AXES_AT_ONCE, values.shape[1]
    parts = sums.shape[0] // r
    while True:
        part = claim(counter)
        if part >= parts:
            return
        for group in range(part * groups // parts, (part + 1) * groups // parts):
            axis = group * _AXES_AT_ONCE
            for start in range(0, width, STRIP):
                for k in range(r):
                    a, b = load_one(weights, k, axis), load_one(weights, k, axis + 1)
                    c, d = load_one(weights, k, axis + 2), load_one(weights, k, axis + 3)
                    for j in range(start, strip_end(start, width), LANES):
                        y = fma(a, load(values, axis, j), load(sums, part * r + k, j))
                        y = fma(b, load(values, axis + 1, j), y)
                        y = fma(c, load(values, axis + 2, j), y)
                        store(sums, part * r + k, j, fma(d, load(values, axis + 3, j), y))


@compiled("void(i8[::1], i8, f4[:, ::1], f4[:, ::1], f8[:, ::1])", nogil=True)
def correlate(counter: Array, parts: int, rows: Array, values: Array, products: Array) -> None:
    """Claim parts of the axes, and add to their columns of rows @ values.T."""
    groups, width = values.shape[0] // _AXES_AT_ONCE, values.shape[1]
    while True:
        part = claim(counter)
        if part >= parts:
            return
        for group in range(part * groups // parts, (part + 1) * groups // parts):
            axis = group * _AXES_AT_ONCE
            for start in range(0, width, STRIP):
                for k in range(rows.shape[0]):
                    a = b = c = d = splat(0.0)
                    for j in range(start, strip_end(start, width), LANES):
                        g = load(rows, k, j)
                        a = fma(g, load(values, axis, j), a)
                        b = fma(g, load(values, axis + 1, j), b)
                        c = fma(g, load(values, axis + 2, j), c)
                        d = fma(g, load(values, axis + 3, j), d)
                    products[k, axis] += total(a)
                    products[k, axis + 1] += total(b)
                    products[k, axis + 2] += total(c)
                    products[k, axis + 3] += total(d)
