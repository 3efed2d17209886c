"""Lets fits that take their steps in turn share each pass over the samples.

With one or two components those passes are most of a step, and they are bound by memory. Before a
solver yields, it names the point that it will try next. When any solver then asks for a value, all
the named points are evaluated with it. Each result has the same bits as it would have alone.
"""

import threading
from collections.abc import Callable
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.checkpoint import checkpoint
from rnca_gui.methods.nca.coordinates import Coordinates
from rnca_gui.methods.threads import cancellable, in_blocks

Result = tuple[float, Floats]
# From this many samples, one evaluation can take long enough to be worth leaving when cancelled.
_SLOW_SAMPLES = 10_000


class Function(Protocol):
    """A function of the projected samples. An `Objective` is one."""

    coordinates: Coordinates

    def of_projected(self, Y: Floats) -> Result: ...


class SharedPasses:
    """It keeps no fit alive."""

    def __init__(self) -> None:
        self.pause: Callable[[], object] = lambda: None
        """Called from any thread between the parts of an evaluation, which it may hold up."""
        self._lock = threading.Lock()
        self._expected: WeakKeyDictionary[Function, Floats] = WeakKeyDictionary()
        self._ready: WeakKeyDictionary[Function, tuple[Floats, Result]] = WeakKeyDictionary()

    def expect(self, function: Function, weights: Floats) -> None:
        with self._lock:
            self._expected[function] = weights

    def evaluate(self, function: Function, weights: Floats) -> Result:
        """The value, and its gradient by the weights."""
        coordinates = function.coordinates
        with self._lock:
            self._expected.pop(function, None)
            ready = self._ready.pop(function, None)
            if ready is not None and np.array_equal(ready[0], weights):
                return ready[1]
            others = [other for other in self._expected if other.coordinates is coordinates]
            batch = {function: weights} | {other: self._expected.pop(other) for other in others}
        checkpoint()
        slow = len(coordinates.standardised) >= _SLOW_SAMPLES
        own, *results = cancellable(lambda: _evaluate(coordinates, batch, self.pause), slow)
        with self._lock:
            for other, result in zip(others, results, strict=True):
                self._ready[other] = batch[other], result
        return own


@np.errstate(over="ignore", invalid="ignore")  # The solvers step back from what overflows.
def _evaluate(
    coordinates: Coordinates, batch: dict[Function, Floats], pause: Callable[[], object]
) -> list[Result]:
    functions, values = list(batch), [0.0] * len(batch)
    cuts = np.cumsum([len(weights) for weights in batch.values()])[:-1]
    projected = coordinates.project(np.vstack(list(batch.values())))
    parts = np.split(projected, cuts)

    def replace_by_gradient(one: slice) -> None:
        pause()
        index = one.start
        values[index], parts[index][:] = functions[index].of_projected(parts[index])

    in_blocks(replace_by_gradient, len(batch), 1)
    pause()
    return list(zip(values, np.split(coordinates.pull_back(projected), cuts), strict=True))
