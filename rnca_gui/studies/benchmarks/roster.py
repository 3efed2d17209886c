"""The classifiers that Benchmarks compares, each with the settings that are searched for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

from rnca_gui.studies.roster import Entry

# Each range runs from the smoothest classifier to the most flexible, and a tie goes to the first.
NEIGHBOURS = (31, 21, 15, 11, 9, 7, 5, 3, 1)
# Multiples of 1 / (the training features' total variance).
GAMMAS = (0.1, 0.3, 1.0, 3.0)

# A setting's symbol → its value.
Choice = Mapping[str, float]


@dataclass(frozen=True)
class TunedMethod(Entry):
    """Its key is the name of its function in `learners`."""

    # The settings that need a fit each.
    grid: Mapping[str, tuple[float, ...]]
    # A rough time for one split of n training rows: seconds · (n / 300) ** growth.
    seconds: float
    growth: float
    # Its neighbours vote, so k is searched too.
    votes: bool = True

    @property
    def candidates(self) -> list[Choice]:
        return [dict(zip(self.grid, row, strict=True)) for row in product(*self.grid.values())]

    @property
    def symbols(self) -> tuple[str, ...]:
        return (*self.grid, "k") if self.votes else tuple(self.grid)


METHODS: Mapping[str, TunedMethod] = {
    method.key: method
    for method in (
        TunedMethod("knn", {}, 0.01, 1.0),
        TunedMethod("rknn", {"γ": GAMMAS, "λ": (1e-3, 1e-4, 1e-5, 1e-6)}, 1.0, 2.5),
        TunedMethod("svm", {"γ": GAMMAS, "C": (0.1, 1.0, 10.0, 100.0)}, 0.1, 1.5, votes=False),
        TunedMethod("rnca", {"λ": (81.0, 27.0, 9.0, 3.0, 1.0)}, 0.2, 1.5),
        TunedMethod("kernel_rnca", {"γ": GAMMAS, "λ": (1.0, 0.3, 0.1, 0.03)}, 0.5, 2.0),
    )
}
