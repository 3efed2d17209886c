"""What a result must say about the corrections that it was computed with."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.corrections import (
    GIVEN_CHANGED,
    NO_SUCH_CLASS,
    NOT_FOUND,
    OTHER_SIDE,
    TEST_EDITED,
    Outcome,
    count_changes,
)
from rnca_gui.data.labels import listing, plural
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Pin
from rnca_gui.studies.faces.spec import FacesSpec


def change_words(outcomes: Sequence[Outcome], part: str) -> str:
    """Such as "2 test labels edited and 1 test sample excluded". Empty if there are none."""
    noun = "training" if part == "train" else "test"
    relabelled, excluded = count_changes(outcomes, part)
    words = [f"{plural(relabelled, f'{noun} label')} edited"] * bool(relabelled)
    words += [f"{plural(excluded, f'{noun} sample')} excluded"] * bool(excluded)
    return " and ".join(words)


def repeats_test_corrections(spec: FacesSpec, task: Task) -> bool:
    """Whether other seeds can put a corrected sample in the test set."""
    corrected = any(each.row is not None for each in task.outcomes)
    return corrected and spec.repeats > 1 and task.partition.is_random


def with_corrections_told(snapshot: FacesSnapshot) -> FacesSnapshot:
    """The snapshot, with the warnings and the note that its corrections call for."""
    task, words = snapshot.task, change_words(snapshot.task.outcomes, "train")
    found = [
        (TEST_EDITED, _test_edits(snapshot.spec, task, snapshot.pins)),
        ("class_emptied", _emptied_classes(task)),
        ("corrections_unused", _unused(task)),
    ]
    warnings = (Finding(kind, (task.label,), text) for kind, texts in found for text in texts)
    notes = [f"Corrections: {words}."] * bool(words)
    return replace(
        snapshot, warnings=(*warnings, *snapshot.warnings), notes=(*notes, *snapshot.notes)
    )


def _test_edits(spec: FacesSpec, task: Task, pins: Sequence[Pin]) -> Iterator[str]:
    if words := change_words(task.outcomes, "test"):
        yield (
            f"The test set was changed: {words}. Test errors are not those of the data as given, "
            "and are too low if the changes followed a method's mistakes."
        )
    elif repeats_test_corrections(spec, task):
        yield (
            "Under other seeds, corrected samples fall in the test set, so the errors over seeds "
            "are not those of the data as given."
        )
    for number, pin in enumerate(pins, 1):
        if (pinned := change_words(pin.task.outcomes, "test")) and pinned != words:
            yield f"The test set of pin {number} was changed: {pinned}."


def _emptied_classes(task: Task) -> Iterator[str]:
    for name, noun, effect in (
        ("train", "training", "No method can learn such a class."),
        ("test", "test", "The balanced test error leaves such a class out."),
    ):
        left = {task.classes[code] for code in np.unique(getattr(task, name).y).tolist()}
        had = {each.before for each in task.outcomes if each.part == name and not each.obstacle}
        if emptied := sorted(had - left):
            yield f"Corrections leave no {noun} sample of {listing(map(repr, emptied))}. {effect}"


def _unused(task: Task) -> Iterator[str]:
    """A correction of another label waits without a warning, if the data has that label."""
    data, unused = task.train.dataset, defaultdict[str, list[str]](list)
    for each in task.outcomes:
        label = each.correction.label
        if each.obstacle in (NOT_FOUND, GIVEN_CHANGED, NO_SUCH_CLASS, OTHER_SIDE):
            unused[each.obstacle].append(each.correction.sample)
        elif each.obstacle and label not in data.labels and label not in data.columns:
            unused[f"the data has no label {label!r}"].append(each.correction.sample)
    for why, names in unused.items():
        yield (
            f"Not applied, because {why}: {plural(len(names), 'correction')} ({listing(names, 3)})."
        )
