"""RNCA with components that are functions in a kernel's space."""

from typing import Self

from numpy.typing import ArrayLike

from rnca_gui.arrays import Floats
from rnca_gui.methods.checks import (
    check_amount,
    check_count,
)
from rnca_gui.methods.nca.kernel_map import N_LANDMARKS, KernelMap, expand
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rnca_solver import rnca_steps
from rnca_gui.methods.projection import (
    BaseProjection,
    RandomState,
    seed_from,
)
from rnca_gui.methods.steps import MAX_ITER, TOL


class KernelRNCA(BaseProjection):
    """Functions f_k that maximise Σ p_i − lam·Σ ‖f_k‖², in the kernel's norm.

    Parameters
    ----------
    n_components, lam, solver, max_iter, tol : as for `RNCA`.
    kernel : "rbf", "poly" (of degree three) or "linear", which reproduces `RNCA`.
    gamma : the kernel's inverse width; "scale" is 1 / (n_features · X.var()).
    n_landmarks : with more samples than this, the functions are built on a random subset.
    random_state : seeds that subset.

    Attributes
    ----------
    landmarks_, dual_coef_ : f_k(x) = Σ_l dual_coef_[k, l] · kernel(x, landmarks_[l]).
    sensitivity_ : (n_components, n_features), each f_k's mean gradient over the training set.
    objective_, n_iter_, lam_max_ : as for `RNCA`.
    """

    def __init__(
        self,
        n_components: int = 2,
        lam: float = 0.1,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        *,
        n_landmarks: int = N_LANDMARKS,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        random_state: RandomState = 0,
        solver: str = "plain",
    ) -> None:
        self.n_components = n_components
        self.lam = lam
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.solver = solver

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_amount("lam", self.lam)
        check_count("n_landmarks", self.n_landmarks, 1)
        samples, labels = self._training_set(X, y)
        seed = seed_from(self.random_state)
        mapping = KernelMap(samples, self.kernel, self.gamma, self.n_landmarks, seed)
        problem = Problem(mapping.features, labels)
        start = problem.start(self.n_components)
        step = self._run(
            rnca_steps(
                problem, self.lam, start, solver=self.solver, max_iter=self.max_iter, tol=self.tol
            )
        )
        self._kernel, self.landmarks_ = mapping.kernel, mapping.landmarks
        self.dual_coef_ = mapping.coefficients(step.components)
        self.sensitivity_ = mapping.sensitivity(step.components)
        self.lam_max_ = problem.lam_max()
        return self

    def _project(self, X: Floats) -> Floats:
        return expand(self._kernel, self.landmarks_, self.dual_coef_, X)
