"""What the panels of Benchmarks show."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from rnca_gui.data.labels import listing
from rnca_gui.intervals import UNKNOWN, Interval, winner
from rnca_gui.learners.registry import method_info
from rnca_gui.render.plot import (
    BACKGROUND,
    TEXT,
    Axis,
    Layer,
    LineLayer,
    MarkLayer,
    Plot2D,
    RegionLayer,
    TextLayer,
    percent_axis,
)
from rnca_gui.render.style import LegendEntry, Marker
from rnca_gui.render.table import (
    BALANCED_ERRORS,
    BOLD,
    PLAIN_ERRORS,
    Cell,
    Column,
    Table,
    count_cell,
    difference_words,
    interval_cell,
    interval_column,
    percent_cell,
)
from rnca_gui.render.view import View
from rnca_gui.settings.text import format_number
from rnca_gui.studies.benchmarks.snapshot import (
    GUESS,
    BenchmarksSnapshot,
    Part,
    SplitScore,
    Spread,
    TableScores,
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
INTERVAL_TIP = (
    "The 95 % interval of the test error. It allows for splits sharing their rows, and for the "
    "rows of one subject, or copies, being alike."
)
SUBSAMPLE_MARK = "*"
_BLANK = Cell("")


def errors_table(snapshot: BenchmarksSnapshot) -> Table:
    """Mean errors by table. A test error is strong if it beats every other, and a guess."""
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
            interval_column(title, INTERVAL_TIP),
        ]
    columns += _subsample_columns(snapshot)
    rows = [
        (
            Cell(table.title, tip=f"{table.title}: {table.n_classes} classes of {table.label}"),
            count_cell(table.n_samples),
            count_cell(table.n_features),
            *_error_cells(table, table.error, spec.methods),
            *_subsample_cells(snapshot, table),
        )
        for table in snapshot.tables
    ]
    totals = int(len(rows) > 1)
    if totals:
        means = _error_cells(snapshot, snapshot.overall, spec.methods)
        blanks = [_BLANK] * len(snapshot.subsamples)
        rows.append((Cell("Mean", strong=True), _BLANK, _BLANK, *means, *blanks))
    caption = f"{protocol(snapshot)} {TRAINING_ERROR} {BOLD} {verdict(snapshot)}".strip()
    return Table("errors", "Errors, %", tuple(columns), tuple(rows), caption, totals)


def splits_table(snapshot: BenchmarksSnapshot) -> Table:
    """What cross-validation chose on each split, and the test error that followed."""
    spec = snapshot.spec
    columns = [Column("Table", numeric=False), Column("Split")]
    symbols = {method: snapshot.symbols(method) for method in spec.methods}
    for method in spec.methods:
        title = method_title(method)
        columns += [Column(name, title, tip=SYMBOL_TIPS.get(name, "")) for name in symbols[method]]
        columns.append(Column("test", title, tip="The test error on this split, in %."))
    columns += _subsample_columns(snapshot)
    rows = []
    for table in snapshot.tables:
        for split in range(len(table.tests[GUESS])):
            cells = [Cell(table.title), count_cell(split + 1)]
            for name in spec.methods:
                *chosen, test = _split_cells(symbols[name], table.scores[name][split])
                cells += [*chosen, _marked(test, name in table.subsamples)]
            rows.append((*cells, *_subsample_cells(snapshot, table)))
    caption = f"Chosen by {spec.folds}-fold cross-validation on each training part."
    caption += f" {error_words(snapshot)}"
    return Table("splits", "Chosen settings", tuple(columns), tuple(rows), caption)


def error_words(snapshot: BenchmarksSnapshot) -> str:
    """Which errors they are, and what the mark beside some of them means."""
    words = BALANCED_ERRORS if snapshot.spec.balanced else PLAIN_ERRORS
    if snapshot.subsamples:
        words += f" {SUBSAMPLE_MARK} Trained on a subsample: {_subsample_sizes(snapshot)}."
    return words


def _subsample_sizes(snapshot: BenchmarksSnapshot) -> str:
    sizes = snapshot.subsamples.items()
    return ", ".join(f"{method_title(method)} on {rows:,} rows" for method, rows in sizes)


def _subsample_columns(snapshot: BenchmarksSnapshot) -> list[Column]:
    """A spreadsheet keeps these, where it drops the marks."""
    tip = "The training rows that this method was limited to."
    return [Column(method_title(method), "Subsample", tip=tip) for method in snapshot.subsamples]


def _subsample_cells(snapshot: BenchmarksSnapshot, table: TableScores) -> list[Cell]:
    sizes = map(table.subsamples.get, snapshot.subsamples)
    return [count_cell(rows) if rows else _BLANK for rows in sizes]


def _marked(cell: Cell, subsampled: bool) -> Cell:
    if not subsampled or cell.value is None:
        return cell
    return replace(cell, text=cell.text + SUBSAMPLE_MARK)


def protocol(snapshot: BenchmarksSnapshot) -> str:
    spec = snapshot.spec
    shares = f"{100 * (1 - spec.test_share):.0f}/{100 * spec.test_share:.0f}"
    own = [table.title for table in snapshot.tables if table.own_split]
    sentences = []
    if not own or len(own) < len(snapshot.tables):
        finished = len(snapshot.scores) == snapshot.expected
        count = spec.splits if finished else f"up to {spec.splits}"
        several = f"Mean and 95 % interval of {count} random {shares} splits."
        sentences.append(several if spec.splits > 1 else f"One random {shares} split.")
    if own:
        sentences.append(f"Tested once, on its own test set: {listing(own)}.")
    return " ".join([*sentences, error_words(snapshot)])


def verdict(snapshot: BenchmarksSnapshot) -> str:
    """The paper's two claims against these results; empty until all are in."""
    if not snapshot.tables or not all(snapshot.overall(key, "test").complete for key in ALWAYS):
        return ""

    knn, svm = (
        difference_words(snapshot.gap("rknn", key), name)
        for key, name in (("knn", "kNN's"), ("svm", "the SVM's"))
    )
    sentence, count = f"RkNN's mean test error is {knn} It is {svm}", len(snapshot.tables)
    if count > 1:
        won, lost = snapshot.wins("rknn", "knn"), snapshot.wins("knn", "rknn")
        sentence += (
            f" By a paired test it beats kNN on {won} of {count} tables, and loses on {lost}."
        )
    if "rknn" in snapshot.subsamples:
        sentence += " RkNN had fewer rows to learn from."
    return sentence


