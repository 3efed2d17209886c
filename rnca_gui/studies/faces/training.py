"""One fit in progress: its steps, its history, and the results derived from them."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Results
from rnca_gui.errors import UserError
from rnca_gui.methods.retrieval import Retrieval
from rnca_gui.methods.steps import Step
from rnca_gui.methods.threads import in_background, in_blocks
from rnca_gui.studies.faces.snapshot import Fit, Projection, Scores, method_title

# The steps kept for scrubbing hold at most this many weights; beyond it they are thinned.
CHECKPOINT_WEIGHTS = 600_000
# On large data, scores lag behind the fit. One from the first steps is outdated once the fit has
# run this many times longer.
OUTDATED_AFTER = 4
# From this many samples, one step can take too long to wait for after a cancel.
SLOW_SAMPLES = 5000
WAIT_SECONDS = 0.05
ROWS_AT_ONCE = 2048
_clock = itertools.count(1)


@dataclass(frozen=True, eq=False)
class Space:
    """The features that a fit's components act on: the task's own, or a kernel's."""

    train: Floats
    test: Floats
    mean: Floats
    to_features: Callable[[Floats], Floats] = np.asarray
    to_filters: Callable[[Floats], Floats] = np.asarray
    # ±1 for each feature. The signs of a kernel's eigenvectors can differ between machines;
    # multiplying by these makes saved components portable.
    signs: Ints | int = 1

    def place(self, features: Floats, components: Floats) -> Floats:
        embedding = np.empty((len(features), len(components)), np.result_type(features, components))

        def fill(rows: slice) -> None:
            np.matmul(features[rows], components.T, out=embedding[rows])

        in_blocks(fill, len(features), ROWS_AT_ONCE)
        embedding -= (components @ self.mean).astype(np.float32)
        return embedding

    def project(self, *matrices: Floats) -> list[Projection]:
        """Several matrices at once take only one pass over the samples."""
        stacked = np.concatenate(matrices).astype(np.float32)
        parts = (self.place(part, stacked) for part in (self.train, self.test))
        train, test = (np.split(part, len(matrices), axis=1) for part in parts)
        filters = [self.to_filters(matrix).astype(np.float32) for matrix in matrices]
        return list(map(Projection, filters, train, test))


class Training:
    def __init__(self, method: str, lam: float, space: Space, steps: Iterator[Step]) -> None:
        self.method, self.lam, self.space = method, lam, space
        self.done = self.failed = False
        self.converged = True
        self.scale = 1.0
        # The latest computed results, which may lag behind the optimiser.
        self.projection: Projection | None = None
        self.scores: Scores | None = None
        self.retrieval: Retrieval | None = None
        self.projected_step = -1
        self.scored_for: object = None
        self.scored_at = self._scored_step = 0
        self.shown: Memo[Fit] = Memo()
        self._steps = steps
        self._next: Future[Step] | None = None
        self._history: list[tuple[float, float]] = []
        self._checkpoints: dict[int, Step] = {}
        self._stride = 1
        self._components: Callable[[], Floats] = partial(np.empty, (0, 0))

    @classmethod
    def restored(cls, method: str, lam: float, space: Space, saved: Results) -> Self:
        training = cls(method, lam, space, iter(()))
        components = saved["components"] * space.signs
        training._components = lambda: components
        training._history = [(fit, penalty) for fit, penalty in saved["history"].tolist()]
        training.scale, training.converged = float(saved["scale"]), bool(saved["converged"])
        training.retrieval = Retrieval.from_arrays(saved)
        training.done = True
        return training

    @property
    def step(self) -> int:
        """The number of the last step: 0 at the start, and -1 before that."""
        return len(self._history) - 1

    @property
    def components(self) -> Floats:
        return self._components()

    def advance(self) -> bool:
        """Take a step. False if it is still running in the background: call again to wait on."""
        if self._next is None and len(self.space.train) >= SLOW_SAMPLES:
            self._next = in_background(partial(next, self._steps))
        if self._next is not None and not wait([self._next], WAIT_SECONDS).done:
            return False
        self.failed = True
        try:
            step = next(self._steps) if self._next is None else self._next.result()
        except (ValueError, ArithmeticError) as error:
            raise UserError(f"{method_title(self.method)} could not be trained: {error}") from error
        self.failed, self._next = False, None
        self._history.append((step.fit, step.penalty))
        self._components = lambda: step.components
        self.done, self.scale = step.done, step.scale
        self.converged = step.converged or not step.done
        self._remember(step)
        return True

    def set_projection(self, projection: Projection) -> None:
        self.projection, self.projected_step = projection, self.step

    def set_scores(self, scores: Scores, scored_for: object) -> None:
        self.scores, self.scored_for, self.scored_at = scores, scored_for, next(_clock)
        self._scored_step = self.step

    def results(self) -> Results:
        return {
            "components": self.components * self.space.signs,
            "history": np.array(self._history),
            "scale": np.array(self.scale),
            "converged": np.array(self.converged),
            **(self.retrieval.to_arrays() if self.retrieval else {}),
        }

    def as_fit(self, rotation: Floats, scored: bool) -> Fit:
        """The fit for display, rotated by `rotation`. `scored`: its scores are up to date."""
        if self.projection is None:
            return Fit(self.method, self.lam)
        space, components = self.space, (rotation @ self.components).astype(np.float32)

        def at(step: Step) -> Projection:
            return space.project(step.components)[0].turned(rotation)

        return Fit(
            self.method,
            self.lam,
            "done" if self.done and scored else "training",
            self.projection.turned(rotation),
            None if self.step > OUTDATED_AFTER * (self._scored_step + 1) else self.scores,
            collapsed=not components.any(),
            converged=self.converged,
            history=np.array(self._history),
            scale=self.scale,
            retrieval=self.retrieval,
            checkpoints={number: partial(at, step) for number, step in self._checkpoints.items()},
            transform=lambda samples: space.place(space.to_features(samples), components),
            unturned=self.projection,
        )

    def _remember(self, step: Step) -> None:
        if step.done or self.step % self._stride == 0:
            self._checkpoints[self.step] = step
        if self.step == 0:
            self._most_checkpoints = max(8, CHECKPOINT_WEIGHTS // step.components.size)
        if len(self._checkpoints) > self._most_checkpoints and not step.done:
            self._stride *= 2
            kept = self._checkpoints.items()
            self._checkpoints = {number: old for number, old in kept if number % self._stride == 0}
