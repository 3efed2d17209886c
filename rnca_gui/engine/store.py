"""What is kept for one task while the settings change: its training sets, fits and analyses."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from rnca_gui.engine.memo import Memo
from rnca_gui.learners.isolation import IsolatedWork

if TYPE_CHECKING:
    from rnca_gui.learners.protocol import TrainingSet

T = TypeVar("T")

KEPT_FITS = 24
# The fits to other training sets are kept for this many choices of a method's settings.
KEPT_SETTINGS = 24
KEPT_JOBS = 48
# Drawn training sets are kept while they have at most this many values or pairs in all.
KEPT_VALUES = 4_000_000


class Draw(NamedTuple):
    """Another training set. The same index and size give the same samples."""

    number: int
    # In the workspace's own measure.
    size: float | None = None


class FitKey(NamedTuple):
    method: str
    # All the settings that the fit depends on.
    params: Hashable
    # None for the task's own training set.
    rows: Draw | None = None


class Job(Generic[T]):
    """Work in short slices, which a later run takes up where a cancelled one stopped."""

    def __init__(self, value: T, *, done: bool = False) -> None:
        self.value, self.done = value, done
        self._steps: Iterator[T | None] | None = None

    def finish(self, begin: Callable[[T], Iterator[T | None]]) -> Iterator[None]:
        """Yields after each slice. Work that an exception has ended begins again from `value`."""
        while not self.done:
            steps = self._steps or begin(self.value)
            self._steps = None
            try:
                found = next(steps)
            except StopIteration:
                self.done = True
            else:
                self._steps = steps
                if found is not None:
                    self.value = found
            yield

    def stop(self) -> None:
        """Drop the work in progress, whose references would keep its data in memory."""
        self._steps = None


class FitStore:
    """Each kind of thing is bounded: what was used least recently goes first."""

    def __init__(
        self, draw: Callable[[Draw | None], "TrainingSet"] | None, kept_fits: int = KEPT_FITS
    ) -> None:
        """`draw` makes a training set, for a workspace that asks for its `data`."""
        self.fits: Memo[Any] = Memo(kept_fits)
        self.jobs: Memo[Job[Any]] = Memo(KEPT_JOBS, on_drop=Job.stop)
        self.isolated = IsolatedWork()
        self._draw = draw
        self._at_work: dict[str, Job[Any]] = {}
        self._refits: Memo[dict[Draw, Any]] = Memo(KEPT_SETTINGS)
        self._sets: dict[Draw | None, TrainingSet] = {}
        self._latest_set: Memo[TrainingSet] = Memo()
        self._room = KEPT_VALUES
        self._shared: dict[str, Memo[Any]] = {}

    def data(self, rows: Draw | None = None) -> "TrainingSet":
        """With all that earlier fits have prepared on it, as far as there is room.

        The first sets stay, since they are used in a cycle, and none would last otherwise.
        """
        if rows in self._sets:
            return self._sets[rows]
        assert self._draw is not None
        data = self._latest_set.get(rows, partial(self._draw, rows))
        size = 0 if rows is None else len(data.X) * max(data.X.shape)
        if size <= self._room:
            self._sets[rows] = data
            self._room -= size
        return data

    def fit(self, key: FitKey, train: Callable[[], T]) -> T:
        """What `train` gives, which is called only if there is no such fit yet."""
        if key.rows is None:
            fit: T = self.fits.get(key, train)
            return fit
        refits: dict[Draw, T] = self._refits.get((key.method, key.params), dict)
        if key.rows not in refits:
            refits[key.rows] = train()
        return refits[key.rows]

    def peek(self, key: FitKey) -> Any:
        """None if there is no such fit. Looking at a refit counts as using it: it is on show."""
        if key.rows is None:
            return self.fits.peek(key)
        settings = key.method, key.params
        if self._refits.peek(settings) is None:
            return None
        return self._refits.get(settings, dict).get(key.rows)

    def shared(self, name: str, key: Hashable, make: Callable[[], T], kept: int = 1) -> T:
        """Anything else that runs share. Under each name, the values of `kept` keys are kept."""
        value: T = self._shared.setdefault(name, Memo(kept)).get(key, make)
        return value

    def take_up(self, analysis: str, job: Job[Any]) -> None:
        """Only an analysis's latest job keeps its work in progress, which may hold a whole task."""
        earlier = self._at_work.get(analysis, job)
        if earlier is not job:
            earlier.stop()
        self._at_work[analysis] = job

    def release(self) -> None:
        """Free all but what is finished, without the garbage collector. Its task is left."""
        for job in self.jobs.values():
            job.stop()
        self._at_work.clear()
        self._sets.clear()
        self._latest_set.clear()
        self._shared.clear()
        self._room = KEPT_VALUES
