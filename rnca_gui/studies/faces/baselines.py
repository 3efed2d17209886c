"""The methods that the NCA family is measured against, and those that the user adds."""

from collections.abc import Generator, Hashable
from dataclasses import replace
from functools import partial

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.checkpoint import unwatched
from rnca_gui.data.splits import subsample
from rnca_gui.data.task import Task
from rnca_gui.errors import UserError
from rnca_gui.learners.isolation import MethodFailed
from rnca_gui.learners.protocol import (
    Classifier,
    Embedding,
    Model,
    NeighbourModel,
    Params,
    TrainingSet,
)
from rnca_gui.learners.registry import is_allowed, is_own, method_info
from rnca_gui.learners.search import tuned_params
from rnca_gui.methods.retrieval import Retrieval, retrieval
from rnca_gui.methods.rknn import MAX_SAMPLES
from rnca_gui.methods.steps import last
from rnca_gui.studies.faces.fit_cache import FitCache, Job, Work
from rnca_gui.studies.faces.scoring import predict_test, score, vote_of
from rnca_gui.studies.faces.snapshot import Baseline, Fit, Projection, Scores
from rnca_gui.studies.faces.spec import BASELINES, FacesSpec
from rnca_gui.studies.faces.unseen import NO_DISTANCE

SVMS = ("linear_svm", "gaussian_svm")
# Above its limit a baseline trains on a seeded subset, and its row says so.
MOST_SAMPLES = {"linear_svm": 4000, "gaussian_svm": 4000, "rknn": MAX_SAMPLES}
# An SVM is fitted to each pair of classes, in one call that cannot be cancelled.
MOST_SVM_CLASSES = 200
RKNN_GAP = 1e-2
QUERIES_AT_ONCE = 1000
# At most this many of a method's output dimensions are kept for display.
MOST_PICTURED = 64


def suits_svms(task: Task) -> bool:
    return not task.unseen and len(task.classes) <= MOST_SVM_CLASSES


def baseline_jobs(cache: FitCache, spec: FacesSpec) -> dict[str, Job]:
    """Added methods come last, so that a slow one holds up no other."""
    # The soft vote needs a learned scale of distances, which no baseline has.
    spec = spec.replace(vote="hard")
    left_out = ("rknn",) * (not spec.rknn) + SVMS * (not suits_svms(cache.task))
    jobs = {}
    for key in (*(key for key in BASELINES if key not in left_out), *spec.method):
        pictured = key in spec.show or key in spec.method
        own = spec.rknn_lam if key == "rknn" else key != "knn" and spec.n_components
        settings = () if key in SVMS else (spec.vote_key, own, pictured, is_allowed(key))
        work = partial(_work, cache, spec, key, pictured)
        if key in spec.method:
            work = partial(_isolated_work, cache, spec, key, settings)
        # The user's code may have changed since it was saved, so once allowed it is run again.
        restore = not (is_own(key) and is_allowed(key))
        jobs[key] = cache.job(key, settings, work, "filters" * (key in spec.show), restore=restore)
    return jobs


def as_baseline(method: str, task: Task, mean: Floats, job: Job) -> Baseline:
    """Return the same object while the job's value is unchanged, so that views skip redrawing."""
    if job.shown is None or job.shown[0] is not job.value:
        job.shown = job.value, _baseline(method, task, mean, job)
    baseline: Baseline = job.shown[1]
    return baseline


def _baseline(method: str, task: Task, mean: Floats, job: Job) -> Baseline:
    found = job.value
    if "test" not in found:
        return Baseline(method, None, failure=str(found.get("failure", "")))
    scores = Scores.of(task, found["train"], found["test"])
    baseline = Baseline(
        method, scores, str(found["detail"]), retrieval=Retrieval.from_arrays(found)
    )
    linear, has_scatter = "filters" in found, "train_embedding" in found
    if not (linear or has_scatter):
        return baseline
    count = len(found["filters"]) if linear else found["train_embedding"].shape[1]
    projection = Projection(
        found.get("filters", np.zeros((count, len(mean)), np.float32)),
        *(found.get(f"{part}_embedding", np.empty((0, count))) for part in ("train", "test")),
    )
    fit = Fit(method, 0.0, "done", projection, scores, linear=linear, has_scatter=has_scatter)
    return replace(baseline, fit=fit)


