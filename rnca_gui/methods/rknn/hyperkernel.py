"""Hyperkernels: kernels between two pairs of samples, built from two ordinary kernels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from rnca_gui.arrays import Floats
from rnca_gui.errors import UserError
from rnca_gui.methods.checks import check_choice, check_count, is_positive

KERNELS = ("rbf", "laplacian", "poly", "linear")
FORMS = ("product", "sum")
# Up to this many features, direct differences are both quicker and more exact than products.
FEW_FEATURES = 8


@dataclass(frozen=True)
class Kernel:
    """One factor of a hyperkernel, with its exponent or weight folded in."""

    name: str
    gamma: float
    power: int = 1
    weight: float = 1.0

    def __call__(self, A: Floats, B: Floats) -> Floats:
        values: Floats
        if self.name in ("poly", "linear"):
            products = A @ B.T
            values = (self.gamma * products + 1 if self.name == "poly" else products) ** self.power
        else:
            values = cdist(A, B, "cityblock") if self.name == "laplacian" else _squared(A, B)
            values *= -self.gamma
            # The floor keeps denormal numbers, which are slow, out of later products.
            np.exp(np.maximum(values, -100, out=values), out=values)
        return values if self.weight == 1 else self.weight * values


@dataclass(frozen=True)
class Hyperkernel:
    """Between the pairs (x, x′) and (u, u′): k_a(x, u)^α · k_b(x′, u′)^β, or α k_a + β k_b.

    `gamma` is "scale", one inverse width, or one for each factor; `exponents` is (α, β).
    """

    kernel: str = "rbf"
    gamma: str | float | tuple[float, float] = "scale"
    exponents: tuple[float, float] = (1, 1)
    form: str = "product"
    degree: int = 3

    def __post_init__(self) -> None:
        check_choice("kernel", self.kernel, KERNELS)
        check_choice("form", self.form, FORMS)
        check_count("degree", self.degree, 1)
        scaled = isinstance(self.gamma, str) and self.gamma == "scale"
        if not (scaled or is_positive(self.gamma) or _is_positive_pair(self.gamma)):
            raise UserError(
                f"gamma must be 'scale', a positive number or two of them, not {self.gamma!r}."
            )
        if not _is_positive_pair(self.exponents):
            raise UserError(f"exponents must be two positive numbers, not {self.exponents!r}.")
        powered = self.form == "product" and self.kernel in ("poly", "linear")
        if powered and any(exponent % 1 for exponent in self.exponents):
            raise UserError(
                f"A fractional power of the {self.kernel} kernel is not a kernel: "
                f"use whole exponents, not {self.exponents!r}."
            )

    def factors(self, X: Floats) -> tuple[Kernel, Kernel]:
        """The kernels on the first and on the second sample of a pair, for training samples X."""
        gamma = scale_gamma(X, self.kernel) if isinstance(self.gamma, str) else self.gamma
        first, second = map(self._factor, np.broadcast_to(gamma, 2).tolist(), self.exponents)
        return first, second

    def _factor(self, gamma: float, exponent: float) -> Kernel:
        power = int(self.degree) if self.kernel == "poly" else 1
        if self.form == "sum":
            return Kernel(self.kernel, gamma, power, float(exponent))
        if self.kernel in ("poly", "linear"):
            return Kernel(self.kernel, gamma, power * int(exponent))
        return Kernel(self.kernel, gamma * float(exponent))


def scale_gamma(X: Floats, kernel: str = "rbf") -> float:
    """What gamma="scale" stands for. For the Gaussian kernel it is scikit-learn's value."""
    variance = float(np.var(X, dtype=np.float64))
    spread = math.sqrt(variance) if kernel == "laplacian" else variance
    return 1 / (int(X.shape[1]) * spread) if variance > 1e-300 else 1.0


def _is_positive_pair(value: Any) -> bool:
    return np.shape(value) == (2,) and all(map(is_positive, value))


def _squared(A: Floats, B: Floats) -> Floats:
    """Squared Euclidean distances."""
    distances: Floats
    if A.shape[1] <= FEW_FEATURES:
        distances = cdist(A, B, "sqeuclidean")
        return distances
    centre = B.mean(axis=0)
    A, B = A - centre, B - centre
    distances = A @ B.T
    distances *= -2
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return np.asarray(np.maximum(distances, 0, out=distances))
