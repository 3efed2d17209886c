"""The scores so far, and their means."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rnca_gui.data.source import Source
from rnca_gui.engine.codec import Results, read_like, require, unknown
from rnca_gui.engine.study import Snapshot
from rnca_gui.errors import UserError
from rnca_gui.learners.registry import METHODS, is_own, method_info
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.comparing import ALWAYS, ON_REQUEST

Part = Literal["train", "test"]
# The numbers of a saved score, in order. Settings that a method lacks are NaN.
SAVED_ERRORS = ("train", "test", "validation", "gap")
SAVED_SETTINGS = ("k", "γ", "λ", "C")
SYMBOLS = {"relative_gamma": "γ", "lam": "λ", "relative_C": "C"}


def method_title(method: str) -> str:
    title = method_info(method).title
    return f"{title} + kNN" if method in ON_REQUEST else title


def searched_symbols(method: str) -> tuple[str, ...]:
    """The symbols of a method's tuned settings.

    For an added method, its scores show if k is one.
    """
    votes = method in (*ALWAYS, *ON_REQUEST) and method != "svm"
    return (*(SYMBOLS.get(name, name) for name in method_info(method).grid), *"k" * votes)


class UnusableTable(UserError):
    def __init__(self, message: str, source: Source, *, too_large: bool = False) -> None:
        super().__init__(message)
        self.source = source
        self.too_large = too_large


@dataclass(frozen=True)
class SplitScore:
    """One method on one split of one table. Errors are shares of 1."""

    # Identifies the data, the protocol, the method and the split.
    key: str
    method: str
    train: float
    test: float
    # The cross-validation error of the chosen settings.
    validation: float
    # RkNN's duality gap if its solver did not converge; otherwise 0.
    gap: float
    # The chosen settings, keyed by their symbols.
    chosen: Mapping[str, float]
    # The test error with every class counted equally. NaN if it was saved without that.
    balanced_test: float


@dataclass(frozen=True)
class Spread:
    """A mean over splits with their standard deviation; NaN where there are too few."""

    mean: float
    deviation: float
    values: tuple[float, ...]
    complete: bool

    @classmethod
    def of(cls, values: Sequence[float], splits: int) -> "Spread":
        mean = statistics.fmean(values) if values else math.nan
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else math.nan
        return cls(mean, deviation, tuple(values), len(values) == splits)

    def beats(self, other: "Spread") -> bool:
        """Whether this mean is lower after rounding to 0.1 %, as displayed."""
        return round(100 * self.mean, 1) < round(100 * other.mean, 1)


@dataclass(frozen=True)
class TableScores:
    title: str
    source: Source
    label: str
    n_samples: int
    n_features: int
    n_classes: int
    # By method, with one entry for each split; None until it is scored.
    scores: Mapping[str, tuple[SplitScore | None, ...]]

    # For each split, the test error of always guessing the commonest class.
    guesses: tuple[float, ...]
    # Every split is the data's own, so that they have no spread.
    own_split: bool

    def error(self, method: str, part: Literal[Part, "balanced_test"]) -> Spread:
        scores = self.scores[method][: 1 if self.own_split else None]
        return Spread.of([getattr(score, part) for score in scores if score], len(scores))

    @property
    def guessing(self) -> Spread:
        return Spread.of(self.guesses, len(self.guesses))


@dataclass(frozen=True, eq=False, kw_only=True)
class BenchmarksSnapshot(Snapshot[BenchmarksSpec]):
    tables: tuple[TableScores, ...] = ()
    # What is being fitted, in words; empty at the end.
    working: str = ""

    @property
    def scores(self) -> list[SplitScore]:
        rows = (row for table in self.tables for row in table.scores.values())
        return [score for row in rows for score in row if score]

    @property
    def expected(self) -> int:
        return len(self.tables) * len(self.spec.methods) * self.spec.splits

    def symbols(self, method: str) -> tuple[str, ...]:
        scored = (tuple(score.chosen) for score in self.scores if score.method == method)
        return next(scored, searched_symbols(method))

    def overall(self, method: str, part: Literal[Part, "balanced_test"]) -> Spread:
        """The mean over all tables, for each split that all of them have finished."""
        by_split = zip(*(table.scores[method] for table in self.tables), strict=True)
        means = [
            statistics.fmean(getattr(score, part) for score in scores)
            for scores in by_split
            if all(scores)
        ]
        count = 1 if all(table.own_split for table in self.tables) else self.spec.splits
        return Spread.of(means[:count], count)

    @property
    def guessing(self) -> Spread:
        return Spread.of([statistics.fmean(table.guessing.mean for table in self.tables)], 1)

    def wins(self, method: str, rival: str) -> int:
        """On how many tables `method` has the lower mean test error."""
        return sum(
            table.error(method, "test").beats(table.error(rival, "test")) for table in self.tables
        )

    def results(self) -> Results:
        scores = self.scores
        errors = [[getattr(score, name) for name in SAVED_ERRORS] for score in scores]
        symbols = [*dict.fromkeys([*SAVED_SETTINGS, *(name for s in scores for name in s.chosen)])]
        chosen = [[score.chosen.get(name, math.nan) for name in symbols] for score in scores]
        return {
            "keys": np.array([score.key for score in scores], str),
            "methods": np.array([score.method for score in scores], str),
            "errors": np.array(errors, float).reshape(-1, len(SAVED_ERRORS)),
            "settings": np.array(chosen, float).reshape(-1, len(symbols)),
            "symbols": np.array(symbols),
            "balanced": np.array([score.balanced_test for score in scores], float),
        }


def read_scores(results: Results) -> list[SplitScore]:
    """The inverse of `BenchmarksSnapshot.results`. Raises Damaged."""
    symbols = read_like({"symbols": np.empty(0, str)}, results)["symbols"].tolist()
    templates = {
        "keys": np.empty(0, str),
        "methods": np.empty(0, str),
        "errors": unknown(0, len(SAVED_ERRORS)),
        "settings": unknown(0, len(symbols)),
        "balanced": unknown(0),
    }
    columns = (array.tolist() for array in read_like(templates, results).values())
    scores = []
    for key, method, errors, settings, balanced in zip(*columns, strict=True):
        require(method in METHODS or is_own(method))
        saved = dict(zip(symbols, settings, strict=True))
        chosen = {symbol: saved.get(symbol, math.nan) for symbol in searched_symbols(method)}
        if not math.isnan(saved.get("k", math.nan)):
            chosen["k"] = saved["k"]
        require(all(value > 0 for value in chosen.values()))
        require(all(0 <= error <= 1 for error in errors) and not (balanced < 0 or balanced > 1))
        train, test, validation, gap = errors
        scores.append(SplitScore(key, method, train, test, validation, gap, chosen, balanced))
    return scores
