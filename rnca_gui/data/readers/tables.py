"""From a grid, or from the Embedding Projector's two tables, to a data set."""

import io
import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data import features
from rnca_gui.data.dataset import (
    Column,
    ColumnError,
    Dataset,
    Labels,
    checksum_of,
)
from rnca_gui.data.labels import (
    as_labels,
    listing,
    missing_words_note,
)
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.columns import (
    LARGEST_NUMBER,
    TypedColumn,
    split_vectors,
    text_column,
    type_columns,
)
from rnca_gui.data.readers.files import reading
from rnca_gui.data.readers.formats import decode
from rnca_gui.data.readers.grid import Grid, distinct_names
from rnca_gui.data.readers.pixels import as_images, image_rows, raw_images, unresized_hashes
from rnca_gui.data.readers.roles import MOST_CATEGORIES, Roles, table_roles
from rnca_gui.data.source import Alignment, Source, title_of
from rnca_gui.errors import UserError


def table_dataset(grid: Grid, source: Source, alignment: Alignment) -> Dataset:
    if len(grid.cells) + len(grid.vectors) < 2:
        raise UserError("Only one column was found. Check the separator.")
    names = list(grid.cells)
    try:
        split_vectors(grid, source)
    except UserError as error:
        raise ColumnError(str(error), names, source.ignore or ()) from error
    if not grid.cells:
        raise UserError("Every column holds vectors. Add a column of classes.")
    typed = type_columns(grid, source.decimal, source)
    parts = vector_columns(grid)
    # A vector's numbers can be ignored one by one, but have no other role.
    others = source.ignore and tuple(name for name in source.ignore if name not in parts)
    roles = None
    try:
        roles = table_roles(typed, grid, source.replace(ignore=others))
        return _dataset(grid, typed, parts, roles, source, alignment)
    except UserError as error:
        error.args = (f"{error} {grid.advice}".strip(),)
        if roles is None:
            raise
        raise ColumnError(str(error), names, roles.ignored) from error


def vector_columns(grid: Grid) -> dict[str, Column]:
    """Each number of each vector, as a column."""
    wanted = [f"{name} {i + 1}" for name, v in grid.vectors.items() for i in range(v.shape[1])]
    names = distinct_names([*grid.cells, *wanted])[len(grid.cells) :]
    return dict(zip(names, (part for v in grid.vectors.values() for part in v.T), strict=True))


def _dataset(
    grid: Grid,
    typed: Mapping[str, TypedColumn],
    parts: Mapping[str, Column],
    roles: Roles,
    source: Source,
    alignment: Alignment,
) -> Dataset:
    candidates = {name: entry for name, entry in typed.items() if name not in roles.not_features}
    images = _vector_images(grid, source)
    described = []
    if images is not None or grid.only_vectors:
        described = [name for name, entry in candidates.items() if _has_few_values(entry.column)]
        if candidates:
            grid.notes.append(f"Not used as features beside the vectors: {listing(candidates)}.")
        candidates = {}
    labelling = {roles.label: typed[roles.label]}
    for name in filter(None, (roles.subject, *roles.others, *described)):
        is_text = isinstance(typed[name].column, Labels)
        labelling.setdefault(name, typed[name] if is_text else text_column(grid, name, source))
    labels = {name: as_labels(entry.column) for name, entry in labelling.items()}
    if grid.advice and not labels[roles.label].classes:
        raise UserError(f"The label {roles.label!r} is empty.")
    declared = [n for n in grid.declared_ignored if n in roles.ignored and n not in labels]
    if declared:
        grid.notes.append(f"Not used as features, by their declared type: {listing(declared)}.")
    _report(labelling | candidates, grid)
    columns = {name: entry.column for name, entry in typed.items()}
    used: dict[str, Column] = {}
    if images is None:
        columns |= parts
        ignored = set(source.ignore or ())
        candidates |= {n: TypedColumn(part) for n, part in parts.items() if n not in ignored}
        used = _features(candidates, grid)
        names = features.feature_names(used)
        limits.check_table(len(grid.lines), len(names))
        values, shape = features.encode(list(used.values()), list(used.values())), None
        if not any(isinstance(column, Labels) for column in used.values()):
            images = as_images(values, source, "rows", names)
    if images is not None:
        (values, shape), names = image_rows(images, alignment), ()
    return Dataset(
        title_of(source),
        values,
        shape,
        names,
        tuple(f"row {row + 1}" for row in range(len(values))),
        labels,
        roles.label,
        roles.subject,
        checksum_of(values, names, labels),
        tuple(grid.skipped),
        tuple(grid.notes),
        columns,
        tuple(used),
        understood=grid.understood | _pixel_order(source, shape, len(used)),
        unresized_hashes=unresized_hashes(images, shape),
        raw_images=None if images is None else raw_images(images),
        sheets=grid.sheets,
    )


def _vector_images(grid: Grid, source: Source) -> Array | None:
    """The images, if the table's one vector holds pixels."""
    if len(grid.vectors) != 1:
        return None
    [(name, values)] = grid.vectors.items()
    return as_images(values, source, "rows", [re.sub("s$", "", name) + " 1"])


def _has_few_values(column: Column) -> bool:
    if not isinstance(column, Labels) and (column % 1 > 0).any():
        return False
    labels = as_labels(column)
    return 2 <= len(labels.classes) <= min(MOST_CATEGORIES, len(labels.codes) / 2)


