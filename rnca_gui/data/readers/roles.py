"""Chooses which column is the label, which is the subject, and which are not features."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.audit.columns import (
    are_alike,
    are_whole,
    as_groups,
    counts_rows,
    is_measurement,
    known,
    label_agreement,
    measurement_message,
    prefixes,
)
from rnca_gui.data.dataset import MISSING, Column, ColumnError, Labels
from rnca_gui.data.labels import LABEL_NAMES, as_labels, bare, first_named, listing, require_name
from rnca_gui.data.own_split import is_split, tested_names
from rnca_gui.data.readers.columns import TypedColumn
from rnca_gui.data.readers.grid import Grid, unnamed
from rnca_gui.data.readers.numbers import is_number
from rnca_gui.data.source import NO_COLUMN, Source
from rnca_gui.errors import UserError

SUBJECT_NAMES = ("subject", "subjects", "subjectid", "person", "personid", "identity", "patient")
_FACE_LABELS = ("glasses", "eyeglasses", "gender", "sex")
MOST_CATEGORIES = 200
_MOST_GUESSED_CLASSES = 50
# Of a wide table, only this many columns at each end are tried as groups.
_GROUP_SEARCH = 10
ID_NAME = re.compile(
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


def table_roles(typed: dict[str, TypedColumn], grid: Grid, source: Source) -> Roles:
    """Adds to the grid's notes whatever was guessed, and to `typed` a subject cut from a name."""
    whole, cut, _ = (source.subject or "").rpartition(" up to field ")
    if cut and whole in typed and source.subject not in typed:
        derived = prefixes(whole, as_labels(typed[whole].column))
        typed |= {name: TypedColumn(c) for name, c in derived.items() if name == source.subject}
    columns = {name: entry.column for name, entry in typed.items()}
    ids = _ids(typed, grid)
    ignored = ids
    try:
        kept, asked = (_columns_named(names, typed) for names in (source.keep, source.ignore or ()))
        # An empty list keeps every column.
        unasked = source.ignore is None or bool(asked)
        ids = [name for name in ids if unasked and name not in (*kept, *asked)]
        ignored = [*asked, *ids]
        subject = choose_subject(source, columns)
        # Choosing another subject does not make a feature of the usual one.
        usual = first_named(SUBJECT_NAMES, columns) if subject else None
        if usual is not None and usual not in (subject, *kept, *ignored):
            ids.append(usual)
            ignored.append(usual)
        splits = [n for n, c in columns.items() if is_split(n, c) and n not in kept]
        if source.label is not None:
            label = require_name(source.label, columns, "label")
        else:
            aside = {*ignored, subject, *splits}
            rest = {name: column for name, column in columns.items() if name not in aside}
            label = _guess_label(rest, subject or next(iter(splits), None), grid)
        found = as_labels(columns[label])
        if label != subject and is_measurement(found):
            raise UserError(measurement_message(label, found))
    except UserError as error:
        raise ColumnError(str(error), list(typed), ignored) from error
    if source.subject is None and subject is None:
        taken = {label, *splits, *kept, *asked}
        rest = {name: column for name, column in columns.items() if name not in taken}
        subject = _group_column(rest, as_labels(columns[label]).codes, ignored)
        if subject:
            grid.notes.append(
                f"{subject!r} names groups of rows, so it is the subject: a random split keeps "
                "each group on one side. To undo this, set the subject to none."
            )
    parts = [name for name in splits if name not in (label, *asked)]
    if parts:
        grid.notes.append(f"Not used as features, since they name a split: {listing(parts)}.")
    ids = [name for name in ids if name not in (label, subject, *grid.declared_ignored)]
    if ids:
        grid.notes.append(
            "Not used as features, since they look like ids, row numbers or free text: "
            f"{listing(ids)}. To use one, tick it when importing, or pass --keep."
        )
    return Roles(label, subject, tuple(splits), tuple(ignored))


def _columns_named(names: Sequence[str], columns: Collection[str]) -> list[str]:
    """A list of names is split at commas, so the pieces of a name with a comma are joined again."""
    found, rest = [], list(names)
    with_commas = [
        (name, [piece.strip() for piece in name.split(",")]) for name in columns if "," in name
    ]
    while rest:
        fitting = ((name, len(parts)) for name, parts in with_commas if rest[: len(parts)] == parts)
        name, count = next(fitting, (rest[0], 1))
        found.append(require_name(name, columns, "column"))
        del rest[:count]
    return found


def _ids(typed: Mapping[str, TypedColumn], grid: Grid) -> list[str]:
    headed = grid.understood.get("header") == "yes"
    ids = [n for i, n in enumerate(typed) if _is_id(n, i, typed[n], headed)]
    counters = [n for n in typed if n not in ids and counts_rows(typed[n].column, len(typed))]
    counters = [name for name in counters if bare(name) not in LABEL_NAMES]
    # A label and a feature must be left.
    ids += counters if len(ids) + len(counters) + 2 <= len(typed) else []
    return [name for name in typed if name in ids or name in grid.declared_ignored]


