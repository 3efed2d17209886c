"""Finds exact and near copies, and puts rows in an order that does not depend on the file."""

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Dataset, Labels
from rnca_gui.data.features import indicated
from rnca_gui.data.labels import listing
from rnca_gui.data.source import how_to_undo
from rnca_gui.data.task import row_blocks

_SIDE = 16
# The reference samples are dealt into this many piles, and each pile's nearest is kept.
_PILES = 256
_BLOCK_CELLS = 1 << 21
# Nearness is measured against the distance to the neighbour of this rank.
_RANK = 20


class Nearness(NamedTuple):
    # A share of the distance to that neighbour, and how many samples chance may bring so near.
    share: float
    chance: float


CLOSE, LOOSE = Nearness(0.4, 0.002), Nearness(0.65, 0.3)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Both are (queries, at most 256), nearest first. Beyond the first, a few may be missed."""

    positions: Ints
    distances: Floats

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


def reduced(values: Array, rows: Ints, shape: tuple[int, ...] | None, like: Array) -> Floats:
    """The rows in at most 256 dimensions, where brightness and the units of columns do not count.

    A table's columns are scaled by their spread in the values `like`.
    """

    def blocks() -> Iterator[Array]:
        for block in row_blocks(values[: len(rows)]):
            checkpoint("Looking for copies")
            yield values[rows[block]]

    if shape is not None:
        return np.concatenate([_thumbnails(block, shape) for block in blocks()])
    sample = np.ma.masked_invalid(like)
    mean, std = sample.mean(axis=0).filled(0), sample.std(axis=0).filled(0)
    scale = np.divide(1, std, out=np.zeros_like(std), where=std > 0)
    parts: Iterator[Floats] = (np.nan_to_num((b - mean) * scale).clip(-1e3, 1e3) for b in blocks())
    if values.shape[1] > _SIDE**2:
        directions = np.random.default_rng(0).standard_normal((values.shape[1], _SIDE**2))
        parts = (part @ directions for part in parts)
    return np.concatenate([part.astype(np.float32) for part in parts])


def _thumbnails(rows: Array, shape: tuple[int, ...]) -> Floats:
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


def nearest(
    queries: Floats, reference: Floats, shape: tuple[int, ...] | None
) -> Iterator[Neighbours]:
    """The neighbours of each block of reduced queries. An image may be mirrored or moved."""
    piles = min(_PILES, len(reference))
    depth = -(-len(reference) // piles)
    # Deal the samples out in turn, since copies often follow each other.
    dealt = np.arange(piles * depth).reshape(depth, piles).T
    padded = reference[dealt.ravel() % len(reference)]
    halves = np.where(dealt.ravel() < len(reference), np.square(padded).sum(axis=1) / 2, np.inf)
    extended = np.column_stack([padded, -halves.clip(max=1e30)]).astype(np.float32)
    step = max(16, _BLOCK_CELLS // len(padded))
    for start in range(0, len(queries), step):
        checkpoint("Looking for copies", start, len(queries))
        block = queries[start : start + step]
        if shape is None:
            closeness = _closeness(block[:, None], extended)
        else:
            images = block.reshape(len(block), min(shape[0], _SIDE), -1)
            views = (_with_tangents(view) for view in (images, images[:, :, ::-1]))
            closeness = np.maximum(*(_closeness(view, extended) for view in views))
        by_pile = closeness.reshape(len(block), piles, depth)
        best = by_pile.argmax(axis=2)
        most = np.take_along_axis(by_pile, best[:, :, None], axis=2)[:, :, 0]
        distances = np.sqrt(np.maximum(0, np.square(block).sum(axis=1)[:, None] - 2 * most))
        order = np.argsort(distances, axis=1, kind="stable")
        positions = np.take_along_axis(dealt[np.arange(piles), best], order, axis=1)
        yield Neighbours(positions, np.take_along_axis(distances, order, axis=1))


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


def joined(blocks: Iterable[Neighbours]) -> Neighbours:
    positions, distances = zip(*((b.positions, b.distances) for b in blocks), strict=True)
    return Neighbours(np.concatenate(positions), np.concatenate(distances))


# Fewer repeated rows than this share of a table change no error noticeably.
LEAST_SHARE = 0.01
_SAMPLE, _MOST_CELLS = 4000, 1_000_000
# Copies are this many times as common as chance would make them.
_EXCESS = 6
_MOST_NEAR_MISS_COLUMNS = 16


def arranged(dataset: Dataset) -> Dataset:
    """The data set with its `order` and `originals`, unless its file has given them."""
    source, count = dataset.source, len(dataset)
    has_work = source.corrects("row-order") or source.corrects("copies") or source.group_copies
    if dataset.order is not None or not has_work:
        return dataset
    hashes = row_hashes(dataset.values)
    # Equal rows are told apart by their labels, and then scattered like any others.
    by_content = np.lexsort((*(column.codes for column in dataset.labels.values()), hashes))
    starts = np.r_[True, np.diff(hashes[by_content]) != 0]
    repeat = np.arange(count) - np.flatnonzero(starts)[np.cumsum(starts) - 1]
    order = by_content[np.argsort(_mixed(hashes[by_content] + repeat.astype(np.uint64)))]
    # Photos are in the order of their file names.
    if dataset.eyes is not None or not source.corrects("row-order"):
        order = np.arange(count)
    first: Ints = np.arange(count)
    if not starts.all() and source.corrects("copies"):
        _, index, inverse = np.unique(hashes[order], return_index=True, return_inverse=True)
        if _matter(dataset, index[inverse] != first) and are_copies(dataset, order):
            first = index[inverse]
    if source.group_copies:
        first = _joined_with_near(dataset, first, order)
    dataset = dataclasses.replace(dataset, order=order)
    copies = np.sort(order[first != np.arange(count)])
    if not len(copies):
        return dataset
    originals = np.empty(count, np.int64)
    originals[order] = order[first]
    names = listing((dataset.names[row] for row in copies.tolist()), 2)
    kind = "Copies and near copies" if source.group_copies else "Copies"
    note = f"{kind} stay with their originals in a random split: {names}."
    note += "" if source.group_copies else f" {how_to_undo('copies')}"
    return dataclasses.replace(dataset, originals=originals, notes=(*dataset.notes, note))


def row_hashes(values: Array) -> Array:
    """A 64-bit hash of each row, the same on every machine."""
    hashes = np.empty(len(values), np.uint64)
    for block in row_blocks(values):
        hashes[block] = _cell_hashes(values[block]).sum(axis=1)
    return hashes


def _cell_hashes(rows: Array) -> Array:
    if rows.dtype == np.uint8:
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 8)))
    else:
        # Adding 0 turns -0 into 0.
        rows = np.where(np.isnan(rows), np.inf, rows + 0.0).astype("<f8", copy=False)
    words = np.ascontiguousarray(rows).view("<u8")
    return _mixed(words + _mixed(np.arange(1, words.shape[1] + 1, dtype=np.uint64)))


def _mixed(words: Array) -> Array:
    """The finaliser of SplitMix64."""
    mixed = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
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
    counts = (np.unique(column, return_counts=True)[1] for column in sample.T)
    return np.array([np.square(each / len(sample)).sum() for each in counts])


def continuous_columns(dataset: Dataset, rows: Ints) -> Ints:
    return np.flatnonzero(_tie_chances(dataset.values[rows[:500]]) < 0.1)


def copy_search(
    train: Dataset, rows: Ints, test_values: Array, test_rows: Ints
) -> Iterator[Neighbours]:
    """The neighbours among which near copies can be told. None, for a table of coarse columns."""
    shape, values = train.image_shape, train.values
    if shape is None:
        columns = continuous_columns(train, rows)
        if len(columns) < 3:
            return iter(())
        values, test_values = values[np.ix_(rows, columns)], test_values[np.ix_(test_rows, columns)]
        rows, test_rows = np.arange(len(rows)), np.arange(len(test_rows))
    return search(values, rows, test_values, test_rows, shape)


def search(
    values: Array, rows: Ints, test_values: Array, test_rows: Ints, shape: tuple[int, ...] | None
) -> Iterator[Neighbours]:
    sample = values[rows[:_SAMPLE]]
    queries = reduced(test_values, test_rows, shape, sample)
    return nearest(queries, reduced(values, rows, shape, sample), shape)


def _near_pairs(blocks: Iterator[Neighbours], skip: int) -> dict[Nearness, Ints]:
    """For each nearness, the positions of the queries and of their near copies, as two rows."""
    found = {nearness: [np.zeros((2, 0), np.int64)] for nearness in (LOOSE, CLOSE)}
    start = 0
    for block in blocks:
        for nearness, pairs in found.items():
            query, rank = np.nonzero(block.near_copies(nearness, skip))
            pair = np.stack([start + query, block.positions[query, rank]])
            pairs.append(pair[:, pair[0] != pair[1]] if skip else pair)
        start += len(block.positions)
    loose, close = np.hstack(found[LOOSE]), np.hstack(found[CLOSE])
    # A few loose pairs are chance.
    beyond, rest = len(np.setdiff1d(loose[0], close[0])), start - len(np.unique(close[0]))
    return {LOOSE: loose if beyond > 0.1 * rest else close, CLOSE: close}


def _joined_with_near(dataset: Dataset, first: Ints, order: Ints) -> Ints:
    """Loosely near copies are joined too, unless they would link a quarter of the samples."""
    pairs = _near_pairs(copy_search(dataset, order, dataset.values, order), 1)
    loose = components(first, *pairs[LOOSE])
    return loose if np.bincount(loose).max() < len(order) / 4 else components(first, *pairs[CLOSE])


def exact_copies(train: Dataset, rows: Ints, test_values: Array, test_rows: Ints) -> Bools:
    """Which test rows are copies of training rows."""
    ours = row_hashes(train.values)
    theirs = ours if test_values is train.values else row_hashes(test_values)
    copied = np.isin(theirs[test_rows], ours[rows])
    sample = test_values[test_rows[:_SAMPLE]]
    return copied & (_matter(train, copied) and are_copies(train, rows, sample))


def any_copies(train: Dataset, rows: Ints, test_values: Array, test_rows: Ints) -> Bools:
    """Which test rows are copies or near copies of training rows."""
    copied = exact_copies(train, rows, test_values, test_rows)
    pairs = _near_pairs(copy_search(train, rows, test_values, test_rows), 0)
    copied[pairs[LOOSE][0]] = True
    return copied


def components(first: Ints, left: Ints, right: Ints) -> Ints:
    """Join each position to `first` of it, and `left` to `right`. Returns each group's first."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(first)
    edges = np.r_[np.arange(count), left], np.r_[first, right]
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(count, count))
    group = connected_components(graph, directed=False)[1]
    firsts: Ints = np.unique(group, return_index=True)[1][group]
    return firsts
