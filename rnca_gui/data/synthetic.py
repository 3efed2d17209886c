"""Two-dimensional toy tasks whose density is known, so that the best classifier is known too.

Every task is a mixture: a sample is a random centre of its class plus round Gaussian noise.
A curve is a dense row of centres.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats, Ints

CENTRES_PER_CURVE = 192
_QUADRATURE_NODES = 640
_ROWS_PER_BLOCK = 512


@dataclass(frozen=True, eq=False)
class Mixture:
    """Equally likely classes, each with equally likely centres."""

    # (classes, centres, 2)
    centres: Floats
    # The noise's standard deviation along each axis.
    deviation: float

    @property
    def n_classes(self) -> int:
        return len(self.centres)

    @property
    def spread(self) -> float:
        """The samples' standard deviation along one axis, averaged over the two."""
        variance = self.centres.reshape(-1, 2).var(axis=0).mean() + self.deviation**2
        return float(np.sqrt(variance))

    def sample(self, size: int, rng: np.random.Generator, extra: int = 0) -> tuple[Floats, Ints]:
        """Draw samples from the classes in turn, with `extra` columns of pure noise.

        Increasing the size or the number of columns does not change the existing values.
        """
        picks, noise, *columns = rng.spawn(2 + extra)
        y = np.arange(size) % self.n_classes
        chosen = (picks.random(size) * self.centres.shape[1]).astype(int)
        plane = self.centres[y, chosen] + self.deviation * noise.standard_normal((size, 2))
        irrelevant = [self.spread * column.standard_normal(size) for column in columns]
        return np.column_stack([plane, *irrelevant]), y

    def posterior(self, X: Floats) -> Floats:
        """P(class | x), of shape (n, classes). Only the first two columns matter."""
        flat = self.centres.reshape(-1, 2)
        weights = np.empty((len(X), self.n_classes))
        for start in range(0, len(X), _ROWS_PER_BLOCK):
            rows = slice(start, start + _ROWS_PER_BLOCK)
            logs = (X[rows, :2] @ flat.T - (flat**2).sum(axis=1) / 2) / self.deviation**2
            logs -= logs.max(axis=1, keepdims=True)
            # Clip negligible terms, whose exponentials would be slow denormal numbers.
            terms = np.exp(np.maximum(logs, -200.0))
            weights[rows] = terms.reshape(len(terms), self.n_classes, -1).sum(axis=2)
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def predict(self, X: Floats) -> Ints:
        """The Bayes classifier."""
        classes: Ints = self.posterior(X).argmax(axis=1)
        return classes

    def bayes_error(self) -> float:
        """The least error that any classifier can have, by integrating the density."""
        flat, reach = self.centres.reshape(-1, 2), 6 * self.deviation
        axes = np.linspace(flat.min(axis=0) - reach, flat.max(axis=0) + reach, _QUADRATURE_NODES)
        # Isotropic Gaussians factor by axis, so a class's mass on the grid is one matrix product.
        offsets = (axes - self.centres[:, :, None, :]) / self.deviation
        factors = np.exp(-np.minimum(offsets**2 / 2, 200.0))
        factors /= factors.sum(axis=2, keepdims=True)
        across, up = np.ascontiguousarray(np.moveaxis(factors, 3, 0))
        mass = across.transpose(0, 2, 1) @ up
        return float((mass.sum(axis=0) - mass.max(axis=0)).sum() / mass.sum())


@dataclass(frozen=True)
class Recipe:
    """A synthetic task and its default settings."""

    title: str
    centres: Callable[[np.random.Generator], Floats]
    deviation: float
    size: int = 200
    neighbours: int = 3
    # The kernel's width as a share of the data's spread. Only fine structure needs less than 1.
    width: float = 1.0

    def mixture(self, noise: float, rng: np.random.Generator) -> Mixture:
        """The task with `noise` times its usual deviation."""
        return Mixture(self.centres(rng), noise * self.deviation)


def _arc(radius: float | Floats, start: float, turns: float) -> Floats:
    angles = 2 * np.pi * (start + turns * (np.arange(CENTRES_PER_CURVE) + 0.5) / CENTRES_PER_CURVE)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


def _ten_gaussians(rng: np.random.Generator) -> Floats:
    return np.eye(2)[:, None, :] + rng.standard_normal((2, 10, 2))


def _circles(_: np.random.Generator) -> Floats:
    return np.stack([_arc(1.0, 0, 1), _arc(2.0, 0, 1)])


def _moons(_: np.random.Generator) -> Floats:
    upper = _arc(1.0, 0, 0.5) - (0.5, 0.25)
    return np.stack([upper, -upper])


def _spirals(_: np.random.Generator) -> Floats:
    # The square root spaces the centres evenly along the arm.
    radii = np.sqrt(np.linspace(0.3**2, 3.0**2, CENTRES_PER_CURVE))
    arm = radii[:, None] * np.column_stack([np.cos(np.pi * radii), np.sin(np.pi * radii)])
    return np.stack([arm, -arm])


def _xor(_: np.random.Generator) -> Floats:
    return np.array([[[1.0, 1.0], [-1.0, -1.0]], [[1.0, -1.0], [-1.0, 1.0]]])


def _three_blobs(_: np.random.Generator) -> Floats:
    angles = np.pi / 2 + 2 * np.pi * np.arange(3) / 3
    return np.column_stack([np.cos(angles), np.sin(angles)])[:, None, :]


RECIPES: Mapping[str, Recipe] = {
    "mixture": Recipe("Ten Gaussians", _ten_gaussians, 0.2**0.5),
    "circles": Recipe("Two circles", _circles, 0.1, size=40, neighbours=1),
    "moons": Recipe("Moons", _moons, 0.25),
    # Neighbouring arms are 1 apart, and the spread is about 2.
    "spirals": Recipe("Spirals", _spirals, 0.2, width=0.5),
    "xor": Recipe("XOR", _xor, 0.6),
    "blobs": Recipe("Three blobs", _three_blobs, 0.6),
}
