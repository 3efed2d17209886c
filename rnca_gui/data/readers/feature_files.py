"""Reads a table or arrays of the user's own features, and matches their rows to pictures."""

import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import MISSING, Dataset, Labels, Skipped
from rnca_gui.data.labels import (
    LABEL_NAMES,
    bare,
    first_named,
    fold,
    listing,
    natural_key,
    path_listing,
    plural,
    require_name,
    tidy,
)
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.annotations import Finder, named_as_image
from rnca_gui.data.readers.array_files import NPY_START, read_npy, read_npz
from rnca_gui.data.readers.arrays import cell_text, label_vector, number_columns, why_skipped
from rnca_gui.data.readers.columns import split_vectors, type_columns, usual_size
from rnca_gui.data.readers.files import errors_about
from rnca_gui.data.readers.formats import read_grid
from rnca_gui.data.readers.grid import Grid, unnamed
from rnca_gui.data.readers.numbers import MARKS, parse_column
from rnca_gui.data.readers.roles import ID_NAME, SUBJECT_NAMES
from rnca_gui.data.source import ORDERS, Source
from rnca_gui.errors import UserError

# The headers of a column of file names, without their punctuation.
NAME_HEADERS = (
    "file",
    "files",
    "filename",
    "filenames",
    "filepath",
    "filepaths",
    "path",
    "paths",
    "image",
    "images",
    "imageid",
    "imageids",
    "imagename",
    "imagenames",
    "imagepath",
    "imagepaths",
    "img",
    "photo",
    "name",
    "names",
    "id",
    "ids",
)
LANDMARK = re.compile(r"(?=.*(eye|nose|mouth)).*[xy]")
# Fewer columns than this are taken for features only in a file that the user names.
FEWEST = 8
_SAMPLE, _FEW_VALUES, _FEWEST_BITS = 60, 10, 64
_NUMBERED = re.compile(r"(.*?)\d+\W*")


def feature_columns(grid: Grid, source: Source) -> list[str]:
    """The columns of numbers, or of vectors, that are no names, row numbers or labels."""
    roles = {fold(name) for name in (source.label, source.subject) if name}
    names = [
        name
        for name in grid.cells
        if fold(name) not in roles
        and bare(name) not in (*LABEL_NAMES, *SUBJECT_NAMES, *NAME_HEADERS)
        and not (ID_NAME.fullmatch(name) or LANDMARK.fullmatch(bare(name)))
    ]
    numbers = _number_samples(grid, names)
    sizes = {name: usual_size(grid.cells[name]) for name in names if name not in numbers}
    longest = max(sizes.values(), default=0)
    if longest:
        vectors = [name for name, size in sizes.items() if size >= min(longest, FEWEST)]
        if longest >= len(numbers):
            return vectors
    if grid.understood.get("header") == "no":
        ends = {*list(numbers)[:2], *list(numbers)[-1:]}
    else:
        numbers.pop(unnamed(0), None)
        family = _numbered(list(numbers))
        if family:
            return family
        ends = set(numbers)
    if 2 * sum(map(_has_fractions, numbers.values())) <= len(numbers):
        return list(numbers)
    # Among fractions, whole numbers are classes if they are few, and in front they count rows.
    return [
        name
        for name, values in numbers.items()
        if name not in ends
        or _has_fractions(values)
        or not (name == unnamed(0) or 1 < len(np.unique(values)) <= _FEW_VALUES)
    ]


def embedding_columns(grid: Grid, source: Source) -> list[str]:
    """The `feature_columns`, if they are so many and so varied that they cannot be labels."""
    columns = feature_columns(grid, source)
    numbers = list(_number_samples(grid, columns).values())
    if not numbers:
        return columns if any(usual_size(grid.cells[name]) >= FEWEST for name in columns) else []
    values = np.concatenate(numbers)
    # Unlike columns that mark one class each, a binary code has many ones.
    code = len(numbers) >= _FEWEST_BITS and np.count_nonzero(values) > 0.1 * len(values)
    whole = bool(_numbered(columns)) and (code or len(np.unique(values)) > _FEW_VALUES)
    return columns if whole or sum(map(_has_fractions, numbers)) >= FEWEST else []


def _number_samples(grid: Grid, names: Sequence[str]) -> dict[str, Floats]:
    samples = {name: _numbers(grid.cells[name]) for name in names}
    return {name: values for name, values in samples.items() if values is not None}


