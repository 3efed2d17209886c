"""Repeats the study over several seeds, with confidence intervals resampled by subject."""

from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.task import Task
from rnca_gui.learners.registry import is_allowed
from rnca_gui.methods.retrieval import FIGURES, Retrieval
from rnca_gui.studies.faces.baselines import baseline_jobs
from rnca_gui.studies.faces.curves import as_validation, scored_fit, validation_job
from rnca_gui.studies.faces.fit_cache import FitCache, Job, Work
from rnca_gui.studies.faces.snapshot import Interval, Repeats
from rnca_gui.studies.faces.spec import FacesSpec

RESAMPLES = 1000
RESAMPLES_AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class Outcome:
    """One seed's test samples, and what each method predicted for them."""

    # The subject of each sample, or its row when there are no subjects.
    units: Ints
    truth: Ints
    predicted: Mapping[str, Ints]
    # The units are whole classes, so a class counts as much as its weight.
    by_class: bool = False


def repeats_job(cache: FitCache, spec: FacesSpec, task_for: Callable[[FacesSpec], Task]) -> Job:
    def work() -> Work:
        outcomes: list[Outcome] = []
        class_numbers: dict[str, int] = {}
        figures = defaultdict[str, list[list[float]]](list)
        for offset in range(spec.repeats):
            seeded = spec.replace(seed=(spec.seed + offset) % 2**31)
            task = task_for(seeded) if offset else cache.task
            predicted: dict[str, Ints] = {}
            with closing(FitCache(task)) if offset else nullcontext(cache) as trial:
                retrieved = yield from _predict(trial, seeded, predicted)
            for key, found in retrieved.items():
                figures[key].append(list(found.figures.values()))
            if task.unseen:
                outcomes.append(_unseen_outcome(task, predicted, class_numbers))
            else:
                outcomes.append(Outcome(_units(task), task.test.y, predicted))
            # An added method that fails under any seed is left out.
            kept = [key for key in predicted if all(key in each.predicted for each in outcomes)]
            outcomes = [
                replace(each, predicted={key: each.predicted[key] for key in kept})
                for each in outcomes
            ]
            errors, differences = bootstrap(outcomes, spec.seed)
            means = [np.mean(figures[key], axis=0) for key in kept if key in figures]
            yield {
                **({"retrieval": np.array(means)} if means else {}),
                "seeds": np.array(len(outcomes)),
                "methods": np.array(kept),
                "errors": errors,
                "differences": differences,
            }

    settings = spec.alone().replace(
        show=(), repeats=spec.repeats, kernel_rnca=spec.kernel_rnca, rknn=spec.rknn,
        method=spec.method,
    )  # fmt: skip
    return cache.job("repeats", (settings, tuple(map(is_allowed, spec.method))), work)


def as_repeats(task: Task, job: Job) -> Repeats | None:
    if not job.value:
        return None

    def intervals(key: str) -> dict[str, Interval]:
        rows = zip(job.value["methods"].tolist(), job.value[key].tolist(), strict=True)
        return {method: Interval(*row) for method, row in rows}

    means = zip(job.value["methods"].tolist(), job.value.get("retrieval", ()), strict=False)
    unit: Literal["samples", "subjects"]
    unit = "samples" if task.separable_test_subjects is None else "subjects"
    return Repeats(
        int(job.value["seeds"]),
        intervals("errors"),
        intervals("differences"),
        "classes" if task.unseen else unit,
        {method: dict(zip(FIGURES, row.tolist(), strict=True)) for method, row in means},
    )


def _unseen_outcome(task: Task, predicted: Mapping[str, Ints], numbers: dict[str, int]) -> Outcome:
    """Without lone samples. `numbers` gives a class the same number under every seed."""
    y = task.test.y
    units = np.array([numbers.setdefault(name, len(numbers)) for name in task.classes])[y]
    kept = np.bincount(y)[y] > 1
    return Outcome(units[kept], y[kept], {k: v[kept] for k, v in predicted.items()}, by_class=True)


def _units(task: Task) -> Ints:
    """What the bootstrap resamples: subjects, or else samples with their copies."""
    subjects = task.separable_test_subjects
    return task.test.dataset.ranks(task.test.rows) if subjects is None else subjects


def bootstrap(outcomes: Sequence[Outcome], seed: int) -> tuple[Floats, Floats]:
    """Each method's (mean, low, high) balanced error, and the same for its difference from RNCA.

    Photos of one person are not independent, and a person is tested under several seeds. So each
    resample gives a subject one random weight in all seeds, and weighs the seeds at random too.
    """
    generator = np.random.default_rng(seed)
    known_units = np.unique(np.concatenate([outcome.units for outcome in outcomes]))

    def mean_errors(unit_weights: Floats, seed_weights: Floats) -> Floats:
        checkpoint()
        by_seed = [
            _errors(outcome, unit_weights[:, np.searchsorted(known_units, outcome.units)])
            for outcome in outcomes
        ]
        shares = seed_weights / seed_weights.sum(axis=1, keepdims=True)
        mixed: Floats = np.einsum("bs,sbm->bm", shares, by_seed)
        return mixed

    shapes = [(RESAMPLES_AT_ONCE, len(known_units)), (RESAMPLES_AT_ONCE, len(outcomes))]
    mean = mean_errors(np.ones((1, len(known_units))), np.ones((1, len(outcomes))))
    draws = np.concatenate(
        [
            mean_errors(*(generator.exponential(size=shape) for shape in shapes))
            for _ in range(RESAMPLES // RESAMPLES_AT_ONCE)
        ]
    )

    def summary(centre: Floats, resampled: Floats) -> Floats:
        return np.vstack([centre, np.percentile(resampled, [2.5, 97.5], axis=0)]).T

    rnca = [list(outcomes[0].predicted).index("rnca")]
    return summary(mean, draws), summary(mean - mean[:, rnca], draws - draws[:, rnca])


def _errors(outcome: Outcome, weights: Floats) -> Floats:
    """Balanced errors (resamples, methods) under weights (resamples, samples)."""
    wrong = np.stack([guess != outcome.truth for guess in outcome.predicted.values()], axis=1)
    rates, shares = [], []
    for code in np.unique(outcome.truth):
        members = outcome.truth == code
        own = weights[:, members]
        rates.append(own @ wrong[members] / own.sum(axis=1, keepdims=True))
        shares.append(own[:, :1] if outcome.by_class else np.ones((len(own), 1)))
    balanced: Floats = np.multiply(rates, shares).sum(axis=0) / np.sum(shares, axis=0)
    return balanced


def _predict(
    cache: FitCache, spec: FacesSpec, predicted: dict[str, Ints]
) -> Generator[None, None, dict[str, Retrieval]]:
    """Fill in every method's test predictions, and return its retrieval if the classes are unseen.

    An automatic λ is chosen anew for each seed.
    """
    lam, retrieved = spec.lam, {}
    if lam is None:
        choosing = validation_job(cache, spec)
        yield from choosing.finish()
        validation = as_validation(choosing)
        assert validation is not None and validation.chosen is not None
        lam = validation.chosen
    for method in ("rca", "nca", "rnca") + ("kernel_rnca",) * spec.kernel_rnca:
        training, scores = yield from scored_fit(cache, spec, method, lam)
        predicted[method] = scores.test.predicted
        if cache.task.unseen:
            retrieved[method] = cache.retrieve(training)
    for method, job in baseline_jobs(cache, spec).items():
        yield from job.finish()
        if "test" in job.value:
            predicted[method] = job.value["test"]
        if found := Retrieval.from_arrays(job.value):
            retrieved[method] = found
    return retrieved
