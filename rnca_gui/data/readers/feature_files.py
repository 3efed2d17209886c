"""Reads the user's own features: a table, or a file of arrays."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.data.dataset import Labels, Skipped
from rnca_gui.data.labels import bare, first_named, listing, require_name
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.array_files import NPY_START, read_npy, read_npz
from rnca_gui.data.readers.arrays import cell_text, label_vector, number_columns, why_skipped
from rnca_gui.data.readers.columns import type_columns
from rnca_gui.data.readers.feature_columns import NAME_HEADERS, feature_columns
from rnca_gui.data.readers.formats import read_grid
from rnca_gui.data.readers.grid import Grid, unnamed
from rnca_gui.data.readers.images import named_as_image
from rnca_gui.data.readers.vectors import split_vectors
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError

FEATURE_ARRAYS = (
    "features",
    "embeddings",
    "embedding",
    "emb",
    "embs",
    "feats",
    "feature",
    "vectors",
    "x",
    "fea",
)


@dataclass(frozen=True, eq=False)
class Features:
    # The file's name.
    title: str
    # By name. Those that the user ignores are among them.
    columns: Mapping[str, Floats]
    # The other columns or vectors, which may name or label the pictures.
    others: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Each row's line in a table. Empty for an array.
    lines: Sequence[int] = ()
    notes: Sequence[str] = ()
    skipped: Sequence[Skipped] = ()
    understood: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"


def read_features(title: str, content: bytes, source: Source) -> Features:
    """The format is recognised by the content. Errors begin with the `title`."""
    try:
        if not content:
            raise UserError("The file is empty.")
        if content.startswith(NPY_START):
            return array_features(title, *read_npy(content))
        if content.startswith(b"PK\x03\x04") and b".npy" in content[:300]:
            return array_features(title, *read_npz(io.BytesIO(content)))
        return _table_features(title, read_grid(content, source), source)
    except UserError as error:
        error.args = (f"{title}: {error}",)
        raise


def is_matrix(array: Array) -> bool:
    """Whether it holds a row of numbers for each sample, perhaps with spare axes of length 1."""
    wide = sum(length > 1 for length in array.shape[1:])
    return array.dtype.kind in "biuf" and array.ndim >= 2 and wide <= 1 and array.size > 0


def array_features(title: str, arrays: Mapping[str, Array], skipped: list[Skipped]) -> Features:
    if len(arrays) > 1 and all(map(named_as_image, arrays)):
        arrays = _stacked(arrays)
    matrices = [name for name, array in arrays.items() if is_matrix(array)]
    key = first_named(FEATURE_ARRAYS, matrices) or (matrices[0] if len(matrices) == 1 else None)
    if key is None:
        found = listing(f"{name} {array.shape}" for name, array in arrays.items()) or "nothing"
        raise UserError(
            "There is no array named features, with a row of numbers for each image. "
            f"Found: {found}.{why_skipped(skipped)}"
        )
    values = arrays[key].reshape(len(arrays[key]), -1)
    others, skipped = {}, list(skipped)
    for name in (name for name in arrays if name not in (key, "feature_names")):
        vector = label_vector(arrays[name], len(values))
        if vector is not None:
            others[name] = list(map(cell_text, vector.tolist()))
        elif arrays[name].dtype.kind in "SU" and bare(name) in NAME_HEADERS:
            raise UserError(
                f"{key} has {len(values):,} rows, but {name} has {arrays[name].size:,} names."
            )
    lost = [entry for entry in skipped if bare(entry.name) in NAME_HEADERS]
    if lost:
        # Without the names, the rows would be matched by their order.
        raise UserError(why_skipped(lost).strip())
    columns = number_columns(values, arrays.get("feature_names", np.empty(0)))
    return Features(title, columns, others, skipped=skipped)


def _stacked(vectors: Mapping[str, Array]) -> dict[str, Array]:
    """From a vector under each image's name."""
    sizes = sorted({vector.size for vector in vectors.values()})
    if len(sizes) > 1:
        raise UserError(f"The images' vectors differ in length: {listing(map(str, sizes))}.")
    rows = [vector.ravel() for vector in vectors.values()]
    return {"features": np.array(rows), "paths": np.array(list(vectors))}


def _table_features(title: str, grid: Grid, source: Source) -> Features:
    kept = {require_name(name, grid.cells, "column") for name in source.keep if name in grid.cells}
    wanted = {*feature_columns(grid, source), *kept}
    others = {name: cells for name, cells in grid.cells.items() if name not in wanted}
    grid.cells = {name: cells for name, cells in grid.cells.items() if name in wanted}
    split_vectors(grid, source)
    columns: dict[str, Floats] = {}
    for name, typed in type_columns(grid, source.decimal, source).items():
        if not isinstance(typed.column, Labels):
            columns[name] = typed.column
        elif name not in (source.ignore or ()):
            raise UserError(typed.fault or f"Column {name!r} should hold numbers.")
    if all(name == unnamed(grid.positions.get(name, -1)) for name in columns):
        # Numbered as an array's are, whether or not a column of names stands before them.
        columns = {f"feature {i + 1}": column for i, column in enumerate(columns.values())}
    for name, vectors in grid.vectors.items():
        columns |= {f"{name} {i + 1}": column for i, column in enumerate(vectors.T)}
    if not columns:
        raise UserError(
            f"No column holds features. Its columns are: {listing(others)}. Check the separator."
        )
    limits.check_table(len(grid.lines), len(columns))
    notes = [f"{title}: {note}" for note in grid.notes if "taken as the header" not in note]
    skipped = [Skipped(f"{title}, {entry.name}", entry.reason) for entry in grid.skipped]
    return Features(title, columns, others, grid.lines, notes, skipped, grid.understood)
