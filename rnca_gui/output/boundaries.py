"""A Boundaries result as tables and captions."""

import math

from rnca_gui.learners.registry import method_info
from rnca_gui.output.benchmarks import GUESS_TIP, GUESS_TITLE
from rnca_gui.output.table import Cell, Column, Table, percent_cell
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, MapFit

BAYES_TITLE = "Bayes"
_ERROR_COLUMNS = (
    Column("Method", numeric=False),
    Column("Train", "Error, %", tip="Training points on the wrong side of the boundary."),
    Column(
        "Test",
        "Error, %",
        tip="The error on new points: expected under a known density, else counted.",
    ),
    Column("Length", tip="The boundary's length, in widths of the picture. Ragged is long."),
)


def lambda_table(snapshot: BoundariesSnapshot) -> Table | None:
    if (curve := snapshot.curve) is None:
        return None
    points = zip(curve.lams.tolist(), curve.train.tolist(), curve.test.tolist(), strict=True)
    rows = tuple(
        (Cell(format_number(lam), lam), percent_cell(train), percent_cell(test))
        for lam, train, test in points
    )
    return Table("by_lambda", "RkNN's error against λ", (Column("λ"), *_ERROR_COLUMNS[1:3]), rows)


def error_table(snapshot: BoundariesSnapshot) -> Table:
    """Each method's errors, with the least test error in bold, above the Bayes classifier's."""
    known = [fit.test_error for fit in snapshot.fits.values() if math.isfinite(fit.test_error)]
    best = min(map(_as_shown, known), default=None)
    rows = [
        _row(method_info(key).title, snapshot.fits.get(key), best, method_info(key).about)
        for key in snapshot.spec.methods
    ]
    if snapshot.bayes is not None:
        rows.append(_row(BAYES_TITLE, snapshot.bayes, None))
    elif snapshot.scene.axes is not None:
        guess = Cell(GUESS_TITLE, tip=GUESS_TIP)
        rows.append((guess, *map(percent_cell, snapshot.scene.guessing_errors()), Cell("")))
    caption = snapshot.hint or scoring_words(snapshot)
    return Table("errors", "Errors", _ERROR_COLUMNS, tuple(rows), caption)


def scoring_words(snapshot: BoundariesSnapshot) -> str:
    scene = snapshot.scene
    trained = f"{len(scene.train):,} training points."
    if scene.mixture is not None:
        return (
            f"{trained} Test error is the expected error under the task's density, "
            "which cannot be below the Bayes error."
        )
    if len(scene.test):
        return f"{trained} Test error is counted on {len(scene.test):,} held-out rows."
    return f"{trained} Painted points have no test set."


def _row(title: str, fit: MapFit | None, best: float | None, about: str = "") -> tuple[Cell, ...]:
    if fit is None:
        return (Cell(title), *[percent_cell(math.nan)] * 3)
    faint, length = not fit.final, fit.regions.length
    return (
        Cell(title, tip=f"{about}\n{fit.classifier.description}".strip()),
        percent_cell(fit.train_error, faint=faint),
        percent_cell(fit.test_error, strong=_as_shown(fit.test_error) == best, faint=faint),
        Cell(f"{length:.1f}", length, faint=faint),
    )


def _as_shown(error: float) -> float:
    return round(100 * error, 1)
