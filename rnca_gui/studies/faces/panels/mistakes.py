"""The confusion matrix and the errors by another label, as tables and as JSON."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rnca_gui.learners.registry import method_info
from rnca_gui.render.plot import (
    TEXT,
    Axis,
    Layer,
    LineLayer,
    MarkLayer,
    Plot2D,
    TextLayer,
    percent_axis,
)
from rnca_gui.render.style import Marker, class_legend, class_marker
from rnca_gui.render.table import (
    PLAIN_ERRORS,
    WAITING,
    Cell,
    Column,
    Table,
    count_cell,
    percent_cell,
)
from rnca_gui.render.view import View
from rnca_gui.studies.faces.inspection.groupings import (
    MOST_CROSSED,
    MOST_VALUES,
    Breakdown,
    Rate,
    breakdown,
    confusions,
    usual_label,
)
from rnca_gui.studies.faces.notes import PARTS, edited_mark, part_title
from rnca_gui.studies.faces.panels.tables import error_rows
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Score, Scores

# With more classes, a list of the commonest confusions takes the place of the matrix.
MOST_MATRIX_CLASSES, MOST_PAIRS = 50, 100
# With more marks, the picture of the errors by another label leaves their counts out.
MOST_COUNTS = 8
WILSON = "95 % Wilson intervals"
BY_SUBJECT = f"{WILSON}, widened because one subject's samples are not independent"


def matrix_classes(snapshot: FacesSnapshot) -> list[int] | None:
    """The classes that the test samples have or can be given. None if there are too many."""
    task = snapshot.task
    voters = task.test if snapshot.spec.votes_within(task) else task.train
    codes = sorted({*task.test.y.tolist(), *voters.y.tolist()})
    return codes if len(codes) <= MOST_MATRIX_CLASSES else None


def commonest_confusions(score: Score) -> list[tuple[int, int, int]]:
    """The true class, the class that was given, and the count."""
    wrong = [(*pair, count) for pair, count in confusions(score).items() if pair[0] != pair[1]]
    return sorted(wrong, key=lambda each: -each[2])[:MOST_PAIRS]


def confusion_table(snapshot: FacesSnapshot) -> Table:
    """RNCA's, at the current λ, on the test samples."""
    fit, names = snapshot.rnca, snapshot.task.classes
    score = fit.scores.test if fit.scores else None
    codes = matrix_classes(snapshot)
    if codes is None:
        return _pairs_table(snapshot, score)
    counts = confusions(score) if score else {}

    def cell(true: int, said: int) -> Cell:
        if score is None:
            return WAITING
        count = counts.get((true, said), 0)
        if not count:
            return count_cell(0, faint=True)
        share = count / score.counts[true]
        words = f"{count:,} of {score.counts[true]:,} {names[true]} ({100 * share:.1f} %)"
        return Cell(
            f"{count:,}",
            count,
            faint=not fit.done,
            tip=f"{words}: RNCA says {names[said]}.",
            shade=-share if true == said else share,
        )

    columns = (
        Column(f"True class{edited_mark(snapshot.task)}", numeric=False),
        *(Column(names[code], "RNCA says", code=code) for code in codes),
    )
    rows = tuple(
        (Cell(names[true], code=true), *(cell(true, said) for said in codes)) for true in codes
    )
    caption = f"Test samples by their true class, and by the class that {fit.title} gives them."
    return Table("confusion", "Confusion matrix", columns, rows, caption)


def confusion_picture(snapshot: FacesSnapshot, view: View) -> Table:
    """A heat map has no caption, so its axes say what the table's caption does."""
    table = confusion_table(snapshot)
    if matrix_classes(snapshot) is None:
        return table
    first, *others = table.columns
    said = (replace(column, group=f"{snapshot.rnca.title} says") for column in others)
    return replace(table, columns=(replace(first, title="True class, test set"), *said))


def _pairs_table(snapshot: FacesSnapshot, score: Score | None) -> Table:
    fit, names = snapshot.rnca, snapshot.task.classes
    columns = (
        Column(f"True class{edited_mark(snapshot.task)}", numeric=False),
        Column("RNCA says", numeric=False),
        Column("Samples"),
        Column("Of", tip="The test samples of the true class."),
    )
    rows = (
        ()
        if score is None
        else tuple(
            (
                Cell(names[true]),
                Cell(names[said]),
                count_cell(count, faint=not fit.done),
                count_cell(int(score.counts[true])),
            )
            for true, said, count in commonest_confusions(score)
        )
    )
    caption = (
        f"The commonest test mistakes of {fit.title}, up to {MOST_PAIRS}: there are too many "
        "classes for a matrix."
    )
    return Table("confusion", "Commonest confusions", columns, rows, caption)


