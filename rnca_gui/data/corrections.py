"""The user's corrections to labels, as settings hold them and as a task has applied them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rnca_gui.settings import Spec

Role = Literal["train", "test"]
ROLES: tuple[Role, ...] = ("train", "test")

# The kind of the warning that corrections have changed a test set.
TEST_EDITED = "test_edited"

# Why a correction is not applied.
OTHER_LABEL = "another label is chosen"
NOT_IN_TASK = "the sample takes no part in this task"
NOT_FOUND = "the data has no such sample, or it has changed"
GIVEN_CHANGED = "the label in the data has changed"
NO_SUCH_CLASS = "the new class takes no part in this task"
OTHER_SIDE = "the new class is on the other side of the split, and test classes must stay unseen"
REPLACED = "a later correction replaces it"


@dataclass(frozen=True)
class Correction(Spec):
    """A new class for one sample under one label column, or its exclusion from that task."""

    # The sample's file name or row name.
    sample: str = ""
    label: str = ""
    # None excludes the sample.
    new: str | None = None
    # Its class in the data. If the data comes to say otherwise, the correction is not applied.
    given: str | None = None
    # Finds the sample by its content: see `data.fingerprints`. Without it, the name decides.
    fingerprint: str = ""
    # The setting that names the sample's data set, whichever part of the split it is in.
    data: Role = "train"
    # For a row of a table, the columns that the fingerprint was made from.
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """What came of a correction in one task."""

    correction: Correction
    # The row of its data set. None if the data has no such sample.
    row: int | None = None
    # "train" or "test". Empty if the sample takes no part in the task.
    part: str = ""
    # The sample's class in the task without corrections, which has the label noise.
    before: str = ""
    # Its class as the data has it now.
    in_data: str = ""
    # Why it was not applied, as a phrase. Empty if it was.
    obstacle: str = ""

    @property
    def excludes(self) -> bool:
        return bool(self.part) and not self.obstacle and self.correction.new is None

    @property
    def relabels(self) -> bool:
        applied = bool(self.part) and not self.obstacle
        return applied and self.correction.new not in (None, self.before)


def count_changes(outcomes: Iterable[Outcome], part: str) -> tuple[int, int]:
    """How many samples of this part were relabelled, and how many were excluded."""
    found = [each for each in outcomes if each.part == part]
    return sum(each.relabels for each in found), sum(each.excludes for each in found)
