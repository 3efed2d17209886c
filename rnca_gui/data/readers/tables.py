"""From a grid to a data set."""

import math
from collections.abc import Mapping

import numpy as np

from rnca_gui.data import features
from rnca_gui.data.dataset import (
    Column,
    ColumnError,
    Dataset,
    Labels,
    Progress,
    checksum_of,
)
from rnca_gui.data.labels import (
    as_labels,
    labels_of,
    listing,
)
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.columns import TypedColumn, type_columns
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.pixels import as_images, image_rows
from rnca_gui.data.readers.roles import MOST_CATEGORIES, Roles, table_roles
from rnca_gui.data.samples import title_of
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError


def table_dataset(grid: Grid, source: Source, alignment: Alignment, progress: Progress) -> Dataset:
    if len(grid.cells) < 2:
        raise UserError("Only one column was found. Check the separator.")
    typed = type_columns(grid, source.decimal, progress)
    roles = table_roles(typed, grid, source)
    try:
        return _dataset(grid, typed, roles, source, alignment, progress)
    except UserError as error:
        raise ColumnError(str(error), list(typed), roles.ignored) from error


def _dataset(
    grid: Grid,
    typed: Mapping[str, TypedColumn],
    roles: Roles,
    source: Source,
    alignment: Alignment,
    progress: Progress,
) -> Dataset:
    columns = {name: entry.column for name, entry in typed.items()}
    label, subject, aside = roles.label, roles.subject, roles.not_features
    used = _features({n: t for n, t in typed.items() if n not in aside}, grid)
    labels = {label: as_labels(columns[label])}
    for name in filter(None, (subject, *roles.others)):
        labels.setdefault(name, labels_of(grid.cells[name]))
    names = features.feature_names(used)
    limits.check_table(len(grid.lines), len(names))
    values, shape = features.encode(list(used.values()), list(used.values())), None
    numeric = not any(isinstance(column, Labels) for column in used.values())
    images = as_images(values, source, "rows", names) if numeric else None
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
