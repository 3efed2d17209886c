"""Repeats the study over several seeds, with confidence intervals resampled by subject."""

from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.task import Task
from rnca_gui.engine.analysis import Analysis, Number, entry, report, result_of, unreported
from rnca_gui.engine.codec import Result, Results, require, unknown
from rnca_gui.learners.registry import METHODS, is_allowed, is_own, method_info
from rnca_gui.methods.retrieval import FIGURES, Retrieval
from rnca_gui.render.panel import PanelInfo, Request
from rnca_gui.render.table import Cell, Column, Table, percent_cell
from rnca_gui.studies.faces.notes import EDITED, edited_mark, repeats_test_corrections
from rnca_gui.studies.faces.panels.retrieval import COLUMNS
from rnca_gui.studies.faces.snapshot import FacesSnapshot, method_title
from rnca_gui.studies.faces.spec import BASELINES

if TYPE_CHECKING:
    from rnca_gui.studies.faces.run import FacesRun

KEY = "repeats"
RESAMPLES = 1000
RESAMPLES_AT_ONCE = 100


class Interval(NamedTuple):
    """A mean with its 95 % interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Repeats(Result):
    """Balanced test error over several seeds. The arrays have a row for each of the `methods`."""

    # What the intervals resample: "classes", "subjects" or "samples".
    unit: str
    # How many are done.
    seeds: Ints
    methods: Array
    # Intervals. A difference is the method's error less RNCA's, on the same samples.
    errors: Floats
    differences: Floats
    # On unseen classes: the mean of each figure of retrieval.
    retrieval: Floats | None

    @cached_property
    def error_of(self) -> dict[str, Interval]:
        return self._intervals(self.errors)

    @cached_property
    def difference_of(self) -> dict[str, Interval]:
        return self._intervals(self.differences)

    @property
    def retrieval_of(self) -> dict[str, dict[str, float]]:
        means = () if self.retrieval is None else self.retrieval.tolist()
        rows = zip(self.methods.tolist(), means, strict=False)
        return {method: dict(zip(FIGURES, row, strict=True)) for method, row in rows}

    def _intervals(self, rows: Floats) -> dict[str, Interval]:
        pairs = zip(self.methods.tolist(), rows.tolist(), strict=True)
        return {method: Interval(*row) for method, row in pairs}


@dataclass(frozen=True, eq=False)
class Trial:
    """One seed's test samples, and what each method predicted for them."""

    # The subject of each sample, or its row when there are no subjects.
    units: Ints
    truth: Ints
    predicted: Mapping[str, Ints]
    # The units are whole classes, so a class counts as much as its weight.
    by_class: bool = False


def _start(run: "FacesRun") -> Repeats:
    task, unit, retrieval = run.task, "subjects", None
    if task.unseen:
        unit, retrieval = "classes", unknown(0, len(FIGURES))
    elif task.separable_test_subjects is None:
        unit = "samples"
    return Repeats(unit, np.array(0), np.empty(0, str), unknown(0, 3), unknown(0, 3), retrieval)


def _run(run: "FacesRun", so_far: Repeats) -> Iterator[Repeats | None]:
    spec = run.spec
    trials: list[Trial] = []
    class_numbers: dict[str, int] = {}
    retrieved: list[dict[str, Retrieval]] = []
    for offset in range(spec.repeats):
        report("Repeating over seeds", offset, spec.repeats)
        seed = (spec.seed + offset) % 2**31
        trial, retrievals = yield from unreported(_try_seed(run, seed, class_numbers))
        trials.append(trial)
        retrieved.append(retrievals)
        # An added method that fails under any seed is left out.
        kept = [key for key in trial.predicted if all(key in each.predicted for each in trials)]
        trials = [replace(t, predicted={key: t.predicted[key] for key in kept}) for t in trials]
        errors, differences = bootstrap(trials, spec.seed)
        means = None
        if run.task.unseen:
            figures = [[list(each[key].figures.values()) for key in kept] for each in retrieved]
            means = np.mean(figures, axis=0)
        yield Repeats(so_far.unit, np.array(offset + 1), np.array(kept), errors, differences, means)


