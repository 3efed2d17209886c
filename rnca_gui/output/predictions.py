"""The results of `rnca apply` as a table."""

from rnca_gui.applying.predictions import Prediction, Predictions
from rnca_gui.output.table import Cell, Column, Table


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
