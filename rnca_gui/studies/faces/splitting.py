"""The other splits that a study is repeated on, and how their errors are combined."""

from collections.abc import Sequence
from dataclasses import dataclass

from rnca_gui.data.labels import plural
from rnca_gui.data.task import Task
from rnca_gui.intervals import (
    Estimate,
    Interval,
    difference_over_draws,
    difference_over_splits,
    mean_over_draws,
    mean_over_splits,
)
from rnca_gui.studies.faces.spec import FacesSpec

# With a fixed test set, each repeat trains on at most this share of the training set.
VARIED_SHARE = 0.8


@dataclass(frozen=True)
class Splitting:
    # None: the test set is fixed, and only the training set varies.
    test_share: float | None
    train_share: float

    def spec_for(self, spec: FacesSpec, number: int) -> FacesSpec:
        return spec.replace(seed=(spec.seed + number) % 2**31, train_share=self.train_share)

    def mean(self, splits: Sequence[Estimate]) -> Interval:
        if self.test_share is None:
            return mean_over_draws(splits).interval
        return mean_over_splits(splits, self.test_share)

    def difference(self, first: Sequence[Estimate], second: Sequence[Estimate]) -> Interval:
        if self.test_share is None:
            return difference_over_draws(first, second)
        return difference_over_splits(first, second, self.test_share)

    def words(self, count: int) -> str:
        return plural(count, "training subset" if self.test_share is None else "split")


def splitting_of(spec: FacesSpec, task: Task) -> Splitting:
    if task.partition.is_random:
        return Splitting(spec.test_share, spec.train_share)
    return Splitting(None, min(spec.train_share, VARIED_SHARE))
