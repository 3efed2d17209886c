"""Nearest training samples in a reduced space, block by block, and which are near copies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, Ints
from rnca_gui.data.dataset import Progress
from rnca_gui.data.task import row_blocks

_SIDE = 16
# The reference samples are dealt into this many piles, and each pile's nearest is kept.
_PILES = 256
_BLOCK_CELLS = 1 << 21
# A near copy is nearer than this share of the distance to the neighbour of this rank.
_NEAR, _RANK = 0.4, 20
# It must also be so near that chance would bring this share of samples there, at most.
_CHANCE = 0.002


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Both are (queries, at most 256), nearest first. Beyond the first, a few may be missed."""

    positions: Ints
    distances: Floats

    def near_copies(self, skip: int = 0) -> Bools:
        """Which neighbours are near copies. `skip` is 1 if each query is its own first."""
        rank = min(_RANK, (self.distances.shape[1] - skip) // 2)
        if rank < 3:
            return np.zeros(self.distances.shape, bool)
        inner, outer = (self.distances[:, skip + k - 1, None] for k in (rank, 2 * rank))
        growth = np.median(outer / np.maximum(inner, 1e-12))
        # The number of samples within a radius grows as the radius to the local dimension.
        dimension = np.log(2) / np.log(max(growth, 1.001))
        near: Bools = self.distances < inner * min(_NEAR, (_CHANCE / rank) ** (1 / dimension))
        return near


def reduced(values: Array, rows: Ints, shape: tuple[int, int] | None, like: Array) -> Floats:
    """The rows in at most 256 dimensions, where brightness and the units of columns do not count.

    A table's columns are scaled by their spread in the values `like`.
    """
    blocks = (values[rows[block]] for block in row_blocks(values[: len(rows)]))
    if shape is not None:
        return np.concatenate([_thumbnails(block, shape) for block in blocks])
    sample = np.ma.masked_invalid(like)
    mean, std = sample.mean(axis=0).filled(0), sample.std(axis=0).filled(0)
    scale = np.divide(1, std, out=np.zeros_like(std), where=std > 0)
    parts: Iterator[Floats] = (np.nan_to_num((b - mean) * scale).clip(-1e3, 1e3) for b in blocks)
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
    queries: Floats, reference: Floats, shape: tuple[int, int] | None, progress: Progress
) -> Iterator[Neighbours]:
    """The neighbours of each block of reduced queries. An image also counts mirrored."""
    piles = min(_PILES, len(reference))
    depth = -(-len(reference) // piles)
    # Deal the samples out in turn, since copies often follow each other.
    dealt = np.arange(piles * depth).reshape(depth, piles).T
    padded = reference[dealt.ravel() % len(reference)]
    halves = np.where(dealt.ravel() < len(reference), np.square(padded).sum(axis=1) / 2, np.inf)
    extended = np.column_stack([padded, -halves.clip(max=1e30)]).astype(np.float32)
    step = max(16, _BLOCK_CELLS // len(padded))
    for start in range(0, len(queries), step):
        progress("Looking for copies", start, len(queries))
        block = queries[start : start + step]
        views = [block]
        if shape is not None:
            views.append(block.reshape(len(block), min(shape[0], _SIDE), -1)[:, :, ::-1])
        ones = np.ones((len(block), 1), np.float32)
        closeness = np.hstack([block, ones]) @ extended.T
        for view in views[1:]:
            mirrored = np.hstack([view.reshape(block.shape), ones]) @ extended.T
            np.maximum(closeness, mirrored, out=closeness)
        by_pile = closeness.reshape(len(block), piles, depth)
        best = by_pile.argmax(axis=2)
        most = np.take_along_axis(by_pile, best[:, :, None], axis=2)[:, :, 0]
        distances = np.sqrt(np.maximum(0, np.square(block).sum(axis=1)[:, None] - 2 * most))
        order = np.argsort(distances, axis=1, kind="stable")
        positions = np.take_along_axis(dealt[np.arange(piles), best], order, axis=1)
        yield Neighbours(positions, np.take_along_axis(distances, order, axis=1))


def joined(blocks: Iterable[Neighbours]) -> Neighbours:
    positions, distances = zip(*((b.positions, b.distances) for b in blocks), strict=True)
    return Neighbours(np.concatenate(positions), np.concatenate(distances))
