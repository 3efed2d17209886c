"""One Spec's work: what is trained in which order, and the snapshot of it so far."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.task import Task
from rnca_gui.engine.study import Results, named
from rnca_gui.methods.steps import MAX_ITER
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.baselines import (
    MOST_SVM_CLASSES,
    as_baseline,
    baseline_jobs,
    suits_svms,
)
from rnca_gui.studies.faces.curves import (
    as_component_curve,
    as_validation,
    component_jobs,
    validation_job,
)
from rnca_gui.studies.faces.fit_cache import FitCache, Job, fit_name
from rnca_gui.studies.faces.presenter import FitPresenter
from rnca_gui.studies.faces.repeats import as_repeats, repeats_job
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, blend, method_title
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.training import Training
from rnca_gui.studies.faces.unseen import NO_DISTANCE


class Run:
    def __init__(
        self, cache: FitCache, spec: FacesSpec, task_for: Callable[[FacesSpec], Task]
    ) -> None:
        self.cache, self.spec = cache, spec
        self._presenter = FitPresenter(cache, spec)
        self._scale = cache.scale(spec)
        self._grid = self._scale.marks
        self._baselines = baseline_jobs(cache, spec)
        validating = spec.validate or spec.lam is None
        self._validation = validation_job(cache, spec) if validating else None
        self._repeats = repeats_job(cache, spec, task_for) if spec.repeats else None

    def train(self) -> Iterator[tuple[int, int]]:
        """Let every unfinished fit take one step in turn. Yields how many of them are done."""
        while waiting := [each for each in self._trainings() if not each.done]:
            for training in waiting:
                checkpoint()
                while not training.advance():
                    checkpoint()
            done = [training.done for training in self._trainings()]
            yield sum(done), max(len(done), len(self._grid) + 2)

    def is_under_way(self) -> bool:
        return any(each.step >= 0 and not each.done for each in self._trainings())

    def score(self) -> None:
        """Bring every score up to date, however long it takes."""
        trainings = [each for each in self._trainings() if each.step >= 0]
        while not all(map(self._presenter.is_scored, trainings)):
            checkpoint()
            self._presenter.refresh(trainings)

    def retrieve(self) -> Iterator[tuple[int, int]]:
        """Score the finished fits on unseen classes. Yields before each how many are scored."""
        trainings = self._trainings() if self.cache.task.unseen else []
        for index, each in enumerate(trainings):
            if each.retrieval is None:
                yield index, len(trainings)
                self.cache.retrieve(each)

    def validate(self) -> Iterator[None]:
        if self._validation is not None:
            yield from self._validation.finish()

    def comparisons(self) -> dict[str, Job]:
        """The jobs that follow the main fits, by what they are doing."""
        built_in = [name for name in self._baselines if name not in self.spec.method]
        # These compare every pair in all the features, which on large data would hold up the rest.
        built_in.sort(key=lambda name: name in ("knn", "rknn"))
        jobs = {f"Scoring {method_title(name)}": self._baselines[name] for name in built_in}
        for name, job in self._by_components().items():
            jobs[f"{method_title(name)} by components"] = job
        if self._repeats is not None:
            jobs["Repeating over seeds"] = self._repeats
        return jobs

    def added_jobs(self) -> dict[str, Job]:
        """Those of the added methods that are unfinished, by title."""
        jobs = ((name, self._baselines[name]) for name in self.spec.method)
        return {method_title(name): job for name, job in jobs if not job.done}

    def snapshot(self) -> FacesSnapshot:
        cache, spec, trainings = self.cache, self.spec, self._trainings()
        self._presenter.refresh(trainings)
        # Each fit is rotated to match the one at the next larger λ.
        shown: dict[float, Fit] = {}
        for lam in (*reversed(self._grid), 0.0):
            shown[lam] = self._show(lam, next(reversed(shown.values()), None))
        nca, grid = shown[0.0], tuple(shown[lam] for lam in self._grid)
        lam_max = cache.problem.lam_max(spec.chosen_prior)
        chosen = self._lam()
        lam = self._grid[len(self._grid) // 2] if chosen is None else chosen
        rnca = blend(nca, grid, lam, lam_max)
        if lam not in shown:
            exact = self._show(lam, rnca)
            rnca = exact if exact.done else replace(rnca, history=exact.history)
        kernel = self._kernel()
        curves = self._by_components().items()
        snapshot = FacesSnapshot(
            spec=spec,
            step=max(0, *(training.step for training in trainings)),
            task=cache.task,
            mean=cache.problem.mean,
            lam_max=lam_max,
            scale=self._scale,
            rca=self._presenter.show(cache.rca(spec), grid[len(grid) // 2]),
            nca=nca,
            grid=grid,
            rnca=rnca,
            kernel=self._presenter.show(kernel, rnca) if kernel else None,
            baselines=tuple(
                as_baseline(m, cache.task, cache.problem.mean, job)
                for m, job in self._baselines.items()
            ),
            validation=as_validation(self._validation) if self._validation else None,
            by_components=tuple(as_component_curve(name, job) for name, job in curves),
            repeats=as_repeats(cache.task, self._repeats) if self._repeats else None,
        )
        failures = tuple(each.failure for each in snapshot.baselines if each.failure)
        return replace(snapshot, notes=(*self._notes(snapshot), *failures), failures=failures)

    def results(self) -> Results:
        """All that is finished, with the checksums of the data that it belongs to."""
        results = {"checksums": checksums(self.cache.task)}
        for training in self._trainings():
            if training.done:
                results |= named(fit_name(training.method, training.lam), training.results())
        jobs = {**self._baselines, "validation": self._validation, "repeats": self._repeats}
        jobs["lam_range"] = self.cache.range_job(self.spec)
        jobs |= {f"{name}_by_components": job for name, job in self._by_components().items()}
        for name, job in jobs.items():
            if job is not None and job.done and "failure" not in job.value:
                results |= named(name, job.value)
        return results

    def _lam(self) -> float | None:
        """The current λ; None while it is being chosen."""
        if self.spec.lam is not None or self._validation is None:
            return self.spec.lam
        validation = as_validation(self._validation)
        return validation.chosen if validation else None

    def _trainings(self) -> list[Training]:
        """The fits that can run now, starting with the one at the current λ."""
        lams = dict.fromkeys(lam for lam in (self._lam(), *self._grid, 0.0) if lam is not None)
        fits = [self.cache.rnca(self.spec, lam) for lam in lams]
        return [
            fit for fit in (*fits, self.cache.rca(self.spec), self._kernel()) if fit is not None
        ]

    def _kernel(self) -> Training | None:
        lam = self._lam()
        wanted = self.spec.kernel_rnca and lam is not None
        return self.cache.kernel_rnca(self.spec, lam or 0.0) if wanted else None

    def _by_components(self) -> dict[str, Job]:
        lam = self._lam()
        wanted = self.spec.by_components and lam is not None
        return component_jobs(self.cache, self.spec, lam or 0.0) if wanted else {}

    def _show(self, lam: float, neighbour: Fit | None) -> Fit:
        training = self.cache.rnca(self.spec, lam)
        return Fit("rnca", lam) if training is None else self._presenter.show(training, neighbour)

    def _notes(self, snapshot: FacesSnapshot) -> tuple[str, ...]:
        notes, spec, task = list(self.cache.task.notes), self.spec, self.cache.task
        if (count := self.cache.components(spec)) < spec.n_components:
            notes.append(f"The data has only {count} features, so {count} components are learned.")
        if spec.n_neighbors >= len(task.train.y):
            notes.append(f"Only {len(task.train.y) - 1} neighbours can vote: there are no more.")
        if task.unseen:
            notes.append(f"The SVMs are left out. {NO_DISTANCE}")
        elif not suits_svms(task):
            notes.append(
                f"The SVMs are left out: with over {MOST_SVM_CLASSES} classes they take too long."
            )
        if snapshot.rnca.collapsed and snapshot.rnca.done:
            limit = f"λmax is {format_number(snapshot.lam_max)} for this data"
            if snapshot.rnca.lam < snapshot.lam_max:
                limit += (
                    f", but under the {spec.chosen_prior.title} prior a fit can collapse sooner"
                )
            notes.append(
                f"At λ = {format_number(snapshot.rnca.lam)} the penalty outweighs the fit, and all "
                f"weights are zero. {limit}."
            )
        if spec.protocol == "others" and spec.test_groups(task) is None:
            notes.append(
                "The test set names no people who could be kept apart, so every other test sample "
                "votes."
            )
        trained = (snapshot.rca, *snapshot.by_lambda, *filter(None, [snapshot.kernel]))
        if stopped := [fit.title for fit in trained if not fit.converged]:
            notes.append(f"Stopped at the step limit of {MAX_ITER}: {', '.join(stopped)}.")
        return tuple(notes)


def checksums(task: Task) -> np.ndarray:
    return np.array([task.train.dataset.checksum, task.test.dataset.checksum])
