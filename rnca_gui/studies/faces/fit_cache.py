"""The cache of all fits and jobs for one task."""

import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, wait
from functools import cached_property, partial
from typing import Any

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.checkpoint import Cancelled, checkpoint, unwatched, watching
from rnca_gui.data.task import Task
from rnca_gui.engine import paint_priority
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Results, part_of
from rnca_gui.learners.isolation import IsolatedWork
from rnca_gui.learners.protocol import Model, TrainingSet
from rnca_gui.learners.registry import METHODS
from rnca_gui.learners.rnca import SolverStep, kernel_features
from rnca_gui.memory import require_memory
from rnca_gui.methods.nca.priors import GAUSSIAN, Prior
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rnca_solver import warm_start
from rnca_gui.methods.retrieval import Retrieval, retrieval
from rnca_gui.methods.steps import Step
from rnca_gui.methods.threads import in_background
from rnca_gui.settings.lambda_scale import LambdaScale
from rnca_gui.studies.faces import lambda_grid
from rnca_gui.studies.faces.saved import check_fit, check_job
from rnca_gui.studies.faces.scoring import score
from rnca_gui.studies.faces.snapshot import Projection, Scores
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.training import SLOW_SAMPLES, WAIT_SECONDS, Space, Training

KEPT_FITS = 24
KEPT_JOBS = 24
# Memory estimates for a whole grid of fits, which all start together, including the copies for
# display. A fit in feature coordinates needs more than one in principal coordinates.
BYTES_PER_WEIGHT, BYTES_PER_WEIGHT_BY_FEATURE = 600, 3000

# Work in short slices. It yields what it has so far, or None when there is nothing new.
Work = Iterator[Results | None]


class Job:
    """Resumable work, which is kept when unrelated settings change."""

    def __init__(self, work: Work, value: Results | None = None) -> None:
        self._work = work
        self.value: Results = value or {}
        self.done = value is not None
        self.failed = False
        # The value that was last shown, and what was made from it.
        self.shown: tuple[Results, Any] | None = None

    def finish(self) -> Iterator[None]:
        while not self.done:
            self.failed = True
            try:
                found = next(self._work)
                self.value = found or self.value
            except StopIteration:
                self.done = True
            self.failed = False
            yield


