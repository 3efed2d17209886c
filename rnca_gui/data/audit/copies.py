"""Finds exact and near copies, and puts rows in an order that does not depend on the file."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from rnca_gui.arrays import Array, Bools, Ints
from rnca_gui.data.audit.neighbours import Neighbours, nearest, reduced
from rnca_gui.data.dataset import Dataset, Progress
from rnca_gui.data.labels import listing
from rnca_gui.data.source import how_to_undo
from rnca_gui.data.task import row_blocks

# Fewer repeated rows than this share of a table change no error noticeably.
LEAST_SHARE = 0.01
_SAMPLE = 4000
_MOST_NEAR_MISS_COLUMNS = 16


def arranged(dataset: Dataset, progress: Progress) -> Dataset:
    """The data set with its `order` and `originals`."""
    source, count = dataset.source, len(dataset)
    if source.reading == 1 and not source.group_copies:
        return dataset
    hashes = row_hashes(dataset.values)
    # Equal rows are told apart by their labels, and then scattered like any others.
    by_content = np.lexsort((*(column.codes for column in dataset.labels.values()), hashes))
    starts = np.r_[True, np.diff(hashes[by_content]) != 0]
    repeat = np.arange(count) - np.flatnonzero(starts)[np.cumsum(starts) - 1]
    order = by_content[np.argsort(_mixed(hashes[by_content] + repeat.astype(np.uint64)))]
    # Photos are in the order of their file names.
    order = order if dataset.eyes is None else np.arange(count)
    first: Ints = np.arange(count)
    if not starts.all() and source.corrects("copies"):
        _, index, inverse = np.unique(hashes[order], return_index=True, return_inverse=True)
        repeats = order[index[inverse] != first]
        if are_copies(dataset, repeats, count, order):
            first = index[inverse]
    if source.group_copies:
        first = components(first, *_near_pairs(dataset, order, progress))
    dataset = dataclasses.replace(dataset, order=order)
    if not len(copies := np.sort(order[first != np.arange(count)])):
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


def are_copies(dataset: Dataset, repeated: Ints, among: int, rows: Ints) -> bool:
    """Whether the repeated rows, out of `among` that were looked at, are copies that matter.

    Rows of few possible values repeat by chance. Then other `rows` differ from them in just one
    column about as often, which is not so for a copy.
    """
    if dataset.image_shape is not None or not len(repeated):
        return bool(len(repeated))
    if len(repeated) < LEAST_SHARE * among:
        return False
    values = dataset.values
    some = _cell_hashes(values[repeated[:200]])
    columns = np.argsort([-len(np.unique(column)) for column in some.T])[:_MOST_NEAR_MISS_COLUMNS]
    whole, near_miss = some.sum(axis=1), np.zeros(len(some), bool)
    for block in row_blocks(values[: min(len(rows), 10 * _SAMPLE)]):
        cells = _cell_hashes(values[rows[block]])
        sums = cells.sum(axis=1)
        equal = _count(sums, whole)
        for column in columns:
            near_miss |= _count(sums - cells[:, column], whole - some[:, column]) > equal
    return bool(near_miss.mean() < 0.25) and not _few_rows_possible(values[rows[:500]])


def _count(values: Array, wanted: Array) -> Ints:
    ordered = np.sort(values)
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)


def _few_rows_possible(sample: Array) -> bool:
    """Whether rows would often be equal even if the columns were independent."""
    return bool(np.log(_tie_chances(sample)).sum() + np.log(len(sample)) > np.log(LEAST_SHARE))


def _tie_chances(sample: Array) -> Array:
    """For each column, the chance that two rows have the same value."""
    counts = (np.unique(column, return_counts=True)[1] for column in sample.T)
    return np.array([np.square(each / len(sample)).sum() for each in counts])


def continuous_columns(dataset: Dataset, rows: Ints) -> Ints:
    return np.flatnonzero(_tie_chances(dataset.values[rows[:500]]) < 0.1)


def copy_search(
    train: Dataset, rows: Ints, test_values: Array, test_rows: Ints, progress: Progress
) -> Iterator[Neighbours]:
    """The neighbours among which near copies can be told. None, for a table of coarse columns."""
    shape, values = train.image_shape, train.values
    if shape is None:
        if len(columns := continuous_columns(train, rows)) < 3:
            return iter(())
        values, test_values = values[np.ix_(rows, columns)], test_values[np.ix_(test_rows, columns)]
        rows, test_rows = np.arange(len(rows)), np.arange(len(test_rows))
    return search(values, rows, test_values, test_rows, shape, progress)


def search(
    values: Array,
    rows: Ints,
    test_values: Array,
    test_rows: Ints,
    shape: tuple[int, int] | None,
    progress: Progress,
) -> Iterator[Neighbours]:
    sample = values[rows[:_SAMPLE]]
    queries = reduced(test_values, test_rows, shape, sample)
    return nearest(queries, reduced(values, rows, shape, sample), shape, progress)


def _near_copies(blocks: Iterator[Neighbours], skip: int) -> tuple[Ints, Ints]:
    """The positions of the query and of its neighbour, for each near copy."""
    found: list[tuple[Ints, Ints]] = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
    start = 0
    for block in blocks:
        query, rank = np.nonzero(block.near_copies(skip))
        found.append((start + query, block.positions[query, rank]))
        start += len(block.positions)
    queries, neighbours = map(np.concatenate, zip(*found, strict=True))
    return queries, neighbours


def _near_pairs(dataset: Dataset, order: Ints, progress: Progress) -> tuple[Ints, Ints]:
    return _near_copies(copy_search(dataset, order, dataset.values, order, progress), 1)


def exact_copies(train: Dataset, rows: Ints, test_values: Array, test_rows: Ints) -> Bools:
    """Which test rows are copies of training rows."""
    ours = row_hashes(train.values)
    theirs = ours if test_values is train.values else row_hashes(test_values)
    copied = np.isin(theirs[test_rows], ours[rows])
    repeated = rows[np.isin(ours[rows], theirs[test_rows])]
    share = len(repeated) / max(copied.mean(), 1e-9)
    return copied & are_copies(train, repeated, round(share), rows)


def any_copies(
    train: Dataset, rows: Ints, test_values: Array, test_rows: Ints, progress: Progress
) -> Bools:
    """Which test rows are copies or near copies of training rows."""
    copied = exact_copies(train, rows, test_values, test_rows)
    copied[_near_copies(copy_search(train, rows, test_values, test_rows, progress), 0)[0]] = True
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