def _try_seed(
    run: "FacesRun", seed: int, class_numbers: dict[str, int]
) -> Generator[None, None, tuple[Trial, dict[str, Retrieval]]]:
    with run.beside(run.spec.replace(seed=seed)) as seeded:
        predicted, retrievals = yield from _predict(seeded)
    return _trial(seeded.task, predicted, class_numbers), retrievals


def _predict(
    run: "FacesRun",
) -> Generator[None, None, tuple[dict[str, Ints], dict[str, Retrieval]]]:
    """Every method's test predictions, and its retrieval if the classes are unseen.

    An automatic λ is chosen anew for each seed.
    """
    spec, task = run.spec, run.task
    predicted, retrievals = {}, {}
    if spec.lam is None:
        yield from run.complete("validation")
    methods = ["rca", "nca", "rnca"]
    if spec.kernel_rnca:
        methods.append("kernel_rnca")
    for method in methods:
        training = yield from run.fits.finish(method, run.value or 0.0)
        predicted[method] = training.score(spec, task).test.predicted
        if task.unseen:
            retrievals[method] = training.retrieve(task.test.y)
    for method in (*BASELINES, *spec.method):
        if run.analyses[method].is_wanted(run):
            yield from run.complete(method)
            baseline = run.job(method).value
            if baseline.scores is not None:
                predicted[method] = baseline.scores.test.predicted
                retrievals[method] = baseline.retrieval
    return predicted, retrievals


def _trial(task: Task, predicted: Mapping[str, Ints], class_numbers: dict[str, int]) -> Trial:
    """`class_numbers` gives an unseen class the same number under every seed."""
    y = task.test.y
    if not task.unseen:
        # Without subjects, the bootstrap resamples samples with their copies.
        subjects = task.separable_test_subjects
        units = task.test.dataset.ranks(task.test.rows) if subjects is None else subjects
        return Trial(units, y, predicted)
    numbers = [class_numbers.setdefault(name, len(class_numbers)) for name in task.classes]
    # A lone sample has no match to find.
    kept = np.bincount(y)[y] > 1
    predicted = {method: classes[kept] for method, classes in predicted.items()}
    return Trial(np.array(numbers)[y[kept]], y[kept], predicted, by_class=True)


