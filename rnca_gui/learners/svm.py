"""The support vector machine.

Its settings: `kernel` ("linear", or by default Gaussian with a gamma), C or `relative_C` (times the
features' total variance), and scikit-learn's class_weight and max_iter.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.learners.protocol import Arrays, Classifier, Learner, Model, Params, TrainingSet
from rnca_gui.methods.threads import cancellable, one_blas_thread

# From this many samples, libsvm takes long enough to be worth leaving when cancelled.
_SLOW_SAMPLES = 1000
_QUERIES_AT_ONCE = 2048


class _KernelValues:
    """The kernel between queries and the training samples, in the precision of those."""

    def __init__(self, X: Floats, gamma: float | None) -> None:
        self._mean, self._gamma = X.mean(axis=0), gamma
        self._centred = X - self._mean
        self._lengths = np.square(self._centred).sum(axis=1)
        # A search asks about the same queries for each C.
        self._latest: tuple[Floats, Floats] | None = None

    @one_blas_thread()
    def __call__(self, queries: Floats) -> Floats:
        latest = self._latest
        if latest is not None and latest[0] is queries:
            return latest[1]
        centred = queries - self._mean
        values: Floats = centred @ self._centred.T
        if self._gamma is not None:
            values *= 2
            values -= np.square(centred).sum(axis=1)[:, None]
            values -= self._lengths
            np.exp(self._gamma * np.minimum(values, 0, out=values), out=values)
        self._latest = queries, values
        return values


class SvmModel(Classifier):
    def __init__(self, machine: Any, kernel: _KernelValues, gamma: float | None) -> None:
        self._machine, self._kernel = machine, kernel
        self.cost, self.gamma = float(machine.C), gamma
        self.detail = (
            f"C = {self.cost:.3g}." if gamma is None else f"C = {self.cost:g}, γ = {gamma:.3g}."
        )

    def predict(self, queries: Floats) -> Ints:
        cuts = range(_QUERIES_AT_ONCE, len(queries), _QUERIES_AT_ONCE)
        blocks = np.split(queries, cuts) if cuts else [queries]
        return np.concatenate([self._machine.predict(self._kernel(block)) for block in blocks])

    @property
    def support(self) -> Ints:
        """The rows of the support vectors."""
        return np.asarray(self._machine.support_)

    def margins(self, queries: Floats) -> Floats:
        """(queries, classes): each class's least score against another. The margin ends at 1."""
        scores = self._machine.decision_function(self._kernel(queries))
        if scores.ndim == 1:
            return np.column_stack([-scores, scores])
        count = len(self._machine.classes_)
        least = np.full((len(queries), count), np.inf)
        for score, pair in zip(scores.T, combinations(range(count), 2), strict=True):
            least[:, pair] = np.minimum(least[:, pair], np.column_stack([score, -score]))
        return least

    def to_arrays(self) -> Arrays:
        """Fitting again is quick, so only the chosen settings are saved."""
        return {"cost": np.array(self.cost), "gamma": np.array(self.gamma)} if self.gamma else {}


class Svm(Learner):
    def steps(
        self, data: TrainingSet, params: Params, warm: Model | None = None
    ) -> Iterator[SvmModel]:
        gamma = None if params.get("kernel") == "linear" else float(data.gamma(params))
        cost = params.get("C") or params["relative_C"] / params.get("variance", data.variance)
        options = {name: params[name] for name in ("class_weight", "max_iter") if name in params}
        slow = len(data.y) > _SLOW_SAMPLES
        checkpoint()

        def prepare() -> tuple[_KernelValues, Floats]:
            kernel = _KernelValues(data.X, gamma)
            return kernel, np.asarray(kernel(data.X), np.float64)

        kernel, gram = data.prepared("gram", gamma, lambda: cancellable(prepare, slow))
        machine = cancellable(partial(_fit, gram, data.y, C=cost, **options), slow)
        yield SvmModel(machine, kernel, gamma)

    def restore(self, arrays: Arrays, data: TrainingSet) -> Model:
        params = {"C": float(arrays["cost"]), "gamma": float(arrays["gamma"])}
        return next(self.steps(data, params))


def _fit(gram: Floats, y: Ints, **settings: Any) -> Any:
    # scikit-learn takes a second to import, so the other methods are shown first.
    from sklearn.svm import SVC

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return SVC(kernel="precomputed", decision_function_shape="ovo", **settings).fit(gram, y)
