"""Gives every column its role, and notes what was guessed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.data.audit.columns import (
    is_empty,
    is_measurement,
    measurement_message,
    prefixes,
)
from rnca_gui.data.dataset import MISSING, Labels, Question, UnusedChoices
from rnca_gui.data.guessing.features import choose_features
from rnca_gui.data.guessing.ids import SUBJECT_NAMES, group_column, id_columns
from rnca_gui.data.guessing.label import ONE_OF, add_one_hot_label, choose_label, label_candidates
from rnca_gui.data.joining import INDEX_NAMES
from rnca_gui.data.labels import (
    as_labels,
    first_named,
    listing,
    missing_words_note,
    require_name,
)
from rnca_gui.data.own_split import is_split, rows_of, tested_classes
from rnca_gui.data.samples import Field, Samples
from rnca_gui.data.source import NO_COLUMN, Source, how_to_undo
from rnca_gui.errors import UserError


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
    """`trained` are the features of a training set, and get no other role."""
    add_one_hot_label(samples, source)
    subject, columns = _subject(samples, source), samples.columns
    kept, asked = (columns_named(names, columns) for names in (source.keep, source.ignore or ()))
    if kept and all(column.describes for column in columns.values()):
        raise UnusedChoices(["keep"], samples.understood["format"])
    settled = {*kept, *asked, *trained}
    ids = [name for name in id_columns(samples, source, subject) if name not in settled]
    free = samples.with_role("any", "label", "offered")
    splits = [name for name in free if is_split(name, free[name].values) and name not in kept]

    aside = {*asked, *ids, subject, *splits, *trained}
    candidates = label_candidates(samples, aside) or ([subject] if subject else [])
    label = choose_label(samples, source, [name for name in free if name not in aside], candidates)
    if label and is_empty(columns[label].values):
        raise UserError(f"The label {label!r} is empty.")
    if label and source.subject is None and subject is None:
        subject = _repeating_id(samples, label, {label, *splits, *settled}, ids)

    # While the label is open, none of its candidates is a feature.
    roles = [*filter(None, (label, subject)), *splits, *(() if label else candidates)]
    spelled_by = as_labels(columns[label].values).classes if label.startswith(ONE_OF) else ()
    features = choose_features(samples, {*roles, *asked, *ids, *spelled_by}, kept)
    labels = _labels(samples, source, label, roles, [name for name in asked if name not in roles])
    if splits and not (label or samples.question):
        # There is nothing to learn, and so nothing to split.
        labels = {}
    for name in (name for name in splits if name in labels and name not in (label, subject)):
        if len(labels[name].classes) > 1 and not tested_classes(name, labels[name]):
            samples.notes.append(
                f"{name!r} does not say which samples are the test set, so it is not used for "
                "that. To use it, name its parts train and test."
            )
        elif label not in ("", subject) and source.corrects("missing-words"):
            labels[label] = _without_placeholder(samples, labels[label], name, labels[name])
    in_table = label and label != subject and not columns[label].describes
    if in_table and is_measurement(labels[label]):
        samples.question = Question(measurement_message(label, labels[label]), "label", ())
    _note_unused(samples, [name for name in splits if name not in (label, *asked)], ids, labels)
    _note_corrections(samples, [name for name in features if name not in trained])
    ignored = [name for name in (*asked, *ids) if name not in (label, subject)]
    return Roles(label, subject, labels, features, ignored, ids, candidates)


def _subject(samples: Samples, source: Source) -> str | None:
    """One that is the start of a name, such as `file up to field 1`, becomes a column."""
    if source.subject is None:
        return samples.subject or first_named(SUBJECT_NAMES, samples.with_role("any", "label"))
    if source.subject in ("", NO_COLUMN):
        return None
    whole = source.subject.rpartition(" up to field ")[0]
    if whole in samples.columns:
        starts = prefixes(whole, as_labels(samples.columns[whole].values))
        if source.subject in starts:
            samples.columns.setdefault(source.subject, Field(starts[source.subject]))
    return require_name(source.subject, samples.columns, "subject column")


def _repeating_id(samples: Samples, label: str, taken: set[str], ids: list[str]) -> str | None:
    columns = samples.with_role("any", "ignored")
    rest = {name: column.values for name, column in columns.items() if name not in taken}
    found = group_column(rest, as_labels(samples.columns[label].values).codes, ids)
    if found:
        samples.notes.append(
            f"{found!r} names groups of rows, so it is the subject: a random split keeps each "
            "group on one side. To undo this, set the subject to none."
        )
    return found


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
    return {name: column for name, column in labels.items() if column.classes}


def _without_placeholder(samples: Samples, label: Labels, name: str, split: Labels) -> Labels:
    """A published test part often has -1 in place of its labels."""
    rows = rows_of(split, tested_classes(name, split))
    given, others = label.take(rows).classes, label.take(~rows).classes
    if len(given) != 1 or len(others) < 2 or given[0] in others:
        return label
    samples.notes.append(
        f"The test part has no labels: it holds only {given[0]!r}, which no "
        f"other part has. {how_to_undo('missing-words')}"
    )
    return label.take(np.where(rows, MISSING, np.arange(len(rows))))


def columns_named(names: Sequence[str], columns: Collection[str]) -> list[str]:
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


def _note_unused(
    samples: Samples, splits: list[str], ids: list[str], labels: Collection[str]
) -> None:
    table, ids = samples.with_role("any"), [name for name in ids if name not in labels]
    for names, reason in (
        ([name for name in splits if name in table], "since they name a split: {}."),
        (
            [name for name in ids if name not in (*table, *INDEX_NAMES)],
            "by their declared type, or since they stand beside vectors: {}. To use one, tick it "
            "when importing, or pass --keep.",
        ),
        (
            [name for name in ids if name in table],
            "since they look like ids, row numbers, dates or free text: {}. To use one, tick it "
            "when importing, or pass --keep.",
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
