"""A run in sentences: its task, its objective, and what the current λ does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.intervals import Estimate, difference

OVERFITS, UNDERFITS = "overfits", "underfits"
# A test error counts as worse than the lowest when it is higher by both of these, and by the
# paired test.
WORSE_BY, WORSE_BY_SHARE = 0.02, 0.1
NEARLY_ZERO = 0.01
# For a picture that does not go back to an earlier step with the others.
AT_THE_END = "After the last step"


@dataclass(frozen=True)
class Narration:
    question: str
    setting: str
    objective: str
    objective_help: str
    caption: str
    # Which of OVERFITS and UNDERFITS hold anywhere along the curve. None while it is unfinished.
    verdicts: frozenset[str] | None


@dataclass(frozen=True, eq=False)
class ErrorsByLambda:
    lams: Floats
    train: Floats
    test: Sequence[Estimate]
    # Whether a larger value gives a smoother fit.
    smooths: bool = True

    @cached_property
    def best(self) -> int:
        return int(np.argmin([each.mean for each in self.test]))

    def is_worse(self, test: Estimate) -> bool:
        lowest = self.test[self.best]
        gap = difference(test, lowest)
        return gap.low > 0 and gap.mean >= max(WORSE_BY, WORSE_BY_SHARE * lowest.mean)

    def verdict(self, lam: float, train: float, test: Estimate) -> str:
        """OVERFITS, UNDERFITS, or nothing, beside the λ with the lowest test error.

        Both need a worse test error. A smaller λ overfits if its training error is clearly lower,
        or nearly zero, and is below its test error. A larger λ underfits if its training error
        is clearly higher.
        """
        if not self.is_worse(test):
            return ""
        if (lam < self.lams[self.best]) == self.smooths:
            fitted = train <= max(self.train[self.best] - WORSE_BY, NEARLY_ZERO)
            return OVERFITS if fitted and train < test.mean else ""
        return UNDERFITS if train >= self.train[self.best] + WORSE_BY else ""

    @property
    def verdicts(self) -> frozenset[str]:
        return frozenset(map(self.verdict, self.lams, self.train, self.test)) - {""}

    def caption(self, lam: float, train: float, test: Estimate) -> str:
        """It describes this fit, and names no other value as better or worse."""
        verdict, errors = self.verdict(lam, train, test), errors_words(train, test.mean)
        return f"{verdict}: {errors}" if verdict else f"has {errors}"


def sentence(name: str, caption: str, at_limit: bool) -> str:
    words = f"{name} {caption}."
    return f"{words} It stopped at its step limit." if at_limit else words


def errors_words(train: float, test: float) -> str:
    tested = "" if math.isnan(test) else f" and {percent_words(test)} test error"
    return f"{percent_words(train)} training error{tested}"


def percent_words(share: float) -> str:
    return f"{100 * share:.1f} %"
