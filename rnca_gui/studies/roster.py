"""The classifiers that Boundaries and Benchmarks compare. Each study says how it trains them."""

from collections.abc import Mapping
from dataclasses import dataclass

TITLES = {
    "knn": "kNN",
    "rknn": "RkNN",
    "svm": "SVM",
    "rnca": "RNCA + kNN",
    "kernel_rnca": "Kernel RNCA + kNN",
}
# The RkNN paper's own comparison. Any other method joins it on request.
ALWAYS = ("knn", "rknn", "svm")
VOTES = {"hard": "Hard", "soft": "Soft"}


@dataclass(frozen=True)
class Entry:
    key: str

    @property
    def title(self) -> str:
        return TITLES[self.key]

    @property
    def optional(self) -> bool:
        return self.key not in ALWAYS


def on_request(roster: Mapping[str, Entry]) -> dict[str, str]:
    """The choices of a Spec's `also`."""
    return {key: entry.title for key, entry in roster.items() if entry.optional}


def compared(roster: Mapping[str, Entry], also: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(key for key in roster if key in ALWAYS or key in also)
