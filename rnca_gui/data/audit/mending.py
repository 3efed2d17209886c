"""Mends the leaks that the audit measures, where the user has left the choice open.

The decisions depend on the data, its label and one fixed split, and never on a study's seed.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from rnca_gui.data.audit.checks import NO_TASK, audit_unsplit
from rnca_gui.data.audit.copies import arranged
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.source import SAMPLES, Source
from rnca_gui.data.splits import partition
from rnca_gui.errors import UserError

# One mend can uncover another leak, such as the families of the subjects.
_MOST_MENDS = 3


def mended(
    dataset: Dataset, asked: Source, read: Callable[[Source], Dataset], **choices: Any
) -> Dataset:
    """The data set, with the decisions written out in its `source`. Itself if nothing leaks.

    It was read from `asked`. The `choices` are those of `partition`.
    """
    if asked.path in SAMPLES or None not in (asked.subject, asked.group_copies):
        return dataset
    found, decided = audit_unsplit(dataset, **choices), asked
    for _ in range(_MOST_MENDS):
        changes = _first_open(found, asked)
        if not changes:
            break
        decided = decided.replace(**changes)
        if set(changes) == {"group_copies"}:
            after = _with_copies_grouped(dataset)
        else:
            after = read(decided)
            after = replace(after, notes=(*after.notes, _note(changes)), origin=dataset.origin)
        found = audit_unsplit(after, **choices)
        if any(each.kind == NO_TASK for each in found):
            break
        dataset = after
    return dataset


def mended_pair(
    train: Dataset, test: Dataset | None, **choices: Any
) -> tuple[Dataset, Dataset | None]:
    """Two `mended` sets, for the copies that only a given test set or unseen classes expose."""
    tested = test or train
    if {train.source.path, tested.source.path} <= set(SAMPLES):
        return train, test
    if tested.source.group_copies is not None or train.source.group_copies is False:
        return train, test
    # With unseen classes, as many as can be are tested, so that the twins in any are found.
    choices["test_share"] = 1.0
    if set(_first_open(audit_unsplit(train, test, **choices), tested.source)) != {"group_copies"}:
        return train, test
    grouped = _with_copies_grouped(tested)
    pair = (grouped, None) if test is None else (train, grouped)
    try:
        partition(*pair, **choices)
    except UserError:
        return train, test
    return pair


def _first_open(found: tuple[Finding, ...], asked: Source) -> Mapping[str, Any]:
    """The changes of the first certain mend that leaves alone what the user has set."""
    for finding in found:
        mend = finding.mend
        if mend and mend.is_certain and all(getattr(asked, name) is None for name in mend.changes):
            return mend.changes
    return {}


def _note(changes: Mapping[str, Any]) -> str:
    helpers = f"others of the same {changes['subject']!r}" if "subject" in changes else "copies"
    cause = f"Test samples had {helpers} in training, which lowered the test error."
    if "own_split" in changes:
        return (
            f"{cause} So its own test set is not used, and a random split keeps those together. "
            "To undo this, tick Use its own test set when importing, or pass --own-split."
        )
    return (
        f"{cause} So that is the subject, and a random split keeps each group on one side. "
        "To undo this, set the subject to none when importing, or pass --subject none."
    )


def _with_copies_grouped(dataset: Dataset) -> Dataset:
    source = dataset.source.replace(group_copies=True)
    return arranged(replace(dataset, source=source, order=None, originals=None))