def shown_breakdown(snapshot: FacesSnapshot) -> Breakdown | None:
    name = snapshot.spec.by or usual_label(snapshot.task)
    return None if name is None else breakdown(snapshot.task, name)


def by_label_table(snapshot: FacesSnapshot) -> Table | None:
    """RNCA's, at the current λ. The rows are the groups of `shown_breakdown`."""
    found = shown_breakdown(snapshot)
    if found is None:
        return None
    fit, task, label = snapshot.rnca, snapshot.task, found.grouping.label
    columns, rows = [Column(label, numeric=False)], [[Cell(each.value)] for each in found.groups]
    if found.crossed:
        columns.append(Column(task.label, numeric=False))
        for row, group in zip(rows, found.groups, strict=True):
            row.append(Cell("(all)" if group.code is None else task.classes[group.code]))
    headline = ""
    for part in found.parts:
        headings = _rate_columns(part_title(task, part), found.subjects[part] is not None)
        columns += headings
        if fit.scores is None:
            rows = [row + [WAITING] * len(headings) for row in rows]
            continue
        rates = found.rates(getattr(fit.scores, part), part)
        worst = _worst(found, rates) if part == found.parts[0] else None
        if worst is not None:
            headline = _headline(snapshot, found, rates, worst)
        for index, (row, rate) in enumerate(zip(rows, rates, strict=True)):
            row += _rate_cells(rate, strong=index == worst, faint=not fit.done)
    totals = sum(group.code is None for group in found.groups) if found.crossed else 0
    caption = f"{headline} {_method_words(snapshot, found)} {PLAIN_ERRORS}".strip()
    if len(found.parts) < len(PARTS):
        headline = f"{headline} {_lacking(found)}".strip()
    body = tuple(map(tuple, rows))
    return Table(
        "errors_by_label", f"Errors by {label}", tuple(columns), body, caption, totals, headline
    )


def _rate_columns(group: str, by_subject: bool) -> list[Column]:
    tips = {
        "Wrong": "Samples that were given a wrong class.",
        "Of": "All samples of the row.",
        "%": "The share that is wrong. Unlike the balanced error, it weighs all samples alike.",
        "95 %": f"{BY_SUBJECT if by_subject else WILSON}.",
    }
    tips |= {"Subjects": "How many different subjects the samples are of."} if by_subject else {}
    return [Column(title, group, tip=tip) for title, tip in tips.items()]


def _rate_cells(rate: Rate, *, strong: bool, faint: bool) -> list[Cell]:
    span = f"{100 * rate.low:.1f} to {100 * rate.high:.1f}"
    share = percent_cell(rate.error, strong=strong, faint=faint)
    return [
        count_cell(rate.wrong, faint=faint),
        count_cell(rate.samples),
        replace(share, shade=rate.error) if rate.samples else share,
        Cell(span, faint=faint) if rate.samples else share,
        *([] if rate.subjects is None else [count_cell(rate.subjects)]),
    ]


def _worst(found: Breakdown, rates: list[Rate]) -> int | None:
    """The group whose interval starts highest, so that one wrong sample alone does not count."""
    rows = zip(found.groups, rates, strict=True)
    lows = {
        index: rate.low
        for index, (group, rate) in enumerate(rows)
        if rate.wrong and (group.code is not None) == found.crossed
    }
    return max(lows, key=lows.__getitem__, default=None)


def _headline(snapshot: FacesSnapshot, found: Breakdown, rates: list[Rate], worst: int) -> str:
    """The worst group, against the other classes of its value or else against the other values."""
    task, group, rate = snapshot.task, found.groups[worst], rates[worst]
    where = f"{found.grouping.label} = {group.value}"
    others = {
        each: own
        for each, own in zip(found.groups, rates, strict=True)
        if each is not group and own.samples and (each.code is not None) == found.crossed
    }

    def share(*rows: Rate) -> str:
        wrong, count = sum(row.wrong for row in rows), sum(row.samples for row in rows)
        return f"{100 * wrong / count:.0f} % ({wrong:,} of {count:,})"

    part, wrong = f"{PARTS[found.parts[0]]} set", f"{task.label} is wrong for {share(rate)}"
    if group.code is not None:
        wrong += f" of class {task.classes[group.code]}"
    peers = {each: own for each, own in others.items() if each.value == group.value}
    if peers:
        code = next(iter(peers)).code if len(peers) == 1 else None
        who = "the other classes" if code is None else f"class {task.classes[code]}"
        return f"{part}, where {where}: {wrong}, and {share(*peers.values())} of {who}."
    rest = f", and {share(*others.values())} of the rest" if others else ""
    return f"{part}: {wrong} with {where}{rest}."


