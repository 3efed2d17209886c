"""Chooses which column is the label, which is the subject, and which are not features."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from rnca_gui.data.dataset import MISSING, Column, ColumnError, Labels
from rnca_gui.data.labels import LABEL_NAMES, bare, first_named, listing, require_name
from rnca_gui.data.own_split import tested_names
from rnca_gui.data.readers.columns import TypedColumn
from rnca_gui.data.readers.grid import Grid, unnamed
from rnca_gui.data.source import NO_COLUMN, Source
from rnca_gui.errors import UserError

SUBJECT_NAMES = ("subject", "subjects", "subjectid", "person", "personid", "identity", "patient")
_FACE_LABELS = ("glasses", "eyeglasses", "gender", "sex")
MOST_CATEGORIES = 200
_MOST_GUESSED_CLASSES = 50
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|#|index|row|no\.?|nr\.?|unnamed: 0|sample.code.number)"
    r"|.*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Roles:
    label: str
    subject: str | None
    # Further columns to keep as labels, such as one that names the split.
    others: tuple[str, ...]
    ignored: tuple[str, ...]

    @property
    def not_features(self) -> set[str | None]:
        return {self.label, self.subject, *self.others, *self.ignored}


def table_roles(typed: Mapping[str, TypedColumn], grid: Grid, source: Source) -> Roles:
    """Adds to the grid's notes whatever was guessed."""
    columns = {name: entry.column for name, entry in typed.items()}
    ignored = [name for index, name in enumerate(typed) if _is_id(name, index, typed[name])]
    try:
        if source.ignore is not None:
            ignored = [require_name(name, typed, "column") for name in source.ignore]
        subject = choose_subject(source, columns)
        aside = {*ignored, subject}
        if source.label is not None:
            label = require_name(source.label, columns, "label")
        else:
            rest = {name: column for name, column in columns.items() if name not in aside}
            label = _guess_label(rest, subject, grid)
    except UserError as error:
        raise ColumnError(str(error), list(typed), ignored) from error
    if source.ignore is None and (ids := [n for n in ignored if n not in (label, subject)]):
        grid.notes.append(
            f"Not used as features, since they look like ids or free text: {listing(ids)}."
        )
    return Roles(label, subject, (), tuple(ignored))


def choose_subject(source: Source, names: Collection[str]) -> str | None:
    if source.subject is None:
        return first_named(SUBJECT_NAMES, names)
    if source.subject in ("", NO_COLUMN):
        return None
    return require_name(source.subject, names, "subject column")


def choose_label(source: Source, labels: Mapping[str, Labels], subject: str | None) -> str:
    """Choose the default label for images: a learnable one, preferring the paper's labels."""
    if source.label is not None:
        return require_name(source.label, labels, "label")
    usable = [name for name, column in labels.items() if len(column.classes) > 1] or list(labels)
    if source.reading > 1:
        usable = [name for name in usable if not tested_names(labels[name].classes)] or usable
    return first_named((*LABEL_NAMES, *_FACE_LABELS), usable) or min(
        usable, key=lambda name: (name == subject, len(labels[name].classes))
    )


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
