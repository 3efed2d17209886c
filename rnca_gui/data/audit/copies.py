"""Finds exact and near copies, and puts rows in an order that does not depend on the file."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from rnca_gui.arrays import Array, Bools, Ints
from rnca_gui.data.audit.neighbours import CLOSE, LOOSE, Nearness, Neighbours, nearest, reduced
from rnca_gui.data.dataset import Dataset, Labels
from rnca_gui.data.features import indicated
from rnca_gui.data.labels import listing
from rnca_gui.data.source import how_to_undo
from rnca_gui.data.task import row_blocks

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
    values: Array, rows: Ints, test_values: Array, test_rows: Ints, shape: tuple[int, int] | None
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
