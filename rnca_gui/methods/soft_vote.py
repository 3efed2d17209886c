"""NCA's own classifier: every training sample votes, with weight exp(−squared distance)."""

from collections.abc import Callable

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.methods.threads import Check, in_blocks

_PAIRS_PER_BLOCK = 250_000
# Smaller weights are negligible, and would be slow denormal numbers.
_LEAST_EXPONENT = -60.0


class SoftVote:
    """p(c | x) ∝ Σ exp(−‖x − x_j‖²) over the samples j of class c; `balanced` takes the mean.

    Without queries, each sample is a query and does not vote on itself, nor on the others of its
    group. It computes in float32 if `reference` is float32.
    """

    def __init__(
        self,
        reference: Floats,
        labels: Ints,
        n_classes: int,
        balanced: bool = False,
        groups: Ints | None = None,
    ) -> None:
        self._reference, self._n_classes = reference, n_classes
        self._balanced, self._groups = balanced, groups
        self._order = np.argsort(labels, kind="stable")
        self._present, self._starts, self._sizes = np.unique(
            labels[self._order], return_index=True, return_counts=True
        )
        self._own_column = np.argsort(self._order)
        self._own_class = np.searchsorted(self._present, labels)
        self._kind = np.result_type(reference, np.float32)
        self._centre = np.median(reference, axis=0)
        voters = (reference[self._order] - self._centre).astype(self._kind)
        # A query's own squared length is the same along its row, so it cancels.
        self._voters = np.vstack([2 * voters.T, -np.einsum("ij,ij->i", voters, voters)])

    def probabilities(self, queries: Floats | None, check: Check | None = None) -> Floats:
        """(queries, classes)."""
        found = np.zeros((len(self._reference if queries is None else queries), self._n_classes))

        def keep(rows: slice, shares: Floats) -> None:
            found[rows, self._present] = shares

        self._each_block(queries, keep, check)
        return found

    def likeliest(self, queries: Floats | None, check: Check | None = None) -> tuple[Ints, Floats]:
        """Each query's likeliest class, and its two highest probabilities, the highest first."""
        count = len(self._reference if queries is None else queries)
        classes, highest = np.empty(count, np.intp), np.zeros((count, 2))

        def keep(rows: slice, shares: Floats) -> None:
            best, each = shares.argmax(axis=1), np.arange(len(shares))
            classes[rows], highest[rows, 0] = self._present[best], shares[each, best]
            shares[each, best] = 0
            highest[rows, 1] = shares.max(axis=1)

        self._each_block(queries, keep, check)
        return classes, highest

    def _each_block(
        self, queries: Floats | None, keep: Callable[[slice, Floats], None], check: Check | None
    ) -> None:
        asked = self._reference if queries is None else queries

        def answer(rows: slice) -> None:
            block = np.ones((rows.stop - rows.start, len(self._voters)), self._kind)
            block[:, :-1] = asked[rows] - self._centre
            exponents = block @ self._voters
            sizes = self._leave_out(rows, exponents) if queries is None else self._sizes
            exponents -= exponents.max(axis=1, keepdims=True)
            weights = np.exp(np.maximum(exponents, _LEAST_EXPONENT, out=exponents), out=exponents)
            sums = np.add.reduceat(weights, self._starts, axis=1).astype(np.float64)
            if self._balanced:
                sums /= np.maximum(sizes, 1)
            keep(rows, sums / sums.sum(axis=1, keepdims=True))

        in_blocks(answer, len(asked), _PAIRS_PER_BLOCK // len(self._order) + 8, check)

    def _leave_out(self, rows: slice, exponents: Floats) -> Array:
        """Remove the excluded votes. Returns the number of voters left in each class."""
        left_out: Array
        if self._groups is None:
            exponents[np.arange(len(exponents)), self._own_column[rows]] = -np.inf
            left_out = self._own_class[rows, None] == np.arange(len(self._sizes))
        else:
            same = self._groups[rows, None] == self._groups[self._order]
            exponents[same] = -np.inf
            left_out = np.add.reduceat(same, self._starts, axis=1, dtype=np.intp)
        return self._sizes - left_out