def _group_column(columns: Mapping[str, Column], y: Ints, ignored: Collection[str]) -> str | None:
    """The column that most surely names groups of rows."""
    names = list(columns)
    ends = {*names[:_GROUP_SEARCH], *names[-_GROUP_SEARCH:]}
    found = {}
    for name, column in columns.items():
        named = bool(ID_NAME.fullmatch(name))
        groups = as_groups(column, y) if named or name in ends else None
        if groups is None:
            continue
        others = [c for other, c in columns.items() if other != name and other not in ignored]
        # An id needs one sign of groups, and any other column both.
        pure = label_agreement(groups, y) > (0.5 if named else 0.9)
        if others and (named or pure) and ((named and pure) or are_alike(groups, y, others)):
            found[name] = (named, -len(groups.classes))
    return max(found, key=found.__getitem__, default=None)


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
    usable = [name for name in usable if not tested_names(labels[name].classes)] or usable
    return first_named((*LABEL_NAMES, *_FACE_LABELS), usable) or min(
        usable, key=lambda name: (name == subject, len(labels[name].classes))
    )


def _is_id(name: str, index: int, entry: TypedColumn, headed: bool) -> bool:
    column = entry.column
    if isinstance(column, Labels):
        count, size = len(column.classes), int((column.codes != MISSING).sum())
        if ID_NAME.fullmatch(name) and 2 * count > size:
            return True
        if bare(name) in LABEL_NAMES:
            return False
        # Codes such as 41007 and QX 7004, and not numbers with a few mistakes.
        words = sum(not is_number(text) for text in column.classes[:: 1 + count // 500])
        codes = words >= max(3, 0.1 * min(count, 500)) and not _has_fractions(column)
        return (codes or not entry.fault) and (
            count == size > 3 or count > min(MOST_CATEGORIES, 10 + size / 2)
        )
    suspect = ID_NAME.fullmatch(name) or (index == 0 and name == unnamed(0))
    if not suspect:
        return False
    column = known(column)
    if len(column) < 3 or not are_whole(column):
        return False
    distinct = len(np.unique(column)) / len(column)
    if ID_NAME.fullmatch(name):
        return distinct > 0.5 or (bare(name) == "id")
    is_index = headed or (distinct == 1 and np.ptp(column) == len(column) - 1)
    return is_index or (distinct > 0.9 and len(column) > 20 and column.min() >= 1000)


def _has_fractions(column: Labels) -> bool:
    return any(is_number(text) and not text.isdigit() for text in column.classes[:500])


def _guess_label(columns: Mapping[str, Column], otherwise: str | None, grid: Grid) -> str:
    if grid.declared_label in columns:
        return str(grid.declared_label)
    named = first_named(LABEL_NAMES, columns)
    if named:
        return named
    classes = {name: _classes(column) for name, column in columns.items()}
    classes = {name: found for name, found in classes.items() if found}
    if not classes:
        if otherwise is not None:
            return otherwise
        many = [n for n, c in columns.items() if _has_many_classes(c)]
        if many:
            return many[-1]
        raise UserError(f"No column looks like classes. Choose the label from: {listing(columns)}.")
    first, last = next(iter(columns)), list(columns)[-1]
    texts = [name for name in classes if isinstance(columns[name], Labels)]

    def stands_out(name: str) -> bool:
        return all(found != classes[name] for other, found in classes.items() if other != name)

    # The last column, unless it is one more of a kind and the first is not, as in UCI's Voting.
    if last in classes:
        label = first if first in texts and stands_out(first) and not stands_out(last) else last
    elif texts:
        label = first if first in texts else texts[-1]
    else:
        label = first if first in classes else list(classes)[-1]
    if len(classes) > 1 or label not in (first, last):
        grid.notes.append(f"{label!r} was taken as the label. Choose another if that is wrong.")
    return label


def _has_many_classes(column: Column) -> bool:
    """Whole numbers that follow each other, and repeat."""
    if isinstance(column, Labels):
        return False
    values = np.unique(column[~np.isnan(column)])
    return 2 < len(values) <= len(column) / 2 and bool((np.diff(values) == 1).all())


def _classes(column: Column) -> frozenset[str]:
    """The values of a column that could be a label."""
    if isinstance(column, Labels):
        return frozenset(column.classes)
    values = np.unique(column[~np.isnan(column)])
    few = 2 <= len(values) <= min(_MOST_GUESSED_CLASSES, max(2, len(column) // 2))
    return frozenset(map(str, values.tolist())) if few and not (values % 1).any() else frozenset()