def _error_cells(
    scored: TableScores | BenchmarksSnapshot,
    error: Callable[[str, Part], Spread],
    methods: tuple[str, ...],
) -> list[Cell]:
    tests = {method: error(method, "test") for method in methods}
    # An added method may fail, and then never has a score.
    means = {key: test.mean for key, test in tests.items() if test.values or key in ALWAYS}
    guessing = scored.interval(GUESS).mean
    best = winner({**means, GUESS: guessing}, scored.gap)
    cells = [percent_cell(guessing)]
    for method, test in tests.items():
        faint = not test.complete
        tip = "" if method == "knn" else difference_words(scored.gap(method, "knn"), "kNN")
        tested = replace(percent_cell(test.mean, strong=method == best, faint=faint), tip=tip)
        cells += [
            percent_cell(error(method, "train").mean, faint=faint),
            _marked(tested, method in scored.subsamples),
            interval_cell(scored.interval(method), faint=faint),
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
    if spec.subsample:
        share += f", at most {spec.subsample:,} rows"
    if snapshot.subsamples:
        share += f"; {_subsample_sizes(snapshot)} at most"
    return share


# Of a group's width.
FILLED_SHARE = 0.78
# One table alone would have very wide bars.
FEWEST_GROUPS = 2.2
UNFINISHED_OPACITY = 0.4
# Of the axis's height: the room beneath the bars, where their values stand clear of the whiskers.
VALUES_SHARE = 0.08


def error_bars(part: Part, snapshot: BenchmarksSnapshot, _: View) -> Plot2D:
    """The training and the test error share a scale."""
    tables, methods = snapshot.tables, snapshot.spec.methods
    errors = [0.0]
    for table, method in product(tables, methods):
        errors += table.error(method, "train").values + table.error(method, "test").values
        errors.append(table.interval(method).high)
    kind = "Balanced" if snapshot.spec.balanced else "Plain"
    name = f"{kind} {'test' if part == 'test' else 'training'} error"
    percents = percent_axis(name, 100 * float(np.nanmax(errors)))
    top = percents.ticks[-1][0]
    width, layers, tips = FILLED_SHARE / len(methods), list[Layer](), []
    for group, table in enumerate(tables):
        for number, method in enumerate(methods):
            x, error = group + (number + 0.5) * width - FILLED_SHARE / 2, table.error(method, part)
            interval = table.interval(method) if part == "test" else UNKNOWN
            words = f"{method_title(method)} on {table.title}: {_words(error, interval)}."
            tips.append(((x - width / 2, 0, x + width / 2, top), words))
            if error.values:
                mark = SUBSAMPLE_MARK if method in table.subsamples else ""
                layers += _bar(error, interval, x, width, method_info(method).colour, top, mark)
    middle, reach = (len(tables) - 1) / 2, max(len(tables), FEWEST_GROUPS) / 2
    return Plot2D(
        tuple(layers),
        (middle - reach, -VALUES_SHARE * top, middle + reach, top),
        "stretch",
        axes=(Axis("", ticks=tuple(enumerate(table.title for table in tables))), percents),
        legend=tuple(
            LegendEntry(_legend_title(snapshot, m), method_info(m).colour, "square")
            for m in methods
        ),
        tips=tuple(tips),
    )


def _legend_title(snapshot: BenchmarksSnapshot, method: str) -> str:
    title, rows = method_title(method), snapshot.subsamples.get(method)
    return f"{title} ({SUBSAMPLE_MARK} on {rows:,} rows)" if rows else title


def _bar(
    error: Spread, interval: Interval, x: float, width: float, ink: str, top: float, mark: str
) -> Iterator[Layer]:
    """The whisker is the interval, and the dots are single splits."""
    mean = 100 * error.mean
    # An error of zero still shows as a sliver, unlike a bar that has not arrived.
    height, left, right = max(mean, 0.005 * top), x - 0.46 * width, x + 0.46 * width
    body = [[np.array([(left, 0), (left, height), (right, height), (right, 0)])]]
    if not error.complete:
        yield RegionLayer(body, [BACKGROUND])
    yield RegionLayer(body, [ink], 1.0 if error.complete else UNFINISHED_OPACITY)
    if not math.isnan(interval.high):
        ends, cap = (100 * interval.low, 100 * interval.high), 0.15 * width
        caps = [np.array([(x - cap, y), (x + cap, y)]) for y in ends]
        yield LineLayer([np.array([(x, y) for y in ends]), *caps], TEXT, 1.1, opacity=0.85)
    if len(error.values) > 1:
        splits = np.array([(x + 0.3 * width, 100 * value) for value in error.values])
        yield MarkLayer(splits, Marker(TEXT), 3.5, opacity=0.45)
    wordings = f"{mean:.1f}{mark}", f"{mean:.0f}{mark}", ""
    yield TextLayer(x, -VALUES_SHARE * top, wordings, width, needs="00")


def _words(error: Spread, interval: Interval) -> str:
    if not error.values:
        return "not scored yet"
    words = f"{100 * error.mean:.1f} %"
    if len(error.values) > 1:
        words += f" over {len(error.values)} splits"
    if not math.isnan(interval.high):
        words += f", 95 % interval {100 * interval.low:.1f} to {100 * interval.high:.1f}"
    return words
