"""The numbers that a lesson may name, and how each is read from a snapshot."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any, Literal, cast

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.engine.study import Snapshot
from rnca_gui.files.lesson import measures
from rnca_gui.learners.registry import METHODS
from rnca_gui.settings import settings_of, types_of
from rnca_gui.settings.text import format_number, without_none
from rnca_gui.studies.bias_variance import BiasVariance, Decomposition
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.comparing import ON_REQUEST
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit

Unit = Literal["percent", "count", "number", "decimal"]
# None: the snapshot does not hold this, or not yet.
Reader = Callable[[Any], Any]
PARTS = ("train", "test")


@dataclass(frozen=True)
class Value:
    unit: Unit
    # Each takes what the one before it found, beginning with the snapshot.
    readers: tuple[Reader, ...]

    def read(self, snapshot: Snapshot[Any]) -> float:
        """NaN where there is no such number."""
        found: Any = snapshot
        for reader in self.readers:
            if (found := reader(found)) is None:
                return math.nan
        return float(found)

    def format(self, number: float) -> str:
        if self.unit == "percent":
            return f"{100 * number:.1f}".removesuffix(".0") + "\N{NO-BREAK SPACE}%"
        if self.unit == "count":
            return f"{number:,.0f}"
        return f"{number:.2f}" if self.unit == "decimal" else format_number(number)


@cache
def values_of(workspace: str) -> Mapping[str, Value]:
    """By name: a workspace's numeric settings, and its results."""
    spec_type = KINDS[workspace].spec_type
    found = {}
    for name, declared in settings_of(spec_type).items():
        if (kind := without_none(types_of(spec_type)[name])[0]) in (int, float):
            unit: Unit = "percent" if declared.percent else "count" if kind is int else "number"
            found[name] = _value(unit, f"spec.{name}")
    results = {"faces": _faces, "boundaries": _boundaries, "benchmarks": _benchmarks}[workspace]
    return found | results()


def _value(unit: Unit, *path: str | Reader) -> Value:
    return Value(unit, tuple(attrgetter(part) if isinstance(part, str) else part for part in path))


def _entry(key: str) -> Reader:
    return lambda mapping: mapping.get(key)


def _faces() -> dict[str, Value]:
    found = {
        "lam": _value("number", "rnca.lam"),
        "lam_max": _value("number", "lam_max"),
        "n_features": _value("count", "mean", len),
        "n_weights": _value("count", "rnca.projection", "filters.size"),
        "validation.lam": _value("number", "validation", "chosen"),
        "validation.error": _value("percent", "validation", lambda found: found.errors.min()),
        "validation.here": _value("percent", _validation_error),
        "n_warnings": _value("count", "warnings", len),
    }
    for method in ("rca", "nca", "rnca"):
        for count in (2**power for power in range(7)):
            found[f"{method}.components_{count}"] = _value("percent", _with_rows(method, count))
    for part in PARTS:
        found[f"n_{part}"] = _value("count", f"task.{part}.y", len)
        found[f"n_{part}_people"] = _value("count", f"task.{part}.subjects", np.unique, len)
        found[f"n_{part}_fewest"] = _value("count", f"task.{part}", measures.fewest_people)
    for method in METHODS:
        for part in PARTS:
            found[f"{method}.{part}"] = _value("percent", _scores(method), f"{part}.balanced_error")
        for end in ("mean", "low", "high"):
            for name, field in (("repeats", "errors"), ("gap", "differences")):
                path = ("repeats", field, _entry(method), end)
                found[f"{method}.{name}.{end}"] = _value("percent", *path)
    fits: dict[str, Callable[[FacesSnapshot], Fit]] = {
        "nca": attrgetter("nca"),
        "rnca": attrgetter("rnca"),
        "weakest": lambda snapshot: snapshot.grid[0],
        "strongest": lambda snapshot: snapshot.grid[-1],
        "best": lambda snapshot: min(snapshot.grid, key=lambda fit: fit.error("test")),
    }
    for name, fit in fits.items():
        found |= {f"{name}.{key}": value for key, value in _fit_values(fit).items()}
    return found


def _validation_error(snapshot: FacesSnapshot) -> float | None:
    """At the validated λ that is nearest to the one in use, on a log scale."""
    if (found := snapshot.validation) is None:
        return None
    logs = np.log(np.maximum([snapshot.rnca.lam, *found.lams], 1e-30))
    return float(found.errors[np.abs(logs[1:] - logs[0]).argmin()])


def _with_rows(method: str, count: int) -> Reader:
    def read(snapshot: FacesSnapshot) -> object:
        curves = (each for each in snapshot.by_components if each.method == method)
        errors = (zip(each.components, each.errors, strict=True) for each in curves)
        return dict(next(errors, ())).get(count)

    return read


def _scores(method: str) -> Reader:
    def read(snapshot: FacesSnapshot) -> object:
        scores = {fit.method: fit.scores for fit in snapshot.compared}
        return (scores | {each.method: each.scores for each in snapshot.baselines}).get(method)

    return read


