"""Each sample's place, label and predicted classes."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.learners.isolation import failures_ignored
from rnca_gui.learners.registry import method_info
from rnca_gui.output.table import Cell, Column, Table
from rnca_gui.studies.boundaries.scene import Axis
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.boundaries.tracing import predict_all
from rnca_gui.studies.faces.snapshot import FacesSnapshot

# A column's title, and its cells.
_Columns = list[tuple[str, list[Cell]]]


def faces_coordinates(
    snapshot: FacesSnapshot, selection: Mapping[str, Ints] | None = None
) -> Table:
    """With every component of each compared method. `selection` holds positions by part."""
    task, parts, added = snapshot.task, [], snapshot.spec.method
    fits = (*snapshot.compared, *snapshot.scattered)
    projections = {fit.method: fit.projection for fit in fits}
    scored = {fit.method: fit.scores for fit in fits}
    scored |= {each.method: each.scores for each in snapshot.baselines if each.method in added}
    for name, part in (("train", task.train), ("test", task.test)):
        every: Ints = np.arange(len(part.y))
        chosen = every if selection is None else selection.get(name, every[:0])
        chosen = chosen[np.argsort(part.rows[chosen])]
        rows, dataset = part.rows[chosen].tolist(), part.dataset
        subjects = dataset.labels.get(dataset.subject_column or "")
        columns = [
            ("part", _texts([name] * len(rows))),
            ("name", _texts(dataset.names[row] for row in rows)),
            ("subject", _texts(subjects.text(row) if subjects else "" for row in rows)),
            ("label", _classes(task.classes, part.y[chosen])),
            ("label_flipped", _numbers(part.flipped[chosen])),
        ]
        for key, scores in scored.items():
            method = method_info(key).name
            if (projection := projections.get(key)) is not None:
                embedding = getattr(projection, name)[chosen].T
                columns += [(f"{method}_{n}", _numbers(x)) for n, x in enumerate(embedding, 1)]
            if scores is not None:
                predicted = getattr(scores, name).predicted[chosen]
                columns.append((f"{method}_predicted", _classes(task.classes, predicted)))
        parts.append(columns)
    return _table(parts)


def boundaries_coordinates(snapshot: BoundariesSnapshot) -> Table:
    """A table's two columns are given in their own units."""
    scene, parts = snapshot.scene, []
    axes = scene.axes or (Axis("x", 0, 1), Axis("y", 0, 1))
    for name, points in (("train", scene.train), ("test", scene.test)):
        columns = [("part", _texts([name] * len(points)))]
        for axis, x in zip(axes, points.X.T, strict=False):
            columns.append((axis.name, _numbers(axis.offset + axis.unit * x)))
        columns += [(f"irrelevant_{n}", _numbers(x)) for n, x in enumerate(points.X.T[2:], 1)]
        columns.append(("label", _classes(scene.classes, points.y)))
        if len(points):
            for key, fit in snapshot.fits.items():
                cells = _texts([""] * len(points))
                with failures_ignored(key):
                    predicted = predict_all(fit.classifier.predict, points.X, lambda: None)
                    cells = _classes(fit.scene.classes, predicted)
                columns.append((f"{method_info(key).name}_predicted", cells))
            parts.append(columns)
    return _table(parts)


def _texts(texts: Iterable[str]) -> list[Cell]:
    return list(map(Cell, texts))


def _classes(classes: Sequence[str], codes: Ints) -> list[Cell]:
    cells = _texts(classes)
    return [cells[code] for code in codes.tolist()]


def _numbers(values: Floats) -> list[Cell]:
    """To the digits that the array's type holds."""
    digits = 8 if values.dtype == np.float32 else 12
    return [Cell(text := f"{value:.{digits}g}", float(text)) for value in values.tolist()]


def _table(parts: Sequence[_Columns]) -> Table:
    columns = tuple(Column(title, numeric=False) for title, _ in parts[0])
    rows = tuple(row for part in parts for row in zip(*(cells for _, cells in part), strict=True))
    return Table("coordinates", "Coordinates", columns, rows)