def _numbers(cells: Sequence[str]) -> Floats | None:
    """The numbers among a sample of the cells, or None if it is mostly text."""
    sample = cells[:: max(1, len(cells) // _SAMPLE)]
    for mark in MARKS:
        values, texts = parse_column(sample, mark)
        values = values[np.isfinite(values)]
        if len(values) > 2 * len(texts) or not texts:
            return values
    return None


def _has_fractions(values: Floats) -> bool:
    return bool((values % 1).any())


def _numbered(names: Sequence[str]) -> list[str]:
    """The names that belong to a long series, such as e0, e1, e2."""
    stems = {match[0]: match[1] for match in map(_NUMBERED.fullmatch, names) if match}
    counts = Counter(stems.values())
    return [name for name, stem in stems.items() if counts[stem] >= FEWEST]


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
    with errors_about(title):
        if not content:
            raise UserError("The file is empty.")
        if content.startswith(NPY_START):
            return array_features(title, *read_npy(content))
        if content.startswith(b"PK\x03\x04") and b".npy" in content[:300]:
            return array_features(title, *read_npz(io.BytesIO(content)))
        return _table_features(title, read_grid(content, source), source)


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


_PROBED, _COMPARED = 200, 300
# By this much must another order correlate better with the pictures, to replace the usual one.
_MARGIN = 0.1
_ADD_NAMES = "To match by name, add a column of file names, or an array named paths."
_ORDER_WORDS = {
    "table": "the table of labels",
    "sorted": "the file names, with 10 before 2",
    "natural": "the file names, with 2 before 10",
}


@dataclass(frozen=True, eq=False)
class Match:
    # For each picture, its row of the features, or MISSING.
    rows: Ints
    # The column that names the pictures, or the key in ORDERS that was used.
    column: str | None = None
    order: str | None = None
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def match_rows(features: Features, values: Floats, pictures: Dataset, source: Source) -> Match:
    """`values` are the features in use. The pictures of an array may have no file names."""
    has_names = pictures.eyes is not None or named_as_image(pictures.names[0])
    if not has_names:
        if len(features) != len(pictures):
            raise _wrong_count(features, [len(pictures)], "")
        return Match(np.arange(len(pictures)))
    left_out = [entry.name for entry in pictures.skipped if _is_picture(entry)]
    names = list(dict.fromkeys([*pictures.names, *left_out]))
    finder = Finder(names)
    column = _name_column(features, finder, names) if source.features_order == "auto" else None
    if column:
        return _by_name(features, values, column, finder, pictures)
    return _by_order(features, values, names, pictures, source)


def _is_picture(entry: Skipped) -> bool:
    """Whether a file that was left out may have a row all the same."""
    return named_as_image(entry.name) and "names a file that" not in entry.reason


def _name_column(features: Features, finder: Finder, names: Sequence[str]) -> str | None:
    """Also a column that should name the pictures and does not, so that the user hears of it."""
    scores = {}
    for column, cells in features.others.items():
        sample = cells[:: max(1, len(cells) // _PROBED)]
        found = [finder.find(cell, "") for cell in sample]
        hits = len({images[0] for images in found if len(images) == 1})
        as_files = 2 * sum(map(named_as_image, sample)) > len(sample)
        headed, numbers = bare(column) in NAME_HEADERS, all(map(str.isdigit, sample))
        distinct = 2 * len(set(cells)) > len(cells)
        if numbers:
            # Row numbers may happen to name 1.png and 2.png.
            fits = hits == len(sample) or (headed and 2 * hits > min(len(sample), len(names)))
        else:
            fits = as_files or headed or hits > 0 or column == next(iter(features.others))
        if as_files or (fits and distinct):
            scores[column] = (hits, as_files, headed)
    return max(scores, key=scores.__getitem__, default=None)


def _by_name(
    features: Features, values: Floats, column: str, finder: Finder, pictures: Dataset
) -> Match:
    rows: dict[str, int] = {}
    title, cells = features.title, features.others[column]
    unknown, vague, disputed, skipped = [], [], {}, []
    for row, cell in enumerate(cells):
        if row % 1024 == 0:
            checkpoint("Matching features", row, len(cells))
        found, where = finder.find(cell, ""), f"{features.place(row).capitalize()} of {title}"
        if not found:
            unknown.append(cell or features.place(row))
            skipped.append(Skipped(cell or where, f"{where} names a file that is not there."))
        elif len(found) > 1:
            vague.append(cell)
            skipped.append(Skipped(cell, f"{where} could mean {listing(found, 3)}."))
        else:
            first = rows.setdefault(found[0], row)
            if first != row and not np.array_equal(values[first], values[row], equal_nan=True):
                places = f"{features.place(first)} and {features.place(row)}"
                disputed[found[0]] = f"It has different features in {places} of {title}."
    lacking = [name for name in pictures.names if name not in rows]
    reasons = dict.fromkeys(lacking, f"It has no row in {title}.") | disputed
    matched = np.array([MISSING if name in reasons else rows[name] for name in pictures.names])
    problems = [
        f"{plural(len(names), noun)} {words}: {path_listing(names, 5)}."
        for names, noun, words in (
            (lacking, "image", f"with no row in {title}"),
            (unknown, "name", f"in {title} with no image"),
            (vague, "name", f"in {title} that could mean several images"),
            (list(disputed), "image", f"listed twice in {title}, with different features"),
        )
        if names
    ]
    count = int((matched != MISSING).sum())
    if 2 * count < min(len(pictures), len(features)):
        advice = "Give the folders too." if vague else "Correct the names."
        raise UserError(
            f"The names in {title} match {count:,} of the {len(pictures):,} images. "
            f"{' '.join(problems)} {advice} To match by order instead, choose the order when "
            "importing, or pass --features-order."
        )
    skipped = [Skipped(name, reason) for name, reason in reasons.items()] + skipped
    return Match(matched, column, None, [f"Left out: {each}" for each in problems], skipped)


def _by_order(
    features: Features, values: Floats, names: list[str], pictures: Dataset, source: Source
) -> Match:
    # The features may have been computed for every file, or only for those that are read here.
    files = names if len(names) == len(features) else pictures.names
    orders = {
        "table": list(map(tidy, pictures.listed)),
        "sorted": sorted(files),
        "natural": sorted(sorted(files), key=natural_key),
    }
    chosen = source.features_order
    if chosen == "table" and not pictures.listed:
        raise UserError("The images have no single table of labels whose order could be used.")
    orders = orders if chosen == "auto" else {chosen: orders[chosen]}
    fitting = {}
    for key, order in orders.items():
        if len(order) == len(features):
            row_of = {tidy(name): row for row, name in enumerate(order)}
            fitting[key] = np.array([row_of.get(tidy(name), MISSING) for name in pictures.names])
    if not fitting:
        raise _wrong_count(features, [len(pictures), len(names)], f" {_ADD_NAMES}")
    key, advice = next(iter(fitting)), ""
    if any(not np.array_equal(rows, fitting[key]) for rows in fitting.values()):
        scores = {k: _agreement(pictures.values, values, rows) for k, rows in fitting.items()}
        best = max(scores, key=scores.__getitem__)
        if scores[best] > scores[key] + _MARGIN:
            key, advice = best, " That order fits the pictures best."
        others = [k for k in ORDERS if k in fitting and (fitting[k] != fitting[key]).any()]
        advice += (
            " If it is wrong, choose another when importing, or pass "
            f"--features-order {' or '.join(others)}."
        )
    note = (
        f"The rows of {features.title} were matched by order, that of {_ORDER_WORDS[key]}: "
        f"{listing(orders[key], 3)}.{advice}"
    )
    return Match(fitting[key], None, key, [note])


def _wrong_count(features: Features, counts: list[int], advice: str) -> UserError:
    rows, width = len(features), len(features.columns)
    if width in counts:
        advice = f" It has {width:,} columns, so it may need to be transposed."
    unread = "" if counts[-1] == counts[0] else f", or {counts[-1]:,} with those that were skipped"
    return UserError(
        f"{features.title} has {plural(rows, 'row')}, but there are "
        f"{plural(counts[0], 'image')}{unread}.{advice}"
    )


def _agreement(pixels: Array, values: Floats, rows: Ints) -> float:
    """The correlation between the likeness of two pictures and that of their features."""
    chosen = np.flatnonzero(rows != MISSING)
    chosen = chosen[:: 1 + len(chosen) // _COMPARED]
    likenesses = []
    for part in (pixels[chosen].astype(float), np.nan_to_num(values[rows[chosen]])):
        part -= part.mean(axis=0)
        part /= np.linalg.norm(part, axis=1, keepdims=True) + 1e-30
        likeness = (part @ part.T)[np.triu_indices(len(part), 1)]
        likeness -= likeness.sum() / max(1, len(likeness))
        likenesses.append(likeness / (np.linalg.norm(likeness) + 1e-30))
    return float(likenesses[0] @ likenesses[1])