def _fit_values(fit: Callable[[FacesSnapshot], Fit]) -> dict[str, Value]:
    def of_filters(measure: Callable[[Any, FacesSnapshot], float]) -> Reader:
        def read(snapshot: FacesSnapshot) -> float | None:
            projection = fit(snapshot).projection
            return None if projection is None else measure(projection.filters, snapshot)

        return read

    def own_class(snapshot: FacesSnapshot) -> float | None:
        history = fit(snapshot).history
        return history[-1, 0] / len(snapshot.task.train.y) if len(history) else None

    filters = (fit, "projection", "filters")
    return {
        "lam": _value("number", fit, "lam"),
        **{part: _value("percent", fit, "scores", f"{part}.balanced_error") for part in PARTS},
        "norm": _value("number", *filters, np.linalg.norm),
        "zeros": _value("percent", *filters, lambda weights: np.mean(weights == 0)),
        "pixels": _value("count", *filters, lambda weights: weights.any(axis=0).sum()),
        "leading": _value("percent", *filters, measures.leading_share),
        "own_class": _value("percent", own_class),
        "neighbours": _value("count", fit, "projection", "train", measures.effective_neighbours),
        "cosine": _value(
            "decimal", of_filters(lambda a, s: measures.class_mean_cosine(a, s.task.train))
        ),
        "smoothness": _value(
            "decimal", of_filters(lambda a, s: measures.smoothness(a, s.image_shape))
        ),
    }


def _boundaries() -> dict[str, Value]:
    found = {
        "n_neighbors": _value("count", "spec.neighbours"),
        "width": _value("number", "spec.kernel_width"),
        "size": _value("count", "scene.train", len),
        "n_pairs": _value("count", "scene.train", lambda train: len(train) ** 2),
        "learned.overlap": _value("percent", "learned", "overlap"),
        "euclidean.overlap": _value("percent", "euclidean", "overlap"),
    }
    for method in (*METHODS, "bayes"):
        fit = ("bayes",) if method == "bayes" else ("fits", _entry(method))
        for part in PARTS:
            found[f"{method}.{part}"] = _value("percent", *fit, f"{part}_error")
        found[f"{method}.length"] = _value("number", *fit, lambda f: round(f.regions.length, 1))
    for method in ON_REQUEST:
        embedding = ("fits", _entry(method), "warp", lambda warp: warp.scale * warp.points)
        found[f"{method}.neighbours"] = _value("count", *embedding, measures.effective_neighbours)
    for name, curve, unit in (("best", "curve", "number"), ("best_step", "by_step", "count")):
        found[f"{name}.at"] = _value(cast(Unit, unit), curve, lambda c: _lowest(c.test, c.lams))
        found[f"{name}.test"] = _value("percent", curve, lambda c: _lowest(c.test, c.test))
    return found | _resampled() | _learning()


def _lowest(errors: Floats, values: Sequence[float] | Floats) -> float | None:
    """The value at which the error is lowest."""
    return None if np.isnan(errors).all() else float(values[int(np.nanargmin(errors))])


def _resampled() -> dict[str, Value]:
    def here(snapshot: BoundariesSnapshot) -> Decomposition | None:
        if (found := snapshot.bias_variance) is None:
            return None
        distances = np.abs(np.log(np.divide(found.values, snapshot.spec.slid_value)))
        return found.parts[distances.argmin()]

    def lowest(values: Callable[[BiasVariance], Sequence[float] | Floats]) -> Reader:
        return lambda found: _lowest(found.of("error"), values(found))

    parts = ("bias", "variance", "noise", "error")
    return {f"resampled.{part}": _value("percent", here, part) for part in parts} | {
        "resampled.lowest": _value("percent", "bias_variance", lowest(lambda b: b.of("error"))),
        "resampled.lowest_at": _value("number", "bias_variance", lowest(attrgetter("values"))),
    }


def _learning() -> dict[str, Value]:
    found = {}
    sizes = {"few": 1, "some": -3, "many": -1}
    for size, column in sizes.items():
        found[f"learning.{size}"] = _value("count", "learning", "sizes", _item(column))
    for row, strength in enumerate(("low", "middle", "high")):
        found[f"learning.{strength}"] = _value("number", "learning", "values", _item(row))
        for size, column in sizes.items():
            for part in PARTS:
                path = ("learning", part, _item(row), _item(column))
                found[f"learning.{strength}.{size}.{part}"] = _value("percent", *path)
    return found


def _item(index: int) -> Reader:
    return lambda items: items[index] if -len(items) <= index < len(items) else None


def _benchmarks() -> dict[str, Value]:
    def mean(method: str, part: str) -> Reader:
        return lambda s: s.overall(method, part).mean if method in s.spec.methods else None

    errors = {
        f"{method}.{part}": _value("percent", mean(method, part))
        for method in METHODS
        for part in PARTS
    }
    return {"n_tables": _value("count", "tables", len), **errors}
