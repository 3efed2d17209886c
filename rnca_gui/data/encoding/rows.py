"""Matches a table's columns to those of training, and encodes them as numbers."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from rnca_gui.arrays import Bools, Floats, Ints
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import MISSING, Column, Labels
from rnca_gui.data.encoding.encoded import Encoded
from rnca_gui.data.guessing.ids import ID_NAME
from rnca_gui.data.input_format import InputColumn, TableFormat, indicated
from rnca_gui.data.labels import (
    GAPS,
    LABEL_NAMES,
    PLAIN_GAPS,
    bare,
    class_key,
    fold,
    listing,
    match_names,
    plural,
    tidy,
    unnamed,
)
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.numbers import is_number
from rnca_gui.data.samples import Field, Samples
from rnca_gui.errors import UserError

# For each training column, the name of the column that stands for it.
Matched = list[tuple[str, InputColumn]]


def input_columns(columns: Mapping[str, Column]) -> tuple[InputColumn, ...]:
    return tuple(
        InputColumn(name, column.classes if isinstance(column, Labels) else None)
        for name, column in columns.items()
    )


def encode_rows(samples: Samples, table: TableFormat) -> Encoded:
    """The samples' vectors must have been split."""
    limits.check_table(samples.count, len(table.feature_names))
    matched, warnings = _match(samples, table)
    features: list[Floats] = []
    unknown: dict[str, Bools] = {}
    for name, wanted in matched:
        column = samples.columns.get(name)
        if column is None:
            features.append(np.zeros(samples.count))
        elif wanted.categories is None:
            features.append(_numbers(samples, name, column))
        else:
            codes, unknown[name] = _categories(column, wanted, table)
            marks = (
                codes == wanted.categories.index(each) for each in indicated(wanted.categories)
            )
            features += [np.where(codes == MISSING, np.nan, mark) for mark in marks]
    used = [name for name, _ in matched if name in samples.columns]
    encoded = Encoded(samples.row_names(), _side_by_side(features), used, warnings=warnings)

    unknown = {name: rows for name, rows in unknown.items() if rows.any()}
    texts = (
        f"{n}={t}" for n in unknown for t in samples.columns[n].written().take(unknown[n]).classes
    )
    words = f"values that training did not have count as missing: {listing(texts)}."
    rows = np.flatnonzero(np.any(list(unknown.values()), axis=0)).tolist()
    encoded.flag("unknown_category", rows, "row", words, list(unknown))
    return encoded


def _side_by_side(columns: list[Floats]) -> Floats:
    """As `np.column_stack`, but in blocks that stay in the processor's cache."""
    values = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(values), 2048):
        values[start : start + 2048].T[:] = [column[start : start + 2048] for column in columns]
    return values


def flag_gaps(encoded: Encoded, table: TableFormat) -> None:
    """Warns of rows and columns that have no value at all."""
    gaps = np.isnan(encoded.values)
    rows = [row for row in np.flatnonzero(gaps.all(axis=1)).tolist() if row not in encoded.unread]
    encoded.flag("empty_row", rows, "row", "every value is missing, so the result says nothing.")
    owners = np.array([column.name for column in table.columns for _ in column.feature_names])
    empty = tuple(dict.fromkeys(owners[gaps.all(axis=0)].tolist()))
    if empty and len(gaps) > 1:
        text = (
            f"These columns have no usable value, so the training mean stands in: {listing(empty)}."
        )
        encoded.warnings.append(Finding("empty_column", empty, text))


def is_data(table: TableFormat, cells: Sequence[str]) -> bool:
    """A row is the header if it names training columns, or holds nothing that they could."""
    names = {fold(column.name) for column in table.columns}
    categories = {class_key(text) for column in table.columns for text in column.categories or ()}
    named = names.intersection(map(fold, cells))
    if 2 * len(named) > len(names):
        return False
    return any(is_number(cell) or class_key(cell) in categories for cell in cells) and all(
        is_number(name) or class_key(name) in categories for name in named
    )


