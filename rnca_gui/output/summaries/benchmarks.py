"""A Benchmarks result as JSON values."""

from collections.abc import Callable
from typing import Any

from rnca_gui.learners.registry import method_info
from rnca_gui.studies.benchmarks.snapshot import (
    BenchmarksSnapshot,
    Part,
    SplitScore,
    Spread,
)


def summary(snapshot: BenchmarksSnapshot) -> dict[str, Any]:
    methods = snapshot.spec.methods
    return {
        "tables": [
            {
                "name": table.title,
                "label": table.label,
                "n_samples": table.n_samples,
                "n_features": table.n_features,
                "n_classes": table.n_classes,
                "methods": {
                    method_info(method).name: {
                        **_plain_errors(table.error, method),
                        "splits": [score and _plain_score(score) for score in table.scores[method]],
                    }
                    for method in methods
                },
            }
            for table in snapshot.tables
        ],
        "mean": {
            method_info(method).name: _plain_errors(snapshot.overall, method) for method in methods
        },
    }


def _plain_errors(error: Callable[[str, Part], Spread], method: str) -> dict[str, float]:
    train, test = error(method, "train"), error(method, "test")
    return {
        "train_error": train.mean,
        "train_std": train.deviation,
        "test_error": test.mean,
        "test_std": test.deviation,
    }


def _plain_score(score: SplitScore) -> dict[str, Any]:
    names = {"k": "n_neighbors", "γ": "gamma", "λ": "lam"}
    return {
        "train_error": score.train,
        "test_error": score.test,
        "validation_error": score.validation,
        "settings": {
            names.get(symbol, symbol): int(value) if symbol == "k" else value
            for symbol, value in score.chosen.items()
        },
    }
