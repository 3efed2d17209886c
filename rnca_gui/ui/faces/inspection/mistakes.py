"""The samples that a cell of an error table counts."""

import numpy as np

from rnca_gui.output.faces import PARTS, ErrorRow, error_rows
from rnca_gui.output.table import Table
from rnca_gui.studies.faces.inspection import Marked
from rnca_gui.studies.faces.snapshot import FacesSnapshot

KINDS = {"FP": "false positives", "FN": "false negatives"}


def mistakes(
    snapshot: FacesSnapshot, table: Table, row: int, column: int
) -> tuple[Marked, str] | None:
    """With the words for them. The first column stands for its whole row. None: not scored yet."""
    rows, heading = error_rows(snapshot), table.columns[column]
    parts = [part for part, words in PARTS.items() if heading.group.startswith(words)] or [*PARTS]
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


def _missed(
    method: ErrorRow, parts: list[str], code: int | None, kind: str
) -> tuple[Marked, str] | None:
    if method.scores is None:
        return None
    positions = {}
    for part in parts:
        score = getattr(method.scores, part)
        wrong = score.predicted != score.truth
        positions[part] = np.flatnonzero(wrong if code is None else wrong & (score.truth == code))
    where = " and ".join(PARTS[part].lower() for part in parts)
    marked = Marked(method.task, positions)
    if any(map(len, positions.values())):
        return marked, f"The {where} {kind} of {method.title}."
    return marked, f"{method.title} has no {where} {kind}."
