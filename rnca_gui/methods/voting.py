"""Classifying projected samples, by their nearest neighbours or by the soft vote."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.methods.neighbours import balancing_weights, nearest, vote
from rnca_gui.methods.soft_vote import SoftVote

# Gives the distances and indices of the k nearest reference samples. No queries: leave one out.
Search = Callable[[Floats, Floats | None, int], tuple[Floats, Ints]]
# A group with more samples than this gets a separate neighbour search.
_LARGE_GROUP = 128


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
        search = search or nearest
        distances, indices = self._neighbours(reference, queries, groups, search)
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
        votes = np.zeros((len(voters), n_classes))
        np.add.at(votes, (np.arange(len(voters))[:, None], voters), 1)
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
    if (rest := sizes[groups] <= _LARGE_GROUP).any():
        # Enough neighbours that k are left when the sample's whole group is among them.
        near, found = search(samples, samples[rest], k + int(sizes[groups[rest]].max()))
        others = np.argsort(groups[found] == groups[rest, None], axis=1, kind="stable")[:, :k]
        distances[rest] = np.take_along_axis(near, others, 1)
        indices[rest] = np.take_along_axis(found, others, 1)
    return distances, indices
