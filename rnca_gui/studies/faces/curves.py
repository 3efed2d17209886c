"""Work that is done on request: choosing λ, and the error by number of components."""

from collections.abc import Generator

import numpy as np

from rnca_gui.errors import UserError
from rnca_gui.methods.nca.orientation import effective_rank
from rnca_gui.methods.nca.validation import candidate_lams, choose_lam, validation_steps
from rnca_gui.studies.faces.fit_cache import FitCache, Job, Work, finish
from rnca_gui.studies.faces.scoring import vote_of
from rnca_gui.studies.faces.snapshot import ComponentCurve, Scores, Validation
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.training import Training

COMPONENT_COUNTS = (1, 2, 4, 8, 16, 32, 64)


def scored_fit(
    cache: FitCache, spec: FacesSpec, method: str, lam: float
) -> Generator[None, None, tuple[Training, Scores]]:
    """Train one method to its end, and score it."""
    if method == "rca":
        steps = finish(cache.rca(spec))
    elif method == "kernel_rnca":
        steps = finish(cache.kernel_rnca(spec, lam))
    else:
        steps = cache.train_rnca(spec, lam if method == "rnca" else 0.0)
    for training in steps:  # noqa: B007
        yield None
    return training, cache.score(
        spec, training.space.project(training.components)[0], training.scale
    )


def validation_job(cache: FitCache, spec: FacesSpec) -> Job:
    def work() -> Work:
        part = cache.task.train
        try:
            for lams, errors in validation_steps(
                part.X, part.y, part.groups, candidate_lams(cache.problem, spec.chosen_prior),
                n_components=cache.components(spec), prior=spec.chosen_prior, solver=spec.solver,
                start_seed=spec.start_seed, grow_below=cache.problem.lam_max(spec.chosen_prior),
                vote=vote_of(spec), unseen=spec.unseen, seed=spec.seed,
            ):  # fmt: skip
                yield {"lams": lams, "errors": errors}
        except ValueError as error:
            raise UserError(f"λ cannot be cross-validated here: {error}") from error

    key = (spec.n_components, spec.chosen_prior, spec.start_key, vote_of(spec))
    return cache.job("validation", key, work)


def as_validation(job: Job) -> Validation | None:
    if not job.value:
        return None
    lams, errors = job.value["lams"], job.value["errors"]
    order, known = np.argsort(lams), np.ma.masked_invalid(errors)
    spread = known.std(axis=1) / np.sqrt(np.maximum(known.count(axis=1) - 1, 1))
    chosen = choose_lam(lams, errors) if job.done else None
    means = known.mean(axis=1).filled(np.nan)
    return Validation(lams[order], means[order], spread.filled(0)[order], chosen)


def component_jobs(cache: FitCache, spec: FacesSpec, lam: float) -> dict[str, Job]:
    counts = np.array([r for r in COMPONENT_COUNTS if r <= cache.task.train.X.shape[1]])
    # The grid values that a fit may start from are the same for every number of components.
    lams = cache.grid(spec) if spec.lam_range == "data" else spec.lams

    def work(method: str) -> Work:
        errors, ranks = np.full((2, len(counts)), np.nan)
        for index, count in enumerate(counts):
            resized = spec.replace(n_components=int(count), lams=lams)
            empty = FitCache(cache.task, cache.data)
            training, scores = yield from scored_fit(empty, resized, method, lam)
            errors[index] = scores.test.balanced_error
            ranks[index] = effective_rank(training.components)
            yield {"components": counts, "errors": errors.copy(), "ranks": ranks.copy()}

    def job(method: str, key: object) -> Job:
        return cache.job(f"{method}_by_components", (spec.vote_key, key), lambda: work(method))

    return {
        "rnca": job("rnca", (lam, spec.chosen_prior, spec.start, spec.solver, lams)),
        "nca": job("nca", spec.start_key),
        "rca": job("rca", spec.rca_solver),
    }


def as_component_curve(method: str, job: Job) -> ComponentCurve:
    empty = np.empty(0)
    return ComponentCurve(
        method, *(job.value.get(key, empty) for key in ("components", "errors", "ranks"))
    )
