"""What one method makes of the selected samples, and the order that this gives them."""

from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Bools, Floats, Ints
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection import Positions
from rnca_gui.studies.faces.inspection.sureness import sureness
from rnca_gui.studies.faces.panels.tables import error_rows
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
            sure = sureness(scored.spec, scored.task, scored.fit, part, own[wrong])
            found.shares[rows[wrong]], found.ratios[rows[wrong]] = sure.shares, sure.ratios
    return found
