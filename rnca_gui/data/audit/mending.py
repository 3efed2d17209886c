"""Mends the leaks that the audit measures, where the user has left the choice open.

The decisions depend on the data, its label and one fixed split, and never on a study's seed.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rnca_gui.data.audit.checks import audit_unsplit
from rnca_gui.data.audit.copies import arranged
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.source import SAMPLES, Source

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
    for _ in range(_MOST_MENDS):
        finding = _first_open(audit_unsplit(dataset, **choices), asked)
        if finding is None or finding.mend is None:
            break
        changes = finding.mend.changes
        if "subject" in changes:
            dataset = _with_subject(dataset, read(dataset.source.replace(**changes)))
        else:
            dataset = _with_copies_grouped(dataset)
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
    found = audit_unsplit(train, test, test_share=1.0, **choices)
    if not _first_open(tuple(each for each in found if each.kind != "groups"), tested.source):
        return train, test
    grouped = _with_copies_grouped(tested)
    return (grouped, None) if test is None else (train, grouped)


def _first_open(found: tuple[Finding, ...], asked: Source) -> Finding | None:
    """The first with a certain mend that changes nothing that the user has set."""
    for finding in found:
        mend = finding.mend
        if mend and mend.is_certain and all(getattr(asked, name) is None for name in mend.changes):
            return finding
    return None


def _with_subject(before: Dataset, after: Dataset) -> Dataset:
    name = after.subject_column
    note = (
        f"Test samples had others of the same {name!r} in training, which lowered the test error. "
        "So it is the subject, and each of its groups stays on one side of a random split. "
    )
    if before.tested is None:
        note += "To undo this, set the subject to none when importing, or pass --subject none."
    else:
        note += "To use its own test set all the same, tick it when importing, or pass --own-split."
    return replace(after, notes=(*after.notes, note), origin=before.origin)


def _with_copies_grouped(dataset: Dataset) -> Dataset:
    source = dataset.source.replace(group_copies=True)
    return arranged(replace(dataset, source=source, order=None, originals=None))
