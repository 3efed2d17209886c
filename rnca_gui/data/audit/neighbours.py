"""Finds the nearest samples, and tells which of them are so near that they are copies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, ImageShape, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Dataset

_SIDE = 16
# The reference samples are dealt into this many piles, and each pile's nearest is kept.
_PILES = 256
# About so many references are compared at once, which keeps the work in the cache.
_TILE, _BLOCK = 1500, 1 << 18
# Nearness is measured against the distance to the neighbour of this rank.
RANK = 20
# How many rows give the scale of a table's columns.
_SCALED_BY = 4000
# More samples than this are searched cell by cell. A cell has about so many of its own.
_MOST_SEARCHED, _CELL = 4000, 300

# From values, and some of their rows, to those rows as points.
Reducer = Callable[[Array, Ints], Floats]


class Nearness(NamedTuple):
    # A share of the distance to that neighbour, and how many samples chance may bring so near.
    share: float
    chance: float


TIGHT, CLOSE, LOOSE = Nearness(0.15, 0.002), Nearness(0.4, 0.002), Nearness(0.65, 0.3)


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
        rank = min(RANK, (self.distances.shape[1] - skip) // 2)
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
        convert = _standardiser(dataset.values[rows[:_SCALED_BY]], columns)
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


def near_pairs(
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
