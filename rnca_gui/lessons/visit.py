"""The state of one lesson step: the student's prediction, the runs, and which claims hold."""

import math
from dataclasses import dataclass, field
from typing import Any

from rnca_gui.lessons.claims import Claim
from rnca_gui.lessons.lesson import LessonStep
from rnca_gui.lessons.values import values_of
from rnca_gui.settings import Spec
from rnca_gui.studies.study import Snapshot

WAITING, ABSENT = "…", "(not measured)"


def split_name(name: str) -> tuple[str, str]:
    """Splits off the prefix `before` (the question's run) or `now` (the run on screen)."""
    run, _, rest = name.partition(".")
    return (run, rest) if run in ("before", "now") else ("", name)


@dataclass(frozen=True)
class Reading:
    number: float
    words: str
    final: bool


@dataclass(eq=False)
class _Run:
    snapshot: Snapshot[Any]
    read: dict[str, float] = field(default_factory=dict)


class Visit:
    """Numbers come only from runs of the step's own settings, whatever else is tried meanwhile."""

    def __init__(self, step: LessonStep) -> None:
        self.step = step
        self.answered = not step.question
        self.prediction: int | None = None
        self._runs: dict[Spec, _Run] = {}
        self._now: _Run | None = None

    @property
    def spec(self) -> Spec:
        """What should run now. The answer waits for the run that it is compared with."""
        ready = self.answered and self._final(self.step.spec)
        return self.step.answer_spec if ready else self.step.spec

    @property
    def finished(self) -> bool:
        return self._final(self.spec)

    @property
    def pointed(self) -> tuple[str, ...]:
        return self.step.answer_point if self.answered else self.step.point

    @property
    def covered(self) -> tuple[str, ...]:
        return () if self.answered else self.step.cover

    def predict(self, choice: int | None) -> None:
        """None asks for the answer without a choice."""
        self.answered, self.prediction = True, choice

    def see(self, snapshot: Snapshot[Any]) -> None:
        if self._now is None or self._now.snapshot is not snapshot:
            self._now = _Run(snapshot)
        own = snapshot.spec in (self.step.spec, self.step.answer_spec)
        if own and not self._final(snapshot.spec):
            self._runs[snapshot.spec] = self._now

    def read(self, name: str, *, in_answer: bool = True) -> Reading:
        which, name = split_name(name)
        spec = self.step.answer_spec if in_answer and not which else self.step.spec
        run = self._now if which == "now" else self._runs.get(spec)
        if run is None:
            return Reading(math.nan, WAITING, False)
        value, final = values_of(self.step.workspace)[name], run.snapshot.final
        if name not in run.read:
            run.read[name] = value.read(run.snapshot)
        if math.isfinite(number := run.read[name]):
            return Reading(number, value.format(number), final)
        return Reading(math.nan, ABSENT if final else WAITING, final)

    def holds(self, claim: Claim) -> bool | None:
        """None until the runs have ended, or if they lack one of its values."""
        ready = self.answered and self.finished
        return claim.holds(lambda name: self.read(name).number) if ready else None

    def failures(self) -> list[str]:
        """Each claim that is false for the finished runs, with its values."""
        if not (self.answered and self.finished):
            return []
        return [
            f"{claim.words} ({', '.join(f'{n} is {self.read(n).words}' for n in claim.names)})"
            for claim in self.step.claims
            if not self.holds(claim)
        ]

    def _final(self, spec: Spec) -> bool:
        return spec in self._runs and self._runs[spec].snapshot.final
