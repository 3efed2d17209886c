"""Painting, moving, relabelling and erasing, as functions from edits to edits.

Each takes the scene that the given edits lead to, and rows of its training points.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.spec import ERASED, FARTHEST, PAINTED, Edit

Edits = tuple[Edit, ...]


def rows_near(scene: Scene, place: Floats, reach: float) -> list[int]:
    """The training points within reach of a place on the plane, nearest first."""
    distances = np.linalg.norm(scene.train.X[:, :2] - place, axis=1)
    rows = np.flatnonzero(distances <= reach)
    return [int(row) for row in rows[np.argsort(distances[rows])]]


def paint(edits: Edits, place: Floats, label: int) -> Edits:
    return (*edits, Edit(label=label).replace(**_coordinates(place)))


def move(edits: Edits, scene: Scene, row: int, place: Floats) -> Edits:
    return _revise(edits, scene, [row], **_coordinates(place))


def relabel(edits: Edits, scene: Scene, rows: Iterable[int], label: int) -> Edits:
    return _revise(edits, scene, [row for row in rows if scene.train.y[row] != label], label=label)


def erase(edits: Edits, scene: Scene, rows: Iterable[int]) -> Edits:
    revised = _revise(edits, scene, rows, label=ERASED)
    return tuple(edit for edit in revised if edit.sample != PAINTED or edit.label != ERASED)


def _revise(edits: Edits, scene: Scene, rows: Iterable[int], **changes: Any) -> Edits:
    revised = list(edits)
    for row in rows:
        index = int(scene.edit_indices[row])
        if index >= 0:
            revised[index] = revised[index].replace(**changes)
        else:
            x, y = scene.train.X[row, :2].tolist()
            own = Edit(x, y, int(scene.train.y[row]), int(scene.samples[row]))
            revised.append(own.replace(**changes))
    return tuple(revised)


def _coordinates(place: Floats) -> dict[str, float]:
    x, y = np.clip(place, -FARTHEST, FARTHEST).round(6).tolist()
    return {"x": x, "y": y}
