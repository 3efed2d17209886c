"""The rows that the learned metrics are measured against. Each is one entry of `BASELINES`."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.data.holdout import subsample
from rnca_gui.data.task import Task
from rnca_gui.methods.rknn.hyperkernel import Hyperkernel
from rnca_gui.methods.rknn.limits import MAX_SAMPLES
from rnca_gui.methods.rknn.problem import PairProblem
from rnca_gui.methods.rknn.solver import rknn_steps
from rnca_gui.methods.shrinkage_lda import shrinkage_lda
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces import svm
from rnca_gui.studies.faces.fit_cache import FitCache, Job, Work
from rnca_gui.studies.faces.scoring import predict_test, vote_of
from rnca_gui.studies.faces.snapshot import Baseline, Scores
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.study import Results

# Above its limit a baseline trains on a seeded subset, and its row says so.
MOST_SVM_SAMPLES = 4000
# An SVM is fitted to each pair of classes, in one call that cannot be cancelled.
MOST_SVM_CLASSES = 200
RKNN_GAP = 1e-2


@dataclass(frozen=True)
class BaselineRecipe:
    work: Callable[[FitCache, FacesSpec], Work]
    # The settings, beside the task, that decide its result.
    key: Callable[[FacesSpec], Hashable]
    wanted: Callable[[FacesSpec, Task], bool] = lambda spec, task: True


def baseline_jobs(cache: FitCache, spec: FacesSpec) -> dict[str, Job]:
    # The soft vote needs a learned scale of distances, which no baseline has.
    spec = spec.replace(vote="hard")

    def job(name: str, recipe: BaselineRecipe) -> Job:
        return cache.job(name, recipe.key(spec), lambda: recipe.work(cache, spec))

    return {
        name: job(name, recipe)
        for name, recipe in BASELINES.items()
        if recipe.wanted(spec, cache.task)
    }


def suits_svms(task: Task) -> bool:
    return len(task.classes) <= MOST_SVM_CLASSES


def as_baseline(method: str, task: Task, job: Job) -> Baseline:
    if not job.value:
        return Baseline(method, None)
    scores = Scores.of(task, job.value["train"], job.value["test"])
    return Baseline(method, scores, str(job.value["detail"]))


def _results(train: Ints, test: Ints, detail: str) -> Results:
    return {"train": train, "test": test, "detail": np.array(detail)}


def _scored(scores: Scores, detail: str) -> Results:
    return _results(scores.train.predicted, scores.test.predicted, detail)


def _plain(cache: FitCache, spec: FacesSpec) -> Work:
    train, test = cache.task.train.X, cache.task.test.X
    yield _scored(cache.score(spec, train, test), f"All {train.shape[1]:,} features, as they are.")


def _pca(cache: FitCache, spec: FacesSpec) -> Work:
    axes = cache.problem.principal_axes(cache.components(spec))
    yield _scored(cache.score_components(spec, axes), f"Leading principal axes: {len(axes)}.")


def _lda(cache: FitCache, spec: FacesSpec) -> Work:
    rows = cache.problem.lda(cache.components(spec))
    yield _scored(cache.score_components(spec, rows), f"Fisher directions: {len(rows)}.")


def _shrinkage_lda(cache: FitCache, spec: FacesSpec) -> Work:
    train = cache.task.train
    rows, shrinkage = shrinkage_lda(train.X, train.y, cache.components(spec), cache.check)
    detail = (
        f"Fisher directions: {len(rows)}. Shrinkage {shrinkage:.2g}, by Ledoit and Wolf's rule."
    )
    yield _scored(cache.score_components(spec, rows), detail)


def _svm(cache: FitCache, spec: FacesSpec, gaussian: bool) -> Work:
    train = cache.task.train
    rows, remark = _subset(train.y, MOST_SVM_SAMPLES, spec.seed)
    groups = None if train.subjects is None else train.subjects[rows]
    model = yield from svm.tune(train.X[rows], train.y[rows], groups, gaussian, spec.seed)
    fitted = yield from model.predict(train.X)
    tested = yield from model.predict(cache.task.test.X)
    yield _results(fitted, tested, f"{model.detail}{remark}")


def _rknn(cache: FitCache, spec: FacesSpec) -> Work:
    task, count = cache.task, len(cache.task.classes)
    rows, remark = _subset(task.train.y, MAX_SAMPLES, spec.seed)
    X, y = task.train.X[rows], task.train.y[rows]
    problem = PairProblem(X, y, Hyperkernel(), cache.check)
    for step in rknn_steps(problem, spec.rknn_lam, tol=RKNN_GAP):  # noqa: B007
        yield None

    def search(reference: Floats, queries: Floats | None, k: int) -> tuple[Floats, Ints]:
        measure = step.measure if reference is X else replace(step.measure, training=reference)
        return measure.nearest(queries, k, cache.check)

    fitted, vote = np.empty_like(task.train.y), vote_of(spec)
    left_out = np.setdiff1d(np.arange(len(fitted)), rows)
    fitted[rows] = vote.predict(X, y, None, count, search=search)
    if len(left_out):
        fitted[left_out] = vote.predict(X, y, task.train.X[left_out], count, search=search)
    tested = predict_test(spec, task, X, y, task.test.X, search)
    detail = f"λ = {format_number(spec.rknn_lam)}, duality gap {step.gap:.2g}.{remark}"
    yield _results(fitted, tested, detail)


def _subset(y: Ints, most: int, seed: int) -> tuple[Ints, str]:
    """At most `most` rows, with the classes in proportion, and the words that say so."""
    remark = f" Trained on {most:,} of the {len(y):,} samples." if len(y) > most else ""
    return subsample(y, most, seed), remark


def _svm_recipe(gaussian: bool) -> BaselineRecipe:
    work = partial(_svm, gaussian=gaussian)
    return BaselineRecipe(work, lambda spec: (), lambda _, task: suits_svms(task))


BASELINES = {
    "knn": BaselineRecipe(_plain, lambda spec: spec.vote_key),
    "pca": BaselineRecipe(_pca, lambda spec: (spec.vote_key, spec.n_components)),
    "lda": BaselineRecipe(_lda, lambda spec: (spec.vote_key, spec.n_components)),
    "shrinkage_lda": BaselineRecipe(
        _shrinkage_lda, lambda spec: (spec.vote_key, spec.n_components)
    ),
    "linear_svm": _svm_recipe(gaussian=False),
    "gaussian_svm": _svm_recipe(gaussian=True),
    "rknn": BaselineRecipe(
        _rknn, lambda spec: (spec.vote_key, spec.rknn_lam), lambda spec, _: spec.rknn
    ),
}
