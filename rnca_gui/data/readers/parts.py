"""A folder's tables as one: the parts of a split, each perhaps in several shards."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
import polars as pl

from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import listing, path_listing
from rnca_gui.data.own_split import SPLIT, part_named
from rnca_gui.data.readers.annotations import base_name
from rnca_gui.data.readers.files import errors_about, reading
from rnca_gui.data.readers.formats import read_grid
from rnca_gui.data.readers.grid import Grid, IsData
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError

# As in train-00001-of-00002.parquet, part-1.csv, train_001.csv and train/1.parquet.
_SHARD = re.compile(
    r"(\d+-of-\d+[^/]*|(?<![a-z])(part|shard|batch|chunk)[-_]?\d[^/]*|(?<!\d)00\d+|(?<![^/])\d+)"
    r"(?=\.\w+$)"
)


def read_parts(
    names: Sequence[str], read: Callable[[str], bytes], source: Source, is_data: IsData | None
) -> tuple[Grid, list[str], dict[str, str]] | None:
    """One table; or those of a split, with the column `split`. None if they are neither.

    Also returns the names of those that were used, and for each of the others why it was not.
    """
    shards: dict[str, list[str]] = {}
    for name in names:
        shards.setdefault(_SHARD.sub("*", name), []).append(name)
    tables = list(shards) if len(shards) == 1 else _parts_of_split(shards, source)
    if not tables:
        return None
    grids = {}
    for name in (name for table in tables for name in shards[table]):
        with errors_about(name):
            grids[name] = read_grid(read(name), source, is_data)
    first = next(iter(grids))
    unused = {name: f"{first} was read instead." for name in names if name not in grids}
    for name, grid in grids.items():
        odd = sorted(grid.cells.keys() ^ grids[first].cells.keys())
        if odd:
            unused[name] = f"It and {first} differ in the columns {listing(odd)}."
    grids = {name: grid for name, grid in grids.items() if name not in unused}
    return _stacked(grids) if len(grids) > 1 else grids[first], list(grids), unused


def _parts_of_split(shards: Mapping[str, list[str]], source: Source) -> list[str]:
    """The training table with the plainest name, and for each other part the name most like it."""
    trained = [table for table in shards if _part(table) == "train"]
    if not trained:
        return []
    plainest = [a for a in trained if all(a == b or _words(a) < _words(b) for b in trained)]
    if not plainest:
        raise UserError(
            f"It has several training tables: {path_listing((shards[t][0] for t in trained), 8)}. "
            "Open one by itself, or a folder that has only one. If another holds its labels, name "
            "that with --label-table."
        )
    # The labels of the training part fit no other.
    if source.label_table and _part(base_name(source.label_table)) == "train":
        return plainest
    tables = list(plainest)
    for part in dict.fromkeys(part for part in map(_part, shards) if part not in (None, "train")):
        tables += _most_like(plainest[0], [table for table in shards if _part(table) == part])
    return tables


def _most_like(model: str, tables: Collection[str]) -> list[str]:
    """The table whose name is nearest, or none if two are as near."""
    distances = {table: len(_words(table) ^ _words(model)) for table in tables}
    nearest = [table for table in tables if distances[table] == min(distances.values())]
    return nearest if len(nearest) == 1 else []


def _part(name: str) -> str | None:
    stem = name.rpartition(".")[0]
    return part_named(base_name(stem)) or part_named(stem)


def _words(name: str) -> set[str]:
    """The words and numbers of a path that do not name its part."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)
    return {word.casefold() for word in words if not part_named(word)}


def _stacked(grids: Mapping[str, Grid]) -> Grid:
    grid = next(iter(grids.values()))
    frames = [pl.DataFrame({key: each.cells[key] for key in grid.cells}) for each in grids.values()]
    with reading("the parts of one table"):
        grid.cells = pl.concat(frames, how="vertical_relaxed").to_dict()
    split = np.repeat([str(_part(name)) for name in grids], [len(each) for each in frames])
    if len(set(split)) > 1:
        grid.cells.setdefault(SPLIT, pl.Series(split))
    grid.lines, grid.stored = np.concatenate([each.lines for each in grids.values()]), {}
    grid.skipped = [
        Skipped(f"{n}, {s.name}", s.reason) for n, g in grids.items() for s in g.skipped
    ]
    return grid
