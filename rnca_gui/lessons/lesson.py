"""What a lesson is made of."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rnca_gui.errors import UserError
from rnca_gui.lessons.claims import Claim
from rnca_gui.lessons.markup import Prose
from rnca_gui.settings import Spec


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

    def reseeded(self, offset: int) -> "LessonStep":
        def moved(spec: Spec) -> Spec:
            return spec.replace(seed=(spec.to_plain()["seed"] + offset) % 2**31)

        return replace(self, spec=moved(self.spec), answer_spec=moved(self.answer_spec))


@dataclass(frozen=True)
class Lesson:
    path: Path
    title: str
    summary: str
    steps: tuple[LessonStep, ...]


@contextmanager
def naming(path: Path, step: int | None = None) -> Iterator[None]:
    """Puts the file, and the step's number, before the cause of a mistake."""
    try:
        yield
    except UserError as error:
        place = path.name if step is None else f"{path.name}, step {step}"
        raise UserError(f"{place}: {error}") from error


def check_known(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."
        if not close and len(known) > 50:
            advice = "The manual's page on teaching lists them all."
        raise UserError(f"There is no {what} “{name}”. {advice}")
