"""Class-balanced SVMs, tuned by cross-validation in slices short enough to cancel between."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.methods.nca.validation import usable_folds
from rnca_gui.methods.neighbours import balanced_error
from rnca_gui.methods.svm import fit_svm

FOLDS = 3
# Both kernels are scaled to values near 1, so that one range of C suits any data.
COSTS = (1.0, 4.0, 16.0, 64.0)
WIDTHS = (0.25, 1.0, 2.0)
QUERY_CHUNK = 1000
MOST_ITERATIONS = 500_000


@dataclass(frozen=True, eq=False)
class SvmKernel:
    """Linear when `width` is None. `spread` is the training samples' total variance."""

    centred: Floats
    mean: Floats
    spread: float
    width: float | None

    def __call__(self, queries: Floats) -> Floats:
        queries = queries - self.mean
        values: Floats = queries @ self.centred.T / np.float32(self.spread)
        if self.width is not None:
            values *= 2
            values -= np.square(queries).sum(axis=1)[:, None] / self.spread
            values -= np.square(self.centred).sum(axis=1) / self.spread
            np.exp(np.float32(self.width) * np.minimum(values, 0), out=values)
        return values


@dataclass(frozen=True, eq=False)
class TunedSvm:
    kernel: SvmKernel
    machine: Any
    detail: str

    def predict(self, X: Floats) -> Generator[None, None, Ints]:
        predicted = []
        for start in range(0, len(X), QUERY_CHUNK):
            predicted.append(self.machine.predict(self.kernel(X[start : start + QUERY_CHUNK])))
            yield
        return np.concatenate(predicted)


def tune(
    X: Floats, y: Ints, groups: Ints | None, gaussian: bool, seed: int
) -> Generator[None, None, TunedSvm]:
    """Choose C, and the width of a Gaussian kernel, on folds that keep subjects together."""
    mean = X.mean(axis=0)
    centred = X - mean
    spread = float(np.square(centred).sum() / len(X)) or 1.0
    folds = usable_folds(y, groups, FOLDS, seed)
    kernels = [
        SvmKernel(centred, mean, spread, width) for width in (WIDTHS if gaussian else [None])
    ]
    errors = np.zeros((len(kernels), len(COSTS)))
    for row, kernel in enumerate(kernels if folds else []):
        gram = kernel(X)
        for fit, held in folds:
            inner, outer = gram[np.ix_(fit, fit)].astype(np.float64), gram[np.ix_(held, fit)]
            for column, cost in enumerate(COSTS):
                yield
                predicted = _fit(inner, y[fit], cost).predict(outer)
                errors[row, column] += balanced_error(y[held], predicted, int(y.max()) + 1)
    best_kernel, best_cost = np.unravel_index(errors.argmin(), errors.shape)
    kernel, cost = kernels[best_kernel], COSTS[best_cost]
    yield
    chosen = f"C = {cost / spread:.3g}"
    if kernel.width is not None:
        chosen = f"C = {cost:g}, γ = {kernel.width / spread:.3g}"
    how = "chosen by cross-validation" if folds else "untuned: too few samples to cross-validate"
    detail = f"{chosen}, {how}. Its training error is on the samples that it was fitted to."
    return TunedSvm(kernel, _fit(kernel(X), y, cost), detail)


def _fit(gram: Floats, y: Ints, cost: float) -> Any:
    return fit_svm(
        gram, y, C=cost, kernel="precomputed", class_weight="balanced", max_iter=MOST_ITERATIONS
    )
