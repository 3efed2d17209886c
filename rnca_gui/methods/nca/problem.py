"""A training set, prepared once for any number of fits."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, eigsh

from rnca_gui.arrays import Floats
from rnca_gui.errors import UserError
from rnca_gui.methods.decomposition import extremes, principal_coordinates
from rnca_gui.methods.nca.coordinates import Coordinates
from rnca_gui.methods.nca.priors import GAUSSIAN, Prior
from rnca_gui.methods.threads import in_blocks, one_blas_thread

_START_VARIANCE = 4.0
# Up to this rank, forming the dense matrix takes no more products than the Lanczos method.
_DENSE_RANK = 20
# A range wider than _SUSPECT_RANGE standard deviations may be due to outliers, and is limited to
# _LONGEST_RANGE interquartile ranges.
_SUSPECT_RANGE, _LONGEST_RANGE = 7, 10
_MOST_FOR_QUARTILES = 5000
_VALUES_PER_BLOCK = 1_000_000
# The plain solver treats no axis as having less than this share of the largest variance.
VARIANCE_FLOOR = 0.1
# At this share of λ_max a fit underfits, but has not collapsed.
NEAR_COLLAPSE = 0.9


class Problem:
    """Centred samples, sorted by class, along their features and along their principal axes.

    It never changes, so any number of fits and threads may share it.
    """

    def __init__(self, X: ArrayLike, y: ArrayLike) -> None:
        X, y = np.asarray(X), np.asarray(y)
        if X.ndim != 2 or y.shape != X.shape[:1] or not X.size:
            raise UserError(f"Samples of shape {X.shape} do not go with labels of shape {y.shape}.")
        _, labels, self.class_sizes = np.unique(y, return_inverse=True, return_counts=True)
        if len(self.class_sizes) < 2:
            raise UserError("Training needs two classes or more, but the samples have one class.")
        self.n_samples, self.n_features = X.shape
        self.mean, self.features, self.axes, self.principal = principal_coordinates(
            X, np.argsort(labels, kind="stable")
        )
        self.rank = len(self.axes)
        self.ranges = _ranges(self.features)
        """Each feature's range, used as an estimate of its unit."""
        self._squared_ranges = {
            self.features: self.ranges**2,
            self.principal: np.einsum("km,km,m->k", self.axes, self.axes, self.ranges**2),
        }
        sizes = self.class_sizes
        self.chance_fit = float((sizes * (sizes - 1.0)).sum() / (self.n_samples - 1))
        """Σ p_i at A = 0, where every neighbour is equally likely."""
        with one_blas_thread():
            self.top_curvature = self._top_curvature()
            """The λ above which zero is a local maximum under the Gaussian prior."""

    def lam_max(self, prior: Prior = GAUSSIAN) -> float:
        return prior.lam_max(self)

    def best_feature_gain(self) -> float:
        """The gain per unit weight of the best single feature, scaled to unit variance."""
        between = self.class_sizes[:, None] ** 2 * self._class_means(self.features) ** 2
        gains = np.maximum(2 * between.sum(axis=0) / self.n_samples, 2)
        return float(np.max(gains * self.features.spread))

    def start(self, r: int, seed: int | None = None) -> Floats:
        """The initial A: the leading principal axes or, with a seed, independent Gaussian weights.

        It is scaled so that the neighbour probabilities are not saturated, whatever the units.
        """
        if seed is not None:
            rows = np.random.default_rng(seed).standard_normal((r, self.n_features))
            return rows * self.start_scale(self.to_principal(rows) * self.principal.spread)
        rows = np.zeros((r, self.n_features))
        rows[: self.rank] = self.axes[:r] * self.start_scale(self.principal.spread[:r])
        return rows

    def floored_variances(self, coordinates: Coordinates) -> Floats:
        """The variances by which the plain solver scales the axes of `coordinates`.

        Using the true variances would whiten the data and let a fit use low-variance directions, so
        each is raised to at least a fraction of the largest. Variances are compared relative to the
        features' ranges: that of a corner pixel that is rarely non-zero is raised, but that of a
        column that is merely measured in a larger unit is not.
        """
        variances, squares = coordinates.spread**2, self._squared_ranges[coordinates]
        relative = variances[squares > 0] / squares[squares > 0]
        # Samples that lie within the ranges cannot exceed this bound, so only outliers do.
        largest = np.max(relative, where=relative <= self.n_features / 4, initial=0)
        floored: Floats = np.maximum(variances, VARIANCE_FLOOR * largest * squares)
        return floored

    @staticmethod
    def start_scale(spreads: Floats) -> float:
        """The factor for a start whose rows give the samples these standard deviations."""
        return float(np.sqrt(_START_VARIANCE / np.sum(spreads**2)))

    def principal_axes(self, r: int) -> Floats:
        """Orthonormal rows. Rows beyond the rank have no variance, and rows beyond m are zero."""
        rows = np.zeros((r, self.n_features))
        rows[: self.rank] = self.axes[:r]
        if r > self.rank:
            # Householder's Q is orthonormal even where the columns given to it are zero.
            with one_blas_thread():
                completed = np.linalg.qr(rows.T).Q.T
            rows[self.rank : len(completed)] = completed[self.rank :]
        return rows

    def lda(self, r: int) -> Floats:
        """Fisher's directions, best first, each giving the samples a variance of one.

        Whitening by the total scatter, within the samples' span, makes them exist when m > n.
        """
        rows = np.zeros((min(r, len(self.class_sizes) - 1), self.n_features))
        means = np.sqrt(self.class_sizes)[:, None] * self._class_means(self.principal)
        with one_blas_thread():
            directions = np.linalg.svd(means, full_matrices=False).Vh[: len(rows)]
            rows[: len(directions)] = directions / self.principal.spread @ self.axes
        return rows

    def to_principal(self, components: Floats) -> Floats:
        """(r, m) → (r, rank). What lies outside the samples' span changes no distance."""
        with one_blas_thread():
            return components @ self.axes.T

    def from_principal(self, weights: Floats) -> Floats:
        with one_blas_thread():
            return weights @ self.axes

    def _class_means(self, coordinates: Coordinates) -> Floats:
        classes = np.split(coordinates.standardised, np.cumsum(self.class_sizes)[:-1])
        return np.array([members.mean(axis=0, dtype=np.float64) for members in classes])

    def _top_curvature(self) -> float:
        """The largest eigenvalue of M in Σ p_i ≈ chance + tr(A M Aᵀ), by Lanczos's method."""
        n, sizes = self.n_samples, self.class_sizes.astype(np.float64)
        samples, unit = self.principal.standardised, self.principal.spread[0]
        spread = self.principal.spread / unit
        sums = sizes[:, None] * self._class_means(self.principal)
        by_class = ((sizes - 1) * n / (n - 1) - 2 * sizes + self.chance_fit) / (n - 1)
        # The samples' scatter is n times the identity, so only the classes whose size differs from
        # that of the largest need a pass over their samples.
        usual = by_class[sizes.argmax()]
        by_sample = (by_class - usual).repeat(self.class_sizes).astype(np.float32)
        block = max(_VALUES_PER_BLOCK // self.rank, 1)

        # The solver's tolerance is relative, so the eigenvalues are moved away from zero.
        shift = n * float(np.abs(by_class).max())

        def times_m(vector: Floats) -> Floats:
            weights = (vector * spread).astype(np.float32)
            parts = np.zeros((-(-n // block), self.rank))

            def multiply(rows: slice) -> None:
                if by_sample[rows].any():
                    pulls = samples[rows] @ weights * by_sample[rows]
                    parts[rows.start // block] = pulls @ samples[rows]

            in_blocks(multiply, n, block)
            pulls = parts.sum(axis=0) + n * usual * weights + 2 / (n - 1) * (sums @ weights) @ sums
            product: Floats = pulls * spread + shift * vector
            return product

        if self.rank <= _DENSE_RANK:
            top = np.linalg.eigvalsh([times_m(axis) for axis in np.eye(self.rank)])[-1]
        else:
            operator = LinearOperator((self.rank, self.rank), times_m, dtype=np.float64)
            start = np.random.default_rng(0).standard_normal(self.rank)
            top = eigsh(operator, 1, which="LA", v0=start, tol=1e-5, return_eigenvectors=False)[0]
        # With equal class means there may be no positive eigenvalue, but λ_max must be positive.
        return float(max(top - shift, 1e-6) * unit**2)


def _ranges(features: Coordinates) -> Floats:
    """Each feature's maximum minus its minimum, limited so that outliers do not inflate it.

    A mostly constant feature, such as a corner pixel, keeps its full range.
    """
    least, greatest = extremes(features.standardised)
    ranges = (greatest - least).astype(np.float64)
    suspects = np.flatnonzero(ranges > _SUSPECT_RANGE)
    sampled = features.standardised[:: 1 + len(features.standardised) // _MOST_FOR_QUARTILES]

    def limit(block: slice) -> None:
        columns = suspects[block]
        # Sorting first is quicker than the selection that `quantile` would do.
        low, middle, high = np.quantile(np.sort(sampled.T[columns]), (0.25, 0.5, 0.75), axis=1)
        longest = np.where((low < middle) & (middle < high), _LONGEST_RANGE * (high - low), np.inf)
        ranges[columns] = np.minimum(ranges[columns], longest)

    in_blocks(limit, len(suspects), 128)
    scaled: Floats = ranges * features.spread
    return scaled
