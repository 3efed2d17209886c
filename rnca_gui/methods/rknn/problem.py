"""The problem over all pairs, and the changes of basis that replace its N²×N² matrix."""

import math
from typing import Any

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.checkpoint import checkpoint
from rnca_gui.errors import UserError
from rnca_gui.methods.rknn.basis import Basis, decompose
from rnca_gui.methods.rknn.hyperkernel import Hyperkernel
from rnca_gui.methods.rknn.limits import check_size
from rnca_gui.methods.rknn.measure import Measure
from rnca_gui.methods.threads import in_blocks

# A product of fewer multiplications is not worth sharing between threads.
SHARED_WORK = 2e7
# The maximum rows per block of a thread's work. Cancellation is checked between blocks.
BLOCK_ROWS = 256

Precision = type[np.floating[Any]]


class PairProblem:
    """The precomputation that does not depend on λ."""

    def __init__(self, X: Floats, y: Array, hyperkernel: Hyperkernel) -> None:
        check_size(len(X))
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise UserError("RkNN needs at least two classes, but the samples have one class.")
        self.X = np.array(X, dtype=np.float64)
        self.different = codes[:, None] != codes
        self.summed = hyperkernel.form == "sum"
        first, second = hyperkernel.factors(self.X)
        self.symmetric = first == second
        self.first = self.second = decompose(first, self.X, self.summed)
        if not self.symmetric:
            self.second = decompose(second, self.X, self.summed)

    def spectrum(self, ranks: tuple[int, int]) -> Floats:
        """The hyperkernel's eigenvalue for each pair of leading eigenvectors."""
        spectrum = np.outer(self.first.values[: ranks[0]], self.second.values[: ranks[1]])
        if self.summed:
            # No term depends on both samples, and the constant is left to the free bias.
            spectrum[1:, 1:] = spectrum[:1, :1] = 0
        return spectrum

    def measure(self, weights: Floats, bias: float) -> Measure:
        return Measure(self.first.functions, self.second.functions, weights, bias, self.X)


class PairBasis:
    """The leading eigenvectors of both factors, as a basis for N×N arrays of pair values.

    Each side has one more vector, of eigenvalue zero, so that the constant lies in the span.
    The arrays of a symmetric problem must be symmetric, since half of a product is then mirrored.
    """

    def __init__(self, problem: PairProblem, ranks: tuple[int, int], precision: Precision) -> None:
        self._symmetric = problem.symmetric and ranks[0] == ranks[1]
        self._first, first_ones = _completed(problem.first, ranks[0], precision)
        self._second, second_ones = self._first, first_ones
        if not self._symmetric:
            self._second, second_ones = _completed(problem.second, ranks[1], precision)
        checkpoint()
        self.ranks = ranks
        self.spectrum = np.zeros((ranks[0] + 1, ranks[1] + 1))
        self.spectrum[:-1, :-1] = problem.spectrum(ranks)
        # The coefficients of the array that is 1 for every pair.
        self.ones = np.outer(first_ones, second_ones)

    def analyse(self, values: Floats) -> Floats:
        return self._product(self._first.T, self._product(values, self._second), self._symmetric)

    def synthesise(self, coefficients: Floats) -> Floats:
        half_way = self._product(self._first, coefficients)
        return self._product(half_way, self._second.T, self._symmetric)

    def _product(self, left: Floats, right: Floats, mirrored: bool = False) -> Floats:
        if len(left) * right.size < SHARED_WORK:
            return left @ right
        product = np.empty((len(left), right.shape[1]), left.dtype)

        def multiply(rows: slice) -> None:
            np.matmul(left[rows], right, out=product[rows])

        def multiply_half(rows: slice) -> None:
            np.matmul(left[rows], right[:, rows.start :], out=product[rows, rows.start :])
            product[rows.stop :, rows] = product[rows, rows.stop :].T
            product[rows, rows] = (product[rows, rows] + product[rows, rows].T) / 2

        blocks = 2 * math.ceil(len(left) / (2 * BLOCK_ROWS))
        work = multiply_half if mirrored and blocks > 2 else multiply
        in_blocks(work, len(left), math.ceil(len(left) / blocks))
        return product


def _completed(basis: Basis, rank: int, precision: Precision) -> tuple[Floats, Floats]:
    """The leading vectors plus the constant's residual, and the constant's coefficients."""
    vectors = basis.vectors[:, :rank]
    coefficients = vectors.sum(axis=0)
    rest = 1 - vectors @ coefficients
    length = float(np.linalg.norm(rest))
    completed = np.empty((len(vectors), rank + 1), precision, order="F")
    completed[:, :rank] = vectors
    completed[:, rank] = rest / max(length, 1e-30)
    return completed, np.append(coefficients, length).astype(precision)
