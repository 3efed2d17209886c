"""The samples that a cell of an error table counts, and what one method makes of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnca_gui.arrays import Bools, Floats, Ints
from rnca_gui.data.task import Task
from rnca_gui.render.table import Table
from rnca_gui.studies.faces.inspection.samples import confidence
from rnca_gui.studies.faces.inspection.selections import Marked, Positions
from rnca_gui.studies.faces.notes import PARTS
from rnca_gui.studies.faces.panels.mistakes import commonest_confusions, shown_breakdown
from rnca_gui.studies.faces.panels.tables import ErrorRow, error_rows
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, Scores
from rnca_gui.studies.faces.spec import FacesSpec

ORDERS = {
    "surest": "Surest mistakes first",
    "closest": "Least sure mistakes first",
    "data": "In the order of the data",
}
NOT_SCORED = "not scored: alone in its class"


@dataclass(frozen=True)
class ScoredMethod:
    """A row of the error table."""

    title: str
    task: Task
    scores: Scores | None
    # None for a method that has no coordinates on show, or is still training.
    fit: Fit | None = None
    spec: FacesSpec | None = None

    @property
    def by_share(self) -> bool:
        """Whether more than one sample votes, so that a share of the vote says something."""
        return self.spec is not None and (self.spec.vote == "soft" or self.spec.n_neighbors > 1)


def scored_method(snapshot: FacesSnapshot, method: str) -> ScoredMethod:
    """RNCA takes the place of a method that is no longer compared."""
    rows = {row.method: row for row in error_rows(snapshot)}
    row = rows.get(method, rows["rnca"])
    fits = {fit.method: fit for fit in (*snapshot.scattered, *snapshot.compared)}
    known = {key: (fit, snapshot.spec_for(fit)) for key, fit in fits.items()}
    known |= {f"pin{n}": (pin.fit, pin.spec) for n, pin in enumerate(snapshot.pins, 1)}
    fit, spec = known.get(row.method, (None, None))
    if fit is None or fit.projection is None or fit.scores is None or fit.collapsed or not fit.done:
        return ScoredMethod(row.title, row.task, row.scores)
    return ScoredMethod(row.title, row.task, row.scores, fit, spec)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """An entry for each selected sample, part by part. NaN: it is right, or nothing is known."""

    # The class that it was given; -1 if it is not scored.
    said: Ints
    wrong: Bools
    shares: Floats
    ratios: Floats

    def order(self, name: str) -> Ints:
        if name == "data":
            return np.arange(len(self.said))
        way = -1 if name == "surest" else 1
        return np.lexsort((way * self.ratios, way * self.shares, ~self.wrong))

    def words(self, index: int, by_share: bool) -> str:
        """How sure the mistake was."""
        share, ratio = float(self.shares[index]), float(self.ratios[index])
        if np.isnan(share):
            return ""
        if by_share:
            return f"{min(round(100 * share), 99 + (share == 1))} % of vote"
        return "> 999× nearer" if ratio > 999 else f"{ratio:.{1 if ratio < 10 else 0}f}× nearer"


def verdicts_of(scored: ScoredMethod, positions: Positions, *, measured: bool) -> Verdicts:
    """`measured` adds how sure the mistakes were, which compares each with every voter."""
    count, start = sum(map(len, positions.values())), 0
    found = Verdicts(np.full(count, -1), np.zeros(count, bool), *np.full((2, count), np.nan))
    for part, own in positions.items() if scored.scores else ():
        score, rows = getattr(scored.scores, part), start + np.arange(len(own))
        start += len(own)
        found.said[rows] = np.where(score.counted[own], score.predicted[own], -1)
        found.wrong[rows] = wrong = score.wrong[own]
        if measured and scored.fit and scored.spec:
            sure = confidence(scored.spec, scored.task, scored.fit, part, own[wrong])
            found.shares[rows[wrong]], found.ratios[rows[wrong]] = sure.shares, sure.ratios
    return found


KINDS = {"FP": "false positives", "FN": "false negatives"}
TABLES = ("errors", "errors_by_class", "confusion", "errors_by_label")
# The columns that count all samples of a row, right or wrong.
WHOLE_ROW = ("Of", "Subjects")


class Selection(NamedTuple):
    marked: Marked
    # How they were chosen, as a sentence.
    origin: str
    # The row of the error table whose verdicts the gallery shows.
    method: str = "rnca"


def counted(snapshot: FacesSnapshot, table: Table, row: int, column: int) -> Selection | None:
    """A cell that names its row stands for the row's mistakes. None: not scored yet."""
    rows, heading = error_rows(snapshot), table.columns[column]
    parts = [part for part, words in PARTS.items() if heading.group.startswith(words)] or [*PARTS]
    if table.key == "confusion":
        return _confused(snapshot, table, row, column)
    if table.key == "errors_by_label":
        whole = heading.numeric and heading.title in WHOLE_ROW
        return _in_group(snapshot, row, parts, whole)
    if table.key == "errors_by_class":
        method = next(each for each in rows if each.method == "rnca")
        if column:
            method = rows[(column - 1) % len(snapshot.compared)]
        return _missed(method, parts, row, f"mistakes on {snapshot.task.classes[row]}")
    method, positive = rows[row], rows[row].task.positive
    if heading.title not in KINDS or positive is None:
        return _missed(method, parts, None, "mistakes")
    code = positive if heading.title == "FN" else 1 - positive
    return _missed(method, parts, code, KINDS[heading.title])


