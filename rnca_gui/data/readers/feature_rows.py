"""Which row of the features belongs to which picture: by file name, or else by order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import MISSING, Dataset, Skipped
from rnca_gui.data.labels import bare, listing, natural_key, plural, tidy
from rnca_gui.data.readers.feature_columns import NAME_HEADERS
from rnca_gui.data.readers.feature_files import Features
from rnca_gui.data.readers.image_names import Finder
from rnca_gui.data.readers.images import named_as_image
from rnca_gui.data.source import ORDERS, Source
from rnca_gui.errors import UserError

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
    if source.features_order == "auto" and (column := _name_column(features, finder, names)):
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
        hits = len({found[0] for cell in sample if len(found := finder.find(cell, "")) == 1})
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
        elif (first := rows.setdefault(found[0], row)) != row and not np.array_equal(
            values[first], values[row], equal_nan=True
        ):
            places = f"{features.place(first)} and {features.place(row)}"
            disputed[found[0]] = f"It has different features in {places} of {title}."
    lacking = [name for name in pictures.names if name not in rows]
    reasons = dict.fromkeys(lacking, f"It has no row in {title}.") | disputed
    matched = np.array([MISSING if name in reasons else rows[name] for name in pictures.names])
    problems = [
        f"{plural(len(names), noun)} {words}: {listing(map(_tail, names), 5)}."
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


def _tail(name: str) -> str:
    """The end of a long path says more than its start."""
    return name if len(name) <= 40 else "…" + name[-39:]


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
    unread = f", or {counts[-1]:,} with those that were skipped" * (counts[-1] != counts[0])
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
