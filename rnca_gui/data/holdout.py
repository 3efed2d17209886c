"""Random choices of rows: the test part, a share of the training part, and noisy labels."""

import numpy as np

from rnca_gui.arrays import Bools, Ints


def hold_out(y: Ints, groups: Ints, share: float, rng: np.random.Generator) -> Bools:
    """Which rows are for testing: whole groups, with each class on both sides if it can be.

    Classes and groups are numbered from 0. A class that lies in one group stays in training.
    """
    n_classes, n_groups = int(y.max()) + 1, int(groups.max()) + 1
    pairs, sizes = np.unique(groups * n_classes + y, return_counts=True)
    pair_group, pair_class = np.divmod(pairs, n_classes)
    # A group's stratum is the class of which it contains the largest fraction.
    by_part = np.lexsort((sizes / np.bincount(y)[pair_class], pair_group))
    last = np.flatnonzero(np.diff(pair_group[by_part], append=n_groups))
    stratum = pair_class[by_part][last]
    luck = rng.permutation(n_groups)
    tested = np.empty(n_groups, bool)
    # Systematic sampling over the sorted strata gives the right test fraction in each stratum and
    # overall.
    tested[np.lexsort((luck, stratum))] = (
        np.diff(np.floor(share * np.arange(n_groups + 1) + rng.random())) > 0
    )
    for side in (True, False):
        _cover_classes(tested, side, pair_group, pair_class, luck)
    return tested[groups]


def _cover_classes(
    tested: Bools, side: bool, pair_group: Ints, pair_class: Ints, luck: Ints
) -> None:
    """Move groups to `side` for the classes that it lacks. Training never loses a class."""
    n_classes = int(pair_class.max()) + 1
    here = np.bincount(pair_class[tested[pair_group] == side], minlength=n_classes)
    there = np.bincount(pair_class, minlength=n_classes) - here
    for lacking in np.flatnonzero(here == 0):
        if here[lacking] or (side and there[lacking] < 2):
            continue
        holders = pair_group[pair_class == lacking]
        holders = holders[np.argsort(luck[holders])]
        spare = (g for g in holders if (there[pair_class[pair_group == g]] > 1).all())
        moved = next(spare, None if side else holders[0])
        if moved is not None:
            tested[moved] = side
            here[pair_class[pair_group == moved]] += 1
            there[pair_class[pair_group == moved]] -= 1


def keep_share(y: Ints, share: float, rng: np.random.Generator) -> Bools:
    """Keep this fraction of each class, at least two rows. A larger fraction gives a superset."""
    order, place_in_class = _shuffled_by_class(y, rng)
    rank = np.empty(len(y), np.int64)
    rank[order] = place_in_class
    kept: Bools = rank < np.maximum(2, np.round(share * np.bincount(y)))[y]
    return kept


def subsample(y: Ints, most: int | None, seed: int) -> Ints:
    """Positions of at most `most` rows, with the classes in their proportions."""
    if most is None or len(y) <= most:
        return np.arange(len(y))
    order, place_in_class = _shuffled_by_class(y, np.random.default_rng(seed))
    share_before = place_in_class / np.bincount(y)[y[order]]
    return np.sort(order[np.argsort(share_before, kind="stable")[:most]])


def _shuffled_by_class(y: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The rows sorted by class and shuffled within it, and each row's rank in its class."""
    order = np.lexsort((rng.permutation(len(y)), y))
    return order, np.arange(len(y)) - np.searchsorted(y[order], y[order])


def add_noise(y: Ints, kept: Bools, share: float, rng: np.random.Generator) -> Ints:
    """The kept labels, with this fraction flipped. A larger fraction flips a superset."""
    n_classes = int(y.max()) + 1
    turn = rng.permutation(len(y))[kept]
    other = ((y + rng.integers(1, n_classes, len(y))) % n_classes)[kept]
    noisy = y[kept]
    changed = np.argsort(turn)[: round(share * len(noisy))]
    noisy[changed] = other[changed]
    return noisy