def _match(samples: Samples, table: TableFormat) -> tuple[Matched, list[Finding]]:
    """By name, or else by position if either side has no names."""
    columns, headed = samples.columns, samples.has_header
    same_layout = tuple(columns) == table.layout
    known = {fold(name): name for name in reversed(columns)} if headed or same_layout else {}
    matched, missing = [], []
    for column in table.columns:
        name = column.name if known and column.name in columns else known.get(fold(column.name))
        indicators = [known.get(fold(feature)) for feature in column.feature_names]
        # LIBSVM omits a feature that is 0 in every row.
        if name is not None or samples.understood.get("format") == "LIBSVM":
            matched.append((name or column.name, column))
        elif all(indicators):
            matched += [(each, InputColumn(each)) for each in filter(None, indicators)]
        else:
            missing.append(column.name)
    # The first 384 numbers of a longer embedding are not the same features.
    following = re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), table.columns[-1].name)
    is_longer = following in columns and following not in (*table.layout, table.columns[-1].name)
    if not missing and (not is_longer or samples.understood.get("format") == "LIBSVM"):
        return matched, []
    has_names = headed and TableFormat(tuple(map(InputColumn, _values(samples, table)))).named
    if missing and has_names and (table.named or matched):
        raise UserError(
            f"It lacks {plural(len(missing), 'column')} that training had: "
            f"{listing(missing, 40)}. It has: {listing(columns, 12)}."
        )
    return _by_position(samples, table)


def _values(samples: Samples, table: TableFormat) -> list[str]:
    """The columns that may be features, to judge by their roles, names and types."""
    declared = list(samples.with_role("feature"))
    numeric = all(column.categories is None for column in table.columns)
    headed = samples.has_header
    return declared or [
        name
        for name, column in samples.with_role("any").items()
        if not (
            headed and (name == unnamed(0) or ID_NAME.fullmatch(name) or bare(name) in LABEL_NAMES)
        )
        if not (numeric and column.is_text and not column.fault)
    ]


def _by_position(samples: Samples, table: TableFormat) -> tuple[Matched, list[Finding]]:
    names, wanted = _values(samples, table), table.columns
    is_array = bool(samples.with_role("feature"))
    if is_array and len(names) == len(table.feature_names):
        wanted = tuple(map(InputColumn, table.feature_names))
    elif not samples.has_header and len(samples.columns) == len(table.layout):
        at_place = dict(zip(table.layout, samples.columns, strict=True))
        names = [at_place[column.name] for column in wanted]
    titles = [column.name for column in table.columns]
    if len(names) != len(wanted) and is_array:
        raise UserError(
            f"Training had rows of {plural(len(table.feature_names), 'feature')}, but these have "
            f"{plural(len(names), 'feature')}."
        )
    if len(names) != len(wanted):
        needed = f": {listing(titles, 40)}. Name them in a header" if table.named else ""
        raise UserError(
            f"It has {plural(len(names), 'column')} of values, but training had "
            f"{len(wanted):,}{needed}."
        )
    text = f"The columns have no names, so they were taken in this order: {listing(titles)}."
    warning = Finding("columns_by_position", tuple(titles), text)
    return list(zip(names, wanted, strict=True)), [warning] if table.named and not is_array else []


def _numbers(samples: Samples, name: str, column: Field) -> Floats:
    labels = column.values
    if not isinstance(labels, Labels):
        return labels
    if column.fault:
        raise UserError(f"{column.fault}.")
    numbers = [np.nan] * (len(labels.classes) + 1)
    for code, text in enumerate(labels.classes):
        try:
            numbers[code] = float({"true": "1", "false": "0"}.get(fold(text), text))
        except ValueError:
            place = samples.place(int((labels.codes == code).argmax())).capitalize()
            raise UserError(
                f"{place}, column {name!r}: {text[:40]!r} is not a number, but the column held "
                "numbers in training. Correct or empty it."
            ) from None
    return np.array(numbers)[labels.codes]


def _categories(column: Field, wanted: InputColumn, table: TableFormat) -> tuple[Ints, Bools]:
    """Each cell's index among the training categories, and whether its text is none of them."""
    labels, categories = column.values, wanted.categories or ()
    if isinstance(labels, Labels) and labels.classes == categories:
        return labels.codes, np.zeros(len(labels.codes), bool)
    written = column.written()
    gaps = PLAIN_GAPS if "missing-words" in table.without else GAPS
    codes, unknown = (
        np.full(len(written.classes) + 1, MISSING),
        np.zeros(len(written.classes) + 1, bool),
    )
    for at, text in enumerate(written.classes):
        if class_key(text) not in PLAIN_GAPS:
            codes[at] = match_names([tidy(text)], categories)[0]
            unknown[at] = codes[at] == MISSING and class_key(text) not in gaps
    if wanted.first_is_other:
        codes[unknown], unknown[:] = 0, False
    return codes[written.codes], unknown[written.codes]
