"""Traces any classifier's decision regions and boundary with few predictions.

A coarse grid is classified, and refined only where the labels change. Each crossing is then located
on its grid edge by bisection, so that even a vote, which has no smooth score, gets a smooth line.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import contourpy
import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.render.view import Square

# Points of the plane, (n, 2), to their classes.
Predict = Callable[[Floats], Ints]
_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Detail:
    cells: int
    halvings: int
    # How many times a boundary is followed into cells that looked uniform on the coarser grid.
    chases: int
    bisections: int


DRAFT = Detail(cells=16, halvings=2, chases=1, bisections=3)
FINE = Detail(cells=40, halvings=3, chases=4, bisections=3)


@dataclass(frozen=True, eq=False)
class Regions:
    """A classifier's decision regions over one square."""

    square: Square
    # For each class, closed rings of (x, y), to be filled by the even-odd rule.
    areas: tuple[tuple[Floats, ...], ...]
    # The boundary, as polylines of (x, y). No segment appears twice.
    lines: tuple[Floats, ...]
    # For a classifier with probabilities: the class in each cell of a grid, [row, column] with y
    # rising, and by how much its probability leads.
    shades: tuple[Ints, Floats] | None = None
    # For an SVM whose margin is shown: the polylines where it ends.
    margins: tuple[Floats, ...] = ()

    @property
    def length(self) -> float:
        """The boundary's length, in sides of the square."""
        steps = (np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in self.lines)
        return float(sum(steps)) / self.square.side


def trace(
    predict: Predict, square: Square, detail: Detail, landmarks: Floats | None = None
) -> Regions:
    """Trace `predict` over `square`. Small islands are also looked for around `landmarks`."""
    grid = _Grid(partial(predict_all, predict), square, detail.cells)
    for _ in range(detail.halvings):
        grid.halve(landmarks, detail.chases)
    crossings = _Crossings(grid, detail.bisections)
    areas, lines = [], []
    for label in range(int(grid.labels.max()) + 1):
        contours = contourpy.contour_generator(
            z=grid.labels == label, line_type="Separate", fill_type="OuterOffset"
        )
        rings = [
            ring
            for points, offsets in zip(*contours.filled(0.5, 2.0), strict=False)
            for ring in np.split(points, offsets[1:-1])
        ]
        areas.append(tuple(crossings.place(ring) for ring in rings))
        for line in contours.lines(0.5):
            lines += crossings.facing_later_class(np.asarray(line), label)
    return Regions(square, tuple(areas), tuple(lines))


def predict_all(predict: Predict, points: Floats) -> Ints:
    """Predict in blocks, to limit memory use and to allow prompt cancellation."""
    labels = np.empty(len(points), int)
    for start in range(0, len(points), _BLOCK_ROWS):
        checkpoint()
        labels[start : start + _BLOCK_ROWS] = predict(points[start : start + _BLOCK_ROWS])
    return labels


class _Grid:
    """Labels at grid nodes, [row, column]: predicted near the boundary, elsewhere inherited."""

    def __init__(self, predict: Predict, square: Square, cells: int) -> None:
        self._predict = predict
        self.square = square
        self.cells = cells
        self.labels = np.zeros((cells + 1, cells + 1), np.int16)
        self._asked = np.zeros(self.labels.shape, bool)
        self._ask(np.ones((cells, cells), bool))

    def label_at(self, nodes: Array) -> Ints:
        return self._predict(self.square.place(nodes, self.cells))

    def halve(self, landmarks: Floats | None, chases: int) -> None:
        doubtful = self._mixed_cells()
        if landmarks is not None:
            cells = np.floor((landmarks - self.square.corner) * self.cells / self.square.side)
            columns, rows = cells[((cells >= 0) & (cells < self.cells)).all(axis=1)].astype(int).T
            doubtful[rows, columns] = True
        self.cells *= 2
        self.labels = _doubled(self.labels)[:-1, :-1]
        asked = np.zeros(self.labels.shape, bool)
        asked[::2, ::2] = self._asked
        self._asked = asked
        self._ask(_doubled(doubtful))
        for _ in range(chases):
            if not self._ask(self._mixed_cells()):
                break

    def _mixed_cells(self) -> Bools:
        at, first = self.labels, self.labels[:-1, :-1]
        mixed: Bools = (first != at[1:, :-1]) | (first != at[:-1, 1:]) | (first != at[1:, 1:])
        return mixed

    def _ask(self, cells: Bools) -> bool:
        """Label the corners of these cells, and return whether any was new."""
        wanted = np.zeros(self.labels.shape, bool)
        for corners in (wanted[:-1, :-1], wanted[1:, :-1], wanted[:-1, 1:], wanted[1:, 1:]):
            corners |= cells
        rows, columns = np.nonzero(wanted & ~self._asked)
        if len(rows):
            self.labels[rows, columns] = self.label_at(np.column_stack([columns, rows]))
            self._asked[rows, columns] = True
        return len(rows) > 0


class _Crossings:
    """How far along each grid edge the label changes."""

    def __init__(self, grid: _Grid, bisections: int) -> None:
        self._grid = grid
        labels = grid.labels
        # [axis, row, column] is the edge that leaves that node along x (axis 0) or y (axis 1).
        changes = np.zeros((2, *labels.shape), bool)
        changes[0, :, :-1] = labels[:, :-1] != labels[:, 1:]
        changes[1, :-1] = labels[:-1] != labels[1:]
        axes, rows, columns = np.nonzero(changes)
        starts, directions = np.column_stack([columns, rows]), np.eye(2)[axes]
        along = np.full(len(axes), 0.5)
        for depth in range(bisections if len(axes) else 0):
            same = grid.label_at(starts + along[:, None] * directions) == labels[rows, columns]
            along += np.where(same, 1, -1) / 2 ** (depth + 2)
        self._along = np.zeros(changes.shape)
        self._along[axes, rows, columns] = along

    def place(self, vertices: Floats) -> Floats:
        """Move contour vertices from the middles of their edges to the crossings."""
        nodes = vertices.astype(int)
        along = self._along[:, nodes[:, 1], nodes[:, 0]].T
        return self._grid.square.place(nodes + along * (vertices > nodes), self._grid.cells)

    def facing_later_class(self, outline: Floats, label: int) -> list[Floats]:
        """The segments of a class's outline that are not also in a later class's outline."""
        ends = np.stack([np.floor(outline), np.ceil(outline)]).astype(int)
        facing = self._grid.labels[ends[..., 1], ends[..., 0]].max(axis=0) > label
        # One vertex more at each end closes the gap where three classes meet.
        segments = np.concatenate([[False], facing[:-1] | facing[1:], [False]])
        runs = np.flatnonzero(segments[1:] != segments[:-1]).reshape(-1, 2)
        return [self.place(outline[start : stop + 1]) for start, stop in runs]


def _doubled(grid: Array) -> Array:
    return grid.repeat(2, axis=0).repeat(2, axis=1)
