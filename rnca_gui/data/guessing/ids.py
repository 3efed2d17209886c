"""Columns that name rows, or groups of rows, and so are no features."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.audit.columns import (
    are_alike,
    are_whole,
    as_groups,
    counts_rows,
    known,
    label_agreement,
)
from rnca_gui.data.dataset import Column, Labels
from rnca_gui.data.labels import (
    LABEL_NAMES,
    bare,
    first_named,
    unnamed,
)
from rnca_gui.data.readers.numbers import is_number
from rnca_gui.data.samples import Field, Samples
from rnca_gui.data.source import Source

SUBJECT_NAMES = ("subject", "subjects", "subjectid", "person", "personid", "identity", "patient")
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|#|index|row|no\.?|nr\.?|unnamed: 0|sample.code.number)"
    r"|.*[a-z]I[dD]|__index_level_0__"
)
# 2024-03-01, 1.3.2024 or 3/1/24, perhaps with a time.
_DATE = re.compile(r"(\d{4}([-./])\d\d?\2\d\d?|\d\d?([-./])\d\d?\3(\d\d){1,2})([ T]\d\d?:.*)?")
MOST_CATEGORIES = 200
# Of a wide table, only this many columns at each end are tried as groups.
_GROUP_SEARCH = 10


def id_columns(samples: Samples, source: Source, subject: str | None) -> list[str]:
    """Also those that the file declares to be no features."""
    if source.ids is not None:
        return [name for name in source.ids if name in samples.columns]
    # An empty list keeps every column.
    ids = [] if source.ignore == () else [*_ids(samples), *samples.with_role("ignored")]
    # Choosing another subject does not make a feature of the usual one.
    usual = first_named(SUBJECT_NAMES, samples.with_role("any"))
    if subject and usual and usual not in (subject, *ids):
        ids.append(usual)
    return ids


def _ids(samples: Samples) -> list[str]:
    headed = samples.has_header
    columns = samples.with_role("any")
    ids = [name for name, column in columns.items() if is_id(name, column, headed)]
    rest = {n: c.values for n, c in columns.items() if n not in ids and bare(n) not in LABEL_NAMES}
    serial = [n for n, each in rest.items() if counts_rows(each, len(columns)) or _dated(each)]
    # A label and a feature must be left.
    ids += serial if len(ids) + len(serial) + 2 <= len(samples.columns) else []
    return [name for name in columns if name in ids]


def _dated(column: Column) -> bool:
    texts = column.classes if isinstance(column, Labels) else ()
    return 2 * sum(bool(_DATE.fullmatch(text)) for text in texts) > len(texts)


def is_id(name: str, entry: Field, headed: bool) -> bool:
    column = entry.values
    if isinstance(column, Labels):
        count, size = len(column.classes), int(column.sizes.sum())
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
    suspect = ID_NAME.fullmatch(name) or name == unnamed(0)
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


def is_measured(column: Field) -> bool:
    return bool(column.fault) or not (isinstance(column.values, Labels) or are_whole(column.values))


def _has_fractions(column: Labels) -> bool:
    return any(is_number(text) and not text.isdigit() for text in column.classes[:500])


def group_column(columns: Mapping[str, Column], y: Ints, ignored: Collection[str]) -> str | None:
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