def _missed(method: ErrorRow, parts: list[str], code: int | None, kind: str) -> Selection | None:
    if method.scores is None:
        return None
    positions = {}
    for part in parts:
        score = getattr(method.scores, part)
        wrong = score.wrong
        positions[part] = np.flatnonzero(wrong if code is None else wrong & (score.truth == code))
    where = " and ".join(PARTS[part].lower() for part in parts)
    marked, words = Marked(method.task, positions), f"The {where} {kind} of {method.title}."
    if marked.empty:
        words = f"{method.title} has no {where} {kind}."
    return Selection(marked, words, method.method)


def _confused(snapshot: FacesSnapshot, table: Table, row: int, column: int) -> Selection | None:
    scores = snapshot.rnca.scores
    if scores is None:
        return None
    score, names, title = scores.test, snapshot.task.classes, snapshot.rnca.title
    true, said = table.rows[row][0].code, table.columns[column].code
    if true is None:
        true, said, _ = commonest_confusions(score)[row]
        if table.columns[column].title in WHOLE_ROW:
            marked = Marked(snapshot.task, {"test": np.flatnonzero(score.truth == true)})
            return Selection(marked, f"The test samples of {names[true]}.")
    chosen = score.wrong if said is None else score.counted & (score.predicted == said)
    marked = Marked(snapshot.task, {"test": np.flatnonzero(chosen & (score.truth == true))})
    verb = "gets wrong" if said is None else f"calls {names[said]}"
    lead = "There is no test sample of" if marked.empty else "Samples of"
    return Selection(marked, f"{lead} {names[true]} that {title} {verb}.")


def _in_group(snapshot: FacesSnapshot, row: int, parts: list[str], whole: bool) -> Selection | None:
    found, scores, task = shown_breakdown(snapshot), snapshot.rnca.scores, snapshot.task
    if found is None or scores is None:
        return None
    group, positions = found.groups[row], {}
    for part in (part for part in parts if part in found.parts):
        score, own = getattr(scores, part), group.positions[part]
        positions[part] = own[(score.counted if whole else score.wrong)[own]]
    marked, who = Marked(task, positions), f"{found.grouping.label} = {group.value}"
    if group.code is not None:
        who = f"class {task.classes[group.code]} with {who}"
    lead = "samples of" if whole else f"mistakes of {snapshot.rnca.title} on"
    return Selection(marked, f"{'There are no' if marked.empty else 'The'} {lead} {who}.")
