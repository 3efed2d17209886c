"""What a metric says of new samples, in their order."""

from dataclasses import dataclass
from typing import Any

from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.unlabelled.samples import NewSamples
from rnca_gui.files.metric.metric import Metric
from rnca_gui.render.table import Cell, Column, Table


@dataclass(frozen=True)
class Prediction:
    """The class, its probability and the coordinates are None for a sample that was not read."""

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

    def to_plain(self) -> dict[str, Any]:
        return {
            "label": self.metric.label or None,
            "predictions": list(map(vars, self.rows)),
            "warnings": [finding.to_plain() for finding in self.warnings],
            "notes": self.notes,
            "skipped": list(map(vars, self.skipped)),
        }


def predict_samples(metric: Metric, samples: NewSamples) -> Predictions:
    features = metric.preprocessing.apply(samples.values)
    places, codes = metric.coordinates(features).tolist(), metric.class_codes(features).tolist()
    shares, classes = metric.top_shares(features).tolist(), metric.classes.tolist()
    rows = [
        Prediction(name, None, None, None, ["unreadable"])
        if row in samples.unread
        else Prediction(
            name, classes[codes[row]], shares[row], places[row], samples.flags.get(row, [])
        )
        for row, name in enumerate(samples.names)
    ]
    warnings = [*metric.cautions(), *samples.all_warnings()]
    return Predictions(metric, rows, warnings, samples.notes, samples.unreadable + samples.skipped)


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
        numbers = [Cell("–")] * (count + 1)
        if row.coordinates is not None and row.probability is not None:
            values = (row.probability, *row.coordinates[:count])
            # Eight digits are all that the coordinates hold.
            numbers = [Cell(f"{value:.3f}", float(f"{value:.8g}")) for value in values]
        return Cell(row.name), Cell(row.predicted or ""), *numbers, Cell(" ".join(row.flags))

    caption = f"By RNCA at λ = {metric.lam:g} and its {metric.vote_words}."
    if count < len(metric.matrix):
        caption += f" --json and --out give all {len(metric.matrix)} components."
    title = f"Predictions of {metric.label}" if metric.label else "Predictions"
    return Table("predictions", title, columns, tuple(map(cells, found.rows)), caption)
