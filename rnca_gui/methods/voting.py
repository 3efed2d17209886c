"""Classifying projected samples, by their nearest neighbours or by NCA's own soft vote."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.methods.compiled.grid_kernel import LEAST_SUM, GaussSums
from rnca_gui.methods.neighbours import balancing_weights, count_votes, nearest, vote
from rnca_gui.methods.plane import Plane, fits_plane, is_planar
from rnca_gui.methods.threads import in_blocks

_PAIRS_PER_BLOCK = 250_000
_SUMS_PER_BLOCK = 1_000_000
# Smaller weights are negligible, and would be slow denormal numbers.
_LEAST_EXPONENT = -60.0
# A balanced vote magnifies the grid's error in a rare class. A class is near a query if its sum is
# above _TRACE, and the grid is used if the balanced votes add up to this share of one of its votes.
_TRACE, _LEAST_SHARE = 1e-9, 0.01
# Gives the distances and indices of the k nearest reference samples. No queries: leave one out.
Search = Callable[[Floats, Floats | None, int], tuple[Floats, Ints]]
# A group with more samples than this gets a separate neighbour search.
_LARGE_GROUP = 128


class SoftVote:
    """p(c | x) ∝ Σ exp(−‖x − x_j‖²) over the samples j of class c; `balanced` takes the mean.

    Without queries, each sample is a query and does not vote on itself, nor on the others of its
    group. It computes in float32 if `reference` is float32, and then in linear time if there are
    many samples of one or two components and no groups.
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
        voters = self._centred = (reference[self._order] - self._centre).astype(self._kind)
        # A query's own squared length is the same along its row, so it cancels.
        self._voters = np.vstack([2 * voters.T, -np.einsum("ij,ij->i", voters, voters)])

    def probabilities(self, queries: Floats | None) -> Floats:
        """(queries, classes)."""
        found = np.zeros((len(self._reference if queries is None else queries), self._n_classes))

        def keep(rows: slice, shares: Floats) -> None:
            found[rows, self._present] = shares

        self._each_block(queries, keep)
        return found

    def likeliest(self, queries: Floats | None) -> tuple[Ints, Floats]:
        """Each query's likeliest class, and its two highest probabilities, the highest first."""
        count = len(self._reference if queries is None else queries)
        classes, highest = np.empty(count, np.intp), np.zeros((count, 2))

        def keep(rows: slice, shares: Floats) -> None:
            best, each = shares.argmax(axis=1), np.arange(len(shares))
            classes[rows], highest[rows, 0] = self._present[best], shares[each, best]
            shares[each, best] = 0
            highest[rows, 1] = shares.max(axis=1)

        self._each_block(queries, keep)
        return classes, highest

    def brier(self, queries: Floats, answers: Ints) -> Floats:
        """Each query's ½ Σ_c (p(c | x) − [c is its class])², from 0 to 1."""
        scores = np.empty(len(queries))

        def keep(rows: slice, shares: Floats) -> None:
            right = (shares * (answers[rows, None] == self._present)).sum(axis=1)
            scores[rows] = (1 + np.square(shares).sum(axis=1)) / 2 - right

        self._each_block(queries, keep)
        return scores

    def _each_block(self, queries: Floats | None, keep: Callable[[slice, Floats], None]) -> None:
        asked = self._reference if queries is None else queries

        def finish(rows: slice, sums: Floats, sizes: Array) -> None:
            if self._balanced:
                sums /= np.maximum(sizes, 1)
            keep(rows, sums / sums.sum(axis=1, keepdims=True))

        def answer(rows: slice) -> None:
            block = np.ones((rows.stop - rows.start, len(self._voters)), self._kind)
            block[:, :-1] = asked[rows] - self._centre
            exponents = block @ self._voters
            sizes = self._leave_out(rows, exponents) if queries is None else self._sizes
            exponents -= exponents.max(axis=1, keepdims=True)
            weights = np.exp(np.maximum(exponents, _LEAST_EXPONENT, out=exponents), out=exponents)
            finish(rows, np.add.reduceat(weights, self._starts, axis=1).astype(np.float64), sizes)

        def answer_in_plane(rows: slice) -> None:
            own = self._own_column[rows] if queries is None else None
            sums = self._sums_in_plane(asked[rows] - self._centre, own)
            finish(rows, sums, self._sizes if own is None else self._sizes - self._is_own(rows))

        planar = is_planar(*self._reference.shape) and self._kind == np.float32
        if planar and self._groups is None and fits_plane(self._reference) and fits_plane(asked):
            size = _SUMS_PER_BLOCK // len(self._sizes) + 1
            for start in range(0, len(asked), size):
                answer_in_plane(slice(start, min(start + size, len(asked))))
        else:
            in_blocks(answer, len(asked), _PAIRS_PER_BLOCK // len(self._order) + 8)

    def _sums_in_plane(self, queries: Floats, own: Ints | None) -> Floats:
        """(queries, classes present), each row times a factor. `own` voters are left out."""
        n, count, classes = len(self._order), len(queries), len(self._sizes)
        labels = np.arange(classes, dtype=np.float32).repeat(self._sizes)
        plane = Plane(np.vstack([self._centred, queries]).T, labels)
        sources = np.column_stack([self._starts, self._starts + self._sizes])
        targets = np.tile([n, n + count], (classes, 1))

        def sums_of(points: Floats) -> GaussSums:
            low, high = (np.tile(end(points, axis=1)[:, None], classes) for end in (np.min, np.max))
            return GaussSums(points, sources, targets, low, high)

        sums, left = np.zeros((count, classes)), np.ones(count, bool)
        grid = plane.grid(sums_of, 1, count)
        if grid is not None:
            grid_sums, inside = grid
            sums[:] = grid_sums(np.ones(n, np.float32))[0].reshape(classes, count).T
            heaviest = ((np.abs(sums) > _TRACE) / self._sizes).max(axis=1) if self._balanced else 0
            if own is not None:
                sums[np.arange(count), labels[own].astype(np.intp)] -= 1
            left = ~inside[n:] | (np.maximum(sums, 0, out=sums).sum(axis=1) <= LEAST_SUM)
            if self._balanced:
                left |= (sums / self._sizes).sum(axis=1) < _LEAST_SHARE * heaviest
        if left.any():
            far, far_own = plane.points[:, n:][:, left], None if own is None else own[left]
            sums[left] = plane.cells.votes(far, far_own, classes)
        return sums

    def _is_own(self, rows: slice) -> Array:
        """For each of these samples and each class, whether it is the sample's."""
        own: Array = self._own_class[rows, None] == np.arange(len(self._sizes))
        return own

    def _leave_out(self, rows: slice, exponents: Floats) -> Array:
        """Remove the excluded votes. Returns the number of voters left in each class."""
        left_out: Array
        if self._groups is None:
            exponents[np.arange(len(exponents)), self._own_column[rows]] = -np.inf
            left_out = self._is_own(rows)
        else:
            same = self._groups[rows, None] == self._groups[self._order]
            exponents[same] = -np.inf
            left_out = np.add.reduceat(same, self._starts, axis=1, dtype=np.intp)
        return self._sizes - left_out


@dataclass(frozen=True)
class Vote:
    n_neighbors: int = 1
    balanced: bool = False
    soft: bool = False

    def predict(
        self,
        reference: Floats,
        labels: Ints,
        queries: Floats | None,
        n_classes: int,
        *,
        groups: Ints | None = None,
        search: Search | None = None,
    ) -> Ints:
        """Each query's class.

        Without queries, each reference sample's, by the vote of the others. With `groups`, which
        are numbered from 0 and at least two, by the vote of the other groups.
        """
        if self.soft:
            soft = SoftVote(reference, labels, n_classes, self.balanced, groups)
            return soft.likeliest(queries)[0]
        distances, indices = self._neighbours(reference, queries, groups, search or nearest)
        weights = balancing_weights(labels, n_classes) if self.balanced else None
        return vote(labels[indices], distances, n_classes, weights)

    def probabilities(
        self,
        reference: Floats,
        labels: Ints,
        queries: Floats | None,
        n_classes: int,
        *,
        groups: Ints | None = None,
    ) -> Floats:
        """(queries, classes): each class's share of the votes that `predict` counts."""
        if self.soft:
            soft = SoftVote(reference, labels, n_classes, self.balanced, groups)
            return soft.probabilities(queries)
        voters = labels[self._neighbours(reference, queries, groups, nearest)[1]]
        votes = count_votes(voters, n_classes)
        if self.balanced:
            votes *= balancing_weights(labels, n_classes)
        votes /= votes.sum(axis=1, keepdims=True)
        return votes

    def top_share(
        self,
        reference: Floats,
        labels: Ints,
        queries: Floats | None,
        n_classes: int,
        *,
        groups: Ints | None = None,
    ) -> Floats:
        """Each query's highest probability, without an array of queries by classes."""
        if self.soft:
            soft = SoftVote(reference, labels, n_classes, self.balanced, groups)
            return soft.likeliest(queries)[1][:, 0]
        voters = labels[self._neighbours(reference, queries, groups, nearest)[1]]
        weights = balancing_weights(labels, n_classes) if self.balanced else np.ones(n_classes)
        votes = weights[voters]
        totals = [(votes * (voters == each[:, None])).sum(axis=1) for each in voters.T]
        shares: Floats = np.max(totals, axis=0) / votes.sum(axis=1)
        return shares

    def _neighbours(
        self, reference: Floats, queries: Floats | None, groups: Ints | None, search: Search
    ) -> tuple[Floats, Ints]:
        k = max(1, min(self.n_neighbors, len(reference) - 1))
        if groups is None:
            return search(reference, queries, k)
        return _nearest_in_other_groups(reference, groups, k, search)


def _nearest_in_other_groups(
    samples: Floats, groups: Ints, k: int, search: Search
) -> tuple[Floats, Ints]:
    sizes = np.bincount(groups)
    k = min(k, len(samples) - int(sizes.max()))
    distances, indices = np.empty((len(samples), k)), np.empty((len(samples), k), np.intp)
    for group in np.flatnonzero(sizes > _LARGE_GROUP):
        inside = groups == group
        distances[inside], found = search(samples[~inside], samples[inside], k)
        indices[inside] = np.flatnonzero(~inside)[found]
    rest = sizes[groups] <= _LARGE_GROUP
    if rest.any():
        # Enough neighbours that k are left when the sample's whole group is among them.
        near, found = search(samples, samples[rest], k + int(sizes[groups[rest]].max()))
        others = np.argsort(groups[found] == groups[rest, None], axis=1, kind="stable")[:, :k]
        distances[rest] = np.take_along_axis(near, others, 1)
        indices[rest] = np.take_along_axis(found, others, 1)
    return distances, indices
