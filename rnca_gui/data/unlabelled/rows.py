"""Matches a new table's columns to the training table's, and encodes them the same way."""

from collections.abc import Collection, Sequence

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data import features
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import MISSING, Column, Labels
from rnca_gui.data.labels import (
    GAPS,
    LABEL_NAMES,
    PLAIN_GAPS,
    bare,
    class_key,
    first_named,
    fold,
    listing,
    match_names,
    plural,
    tidy,
)
from rnca_gui.data.readers.columns import split_vectors, type_columns
from rnca_gui.data.readers.grid import Grid, IsData, unnamed
from rnca_gui.data.readers.numbers import StoredNumbers, is_number
from rnca_gui.data.readers.roles import ID_NAME
from rnca_gui.data.readers.tables import vector_columns
from rnca_gui.data.source import Source
from rnca_gui.data.unlabelled.input_format import InputColumn, NewSamples, TableFormat
from rnca_gui.errors import UserError

_NAME_HEADERS = ("name", "file", "filename", "path", "image")


def header_test(table: TableFormat) -> IsData | None:
    """A row is the header if it names training columns, or holds nothing that they could."""
    columns = table.columns
    names = {fold(column.name) for column in columns}
    categories = {class_key(text) for column in columns for text in column.categories or ()}

    def is_data(cells: Sequence[str]) -> bool:
        named = names.intersection(map(fold, cells))
        if 2 * len(named) > len(names):
            return False
        return any(is_number(cell) or class_key(cell) in categories for cell in cells) and all(
            is_number(name) or class_key(name) in categories for name in named
        )

    return is_data if table.named or categories else None


def table_samples(grid: Grid, table: TableFormat, source: Source) -> NewSamples:
    unread = _keep_short_rows(grid)
    categorical = (column.name for column in table.columns if column.categories is not None)
    split_vectors(grid, source.replace(ignore=tuple(categorical)))
    grid.cells |= {
        name: StoredNumbers(np.asarray(part)) for name, part in vector_columns(grid).items()
    }
    matched, warnings = _match(grid, table)
    unused = [name for name in grid.cells if name not in dict(matched)]
    naming = _name_column(grid, unused)
    names = [f"row {row + 1}" for row in range(len(grid.lines))]
    if naming is not None:
        names = [tidy(cell) or name for cell, name in zip(grid.cells[naming], names, strict=True)]
    samples = NewSamples(names, np.empty(0), unread, {}, warnings, grid.notes, grid.skipped)
    unused = [name for name in unused if name != naming]
    if unused:
        samples.notes.append(f"Columns that the metric does not use: {listing(unused)}.")
    numbers = _numbers(grid, [n for n, c in matched if c.categories is None], source)
    unknown: dict[str, list[int]] = {}
    columns: list[Column] = []
    for name, column in matched:
        if column.categories is None:
            columns.append(numbers[name])
        else:
            labels, unknown[name] = _categories(grid.cells[name], column, source)
            columns.append(labels)
    samples.values = features.encode(columns, columns)
    unknown = {name: rows for name, rows in unknown.items() if rows}
    texts = {f"{name}={grid.cells[name][row]}": 0 for name in unknown for row in unknown[name]}
    samples.flag(
        "unknown_category",
        sorted(set[int]().union(*unknown.values())),
        "row",
        f"values that training did not have count as missing: {listing(texts)}.",
        list(unknown),
    )
    flag_empty(samples)
    empty = [name for (name, _), each in zip(matched, columns, strict=True) if _is_empty(each)]
    if empty and len(names) > 1:
        text = (
            f"These columns have no usable value, so the training mean stands in: {listing(empty)}."
        )
        samples.warnings.append(Finding("empty_column", tuple(empty), text))
    return samples


def _is_empty(column: Column) -> bool:
    return bool((column.codes == MISSING if isinstance(column, Labels) else np.isnan(column)).all())


def flag_empty(samples: NewSamples) -> None:
    empty = np.flatnonzero(np.isnan(samples.values).all(axis=1)).tolist()
    empty = [row for row in empty if row not in samples.unread]
    samples.flag("empty_row", empty, "row", "every value is missing, so the result says nothing.")


def _match(grid: Grid, table: TableFormat) -> tuple[list[tuple[str, InputColumn]], list[Finding]]:
    """For each training column, its name in the grid."""
    headed = grid.understood.get("header") != "no"
    if grid.understood.get("format") == "LIBSVM":
        # It omits a feature that is 0 in every row.
        zeros = StoredNumbers(np.zeros(len(grid.lines)))
        grid.cells |= {c.name: zeros for c in table.columns if c.name not in grid.cells}
    known = {fold(name): name for name in reversed(grid.cells)} if headed else {}
    matched, missing = [], []
    for column in table.columns:
        name = column.name if headed and column.name in grid.cells else known.get(fold(column.name))
        indicators = [known.get(fold(feature)) for feature in column.feature_names]
        if name is not None:
            matched.append((name, column))
        elif all(indicators):
            matched += [(each, InputColumn(each)) for each in filter(None, indicators)]
        else:
            missing.append(column.name)
    if not missing:
        return matched, []
    if headed and (table.named or matched):
        raise UserError(
            f"It lacks {plural(len(missing), 'column')} that the metric needs: "
            f"{listing(missing, 40)}. It has: {listing(grid.cells, 12)}."
        )
    return _by_position(grid, table, headed)


