"""The plane as a learned map sees it: the points and a grid, on their way from input to output."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.render.view import Square
from rnca_gui.studies.boundaries.scene import Scene

GRID_LINES, VERTICES = 13, 49
# Less likely neighbours get no line.
LEAST_CHANCE = 0.002
# A mean over the points is taken over a sample of them, beyond this many pairs.
MOST_PAIRS = 250_000


@dataclass(frozen=True, eq=False)
class Warp:
    """Centred, and of the same spread as the input, so that two of them can be blended."""

    points: Floats
    # (lines, vertices, 2)
    grid: Floats
    # The true distances are these times `scale`.
    scale: float = 1.0

    @classmethod
    def of(cls, scene: Scene, transform: Callable[[Floats], Floats] | None = None) -> Self:
        """Without a transform, the input. Else its output, turned to lie most like the input."""
        plane = scene.train.X[:, :2]
        across, along = np.meshgrid(*(np.linspace(0, 1, n) for n in (GRID_LINES, VERTICES)))
        upright = np.stack([across.T, along.T], axis=-1)
        grid = scene.home.place(np.concatenate([upright, upright[..., ::-1]]), 1)
        centred = plane - plane.mean(axis=0)
        if transform is None:
            return cls(centred, grid - plane.mean(axis=0))
        mapped = transform(np.vstack([scene.train.X, scene.lift(grid.reshape(-1, 2))]))
        mapped = mapped - mapped[: len(plane)].mean(axis=0, dtype=np.float64)
        # Turning and mirroring change no distance.
        left, _, right = np.linalg.svd(mapped[: len(plane)].T @ centred, full_matrices=False)
        scale = float(np.linalg.norm(mapped[: len(plane)]) / (np.linalg.norm(centred) or 1))
        turned = mapped @ left @ right / (scale or 1)
        return cls(turned[: len(plane)], turned[len(plane) :].reshape(grid.shape), scale)

    def towards(self, other: "Warp", share: float) -> "Warp":
        return Warp(
            self.points + share * (other.points - self.points),
            self.grid + share * (other.grid - self.grid),
            self.scale ** (1 - share) * other.scale**share,
        )

    def square(self, scene: Scene) -> Square:
        """What a picture shows: all the points, unless they have collapsed into one."""
        around = Square.around(self.points)
        return Square(around.x, around.y, 1.1 * max(around.side, scene.home.side / 2))

    def chances(self, row: int) -> Floats:
        """NCA's p_ij: the chance that this point picks each other one as its neighbour."""
        chances: Floats = self._chances(np.array([row]))[0]
        return chances

    def _chances(self, rows: Ints) -> Floats:
        x, y = self.scale * self.points.T
        squares = (x[rows, None] - x) ** 2 + (y[rows, None] - y) ** 2
        squares[np.arange(len(rows)), rows] = np.inf
        weights: Floats = np.exp(squares.min(axis=1, keepdims=True) - squares)
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def links(self, row: int) -> tuple[Ints, Floats]:
        """The neighbours that get a line, and its weight: their chance over the highest."""
        chances = self.chances(row)
        rows = np.flatnonzero(chances >= min(LEAST_CHANCE, chances.max() / 2))
        return rows, chances[rows] / chances.max()

    def words(self, scene: Scene, row: int) -> str:
        """The chance of picking a neighbour of one's own class: this point's, and the mean."""
        y = scene.train.y
        others = np.random.default_rng(0).permutation(len(y))[: max(1, MOST_PAIRS // len(y))]
        rows = np.r_[row, others]
        own = 100 * (self._chances(rows) * (y[rows, None] == y)).sum(axis=1)
        about = "about " * (len(others) < len(y))
        return f"Own class {own[0]:.0f} %; mean {about}{own[1:].mean():.0f} %"


def picked_row(scene: Scene, wanted: int | None) -> int:
    """The wanted point if there is one; else the one nearest to the middle of the points."""
    plane = scene.train.X[:, :2]
    if wanted is not None and wanted < len(plane):
        return wanted
    return int(np.linalg.norm(plane - plane.mean(axis=0), axis=1).argmin())