def _report(used: Mapping[str, TypedColumn], grid: Grid) -> None:
    """Notes what was merged, or taken for a missing value, in the columns in use."""
    grid.notes += [note for entry in used.values() for note in entry.notes]
    worded = {name: e.missing_words for name, e in used.items() if e.missing_words}
    if worded:
        grid.notes.append(missing_words_note(worded, frozenset().union(*worded.values())))


def _pixel_order(source: Source, shape: tuple[int, ...] | None, width: int) -> dict[str, str]:
    if shape is not None:
        return {"pixels": "rows" if source.pixels == "auto" else source.pixels}
    return {"pixels": "no"} if math.isqrt(width) ** 2 == width > 16 else {}


def _features(typed: Mapping[str, TypedColumn], grid: Grid) -> dict[str, Column]:
    used, empty = {}, []
    for name, entry in typed.items():
        column = entry.column
        if entry.fault:
            raise UserError(entry.fault)
        if isinstance(column, Labels) and len(column.classes) > MOST_CATEGORIES:
            raise UserError(
                f"Column {name!r} has {len(column.classes):,} different texts, such as "
                f"{listing(column.classes[:2])}; a feature may have {MOST_CATEGORIES}. Ignore it."
            )
        if column.classes if isinstance(column, Labels) else not np.isnan(column).all():
            used[name] = column
        else:
            empty.append(name)
    if empty:
        grid.notes.append(f"Not used as features, since they are empty: {listing(empty)}.")
    texts = {
        name: c for name, c in used.items() if isinstance(c, Labels) and name not in grid.categories
    }
    numeric = [n for n, c in texts.items() if any(text[0].isdigit() for text in c.classes)]
    if numeric:
        grid.notes.append(
            f"Read as categories, since not all cells are numbers: {listing(numeric)}."
        )
    if not used:
        raise UserError("No column is left as a feature. Check the label and the ignored columns.")
    return used


_VECTORS = re.compile(r"vec(tor)?s?|tensors?|embeddings?|features")
_METADATA = re.compile(r"meta(data)?|labels")


def projector_pair(names: Iterable[str], chosen: str | None = None) -> tuple[str, str] | None:
    """The Embedding Projector's vectors and metadata, if the files hold just one such pair.

    `chosen` is the name that the user opened, which must be one of the two; None for a folder.
    """
    tables = [name for name in names if name.lower().endswith(".tsv")]

    def by_rest(word: re.Pattern[str]) -> dict[tuple[str, str], str]:
        """Files with that word in their name, by their folder and the rest of the name."""
        found = {}
        for name in tables:
            folder, _, stem = name.lower().removesuffix(".tsv").rpartition("/")
            words = re.split(r"[\W_]+", stem)
            if any(map(word.fullmatch, words)):
                rest = (w for w in words if not (_VECTORS.fullmatch(w) or _METADATA.fullmatch(w)))
                found[folder, " ".join(rest)] = name
        return found

    metadata = by_rest(_METADATA)
    vectors = {key: name for key, name in by_rest(_VECTORS).items() if name != metadata.get(key)}
    pairs = [(name, metadata[key]) for key, name in vectors.items() if key in metadata]
    pairs = [pair for pair in pairs if chosen is None or chosen in pair]
    return pairs[0] if len(pairs) == 1 else None


def projector_grid(vectors: bytes, metadata: bytes, source: Source) -> Grid:
    """Only the vectors are features. Metadata of one column has no header, and that of more has."""
    checkpoint("Reading vectors")
    text = re.sub(r"[ \t]+$", "", decode(vectors, None)[0].strip(), flags=re.MULTILINE)
    limits.check_table(text.count("\n") + 1, text.partition("\n")[0].count("\t") + 1)
    if not text:
        raise UserError("The file of vectors is empty.")
    with reading("vectors: numbers between tabs, without a header"):
        values = np.loadtxt(io.StringIO(text.replace(",", ".")), delimiter="\t", ndmin=2)
    if (np.abs(values) > LARGEST_NUMBER).any():
        raise UserError("The vectors hold a number that is too large to compute with.")
    text, encoding = decode(metadata, source.encoding)
    # The Projector knows no quotes. An empty line is a missing value, unless it is at the end.
    rows = [[cell.strip() for cell in line.split("\t")] for line in text.split("\n")]
    while rows and not any(rows[-1]) and (len(rows) > len(values) + 1 or rows[-1] == [""]):
        rows.pop()
    rows = rows or [[""]]
    named = len(rows) == len(values) + 1 or (len(rows[0]) > 1 and len(rows) != len(values))
    if source.header != "auto":
        named = source.header == "yes"
    width = len(rows[0])
    names = distinct_names(rows.pop(0) if named else ["label"] if width == 1 else [""] * width)
    if len(rows) != len(values):
        raise UserError(
            f"There are {len(values):,} vectors, but {len(rows):,} rows of metadata. "
            "The two files must have a row for each sample, in the same order."
        )
    lines = list(range(1 + named, len(rows) + 1 + named))
    for line, row in zip(lines, rows, strict=True):
        if any(row[width:]):
            raise UserError(f"Line {line} of the metadata has {len(row)} cells, and not {width}.")
    return Grid(
        {name: [row[i] if i < len(row) else "" for row in rows] for i, name in enumerate(names)},
        lines,
        {"format": "Projector", "encoding": encoding, "header": "yes" if named else "no"},
        vectors={"dimension": values},
        only_vectors=True,
    )