class FitCache:
    """Fits and jobs have stable names, under which a study file saves them."""

    def __init__(self, task: Task, data: TrainingSet | None = None) -> None:
        self.task = task
        self.data = data or TrainingSet(task.train.X, task.train.y)
        self.data.passes.pause = paint_priority.give_way
        self.isolated = IsolatedWork()
        # Results of the Spec being run, from a study file.
        self.saved: Results = {}
        self._memory_checked: set[tuple[int, int, Prior]] = set()
        self._preparing: Future[Problem] | None = None
        self._closed = threading.Event()
        self._fits: Memo[Training] = Memo(KEPT_FITS)
        self._jobs: Memo[Job] = Memo(KEPT_JOBS)
        self._kernel: Memo[tuple[Problem, Space]] = Memo()

    @cached_property
    def problem(self) -> Problem:
        """Large data is prepared in the background, so that moving λ does not start it again."""
        if len(self.data.y) < SLOW_SAMPLES:
            return self.data.problem()
        if self._preparing is None:
            self._preparing = in_background(partial(_prepare, self.data, self._closed))
        while not wait([self._preparing], WAIT_SECONDS).done:
            checkpoint()
        prepared, self._preparing = self._preparing, None
        return prepared.result()

    @cached_property
    def space(self) -> Space:
        return Space(self.task.train.X, self.task.test.X, self.problem.mean)

    def close(self) -> None:
        """Drop unfinished jobs, whose references to this cache would keep its data in memory."""
        self._jobs.clear()
        self._closed.set()

    def components(self, spec: FacesSpec) -> int:
        return min(spec.n_components, self.task.train.X.shape[1])

    def range_job(self, spec: FacesSpec) -> Job | None:
        """Finds the range of λ, where that is to come from the data."""
        if spec.lam_range != "data" or spec.lams is not None:
            return None
        count = min(self.components(spec), lambda_grid.MOST_COMPONENTS)
        work = partial(lambda_grid.range_work, self.data, self.problem, spec, count)
        return self.job("lam_range", (count, spec.chosen_prior, spec.start_key), work)

    def scale(self, spec: FacesSpec) -> LambdaScale:
        low, lam_max = None, self.problem.lam_max(spec.chosen_prior)
        if (job := self.range_job(spec)) is not None:
            for _ in job.finish():
                checkpoint()
            low, *grid = job.value["lams"].tolist()
        else:
            grid = sorted(set(spec.lams or lambda_grid.powers_of_three(lam_max, spec.chosen_prior)))
        return lambda_grid.scale_around(grid, low, lam_max)

    def grid(self, spec: FacesSpec) -> tuple[float, ...]:
        """The λ values of the filter columns, rising."""
        return self.scale(spec).marks

    def rca(self, spec: FacesSpec) -> Training:
        count = self.components(spec)
        steps = partial(self._steps, "rca", spec, rca_solver=spec.rca_solver)
        return self._fit(("rca", 0.0, count, spec.rca_solver), self.space, steps)

    def rnca(self, spec: FacesSpec, lam: float) -> Training | None:
        """The fit at `lam`, NCA's at 0; None while the fit that it starts from is unfinished."""
        count = self.components(spec)
        if lam == 0:
            key = ("nca", 0.0, count, spec.start_key)
            return self._fit(key, self.space, partial(self._steps, "nca", spec))
        parent_lam = self.parent(spec, lam)
        parent = None if parent_lam is None else self.rnca(spec, parent_lam)
        if parent_lam is not None and (parent is None or not parent.done):
            return None

        def steps() -> Iterator[Step]:
            start = (
                None if parent is None else warm_start(self.problem, parent.components, spec.seed)
            )
            return self._steps("rnca", spec, lam=lam, prior=spec.chosen_prior, start=start)

        ancestry = spec.start_key if parent is None else spec.model_key
        return self._fit(
            ("rnca", lam, count, spec.chosen_prior, ancestry), self.space, steps, spec.chosen_prior
        )

    def parent(self, spec: FacesSpec, lam: float) -> float | None:
        """The grid value whose solution `lam` starts from; None for the shared start."""
        grid = self.grid(spec)
        # A warm start from a larger λ would lose the noise of a random start. Below the grid, it
        # would also regularise more than λ does.
        shared = spec.start == "random" or (spec.start == "same" and (lam in grid or lam < grid[0]))
        if lam == 0 or shared:
            return None
        return next((value for value in grid if value > lam), None)

    def train_rnca(self, spec: FacesSpec, lam: float) -> Iterator[Training]:
        """Train the fit at `lam`, after the fits it starts from. It is the last one yielded."""
        if (parent := self.parent(spec, lam)) is not None:
            yield from self.train_rnca(spec, parent)
        training = self.rnca(spec, lam)
        assert training is not None
        yield from finish(training)

    def kernel_rnca(self, spec: FacesSpec, lam: float) -> Training:
        """Kernel RNCA at the same fraction of its λmax as `lam` is of RNCA's."""
        problem, space = self._kernel.get(None, lambda: self._kernel_problem(spec.seed))
        fraction = lam / max(self.problem.lam_max(spec.chosen_prior), np.finfo(float).tiny ** 0.25)
        own_lam, count = fraction * problem.lam_max(), self.components(spec)
        key = ("kernel_rnca", own_lam, count, spec.start_key)
        return self._fit(key, space, partial(self._steps, "kernel_rnca", spec, lam=own_lam))

    def job(
        self,
        name: str,
        key: Hashable,
        work: Callable[[], Work],
        needs: str = "",
        *,
        restore: bool = True,
    ) -> Job:
        """The job for this name and settings: cached, restored if `needs` was saved, or new."""
        kept = self._jobs.peek((name, key))
        if kept is not None and kept.failed:
            self._jobs.discard((name, key))

        def begin() -> Job:
            saved = part_of(self.saved, name) if restore else {}
            if saved := {} if needs and needs not in saved else saved:
                check_job(name, saved, self.task)
            return Job(work(), saved or None)

        return self._jobs.get((name, key), begin)

    def score(self, spec: FacesSpec, projection: Projection, scale: float = 1.0) -> Scores:
        return score(spec, self.task, projection.train, projection.test, scale)

    def retrieve(self, training: Training) -> Retrieval:
        """A finished fit's figures on the test samples, which it keeps."""
        if training.retrieval is None:
            [projection] = training.space.project(training.components)
            training.retrieval = retrieval(projection.test, self.task.test.y)
        return training.retrieval

    @cached_property
    def class_direction(self) -> Floats:
        """The unit direction along which the class means differ most, toward the positive class."""
        X, y = self.task.train.X, self.task.train.y
        present = np.unique(y)
        means = np.stack([X[y == code].mean(axis=0) for code in present]) - self.problem.mean
        direction = np.linalg.svd(means, full_matrices=False)[2][0]
        anchor = list(present).index(self.task.positive) if self.task.positive in present else 0
        oriented: Floats = direction if means[anchor] @ direction >= 0 else -direction
        return oriented

    def _fit(
        self, key: tuple[str, float, int, *tuple[Hashable, ...]], space: Space,
        steps: Callable[[], Iterator[Step]], prior: Prior = GAUSSIAN,
    ) -> Training:  # fmt: skip
        method, lam, count = key[:3]
        kept = self._fits.peek(key)
        if kept is not None and kept.failed:
            self._fits.discard(key)

        def begin() -> Training:
            saved = part_of(self.saved, fit_name(method, lam))
            if saved:
                check_fit(method, saved, count, space.train.shape[1])
                return Training.restored(method, lam, space, saved)
            self._check_memory(count, space.train.shape[1], prior)
            return Training(method, lam, space, steps())

        return self._fits.get(key, begin)

    def _steps(self, method: str, spec: FacesSpec, **own: object) -> Iterator[Step]:
        shared = {"n_components": self.components(spec), "solver": spec.solver, "seed": spec.seed}
        params = {**METHODS[method].params, **shared, "start_seed": spec.start_seed, **own}
        return unwatched(_solver_steps(METHODS[method].load().steps(self.data, params)))

    def _check_memory(self, count: int, features: int, prior: Prior) -> None:
        """Check the free memory, once per size: afterwards the grid itself occupies that memory."""
        if (count, features, prior) not in self._memory_checked:
            job = f"Learning {count} components of {features:,} features"
            size = BYTES_PER_WEIGHT if prior.rotation_invariant else BYTES_PER_WEIGHT_BY_FEATURE
            require_memory(size * count * features, job, "Use fewer of either.")
            self._memory_checked.add((count, features, prior))

    def _kernel_problem(self, seed: int) -> tuple[Problem, Space]:
        kernel, features = kernel_features(self.data, {"seed": seed})
        problem = features.problem()
        test = kernel.transform(self.task.test.X)
        train = kernel.features
        signs = np.where(train.max(axis=0) < -train.min(axis=0), -1, 1).astype(np.int8)
        return problem, Space(
            train, test, problem.mean, kernel.transform, kernel.sensitivity, signs
        )


def _prepare(data: TrainingSet, closed: threading.Event) -> Problem:
    def cancel_if_closed(*_: object) -> None:
        if closed.is_set():
            raise Cancelled

    with watching(cancel_if_closed):
        return data.problem()


def _solver_steps(models: Iterator[Model]) -> Iterator[Step]:
    for model in models:
        assert isinstance(model, SolverStep)
        yield model.step


def finish(training: Training) -> Iterator[Training]:
    """Take the remaining steps, and yield after each; at least once."""
    yield training
    while not training.done:
        training.advance()
        yield training


def fit_name(method: str, lam: float) -> str:
    return f"rnca_{float(lam)!r}" if method == "rnca" else method
