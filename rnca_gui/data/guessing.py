"""Chooses the label, the subject and the features, by one rule for every kind of data.

What the user or the file declares decides; then a usual name; then the only candidate, or a table's
last column if it holds classes. Otherwise the user is asked.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Bools, Ints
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
from rnca_gui.data.dataset import MISSING, Column, Labels, Question, UnusedChoices
from rnca_gui.data.joining import INDEX_NAMES, heads_names
from rnca_gui.data.labels import (
    LABEL_NAMES,
    as_labels,
    bare,
    find_name,
    first_named,
    listing,
    missing_words_note,
    require_name,
    unnamed,
)
from rnca_gui.data.own_split import is_split
from rnca_gui.data.readers.numbers import is_number
from rnca_gui.data.samples import Field, Samples
from rnca_gui.data.source import NO_COLUMN, Source
from rnca_gui.errors import UserError

SUBJECT_NAMES = ("subject", "subjects", "subjectid", "person", "personid", "identity", "patient")
# In a table these are as often features, so they count only among columns that cannot be.
_PICTURE_LABELS = ("glasses", "eyeglasses", "emotion", "expression", "finding", "dx", "gender")
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|#|index|row|no\.?|nr\.?|unnamed: 0|sample.code.number)"
    r"|.*[a-z]I[dD]|__index_level_0__"
)
LANDMARK = re.compile(r"(?=.*(eye|nose|mouth)).*[xy]")
MOST_CATEGORIES = 200
_MOST_GUESSED_CLASSES, _FEW_VALUES = 50, 10
# So many columns with the same classes are answers to a list of questions, or pixels.
_SERIES = 5
# The `Samples.shortest_embedding` of a table that describes pictures.
SHORT_EMBEDDING = 8
_NUMBERED = re.compile(r"(.*?)\d+\W*")
# Of a wide table, only this many columns at each end are tried as groups.
_GROUP_SEARCH = 10
_PROBED = 1000


@dataclass(frozen=True)
class Roles:
    # Empty if there is none, or the user must be asked.
    label: str
    subject: str | None
    # The columns that can be learned, or split by.
    labels: dict[str, Labels]
    features: list[str]
    # What the user or a guess left out of the features, and the guess alone.
    ignored: list[str]
    ids: list[str]
    candidates: list[str]


def choose_roles(samples: Samples, source: Source, trained: Collection[str] = ()) -> Roles:
    """Adds to the samples' notes whatever was guessed. `trained` are a training set's features."""
    _add_derived_columns(samples, source)
    columns = samples.columns
    kept, asked = (_columns_named(names, columns) for names in (source.keep, source.ignore or ()))
    if kept and all(column.describes for column in columns.values()):
        raise UnusedChoices(["keep"], samples.understood["format"])
    # An empty list keeps every column.
    ids = [] if source.ignore == () else [*_ids(samples), *samples.with_role("ignored")]
    subject = _subject(samples, source)
    # Choosing another subject does not make a feature of the usual one.
    usual = first_named(SUBJECT_NAMES, samples.with_role("any")) if subject else None
    ids += [usual] if usual and usual not in (subject, *ids) else []
    ids = ids if source.ids is None else [name for name in source.ids if name in columns]
    ids = [name for name in ids if name not in (*kept, *asked, *trained)]
    free = samples.with_role("any", "label", "offered")
    splits = [n for n, column in free.items() if is_split(n, column.values) and n not in kept]

    aside = {*asked, *ids, subject, *splits, *trained}
    candidates = _candidates(samples, aside) or [*filter(None, [subject])] or splits[:1]
    label = _label(samples, source, [n for n in free if n not in aside], candidates)
    if label and source.subject is None and subject is None:
        taken = {label, *splits, *kept, *asked, *trained}
        rest = {
            n: c.values for n, c in samples.with_role("any", "ignored").items() if n not in taken
        }
        subject = _group_column(rest, as_labels(columns[label].values).codes, ids)
        if subject:
            samples.notes.append(
                f"{subject!r} names groups of rows, so it is the subject: a random split keeps "
                "each group on one side. To undo this, set the subject to none."
            )

    roles = [*filter(None, (label, subject)), *splits, *(() if label else candidates)]
    parts = as_labels(columns[label].values).classes if label.startswith(_ONE_OF) else ()
    unused = {*roles, *asked, *ids, *parts}
    features = _features(samples, unused, kept, source)
    labels = _labels(samples, source, label, roles, [n for n in asked if n not in roles])
    is_tables = label and label != subject and not columns[label].describes
    if is_tables and is_measurement(labels[label]):
        samples.question = Question(measurement_message(label, labels[label]), "label", ())
    _note_unused(samples, [n for n in splits if n not in (label, *asked)], ids, labels)
    _note_corrections(samples, [name for name in features if name not in trained])
    ignored = [name for name in (*asked, *ids) if name not in (label, subject)]
    return Roles(label, subject, labels, features, ignored, ids, candidates)


# The label and the subject.

# Starts the name of the label that several columns of 0 and 1 spell out.
_ONE_OF = "one of "


def _add_derived_columns(samples: Samples, source: Source) -> None:
    """A subject that is the start of a name, and a label that the last columns spell out."""
    columns = samples.columns
    whole, cut, _ = (source.subject or "").rpartition(" up to field ")
    if cut and whole in columns and source.subject not in columns:
        derived = prefixes(whole, as_labels(columns[whole].values))
        columns |= {name: Field(c) for name, c in derived.items() if name == source.subject}
    table = samples.with_role("any")
    is_named = samples.label or first_named(LABEL_NAMES, table)
    if not is_named and (source.label or _ONE_OF).startswith(_ONE_OF):
        found = one_hot(((name, table[name].values) for name in reversed(table)), 1.0)
        if found is not None:
            names = found.classes[::-1]
            label = Labels(names, len(names) - 1 - found.codes)
            columns[f"{_ONE_OF}{names[0]} to {names[-1]}"] = Field(label, "offered")


def one_hot(columns: Iterable[tuple[str, Column]], share: float) -> Labels | None:
    """The first columns as one label, if they hold 0 and 1 and mark this share of the rows once."""
    marks: dict[str, Bools] = {}
    for name, column in columns:
        marked = _marked(column)
        if marked is None or any((marked & other).any() for other in marks.values()):
            break
        marks[name] = marked
    stack = np.array(list(marks.values()))
    if len(marks) < 2 or stack.any(axis=0).mean() < share:
        return None
    return Labels(tuple(marks), np.where(stack.any(axis=0), stack.argmax(axis=0), MISSING))


def _marked(column: Column) -> Bools | None:
    if isinstance(column, Labels):
        truths = [{"1": 1, "true": 1, "0": 0, "false": 0}.get(c.lower(), 2) for c in column.classes]
        column = np.array([*truths, np.nan])[column.codes]
    marked: Bools = column == 1
    return marked if marked.any() and (marked | (column == 0) | np.isnan(column)).all() else None


def _subject(samples: Samples, source: Source) -> str | None:
    if source.subject is None:
        return samples.subject or first_named(SUBJECT_NAMES, samples.with_role("any", "label"))
    if source.subject in ("", NO_COLUMN):
        return None
    return require_name(source.subject, samples.columns, "subject column")


def _candidates(samples: Samples, aside: Collection[str | None]) -> list[str]:
    """The columns that hold classes. Those that the file gives as labels come before any others."""
    described = samples.with_role("label")
    pool = described or samples.with_role("any", "offered")
    pool = {name: column for name, column in pool.items() if name not in aside}
    found = [name for name in pool if _classes(pool[name].values) and not ID_NAME.fullmatch(name)]
    if found or samples.columns.keys() & aside & set(described):
        return found
    return [name for name in pool if described or _has_many_classes(pool[name].values)]


def _label(samples: Samples, source: Source, free: list[str], candidates: list[str]) -> str:
    if source.label is not None:
        return require_name(source.label, samples.columns, "label")
    if samples.label in samples.columns and samples.label not in (source.ignore or ()):
        return str(samples.label)
    described = [name for name in free if samples.columns[name].role == "label"]
    usual = first_named(
        LABEL_NAMES, [n for n in described if n in candidates] if described else free
    )
    usual = usual or first_named(_PICTURE_LABELS, set(described).intersection(candidates))
    if usual or len(candidates) == 1:
        return usual or candidates[0]
    if candidates and not described and samples.with_role("any"):
        classes = {name: _classes(samples.columns[name].values) for name in candidates}
        counts = Counter(classes.values())
        unlike = [name for name in candidates if counts[classes[name]] < _SERIES]
        first, last = free[0], free[-1]
        # The first column may be the label as well, if the last is one of a kind that it is not.
        has_rival = first in unlike and samples.columns[first].is_text and last in unlike
        has_rival = has_rival and counts[classes[first]] == 1 < counts[classes[last]]
        has_rival |= last.startswith(_ONE_OF) and len(unlike) > 1
        if (last in unlike and not has_rival) or unlike == [first]:
            samples.notes.append(
                f"{unlike[-1]!r} was taken as the label. Choose another if that is wrong."
            )
            return unlike[-1]
    if candidates:
        samples.question = Question("Which column is the label?", "label", candidates[:_PROBED])
    elif free and samples.with_role("any"):
        samples.question = Question("No column looks like classes.", "label", free[:_FEW_VALUES])
    return ""


def _classes(column: Column) -> frozenset[object]:
    """The values of a column that could be a label. Empty if it could not."""
    if isinstance(column, Labels):
        count = len(column.classes)
        numbers = count > _MOST_GUESSED_CLASSES and is_measurement(column)
        is_name = count == len(column.codes) > 3
        return frozenset(() if count < 2 or numbers or is_name else column.classes)
    if not are_whole(column):
        return frozenset()
    values = np.unique(known(column))
    few = 2 <= len(values) <= min(_MOST_GUESSED_CLASSES, max(2, len(column) // 2))
    return frozenset(values.tolist() if few else ())


def _has_many_classes(column: Column) -> bool:
    """Whole numbers that follow each other, and repeat."""
    if isinstance(column, Labels) or not are_whole(column):
        return False
    values = np.unique(known(column))
    return 2 < len(values) <= len(column) / 2 and bool((np.diff(values) == 1).all())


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


def _labels(
    samples: Samples, source: Source, label: str, roles: list[str], ignored: list[str]
) -> dict[str, Labels]:
    """Those that have a role, and those that only describe the samples."""
    columns, labels = samples.columns, dict(samples.labels)
    names = [name for name in roles if not columns[name].describes]
    names += [name for name, column in columns.items() if column.describes and name not in ignored]
    for name in (name for name in names if name not in labels):
        # A table's label is taken by its numbers. Other numbers, such as 007, may be names.
        column = columns[name]
        column = column if name == label and not column.describes else column.as_text(name, source)
        labels[name] = as_labels(column.values)
        samples.notes += column.notes
    if label and not labels[label].classes:
        raise UserError(f"The label {label!r} is empty.")
    return {name: column for name, column in labels.items() if column.classes}


# The features.


def _features(samples: Samples, unused: set[str], kept: list[str], source: Source) -> list[str]:
    """The columns with no other role. Beside an embedding, the others only describe the samples."""
    for name in samples.with_role("ignored").keys() - unused | set(kept):
        samples.set_role(name, "feature" if name in kept else "any")
    rest = {n: c for n, c in samples.with_role("any", "feature").items() if n not in unused}
    series = embedding(samples, rest, samples.shortest_embedding)
    numbered = set(series)
    others = [
        name for name, column in rest.items() if name not in numbered and column.role == "any"
    ]
    # Among many other columns, such as the genes beside ZNF1 to ZNF99, a series is no embedding.
    is_embedding = bool(series) and len(others) <= max(_FEW_VALUES, len(series) / 10)
    if is_embedding or (samples.has_pictures and not samples.with_role("feature")):
        if others and not samples.photos:
            samples.notes.append(
                f"Not used as features beside the {'vectors' if series else 'images'}: "
                f"{listing(others)}." + (" To use one, pass --keep." if series else "")
            )
        for name in others:
            samples.set_role(name, "label" if _has_few_values(rest.pop(name)) else "ignored")
    empty = [name for name, column in rest.items() if _is_empty(column.values)]
    if empty:
        samples.notes.append(f"Not used as features, since they are empty: {listing(empty)}.")
    return [name for name in rest if name not in empty]


def check_features(samples: Samples, names: Sequence[str]) -> None:
    if not names:
        raise UserError("No column is left as a feature. Check the label and the ignored columns.")
    mixed = []
    for name in names:
        column = samples.columns[name]
        if column.fault:
            raise UserError(f"{column.fault}, or ignore the column.")
        texts = column.values.classes if isinstance(column.values, Labels) else ()
        if len(texts) > MOST_CATEGORIES:
            raise UserError(
                f"Column {name!r} has {len(texts):,} different texts, such as "
                f"{listing(texts[:2])}; a feature may have {MOST_CATEGORIES}. Ignore it."
            )
        if any(text[0].isdigit() for text in texts) and not all(map(is_number, texts)):
            mixed.append(name)
    if mixed:
        samples.notes.append(
            f"Read as categories, since not all cells are numbers: {listing(mixed)}."
        )


def embedding(samples: Samples, columns: Mapping[str, Field], shortest: int) -> list[str]:
    """The numbers of long vectors, and long series such as e0, e1, e2 that are not just marks."""
    unheaded = samples.understood.get("header") == "no"
    stems = {
        name: match[1]
        for name, column in columns.items()
        for match in filter(None, [_NUMBERED.fullmatch(name)])
        if column.role == "feature" or not (unheaded or (column.is_text and not column.fault))
    }
    counts = Counter(stems.values())
    names = [name for name, stem in stems.items() if counts[stem] >= shortest]
    probes = [c[:60] for c in (columns[name].values for name in names) if not isinstance(c, Labels)]
    values = np.concatenate([[], *probes])
    # Unlike columns that mark one class each, a binary code has many ones.
    is_code = len(names) >= 64 and np.count_nonzero(values) > 0.1 * len(values)
    is_declared = all(columns[name].role == "feature" for name in names)
    return names if is_declared or is_code or len(np.unique(values)) > _FEW_VALUES else []


def feature_columns(side: Samples, source: Source, unasked: bool = False) -> list[str]:
    """Those of a table that describes pictures: its embedding, or else its measurements.

    `unasked`, there must be so many that they cannot be labels.
    """
    roles = {find_name(name or "", side.columns) for name in (source.label, source.subject)}
    columns = {
        name: column
        for name, column in side.with_role("any", "feature").items()
        if name not in roles and bare(name) not in (*LABEL_NAMES, *SUBJECT_NAMES)
        if not (heads_names(name) or ID_NAME.fullmatch(name) or LANDMARK.fullmatch(bare(name)))
        if name != unnamed(0) or (side.understood.get("header") == "no" and is_measured(column))
    }
    series = embedding(side, columns, SHORT_EMBEDDING)
    if series:
        return series
    numeric = [name for name, column in columns.items() if column.fault or not column.is_text]
    measured = [name for name in numeric if is_measured(columns[name])]
    if unasked and len(measured) < SHORT_EMBEDDING:
        return []
    if 2 * len(measured) <= len(numeric):
        return numeric
    # Among fractions, a few whole numbers are classes.
    return [
        n
        for n in numeric
        if not 1 < len(_classes(columns[n].values)) <= _FEW_VALUES or n in measured
    ]


def set_apart(side: Samples, features: Collection[str], source: Source) -> None:
    """These columns are the features. The others are labels, if their values repeat."""
    for name, column in side.with_role("any", "feature").items():
        repeats = (
            len(column.written().classes) <= max(2, 0.8 * side.count) if name not in features else 0
        )
        is_label = name not in INDEX_NAMES and (repeats or bare(name) in LABEL_NAMES)
        side.set_role(name, "feature" if name in features else "label" if is_label else "ignored")


def is_measured(column: Field) -> bool:
    return bool(column.fault) or not (isinstance(column.values, Labels) or are_whole(column.values))


def _has_few_values(column: Field) -> bool:
    if is_measured(column):
        return False
    labels = as_labels(column.values)
    return 2 <= len(labels.classes) <= min(MOST_CATEGORIES, len(labels.codes) / 2)


def _is_empty(column: Column) -> bool:
    if isinstance(column, Labels):
        return not column.classes
    return bool(np.isnan(column[0]) and np.isnan(column).all())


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


def _ids(samples: Samples) -> list[str]:
    headed = samples.understood.get("header") != "no"
    columns = samples.with_role("any")
    ids = [name for name, column in columns.items() if _is_id(name, column, headed)]
    counters = [n for n in columns if n not in ids and counts_rows(columns[n].values, len(columns))]
    counters = [name for name in counters if bare(name) not in LABEL_NAMES]
    # A label and a feature must be left.
    ids += counters if len(ids) + len(counters) + 2 <= len(samples.columns) else []
    return [name for name in columns if name in ids]


def _is_id(name: str, entry: Field, headed: bool) -> bool:
    column = entry.values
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


def _has_fractions(column: Labels) -> bool:
    return any(is_number(text) and not text.isdigit() for text in column.classes[:500])


def _note_unused(
    samples: Samples, splits: list[str], ids: list[str], labels: Collection[str]
) -> None:
    table, ids = samples.with_role("any"), [name for name in ids if name not in labels]
    for names, reason in (
        ([name for name in splits if name in table], "since they name a split: {}."),
        (
            [name for name in ids if name not in (*table, *INDEX_NAMES)],
            "by their declared type: {}.",
        ),
        (
            [name for name in ids if name in table],
            "since they look like ids, row numbers or free text: {}. To use one, tick it when "
            "importing, or pass --keep.",
        ),
    ):
        if names:
            samples.notes.append(f"Not used as features, {reason.format(listing(names))}")


def _note_corrections(samples: Samples, names: list[str]) -> None:
    """Notes what was merged, or taken for a missing value, in the columns in use."""
    used = {name: samples.columns[name] for name in names}
    samples.notes += [note for column in used.values() for note in column.notes]
    worded = {name: column.missing_words for name, column in used.items() if column.missing_words}
    if worded:
        samples.notes.append(missing_words_note(worded, frozenset().union(*worded.values())))
