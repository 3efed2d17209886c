"""Stops a study whose test set is unlike its training set, or warns of it."""

from collections.abc import Iterator, Sequence

from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.labels import path_listing, plural
from rnca_gui.data.task import Task
from rnca_gui.data.unlike import UNLIKE, by_cause
from rnca_gui.errors import UserError
from rnca_gui.studies.faces.snapshot import Pin

# Any large set has a few odd samples. A warning needs more than this share of them.
USUAL_SHARE = 0.03


class UnlikeTestSet(UserError):
    """The setting `allow_unlike` lets the study go on."""


def require_like_training(task: Task) -> None:
    if 2 * len(task.unlike_test_samples) > len(task.test.y):
        raise UnlikeTestSet(
            f"{_finding(task).text} Mend the test set, or go on with it (--allow-unlike)."
        )


def unlike_warnings(task: Task, pins: Sequence[Pin]) -> Iterator[Finding]:
    """Also for each pin whose test set has another fault."""
    said = set()
    for number, each in enumerate((task, *(pin.task for pin in pins))):
        if len(each.unlike_test_samples) > USUAL_SHARE * len(each.test.y):
            found = _finding(each)
            if found not in said:
                said.add(found)
                whose = f"Pin {number}: " if number else ""
                text = f"{whose}{found.text} The test error counts them, and may mislead."
                yield Finding(UNLIKE, found.columns, text)


def _finding(task: Task) -> Finding:
    reasons, test = task.unlike_test_samples, task.test
    first = by_cause(reasons)[0][0]
    name = path_listing([test.dataset.names[test.rows[first]]], 1)
    text = (
        f"Unlike anything in training: {len(reasons):,} of {plural(len(test.y), 'test sample')}, "
        f"such as {name}. {reasons[first].text}"
    )
    return Finding(UNLIKE, reasons[first].columns, text)
