"""The dissimilarity that RkNN has learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.methods.hyperkernel import KERNELS, Kernel
from rnca_gui.methods.hyperkernel_basis import Eigenfunctions

# Kernel values held at once; a block this small stays in the processor's cache.
BLOCK_VALUES = 1 << 18
MIN_BLOCK_ROWS = 512


@dataclass(frozen=True, eq=False)
class Measure:
    """d(x, x′) = first(x) @ weights @ second(x′) + bias. Similar pairs get negative values."""

    first: Eigenfunctions
    second: Eigenfunctions
    weights: Floats
    bias: float
    training: Floats

    def __call__(self, queries: Floats, others: Floats | None = None) -> Floats:
        """d(query, other), of shape (queries, others). By default, against the training samples."""
        queries = np.asarray(queries, dtype=np.float64)
        profiles = self._training_profiles if others is None else self._profiles(others)
        d = np.empty((len(queries), profiles.shape[1]))
        rows = max(MIN_BLOCK_ROWS, BLOCK_VALUES // max(1, len(self.first.landmarks)))
        for start in range(0, len(queries), rows):
            block = d[start : start + rows]
            np.matmul(self.first(queries[start : start + rows], len(profiles)), profiles, out=block)
            block += self.bias
        return d

    @cached_property
    def _training_profiles(self) -> Floats:
        return self._profiles(self.training)

    def _profiles(self, others: Floats) -> Floats:
        others = np.asarray(others, dtype=np.float64)
        return self.weights @ self.second(others, self.weights.shape[1]).T

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"weights": self.weights, "bias": np.array(self.bias), "training": self.training}
        sides = {"first": self.first, "second": self.second}
        if self.second is self.first:
            del sides["second"]
        for side, functions in sides.items():
            kernel = functions.kernel
            arrays[f"{side}_kernel"] = np.array(kernel.name)
            arrays[f"{side}_settings"] = np.array([kernel.gamma, kernel.power, kernel.weight])
            arrays[f"{side}_landmarks"] = functions.landmarks
            arrays[f"{side}_projection"] = functions.projection[:, : max(self.weights.shape)]
            arrays[f"{side}_offset"] = functions.offset[: max(self.weights.shape)]
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """The inverse of `to_arrays`. Arrays that do not fit together raise ValueError."""
        try:
            first = _read_side(arrays, "first")
            second = _read_side(arrays, "second") if "second_kernel" in arrays else first
            weights, training = arrays["weights"], arrays["training"]
            measure = cls(first, second, weights, float(arrays["bias"]), training)
            if not np.isfinite(measure(training[:1], training[:1])).all():
                raise ValueError("it holds values that are not finite")
        except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"The saved RkNN measure is damaged: {error}") from error
        return measure


def _read_side(arrays: Mapping[str, Array], side: str) -> Eigenfunctions:
    name = str(arrays[f"{side}_kernel"])
    if name not in KERNELS:
        raise ValueError(f"unknown kernel {name!r}")
    gamma, power, weight = arrays[f"{side}_settings"].tolist()
    parts = (arrays[f"{side}_{part}"] for part in ("landmarks", "projection", "offset"))
    return Eigenfunctions(Kernel(name, gamma, int(power), weight), *parts)
