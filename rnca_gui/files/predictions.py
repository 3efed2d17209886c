"""What `rnca apply` answers for each new sample, as JSON and as a table."""

from dataclasses import dataclass
from typing import Any

from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.encoding.encoded import Encoded
from rnca_gui.data.unlike import UNLIKE
from rnca_gui.files.metric import Metric, unlike_warnings
from rnca_gui.files.new_score import NewScore, score_samples
from rnca_gui.render.table import Cell, Column, Table


@dataclass(frozen=True)
class Prediction:
    """The class, its probability and the coordinates are None for a sample without a result.

    The probability is also None where one neighbour votes.
    """

    name: str
    predicted: str | None
    probability: float | None
    coordinates: list[float] | None
    # The kinds of the warnings that concern it.
    flags: list[str]


@dataclass(frozen=True, eq=False)
class Predictions:
    metric: Metric
    rows: list[Prediction]
    warnings: list[Finding]
    notes: list[str]
    # All that has no result, with the reason.
    skipped: list[Skipped]
    score: NewScore | None

    def to_plain(self) -> dict[str, Any]:
        return {
            "label": self.metric.label or None,
            "final": self.metric.final,
            "held_out": self.metric.held_out and vars(self.metric.held_out),
            "predictions": list(map(vars, self.rows)),
            "score": self.score and self.score.to_plain(),
            "warnings": [finding.to_plain() for finding in self.warnings],
            "notes": self.notes,
            "skipped": list(map(vars, self.skipped)),
        }


def predict_samples(
    metric: Metric, samples: Encoded, allow_unlike: bool = False, label: str | None = None
) -> Predictions:
    """`label` names the column of true classes, if it is not named as in training."""
    features = metric.preprocessing.apply(samples.values)
    places, codes = metric.coordinates(features).tolist(), metric.class_codes(features).tolist()
    classes = metric.classes.tolist()
    shares = [None] * len(codes) if metric.has_one_voter else metric.top_shares(features).tolist()
    unlike = metric.unlike(samples)
    rows, skipped = [], []
    for row, name in enumerate(samples.names):
        flags = samples.flags.get(row, [])
        if row in unlike:
            flags = [*flags, UNLIKE]
        if row in samples.unread:
            rows.append(Prediction(name, None, None, None, ["unreadable"]))
            skipped.append(Skipped(name, samples.unread[row]))
        elif row in unlike and not allow_unlike:
            rows.append(Prediction(name, None, None, None, flags))
            skipped.append(Skipped(name, unlike[row].text))
        else:
            rows.append(Prediction(name, classes[codes[row]], shares[row], places[row], flags))
    warnings = [*metric.cautions(), *unlike_warnings(samples, unlike), *samples.all_warnings()]
    answered = [at for at, row in enumerate(rows) if row.coordinates is not None]
    score, notes = score_samples(metric, samples, answered, codes, places, label)
    notes = [*samples.notes, *notes]
    return Predictions(metric, rows, warnings, notes, skipped + samples.skipped, score)


def predictions_table(found: Predictions, most_components: int | None = None) -> Table:
    metric = found.metric
    count = min(len(metric.matrix), most_components or len(metric.matrix))
    columns = (
        Column("name", numeric=False),
        Column("predicted", numeric=False),
        Column("probability"),
        *(Column(f"rnca_{number + 1}") for number in range(count)),
        Column("flags", numeric=False),
    )

    def cells(row: Prediction) -> tuple[Cell, ...]:
        place = [None] * count if row.coordinates is None else row.coordinates[:count]
        numbers = map(_number, (row.probability, *place))
        return Cell(row.name), Cell(row.predicted or ""), *numbers, Cell(" ".join(row.flags))

    caption = f"By RNCA at λ = {metric.lam:g} and its {metric.vote_words}."
    if metric.has_one_voter:
        caption += " One neighbour gives no probability."
    if metric.final:
        caption += f" It was refitted on all {len(metric.train_labels):,} labelled samples."
    if metric.held_out is not None:
        caption += f" {metric.held_out.words}"
    if count < len(metric.matrix):
        caption += f" --json and --out give all {len(metric.matrix)} components."
    title = f"Predictions of {metric.label}" if metric.label else "Predictions"
    return Table("predictions", title, columns, tuple(map(cells, found.rows)), caption)


def _number(value: float | None) -> Cell:
    # Eight digits are all that the coordinates hold.
    return Cell("–") if value is None else Cell(f"{value:.3f}", float(f"{value:.8g}"))
