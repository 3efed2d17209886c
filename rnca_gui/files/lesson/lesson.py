"""What a lesson is made of."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.lesson.claims import Claim
from rnca_gui.files.lesson.markup import Prose
from rnca_gui.settings import Spec
from rnca_gui.settings.changes import changes_between
from rnca_gui.studies.boundaries.spec import BoundariesSpec

# Settings that are changed by using a picture or the bottom bar. Any step allows them.
ALWAYS_FREE = ("lam", "validate", "warp_point", "step")


@dataclass(frozen=True)
class Goal:
    """Something for the student to reach by changing settings, once the question is answered."""

    text: Prose
    test: Claim
    # Settings that reach it.
    spec: Spec
    # What is said once it is reached.
    answer: Prose


@dataclass(frozen=True)
class LessonStep:
    title: str
    workspace: str
    # The settings while the question is open, and once it is answered.
    spec: Spec
    answer_spec: Spec
    text: Prose
    question: Prose
    # A choice is correct if its test is true for the run.
    choices: tuple[Claim, ...]
    answer: Prose
    claims: tuple[Claim, ...]
    # The names of controls and panels.
    point: tuple[str, ...]
    answer_point: tuple[str, ...]
    cover: tuple[str, ...]
    # The panels on the stage. Without any, the whole workspace is shown.
    panels: tuple[str, ...]
    answer_panels: tuple[str, ...]
    goal: Goal | None

    def allows(self, own: Spec, tried: Spec) -> bool:
        """Whether `tried` differs from one of the step's Specs only in what it offers to change."""
        if not isinstance(tried, type(own)):
            return False
        slid = [own.slid_setting] if isinstance(own, BoundariesSpec) else []
        free = {*ALWAYS_FREE, *slid, *self.point, *self.answer_point}
        return changes_between(own, tried).keys() <= free

    def reseeded(self, offset: int) -> "LessonStep":
        def moved(spec: Spec) -> Spec:
            return spec.replace(seed=(spec.to_plain()["seed"] + offset) % 2**31)

        goal = self.goal and replace(self.goal, spec=moved(self.goal.spec))
        return replace(self, spec=moved(self.spec), answer_spec=moved(self.answer_spec), goal=goal)


@dataclass(frozen=True)
class Lesson:
    path: Path
    title: str
    summary: str
    steps: tuple[LessonStep, ...]
    # The file's text, and where each data set that it names was found.
    text: str
    data: Mapping[Source, Source]


def check_known(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."
        if not close and len(known) > 50:
            advice = "The manual's page on teaching lists them all."
        raise UserError(f"There is no {what} “{name}”. {advice}")