def _by_position(
    grid: Grid, table: TableFormat, headed: bool
) -> tuple[list[tuple[str, InputColumn]], list[Finding]]:
    names, wanted = list(grid.cells), [column.name for column in table.columns]
    if [vectors.shape[1] for vectors in grid.vectors.values()] == [len(wanted)]:
        names = names[-len(wanted) :]
    elif not headed and len(names) == len(table.layout) > len(wanted):
        positions = {name: index for index, name in enumerate(table.layout)}
        names = [names[positions[name]] for name in wanted]
    elif headed or len(names) > len(wanted):
        numeric = all(column.categories is None for column in table.columns)
        names = [
            name
            for name in names
            if not (headed and (_is_id(name) or bare(name) in LABEL_NAMES))
            and not (numeric and _is_text(grid.cells[name]))
        ]
    if len(names) != len(wanted):
        needed = f": {listing(wanted, 40)}. Name them in a header" if table.named else ""
        raise UserError(
            f"It has {plural(len(names), 'column')} of values, but the metric needs "
            f"{len(wanted):,}{needed}."
        )
    text = f"The columns have no names, so they were taken in this order: {listing(wanted)}."
    warnings = [Finding("columns_by_position", tuple(wanted), text)] if table.named else []
    return list(zip(names, table.columns, strict=True)), warnings


def _is_id(name: str) -> bool:
    return name == unnamed(0) or ID_NAME.fullmatch(name) is not None


def _is_text(cells: Sequence[str]) -> bool:
    words = [cell for cell in cells[:50] if class_key(cell) not in GAPS]
    return 2 * sum(map(is_number, words)) < len(words)


def _name_column(grid: Grid, unused: Collection[str]) -> str | None:
    """The column that names the rows, if there is one."""
    if grid.understood.get("header") == "no":
        files = (name for name in unused if "." in grid.cells[name][0])
        return next((name for name in files if _is_text(grid.cells[name])), None)
    return first_named(_NAME_HEADERS, unused) or next(filter(_is_id, unused), None)


def _numbers(grid: Grid, names: list[str], source: Source) -> dict[str, Floats]:
    part = Grid({name: grid.cells[name] for name in names}, grid.lines, grid.understood)
    numbers = {}
    for name, typed in type_columns(part, source.decimal, source).items():
        column = typed.column
        if not isinstance(column, Labels):
            numbers[name] = column
        elif typed.fault:
            raise UserError(typed.fault.replace(", or ignore the column", ""))
        elif set(map(fold, column.classes)) <= {"true", "false"}:
            truths = [fold(text) == "true" for text in column.classes]
            numbers[name] = np.array([*truths, np.nan])[column.codes]
        else:
            words = [code for code, text in enumerate(column.classes) if not is_number(text)]
            row = int(np.isin(column.codes, words).argmax())
            raise UserError(
                f"Line {grid.lines[row]}, column {name!r}: {column.text(row)[:40]!r} is not a "
                "number, but the column held numbers in training. Correct or empty it."
            )
    return numbers


def _categories(
    cells: Sequence[str], column: InputColumn, source: Source
) -> tuple[Labels, list[int]]:
    """The cells as the training categories, and the rows whose text is none of them."""
    categories = column.categories or ()
    gaps = GAPS if source.corrects("missing-words") else PLAIN_GAPS
    codes, strangers = {}, set()
    for cell in set(cells):
        codes[cell] = int(match_names([tidy(cell)], categories)[0])
        if class_key(cell) in PLAIN_GAPS:
            codes[cell] = MISSING
        elif codes[cell] == MISSING and class_key(cell) not in gaps:
            if column.first_is_other:
                codes[cell] = 0
            else:
                strangers.add(cell)
    labels = Labels(categories, np.array([codes[cell] for cell in cells], np.int64))
    return labels, [row for row, cell in enumerate(cells) if cell in strangers]


def _keep_short_rows(grid: Grid) -> dict[int, str]:
    """Put back, as empty rows, those with too few cells, so that the output lines up.

    Returns why each was not read, by its position.
    """
    short = {line: f"Line {line} has too few cells." for line in grid.short_lines}
    if not short:
        return {}
    lines = sorted([*grid.lines, *short])
    for name, cells in grid.cells.items():
        by_line = dict(zip(grid.lines, cells, strict=True))
        grid.cells[name] = [by_line.get(line, "") for line in lines]
    grid.lines, skipped = lines, {f"line {line}" for line in short}
    grid.skipped = [entry for entry in grid.skipped if entry.name not in skipped]
    return {row: short[line] for row, line in enumerate(lines) if line in short}
