"""Nearest training samples in a reduced space, block by block, and which are near copies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, Ints
from rnca_gui.checkpoint import checkpoint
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


def reduced(values: Array, rows: Ints, shape: tuple[int, int] | None, like: Array) -> Floats:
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


def _thumbnails(rows: Array, shape: tuple[int, int]) -> Floats:
    down, across = (_shrinking(side) for side in shape)
    wide = rows.reshape(-1, shape[1]).astype(np.float32) @ across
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
    queries: Floats, reference: Floats, shape: tuple[int, int] | None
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
