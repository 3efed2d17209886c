"""Finds exact and near copies, and puts rows in an order that does not depend on the file."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, ImageShape, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Dataset, Labels
from rnca_gui.data.features import indicated
from rnca_gui.data.labels import listing
from rnca_gui.data.source import how_to_undo

_SIDE = 16
# The reference samples are dealt into this many piles, and each pile's nearest is kept.
_PILES = 256
# About so many references are compared at once, which keeps the work in the cache.
_TILE, _BLOCK = 1500, 1 << 18
# Nearness is measured against the distance to the neighbour of this rank.
_RANK = 20
# More samples than this are searched cell by cell. A cell has about so many of its own.
_MOST_SEARCHED, _CELL = 4000, 300

# From values, and some of their rows, to those rows as points.
Reducer = Callable[[Array, Ints], Floats]


class Nearness(NamedTuple):
    # A share of the distance to that neighbour, and how many samples chance may bring so near.
    share: float
    chance: float


TIGHT, CLOSE, LOOSE = Nearness(0.15, 0.002), Nearness(0.4, 0.002), Nearness(0.65, 0.3)
UNDO = "To undo this, untick Group near copies when importing, or pass --no-group-copies."


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Both are (queries, at most 256), nearest first. Beyond the first, a few may be missed."""

    positions: Ints
    distances: Floats

    def taken(self, ranks: Ints) -> "Neighbours":
        kept = np.arange(len(ranks))[:, None], ranks
        return Neighbours(self.positions[kept], self.distances[kept])

    def without(self, positions: Ints) -> "Neighbours":
        """Without one position for each query, or else without its farthest."""
        return self.taken(np.argsort(self.positions == positions[:, None], kind="stable")[:, :-1])

    def near_copies(self, nearness: Nearness = CLOSE, skip: int = 0) -> Bools:
        """Which neighbours are near copies. `skip` is 1 if each query is its own first."""
        rank = min(_RANK, (self.distances.shape[1] - skip) // 2)
        if rank < 3:
            return np.zeros(self.distances.shape, bool)
        inner, outer = (self.distances[:, skip + k - 1, None] for k in (rank, 2 * rank))
        growth = np.median(outer / np.maximum(inner, 1e-12))
        # The number of samples within a radius grows as the radius to the local dimension.
        dimension = np.log(2) / np.log(max(growth, 1.001))
        share = min(nearness.share, (nearness.chance / rank) ** (1 / dimension))
        near: Bools = self.distances < share * inner
        return near


def reducer(dataset: Dataset, rows: Ints, columns: Ints | slice = slice(None)) -> Reducer:
    """Maps some rows of values to at most 256 dimensions, where brightness and units do not count.

    A table's `columns` are scaled by their spread in these `rows`.
    """
    shape = dataset.image_shape
    if shape is None:
        convert = _standardiser(dataset.values[rows[:_SAMPLE]], columns)
    else:
        convert = partial(_thumbnails, shape=shape)

    def points(values: Array, wanted: Ints) -> Floats:
        blocks = _slices(len(wanted), 1 + _BLOCK // values.shape[1])
        return np.concatenate([convert(values[wanted[block]]) for block in blocks])

    return points


def _standardiser(sample: Array, columns: Ints | slice) -> Callable[[Array], Floats]:
    sample = sample[:, columns]
    if not np.isfinite(sample).all():
        sample = np.ma.masked_invalid(sample)
    mean, std = np.ma.filled(sample.mean(axis=0), 0), np.ma.filled(sample.std(axis=0), 0)
    scale = np.divide(1, std, out=np.zeros_like(std), where=std > 0)
    directions = np.random.default_rng(0).standard_normal((len(mean), _SIDE**2)).astype(np.float32)

    def convert(rows: Array) -> Floats:
        scaled = rows[:, columns] - mean
        scaled *= scale
        small: Floats = scaled.clip(-1e3, 1e3, out=scaled).astype(np.float32)
        small[np.isnan(small)] = 0
        return small @ directions if len(mean) > _SIDE**2 else small

    return convert


def _thumbnails(rows: Array, shape: ImageShape) -> Floats:
    down, across = (_shrinking(side) for side in shape[:2])
    if len(shape) == 3:
        across = across.repeat(3, axis=0) / 3
    wide = rows.reshape(-1, len(across)).astype(np.float32) @ across
    small = (down.T @ wide.reshape(len(rows), shape[0], -1)).reshape(len(rows), -1)
    small -= small.mean(axis=1, keepdims=True)
    scaled: Floats = small / np.maximum(np.linalg.norm(small, axis=1, keepdims=True), 1e-3)
    return scaled


def _shrinking(side: int) -> Floats:
    """The (side, at most 16) matrix that averages neighbouring pixels, the same from both ends."""
    count = min(side, _SIDE)
    apart = (np.arange(side)[:, None] + 0.5) * count / side - (np.arange(count) + 0.5)
    weights = np.maximum(0, 1 - np.abs(apart))
    return np.asarray(weights / weights.sum(axis=0), np.float32)


def nearest(queries: Floats, reference: Floats, shape: ImageShape | None) -> Neighbours:
    """The neighbours of reduced queries. An image may be mirrored or moved."""
    piles = min(_PILES, len(reference))
    depth = -(-len(reference) // piles)
    extended = np.zeros((piles * depth, reference.shape[1] + 1), np.float32)
    extended[: len(reference), :-1] = reference
    extended[: len(reference), -1] = -np.einsum("ij,ij->i", reference, reference) / 2
    extended[len(reference) :, -1] = -1e30
    # The samples are dealt out in turn, since copies often follow each other.
    by_pile, at_once = extended.reshape(depth, piles, -1).swapaxes(0, 1), max(1, _TILE // depth)
    best, most = np.empty((len(queries), piles), np.int64), np.empty((len(queries), piles), "f4")
    for rows in _slices(len(queries), _PILES):
        views = [queries[rows, None]]
        if shape is not None:
            images = _as_images(queries[rows], shape)
            views = [_with_tangents(view) for view in (images, images[:, :, ::-1])]
        for some in _slices(piles, at_once):
            tile = by_pile[some].reshape(-1, extended.shape[1])
            closeness = reduce(np.maximum, (_closeness(view, tile) for view in views))
            closeness = closeness.reshape(len(closeness), -1, depth)
            best[rows, some] = closeness.argmax(axis=2)
            most[rows, some] = np.take_along_axis(closeness, best[rows, some, None], 2)[:, :, 0]
    distances = np.sqrt(np.maximum(0, np.square(queries).sum(axis=1)[:, None] - 2 * most))
    return Neighbours(best * piles + np.arange(piles), distances).taken(np.argsort(distances))


def _slices(count: int, step: int) -> Iterator[slice]:
    for start in range(0, count, step):
        checkpoint("Looking for copies")
        yield slice(start, start + step)


def _as_images(points: Floats, shape: ImageShape) -> Floats:
    return points.reshape(len(points), min(shape[0], _SIDE), -1)


def _closeness(queries: Floats, extended: Floats) -> Floats:
    """q·r − ‖r‖²/2, as if each query q were first moved along its tangents to be nearest to r.

    `queries` is (n, 1 + tangents, m), and each row of `extended` is r and −‖r‖²/2.
    """
    count, views, width = queries.shape
    rows = np.zeros((count, views, width + 1), np.float32)
    rows[:, :, :-1], rows[:, 0, -1] = queries, 1
    products = (rows.reshape(-1, width + 1) @ extended.T).reshape(count, views, -1)
    closeness: Floats = products[:, 0]
    for tangent in range(1, views):
        closeness += np.square(products[:, tangent]) / 2
    return closeness


def _with_tangents(images: Floats) -> Floats:
    """Each image, and the unit directions in which a small shift, turn or stretch changes it."""
    count, height, width = images.shape
    flat = images.reshape(count, 1, -1)
    if min(height, width) < _SIDE:
        return flat
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    down, across = np.gradient(images, axis=(1, 2))
    moves = images, np.ones_like(images), down, across, y * down, x * across, y * across - x * down
    basis = np.linalg.qr(np.stack(moves, axis=-1).reshape(count, height * width, -1)).Q
    return np.concatenate([flat, basis[:, :, 2:].transpose(0, 2, 1)], axis=1)


# Fewer repeated rows than this share of a table change no error noticeably.
LEAST_SHARE = 0.01
_SAMPLE, _MOST_CELLS = 4000, 1_000_000
# Copies are this many times as common as chance would make them.
_EXCESS = 6
_MOST_NEAR_MISS_COLUMNS = 16
# Larger blocks leave the cache, and take twice as long.
_HASHED_BYTES = 100_000
_STAY = "stay with their originals in a random split"


def arranged(dataset: Dataset) -> Dataset:
    """The data set with its `order` and `originals`, unless its file has given them."""
    source, count = dataset.source, len(dataset)
    has_work = source.corrects("row-order") or source.corrects("copies") or source.group_copies
    if dataset.order is not None or not has_work:
        return dataset
    hashes = row_hashes(dataset.values)
    has_repeats = not np.diff(np.sort(hashes)).all()
    order: Ints = np.arange(count)
    # Photos are in the order of their file names.
    if dataset.eyes is None and source.corrects("row-order"):
        order = np.argsort(_mixed(_told_apart(dataset, hashes) if has_repeats else hashes))
    first: Ints = np.arange(count)
    if has_repeats and (source.group_copies or source.corrects("copies")):
        equal = firsts(hashes[order])
        if source.group_copies or _repeats_are_copies(dataset, order, equal):
            first = equal
    if source.group_copies:
        first = with_near_copies(dataset, order, first, LOOSE, CLOSE)
    dataset = dataclasses.replace(dataset, order=order)
    copies = np.sort(order[first != np.arange(count)])
    if not len(copies):
        return dataset
    originals = np.empty(count, np.int64)
    originals[order] = order[first]
    names = listing((dataset.names[row] for row in copies.tolist()), 2)
    kind, undo = "Copies", how_to_undo("copies")
    if source.group_copies:
        kind, undo = "Copies and near copies", UNDO
    note = f"{kind} {_STAY}: {names}. {undo}"
    notes = (*(each for each in dataset.notes if _STAY not in each), note)
    return dataclasses.replace(dataset, originals=originals, notes=notes)


def _told_apart(dataset: Dataset, hashes: Array) -> Array:
    """Equal rows are numbered in the order of their labels, and each adds its number."""
    by_content = np.lexsort((*(column.codes for column in dataset.labels.values()), hashes))
    in_turn, distinct = hashes[by_content], hashes.copy()
    repeat = np.arange(len(hashes)) - np.searchsorted(in_turn, in_turn)
    distinct[by_content] += repeat.astype(np.uint64)
    return distinct


def firsts(values: Array) -> Ints:
    """For each value, the position where it first occurs."""
    _, index, inverse = np.unique(values, return_index=True, return_inverse=True)
    return index[inverse]


def _repeats_are_copies(dataset: Dataset, order: Ints, equal: Ints) -> bool:
    if not _matter(dataset, equal != np.arange(len(equal))):
        return False
    may_group = dataset.source.group_copies is not False
    return are_copies(dataset, order) or (may_group and _repeat_evenly(equal))


def _repeat_evenly(values: Array) -> bool:
    """Whether one number of repeats is too common, as when every row is there twice.

    If f(k) values occur k times by chance, k!·f(k) is log-convex, whatever their probabilities.
    """
    f = np.bincount(np.unique(values, return_counts=True)[1])
    most = np.append(f + 3 * np.sqrt(f) + 5, 5)
    k = np.arange(2, len(f))
    return bool((k * f[k] ** 2 > 2 * (k + 1) * most[k - 1] * most[k + 1]).any())


def row_hashes(values: Array) -> Array:
    """A 64-bit hash of each row, the same on every machine."""
    hashes = np.empty(len(values), np.uint64)
    step = max(1, _HASHED_BYTES // max(1, values[:1].nbytes))
    for start in range(0, len(values), step):
        hashes[start : start + step] = _cell_hashes(values[start : start + step]).sum(axis=1)
    return hashes


def _cell_hashes(rows: Array) -> Array:
    if rows.dtype == np.uint8:
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 8)))
    else:
        # This turns -0 into 0, and NaN into infinity.
        rows = np.fmin(rows + 0.0, np.inf).astype("<f8", copy=False)
    words = np.ascontiguousarray(rows).view("<u8")
    return _mixed(words + _mixed(np.arange(1, words.shape[1] + 1, dtype=np.uint64)))


def _mixed(words: Array) -> Array:
    """The finaliser of SplitMix64."""
    mixed = words >> np.uint64(30)
    mixed ^= words
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(27)
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return np.asarray(mixed)


def _matter(dataset: Dataset, repeated: Bools) -> bool:
    return bool(repeated.mean() >= LEAST_SHARE if dataset.image_shape is None else repeated.any())


def are_copies(dataset: Dataset, rows: Ints, others: Array | None = None) -> bool:
    """Whether repeats among the rows, or of them in `others`, are more than chance gives.

    By chance, rows that are equal in all columns but one are equal in that one too about as often
    as any two rows are. Copies are equal far more often.
    """
    if dataset.image_shape is not None:
        return True
    reference = dataset.values[rows[: max(_SAMPLE, _MOST_CELLS // dataset.values.shape[1])]]
    cells = _column_hashes(dataset, reference)
    theirs = cells[:_SAMPLE] if others is None else _column_hashes(dataset, others)
    sums, whole = cells.sum(axis=1), theirs.sum(axis=1)
    equal = _count(sums, whole)
    # A row that fills a tenth of the table, such as one of zeros, says nothing about the rest.
    usual = equal <= max(10, 0.1 * len(sums))
    ties, by_chance = _tie_chances(cells[:500]), 0.0
    for column in np.argsort(ties)[:_MOST_NEAR_MISS_COLUMNS]:
        near = _count(sums - cells[:, column], whole - theirs[:, column]) - equal
        by_chance = max(by_chance, near[usual].sum() * ties[column] / max(1 - ties[column], 0.5))
    return bool((equal - (others is None))[usual].sum() > _EXCESS * by_chance)


def _column_hashes(dataset: Dataset, rows: Array) -> Array:
    """A hash of each cell of the table as it was read, where one text makes several features."""
    columns = (dataset.columns[name] for name in dataset.feature_columns)
    widths = [len(indicated(c)) if isinstance(c, Labels) else 1 for c in columns]
    return np.add.reduceat(_cell_hashes(rows), np.cumsum([0, *widths[:-1]]), axis=1)


def _count(values: Array, wanted: Array) -> Ints:
    ordered = np.sort(values)
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)


def _tie_chances(sample: Array) -> Array:
    """For each column, the chance that two rows have the same value."""
    in_turn, places = np.sort(np.nan_to_num(sample.T, nan=np.inf)), np.arange(len(sample))
    starts = np.maximum.accumulate((in_turn != np.roll(in_turn, 1, axis=1)) * places, axis=1)
    return np.asarray((2 * (places - starts) + 1).sum(axis=1) / len(sample) ** 2)


def fine_columns(dataset: Dataset, rows: Ints) -> Ints | slice | None:
    """Those in which near copies can be told. None, for a table of coarse columns."""
    if dataset.image_shape is not None:
        return slice(None)
    fine = _tie_chances(dataset.values[rows[:500]]) < 0.1
    if fine.sum() < 3:
        return None
    return slice(None) if fine.all() else np.flatnonzero(fine)


def thinned(count: int, size: int = 200) -> Iterator[Ints]:
    """Ever larger random samples of `count` positions, each of which holds the last.

    Many copies of one sample look like a cluster. In one of these they are few, and stand out.
    """
    shuffled = np.random.default_rng(0).permutation(count)
    while size < count // 2:
        yield shuffled[:size]
        size *= 4
    if count >= 200:
        yield shuffled[: count // 2]


def _cells(queries: Floats, reference: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Positions of some queries, and of the references among which their near copies must be.

    A query goes to the cell whose direction is nearest, and a reference to the nearest three.
    """
    if len(reference) <= _MOST_SEARCHED:
        yield np.arange(len(queries)), np.arange(len(reference))
        return
    centre = reference.mean(axis=0)
    rng = np.random.default_rng(0)
    directions = rng.choice(reference, len(reference) // _CELL, replace=False) - centre
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-12)

    def members(points: Floats, count: int) -> list[Ints]:
        cells = np.empty((len(points), count), np.int64)
        for rows in _slices(len(points), 1000):
            apart = (centre - points[rows]) @ directions.T
            cells[rows] = apart.argpartition(count - 1)[:, :count]
        ends = np.cumsum(np.bincount(cells.ravel(), minlength=len(directions)))
        return np.split(np.argsort(cells, axis=None, kind="stable") // count, ends[:-1])

    for asking, among in zip(members(queries, 1), members(reference, 3), strict=True):
        if len(asking) and len(among):
            yield asking, among


def _near_pairs(
    queries: Floats, reference: Floats, shape: ImageShape | None, *kinds: Nearness
) -> list[Ints]:
    """For each nearness, the positions of the queries and of their near copies, as two rows."""
    skip = int(queries is reference)
    found: list[list[Ints]] = [[np.zeros((2, 0), np.int64)] for _ in kinds]
    done = 0
    for asking, among in _cells(*(_unmirrored(each, shape) for each in (queries, reference))):
        checkpoint("Looking for copies", done, len(queries))
        done += len(asking)
        near = nearest(queries[asking], reference[among], shape)
        for nearness, pairs in zip(kinds, found, strict=True):
            query, rank = np.nonzero(near.near_copies(nearness, skip))
            pair = np.stack([asking[query], among[near.positions[query, rank]]])
            pairs.append(pair[:, pair[0] != pair[1]] if skip else pair)
    return list(map(np.hstack, found))


def _unmirrored(points: Floats, shape: ImageShape | None) -> Floats:
    """The same for an image and its mirror image."""
    if shape is None:
        return points
    images = _as_images(points, shape)
    return (images + images[:, :, ::-1]).reshape(points.shape)


def _likeliest(loose: Ints, close: Ints, count: int) -> Ints:
    """The loose pairs of `count` queries, unless they are so few more as chance gives."""
    beyond, rest = len(np.setdiff1d(loose[0], close[0])), count - len(np.unique(close[0]))
    return loose if beyond > 0.1 * rest else close


def with_near_copies(dataset: Dataset, rows: Ints, first: Ints, *kinds: Nearness) -> Ints:
    """For each of the rows, the position of the first in its group. `first` has the groups so far.

    Of the two `kinds`, the first is looser. It counts unless it links a quarter of the samples.
    """
    columns = fine_columns(dataset, rows)
    if columns is None:
        return first
    points, places = reducer(dataset, rows, columns)(dataset.values, rows), np.arange(len(rows))
    # One sample stands for each large group, once that is found.
    left = np.ones(len(rows), bool)
    for sample in thinned(len(rows), 100):
        [pairs] = _near_pairs(points[left], points[sample], dataset.image_shape, kinds[1])
        groups = components(first, places[left][pairs[0]], sample[pairs[1]])
        sizes = np.bincount(groups)[groups]
        first = np.where((sizes >= _RANK) & (sizes < len(rows) / 4), groups, first)
        left = (first == places) | (np.bincount(first)[first] < _RANK)
    points = points[left]
    loose, close = _near_pairs(points, points, dataset.image_shape, *kinds)
    groups = components(first, *places[left][_likeliest(loose, close, len(points))])
    if np.bincount(groups).max() < len(rows) / 4:
        return groups
    return components(first, *places[left][close])


def exact_copies(train: Dataset, rows: Ints, test_values: Array, test_rows: Ints) -> Bools:
    """Which test rows are copies of training rows."""
    ours = row_hashes(train.values)
    theirs = (ours if test_values is train.values else row_hashes(test_values))[test_rows]
    copied = np.isin(theirs, ours[rows])
    if not _matter(train, copied):
        return np.zeros_like(copied)
    sample = test_values[test_rows[:_SAMPLE]]
    return copied & (are_copies(train, rows, sample) or _repeat_evenly(np.r_[ours[rows], theirs]))


def any_copies(train: Dataset, rows: Ints, test_values: Array, test_rows: Ints) -> Bools:
    """Which test rows are copies or near copies of training rows."""
    copied = exact_copies(train, rows, test_values, test_rows)
    columns = fine_columns(train, rows)
    if columns is not None:
        points = reducer(train, rows, columns)
        queries, reference = points(test_values, test_rows), points(train.values, rows)
        pairs = _near_pairs(queries, reference, train.image_shape, LOOSE, CLOSE)
        copied[_likeliest(pairs[0], pairs[1], len(queries))[0]] = True
        for sample in thinned(len(rows)):
            copied[_near_pairs(queries, reference[sample], train.image_shape, CLOSE)[0][0]] = True
    return copied


def components(first: Ints, left: Ints, right: Ints) -> Ints:
    """Join each position to `first` of it, and `left` to `right`. Returns each group's first."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(first)
    edges = np.r_[np.arange(count), left], np.r_[first, right]
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(count, count))
    return firsts(connected_components(graph, directed=False)[1])