def _method_words(snapshot: FacesSnapshot, found: Breakdown) -> str:
    words = [f"The errors of {snapshot.rnca.title}, with {interval_words(found)}.", _lacking(found)]
    if interval_words(found) == BY_SUBJECT and any(group.one_subject for group in found.groups):
        words.append("The interval of one subject's row is about that subject alone.")
    if found.pooled:
        words.append(f"The {MOST_VALUES} commonest values have rows of their own.")
    if len(snapshot.task.classes) > MOST_CROSSED:
        words.append(f"With over {MOST_CROSSED} classes, the rows are not split by class.")
    return " ".join(filter(None, words))


def _lacking(found: Breakdown) -> str:
    lacking = (words.lower() for part, words in PARTS.items() if part not in found.parts)
    return "".join(f"The {words} set has no {found.grouping.label}." for words in lacking)


def by_label_picture(snapshot: FacesSnapshot, _: View) -> Plot2D | None:
    """A mark for each class at each value, on the line of its interval."""
    found, task, scores = shown_breakdown(snapshot), snapshot.task, snapshot.rnca.scores
    if found is None or scores is None:
        return None
    part = found.parts[0]
    rows = zip(found.groups, found.rates(getattr(scores, part), part), strict=True)
    drawn = [
        (g, rate) for g, rate in rows if rate.samples and (g.code is not None) == found.crossed
    ]
    values = list(dict.fromkeys(group.value for group, _ in drawn))
    layers: list[Layer] = []
    for place, value in enumerate(values):
        own = [(group, rate) for group, rate in drawn if group.value == value]
        for number, (group, rate) in enumerate(own):
            x = place + 0.7 * ((number + 0.5) / len(own) - 0.5)
            marker = Marker(TEXT) if group.code is None else class_marker(group.code)
            interval = np.array([(x, 100 * rate.low), (x, 100 * rate.high)])
            layers.append(LineLayer([interval], marker.colour, 1.6))
            layers.append(MarkLayer(np.array([(x, 100 * rate.error)]), marker, 8.5))
            if len(drawn) <= MOST_COUNTS:
                layers.append(TextLayer(x, 100 * rate.high, (f"{rate.wrong:,}/{rate.samples:,}",)))
    highest = max((100 * rate.high for _, rate in drawn), default=0)
    percents = percent_axis(f"{PARTS[part]} error of {snapshot.rnca.title}", min(highest, 100))
    codes = sorted({group.code for group, _ in drawn if group.code is not None})
    return Plot2D(
        tuple(layers),
        (-0.5, 0, max(len(values), 1) - 0.5, percents.ticks[-1][0]),
        "stretch",
        axes=(Axis(found.grouping.label, ticks=tuple(enumerate(values))), percents),
        legend=class_legend(task.classes, codes, task.label) if codes else (),
        remark=interval_words(found),
    )


def interval_words(found: Breakdown) -> str:
    if any(subjects is not None for subjects in found.subjects.values()):
        return BY_SUBJECT
    return f"{WILSON}, which take the samples to be independent"


def confusion_json(snapshot: FacesSnapshot) -> dict[str, Any]:
    names = snapshot.task.classes

    def nested(score: Score) -> dict[str, dict[str, int]]:
        counts: dict[str, dict[str, int]] = {}
        for (true, said), count in confusions(score).items():
            counts.setdefault(names[true], {})[names[said]] = count
        return counts

    return {
        method: {part: nested(getattr(scores, part)) for part in PARTS}
        for method, scores in _scores(snapshot).items()
    }


def by_label_json(snapshot: FacesSnapshot) -> dict[str, Any] | None:
    if snapshot.spec.by is None:
        return None
    found, names = breakdown(snapshot.task, snapshot.spec.by), snapshot.task.classes

    def rows(score: Score, part: str) -> list[dict[str, Any]]:
        return [
            {"value": g.value, "class": None if g.code is None else names[g.code], **asdict(rate)}
            for g, rate in zip(found.groups, found.rates(score, part), strict=True)
            if rate.samples
        ]

    methods = {
        method: {part: rows(getattr(scores, part), part) for part in found.parts}
        for method, scores in _scores(snapshot).items()
    }
    return {"label": found.grouping.label, "interval": interval_words(found), "methods": methods}


def _scores(snapshot: FacesSnapshot) -> dict[str, Scores]:
    """By method. A pin has a task of its own."""
    pins = {f"pin{number}" for number in range(1, len(snapshot.pins) + 1)}
    rows = (row for row in error_rows(snapshot) if row.method not in pins)
    return {method_info(row.method).name: row.scores for row in rows if row.scores}
