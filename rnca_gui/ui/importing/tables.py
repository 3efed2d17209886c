"""The tables that the import dialog shows."""

from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.render.table import Cell, Column, Table, count_cell

FIRST_ROWS, FIRST_COLUMNS, MOST_LISTED = 100, 40, 2000


def first_rows(dataset: Dataset) -> Table:
    """The values as they were understood, not as they were typed."""
    roles = {dataset.default_label: "Label"}
    if dataset.subject_column is not None:
        roles.setdefault(dataset.subject_column, "Subject")
    roles |= {name: "Other" for name in dataset.labels if name in dataset.columns.keys() - roles}
    roles |= dict.fromkeys(dataset.feature_columns[:FIRST_COLUMNS], "Features")
    roles |= dict.fromkeys(dataset.ignored_columns[:FIRST_COLUMNS], "Ignored")
    columns = {**dataset.columns, **dataset.labels}

    def cell(name: str, row: int) -> Cell:
        column = columns[name]
        if isinstance(column, Labels):
            text = column.text(row)
        else:
            text = "" if column[row] != column[row] else f"{column[row]:.10g}"
        faint = not text or roles[name] == "Ignored"
        return Cell(text or "missing", strong=roles[name] == "Label", faint=faint)

    return Table(
        "rows",
        "First rows",
        tuple(Column(n, role, not isinstance(columns[n], Labels)) for n, role in roles.items()),
        tuple(tuple(cell(n, row) for n in roles) for row in range(min(len(dataset), FIRST_ROWS))),
    )


def class_counts(dataset: Dataset) -> Table:
    rows = []
    if (labels := dataset.labels.get(dataset.default_label)) is not None:
        counts = list(labels.counts().items())
        rows = [(Cell(name), count_cell(count)) for name, count in counts[:MOST_LISTED]]
        if rest := sum(count for _, count in counts[MOST_LISTED:]):
            rows.append((Cell("other classes", faint=True), count_cell(rest, faint=True)))
        if gaps := int((labels.codes == MISSING).sum()):
            rows.append((Cell("no label", faint=True), count_cell(gaps, faint=True)))
    columns = (Column(dataset.default_label, numeric=False), Column("Samples"))
    return Table("classes", "Classes", columns, tuple(rows))
