"""From a grid to a data set: which column is the label, and which are features."""

import math
import re
from collections.abc import Mapping

import numpy as np

from rnca_gui.data import features
from rnca_gui.data.dataset import (
    MISSING,
    Column,
    ColumnError,
    Dataset,
    Labels,
    Progress,
    checksum_of,
)
from rnca_gui.data.labels import (
    LABEL_NAMES,
    as_labels,
    bare,
    choose_subject,
    first_named,
    labels_of,
    listing,
    require_name,
)
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.columns import TypedColumn, type_columns
from rnca_gui.data.readers.grid import Grid, unnamed
from rnca_gui.data.readers.pixels import as_images, image_rows
from rnca_gui.data.samples import title_of
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError

MOST_CATEGORIES = 200
_MOST_GUESSED_CLASSES = 50
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|#|index|row|no\.?|nr\.?|unnamed: 0|sample.code.number)"
    r"|.*[a-z]I[dD]"
)


def table_dataset(grid: Grid, source: Source, alignment: Alignment, progress: Progress) -> Dataset:
    if len(grid.cells) < 2:
        raise UserError("Only one column was found. Check the separator.")
    typed = type_columns(grid, source.decimal, progress)
    ignored = [name for index, name in enumerate(typed) if _is_id(name, index, typed[name])]
    try:
        if source.ignore is not None:
            ignored = [require_name(name, typed, "column") for name in source.ignore]
        return _dataset(grid, typed, ignored, source, alignment, progress)
    except UserError as error:
        raise ColumnError(str(error), list(typed), ignored) from error


def _dataset(
    grid: Grid,
    typed: Mapping[str, TypedColumn],
    ignored: list[str],
    source: Source,
    alignment: Alignment,
    progress: Progress,
) -> Dataset:
    columns = {name: entry.column for name, entry in typed.items()}
    subject = choose_subject(source, columns)
    aside = {*ignored, subject}
    if source.label is not None:
        label = require_name(source.label, columns, "label")
    else:
        label = _guess_label({n: c for n, c in columns.items() if n not in aside}, subject, grid)
    if source.ignore is None and (ids := [n for n in ignored if n not in (label, subject)]):
        grid.notes.append(
            f"Not used as features, since they look like ids or free text: {listing(ids)}."
        )
    used = _features({n: t for n, t in typed.items() if n not in aside and n != label}, grid)
    labels = {label: as_labels(columns[label])}
    if subject is not None:
        labels.setdefault(subject, labels_of(grid.cells[subject]))
    names = features.feature_names(used)
    limits.check_table(len(grid.lines), len(names))
    values, shape = features.encode(list(used.values()), list(used.values())), None
    numeric = not any(isinstance(column, Labels) for column in used.values())
    images = as_images(values, source.pixels, "rows", names) if numeric else None
    if images is not None:
        (values, shape), names = image_rows(images, alignment, progress), ()
    return Dataset(
        title_of(source),
        values,
        shape,
        names,
        tuple(f"row {row + 1}" for row in range(len(values))),
        labels,
        label,
        subject,
        checksum_of(values, names, labels),
        tuple(grid.skipped),
        tuple(grid.notes),
        columns,
        tuple(used),
        understood=grid.understood | _pixel_order(source, shape, len(used)),
        sheets=grid.sheets,
    )


def _pixel_order(source: Source, shape: tuple[int, int] | None, width: int) -> dict[str, str]:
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
    if numeric := [n for n, c in texts.items() if any(text[0].isdigit() for text in c.classes)]:
        grid.notes.append(
            f"Read as categories, since not all cells are numbers: {listing(numeric)}."
        )
    if not used:
        raise UserError("No column is left as a feature. Check the label and the ignored columns.")
    return used


def _is_id(name: str, index: int, entry: TypedColumn) -> bool:
    column = entry.column
    if isinstance(column, Labels):
        count, size = len(column.classes), int((column.codes != MISSING).sum())
        if _ID_NAME.fullmatch(name) and 2 * count > size:
            return True
        return not entry.fault and (
            count == size > 3 or count > min(MOST_CATEGORIES, 10 + size / 2)
        )
    column = column[~np.isnan(column)]
    if len(column) < 3 or (column % 1 > 0).any():
        return False
    distinct = len(np.unique(column)) / len(column)
    if _ID_NAME.fullmatch(name):
        return distinct > 0.5 or (bare(name) == "id")
    if index > 0 or name != unnamed(0):
        return False
    counts_rows = bool((np.diff(column) > 0).all())
    return counts_rows or (distinct > 0.9 and len(column) > 20 and column.min() >= 1000)


def _guess_label(columns: Mapping[str, Column], subject: str | None, grid: Grid) -> str:
    if named := first_named(LABEL_NAMES, columns):
        return named
    classes = {name: found for name, column in columns.items() if (found := _classes(column))}
    if not classes:
        if subject is not None:
            return subject
        raise UserError(f"No column looks like classes. Choose the label from: {listing(columns)}.")
    first, last = next(iter(columns)), list(columns)[-1]
    texts = [name for name in classes if isinstance(columns[name], Labels)]

    def stands_out(name: str) -> bool:
        return all(found != classes[name] for other, found in classes.items() if other != name)

    # The last column, unless it is one more of a kind and the first is not, as in UCI's Voting.
    if last in classes:
        label = first if first in texts and stands_out(first) and not stands_out(last) else last
    else:
        label = (
            first
            if first in texts
            else (texts or [first if first in classes else [*classes][-1]])[-1]
        )
    if len(classes) > 1:
        grid.notes.append(f"{label!r} was taken as the label. Choose another if that is wrong.")
    return label


def _classes(column: Column) -> frozenset[str]:
    """The values of a column that could be a label."""
    if isinstance(column, Labels):
        return frozenset(column.classes)
    values = np.unique(column[~np.isnan(column)])
    few = 2 <= len(values) <= min(_MOST_GUESSED_CLASSES, max(2, len(column) // 2))
    return frozenset(map(str, values.tolist())) if few and not (values % 1).any() else frozenset()