def bootstrap(trials: Sequence[Trial], seed: int) -> tuple[Floats, Floats]:
    """Each method's (mean, low, high) balanced error, and the same for its difference from RNCA.

    Photos of one person are not independent, and a person is tested under several seeds. So each
    resample gives a subject one random weight in all seeds, and weighs the seeds at random too.
    """
    generator = np.random.default_rng(seed)
    known_units = np.unique(np.concatenate([trial.units for trial in trials]))

    def mean_errors(unit_weights: Floats, seed_weights: Floats) -> Floats:
        checkpoint()
        by_seed = [
            _errors(trial, unit_weights[:, np.searchsorted(known_units, trial.units)])
            for trial in trials
        ]
        shares = seed_weights / seed_weights.sum(axis=1, keepdims=True)
        mixed: Floats = np.einsum("bs,sbm->bm", shares, by_seed)
        return mixed

    shapes = [(RESAMPLES_AT_ONCE, len(known_units)), (RESAMPLES_AT_ONCE, len(trials))]
    mean = mean_errors(np.ones((1, len(known_units))), np.ones((1, len(trials))))
    draws = np.concatenate(
        [
            mean_errors(*(generator.exponential(size=shape) for shape in shapes))
            for _ in range(RESAMPLES // RESAMPLES_AT_ONCE)
        ]
    )

    def summary(centre: Floats, resampled: Floats) -> Floats:
        return np.vstack([centre, np.percentile(resampled, [2.5, 97.5], axis=0)]).T

    rnca = [list(trials[0].predicted).index("rnca")]
    return summary(mean, draws), summary(mean - mean[:, rnca], draws - draws[:, rnca])


def _errors(trial: Trial, weights: Floats) -> Floats:
    """Balanced errors (resamples, methods) under weights (resamples, samples)."""
    wrong = np.stack([guess != trial.truth for guess in trial.predicted.values()], axis=1)
    rates, shares = [], []
    for code in np.unique(trial.truth):
        members = trial.truth == code
        own = weights[:, members]
        rates.append(own @ wrong[members] / own.sum(axis=1, keepdims=True))
        shares.append(own[:, :1] if trial.by_class else np.ones((len(own), 1)))
    balanced: Floats = np.multiply(rates, shares).sum(axis=0) / np.sum(shares, axis=0)
    return balanced


def _settings(run: "FacesRun") -> Hashable:
    spec = run.spec
    methods = spec.kernel_rnca, spec.rknn, spec.method, tuple(map(is_allowed, spec.method))
    return spec.alone().replace(show=()), spec.repeats, methods


def _restore(run: "FacesRun", start: Repeats, saved: Results) -> Repeats:
    found = start.with_arrays(saved)
    methods = found.methods.tolist()
    require(methods and all(key in METHODS or is_own(key) for key in methods))
    return found


def repeats_of(snapshot: FacesSnapshot) -> Repeats | None:
    """None until the first seed is done."""
    found: Repeats | None = snapshot.analyses.get(KEY)
    return found if found is not None and len(found.methods) else None


def table(snapshot: FacesSnapshot) -> Table | None:
    """On unseen classes, the mean figures of retrieval stand beside the errors."""
    found = repeats_of(snapshot)
    if found is None:
        return None

    def cells(interval: Interval, sign: str, strong: bool = False) -> tuple[Cell, Cell]:
        mean, low, high = (100 * value for value in interval)
        span = Cell(f"{low:{sign}.1f} to {high:{sign}.1f}")
        return Cell(f"{mean:{sign}.1f}", mean, strong=strong), span

    rows, retrieval = [], found.retrieval_of
    for method, interval in found.error_of.items():
        gap = found.difference_of[method]
        against = (Cell(""),) * 2 if method == "rnca" else cells(gap, "+", gap.low * gap.high > 0)
        figures = map(percent_cell, retrieval.get(method, {}).values())
        rows.append((Cell(method_title(method)), *cells(interval, ""), *against, *figures))
    columns = [Column("Method", numeric=False)]
    spec, task = snapshot.spec, snapshot.task
    mark = EDITED if repeats_test_corrections(spec, task) else edited_mark(task)
    for group in (f"Test error{mark}, %", "Difference from RNCA"):
        columns += [Column("Mean", group), Column("95 %", group)]
    if retrieval:
        columns += [replace(column, group="Mean over seeds") for column in COLUMNS.values()]
    caption = (
        f"Seeds: {found.seeds}. The intervals resample {found.unit} and seeds; a difference "
        "whose interval excludes zero is bold."
    )
    return Table(KEY, "Over seeds", tuple(columns), tuple(rows), caption)


def _json(snapshot: FacesSnapshot) -> dict[str, Any]:
    found = repeats_of(snapshot)
    if found is None:
        return {KEY: None}

    def by_name(intervals: Mapping[str, Interval]) -> dict[str, Any]:
        return {method_info(key).name: each._asdict() for key, each in intervals.items()}

    plain = {
        "seeds": int(found.seeds),
        "errors": by_name(found.error_of),
        "differences": by_name(found.difference_of),
        "unit": found.unit,
        "retrieval": {method_info(key).name: each for key, each in found.retrieval_of.items()},
    }
    return {KEY: plain}


REPEATS = Analysis(
    KEY,
    "Repeating over seeds",
    _start,
    _run,
    setting="repeats",
    depends_on=_settings,
    panels=(
        PanelInfo(
            KEY,
            "Errors over seeds",
            "Mean errors, with intervals.",
            table=table,
            place="tables",
            tab="Over seeds",
            request=Request("Is the difference real?", "Repeat over 10 seeds", KEY, 10),
        ),
    ),
    numbers={
        f"{method}.{name}.{end}": Number("percent", result_of(KEY), part, entry(method), end)
        for method in METHODS
        for name, part in (("repeats", "error_of"), ("gap", "difference_of"))
        for end in Interval._fields
    },
    to_json=_json,
    restore=_restore,
)