def _isolated_work(cache: FitCache, spec: FacesSpec, key: str, settings: Hashable) -> Work:
    try:
        found = yield from cache.isolated.run(
            key, settings, lambda: last(_work(cache, spec, key, True))
        )
    except MethodFailed as failure:
        found = {"failure": np.array(str(failure))}
    yield found


def _work(cache: FitCache, spec: FacesSpec, key: str, pictured: bool) -> Work:
    task, info = cache.task, method_info(key)
    X, y = task.train.X, task.train.y
    rows = subsample(y, MOST_SAMPLES.get(key), spec.seed)
    # These methods' precomputed data is large and not shared, so it is freed when they finish.
    apart = key in MOST_SAMPLES or key in spec.method
    data = TrainingSet(X if len(rows) == len(y) else X[rows], y[rows]) if apart else cache.data
    params: Params = {
        "n_components": cache.components(spec),
        "seed": spec.seed,
        "unseen": task.unseen,
    }
    groups = None if task.train.groups is None else task.train.groups[rows]
    if key == "rknn":
        params = {"lam": spec.rknn_lam, "tol": RKNN_GAP}
    elif key in spec.method:
        params = yield from tuned_params(info, data, params, groups)
    else:
        # A cancel must not end the search, which stays valid when λ changes.
        params = yield from unwatched(tuned_params(info, data, params, groups))
    models = info.load().steps(data, params)
    for model in unwatched(models) if key in SVMS else models:  # noqa: B007
        yield None
    if task.unseen and isinstance(model, Classifier):
        raise UserError(NO_DISTANCE)
    found = yield from _predictions(cache, spec, model, rows, pictured)
    remarks = [model.detail]
    if "tuned" in params:
        remarks.append(
            "Chosen by cross-validation."
            if params["tuned"]
            else "Untuned: too few samples to cross-validate."
        )
    if isinstance(model, Classifier):
        remarks.append("Its training error is on the samples that it was fitted to.")
    if len(rows) < len(y):
        remarks.append(f"Trained on {len(rows):,} of the {len(y):,} samples.")
    yield {**found, "detail": np.array(" ".join(remarks).strip())}


def _predictions(
    cache: FitCache, spec: FacesSpec, model: Model, rows: Ints, pictured: bool
) -> Generator[None, None, dict[str, Array]]:
    task, filters = cache.task, model.filters
    found: dict[str, Array] = {}
    if pictured and filters is not None:
        found["filters"] = filters[:MOST_PICTURED].astype(np.float32)
    if isinstance(model, Classifier):
        for name, X in (("train", task.train.X), ("test", task.test.X)):
            blocks = []
            for start in range(0, len(X), QUERIES_AT_ONCE):
                blocks.append(model.predict(X[start : start + QUERIES_AT_ONCE]))
                yield None
            found[name] = np.concatenate(blocks)
    elif isinstance(model, Embedding):
        if filters is None:
            train, test = model.transform(task.train.X), model.transform(task.test.X)
        else:
            projection = cache.space.project(filters)[0]
            train, test = projection.train, projection.test
        scores = score(spec, task, train, test)
        found |= {"train": scores.train.predicted, "test": scores.test.predicted}
        if task.unseen:
            found |= retrieval(test, task.test.y, None).to_arrays()
        for name, points in {"train": train, "test": test}.items() if pictured else ():
            found[f"{name}_embedding"] = points[:, :MOST_PICTURED].astype(np.float32)
    else:
        assert isinstance(model, NeighbourModel)
        found |= _votes(task, spec, model, rows)
        if task.unseen:
            found |= retrieval(task.test.X, task.test.y, model.dissimilarity).to_arrays()
    return found


def _votes(task: Task, spec: FacesSpec, model: NeighbourModel, rows: Ints) -> dict[str, Array]:
    X, y, count = task.train.X[rows], task.train.y[rows], len(task.classes)

    def search(reference: Floats, queries: Floats | None, k: int) -> tuple[Floats, Ints]:
        return model.kneighbors(queries, k, None if reference is X else reference)

    fitted, vote = np.empty_like(task.train.y), vote_of(spec)
    fitted[rows] = vote.predict(X, y, None, count, search=search)
    if len(left_out := np.setdiff1d(np.arange(len(fitted)), rows)):
        fitted[left_out] = vote.predict(X, y, task.train.X[left_out], count, search=search)
    return {"train": fitted, "test": predict_test(spec, task, X, y, task.test.X, search)}
