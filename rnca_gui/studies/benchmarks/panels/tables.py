"""Benchmarks results as tables and captions."""

import math
from collections.abc import Callable

from rnca_gui.data.labels import listing
from rnca_gui.render.table import Cell, Column, Table, count_cell, percent_cell
from rnca_gui.settings.text import format_number
from rnca_gui.studies.benchmarks.snapshot import (
    BenchmarksSnapshot,
    Part,
    SplitScore,
    Spread,
    method_title,
)
from rnca_gui.studies.comparing import ALWAYS

TRAINING_ERROR = (
    "Training error leaves each row out of its own neighbours; "
    "that of the SVM, or of an added classifier, is on the rows that it was fitted to."
)
SYMBOL_TIPS = {
    "k": "How many neighbours vote.",
    "γ": "The Gaussian kernel's γ, times the total variance of the features. Larger is narrower.",
    "λ": "The weight of the penalty. Larger is smoother.",
    "C": "The SVM's cost of a mistake. Smaller is smoother.",
}
GUESS_TITLE = "Commonest"
GUESS_TIP = "The error of always guessing the commonest class. A method must beat it."
_BLANK = Cell("")


def errors_table(snapshot: BenchmarksSnapshot) -> Table:
    """Mean errors by table. A finished row's lowest test error is strong, if it beats a guess."""
    spec = snapshot.spec
    columns = [
        Column("Table", numeric=False),
        Column("Rows"),
        Column("Features", tip="A text column counts once for each of its 0/1 features."),
        Column("test", GUESS_TITLE, tip=GUESS_TIP),
    ]
    for method in spec.methods:
        title = method_title(method)
        columns += [
            Column("train", title, tip=TRAINING_ERROR),
            Column("test", title, tip="The share of held-out rows that are classified wrongly."),
            Column("±", title, tip="The standard deviation of the test error over the splits."),
        ]
    rows = [
        (
            Cell(table.title, tip=f"{table.title}: {table.n_classes} classes of {table.label}"),
            count_cell(table.n_samples),
            count_cell(table.n_features),
            *_error_cells(table.error, table.guessing, spec.methods),
        )
        for table in snapshot.tables
    ]
    if len(rows) > 1:
        means = _error_cells(snapshot.overall, snapshot.guessing, spec.methods)
        rows.append((Cell("Mean", strong=True), _BLANK, _BLANK, *means))
    caption = f"{protocol(snapshot)} {TRAINING_ERROR} {verdict(snapshot)}".strip()
    return Table("errors", "Errors, %", tuple(columns), tuple(rows), caption)


def splits_table(snapshot: BenchmarksSnapshot) -> Table:
    """What cross-validation chose on each split, and the test error that followed."""
    spec = snapshot.spec
    columns = [Column("Table", numeric=False), Column("Split")]
    symbols = {method: snapshot.symbols(method) for method in spec.methods}
    for method in spec.methods:
        title = method_title(method)
        columns += [Column(name, title, tip=SYMBOL_TIPS.get(name, "")) for name in symbols[method]]
        columns.append(Column("test", title, tip="The test error on this split, in %."))
    rows = []
    for table in snapshot.tables:
        for split in range(len(table.guesses)):
            cells = [Cell(table.title), count_cell(split + 1)]
            for name in spec.methods:
                cells += _split_cells(symbols[name], table.scores[name][split])
            rows.append(tuple(cells))
    caption = f"Chosen by {spec.folds}-fold cross-validation on each training part."
    return Table("splits", "Chosen settings", tuple(columns), tuple(rows), caption)


def protocol(snapshot: BenchmarksSnapshot) -> str:
    spec = snapshot.spec
    shares = f"{100 * (1 - spec.test_share):.0f}/{100 * spec.test_share:.0f}"
    own = [table.title for table in snapshot.tables if table.own_split]
    sentences = ["Balanced errors: every class counts equally."] if spec.balanced else []
    if not own or len(own) < len(snapshot.tables):
        several = f"Mean and standard deviation of {spec.splits} random {shares} splits."
        sentences.append(several if spec.splits > 1 else f"One random {shares} split.")
    if own:
        sentences.append(f"Tested once, on its own test set: {listing(own)}.")
    return " ".join(sentences)


def verdict(snapshot: BenchmarksSnapshot) -> str:
    """The paper's two claims against these results; empty until all are in."""
    if not snapshot.tables or not all(snapshot.overall(key, "test").complete for key in ALWAYS):
        return ""

    def against(rival: str) -> str:
        ours, theirs = (snapshot.overall(name, "test").mean for name in ("rknn", rival))
        points = f"{100 * abs(ours - theirs):.1f}"
        if points == "0.0":
            return "level with"
        return f"{points} points {'below' if ours < theirs else 'above'}"

    sentence = f"RkNN's mean test error is {against('knn')} kNN's and {against('svm')} the SVM's."
    count = len(snapshot.tables)
    if count > 1:
        sentence += f" It beats kNN on {snapshot.wins('rknn', 'knn')} of {count} tables."
    return sentence


def _error_cells(
    error: Callable[[str, Part], Spread], guessing: Spread, methods: tuple[str, ...]
) -> list[Cell]:
    tests = [error(method, "test") for method in methods]
    # An added method may fail, and then never has a score.
    finished = all(
        test.complete or (method not in ALWAYS and not test.values)
        for method, test in zip(methods, tests, strict=True)
    )
    cells = [percent_cell(guessing.mean)]
    for method, test in zip(methods, tests, strict=True):
        best = finished and test.complete and not any(other.beats(test) for other in tests)
        best = best and test.beats(guessing)
        cells += [
            percent_cell(error(method, "train").mean, faint=not test.complete),
            percent_cell(test.mean, strong=best, faint=not test.complete),
            percent_cell(test.deviation, faint=not test.complete),
        ]
    return cells


def _split_cells(symbols: tuple[str, ...], score: SplitScore | None) -> list[Cell]:
    if score is None:
        return [percent_cell(math.nan)] * (len(symbols) + 1)
    tip = f"Cross-validation error: {100 * score.validation:.1f} %"
    values = [score.chosen[symbol] for symbol in symbols]
    return [*(Cell(format_number(v), v, tip=tip) for v in values), percent_cell(score.test)]


def benchmarks_setting(snapshot: BenchmarksSnapshot) -> str:
    spec = snapshot.spec
    share = f"Trained on {100 * (1 - spec.test_share):.0f} % of each table"
    if any(table.own_split for table in snapshot.tables):
        share += " or on its own training set"
    return share + (f", at most {spec.subsample:,} rows" if spec.subsample else "")
