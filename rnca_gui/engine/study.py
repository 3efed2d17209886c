"""What a study is: it computes Snapshots from a Spec, and reports them to a Monitor."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import Origin
from rnca_gui.settings import SpecT

# Trained results under stable names, as a study file holds them: arrays of numbers or text.
Results = Mapping[str, Array]


def part_of(results: Results, name: str) -> Results:
    """The results under `name/`."""
    prefix = f"{name}/"
    return {key.removeprefix(prefix): results[key] for key in results if key.startswith(prefix)}


def named(name: str, results: Results) -> Results:
    """The results, put under `name/`."""
    return {f"{name}/{key}": value for key, value in results.items()}


def is_finite(results: Results) -> bool:
    """Whether every number is finite, even in single precision."""
    numbers = (array for array in results.values() if array.dtype.kind == "f")
    return all((abs(array.astype(float)) < 1e38).all() for array in numbers)


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot(Generic[SpecT]):
    """All that the views draw at one moment. Neither it nor its arrays ever change."""

    spec: SpecT
    final: bool = False
    # Optimiser steps so far.
    step: int = 0
    # Things that the user should know, as sentences.
    notes: tuple[str, ...] = ()
    # Those of the notes that say why an added method gave no result.
    failures: tuple[str, ...] = ()
    # What the audit of the data found.
    warnings: tuple[Finding, ...] = ()
    # When there is nothing to train on: what to do about it.
    hint: str = ""
    # The data that it was computed from.
    origins: tuple[Origin, ...] = ()

    def preview(self, spec: SpecT) -> Self:
        """What to show until the run of `spec` reports. It runs in the window's thread."""
        return dataclasses.replace(self, final=False)

    def results(self) -> Results:
        """What `Study.restore` needs to show this again without training."""
        return {}


T = TypeVar("T")
SnapshotT = TypeVar("SnapshotT", bound=Snapshot)  # type: ignore[type-arg]


class Monitor(Generic[T]):
    """What a study calls to show its results. Every call may raise Cancelled.

    This one only keeps the last snapshot, which is all that a script needs.
    """

    def __init__(self) -> None:
        self.latest: T | None = None

    @property
    def held(self) -> bool:
        """The run is paused or slowed, so each snapshot will be looked at closely."""
        return False

    def __call__(self, snapshot: T) -> None:
        """Show a snapshot now."""
        self.latest = snapshot

    def step(self, make_snapshot: Callable[[], T], *, optimiser: bool = True) -> None:
        """Mark the end of a step: the run pauses here, and is shown when due.

        Slow motion waits only after the steps of an `optimiser`, which show something moving.
        """
        checkpoint()


class Study(ABC, Generic[SpecT, SnapshotT]):
    """Computes snapshots, and keeps between runs whatever a new Spec leaves valid.

    A final snapshot depends on its Spec alone, never on the Specs that came before.
    """

    @abstractmethod
    def run(self, spec: SpecT, monitor: Monitor[SnapshotT]) -> None:
        """Work until a final snapshot is reported. Bad input raises UserError."""

    @abstractmethod
    def forget(self) -> None:
        """Drop what was read and trained, so that the next run begins from the files."""

    @abstractmethod
    def restore(self, spec: SpecT, results: Results) -> None:
        """Take saved results, so that the next run of `spec` need not train."""

    def compute(self, spec: SpecT, monitor: Monitor[SnapshotT] | None = None) -> SnapshotT:
        """Run to the end in this thread, and return the final snapshot."""
        monitor = monitor or Monitor()
        self.run(spec, monitor)
        assert monitor.latest is not None
        return monitor.latest
