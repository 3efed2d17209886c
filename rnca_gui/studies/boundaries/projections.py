"""RNCA and kernel RNCA in the Boundaries study: a learned map to two dimensions, then a vote."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.methods.nca.kernel_map import KernelMap, expand
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rnca_solver import rnca_steps
from rnca_gui.methods.rknn.hyperkernel import Kernel, scale_gamma
from rnca_gui.methods.soft_vote import SoftVote
from rnca_gui.methods.threads import Check
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries.learners import Learner, vote_after
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.studies.boundaries.snapshot import Classifier
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.study import Results

COMPONENTS = 2
LANDMARKS = 300


class _Projection(Learner):
    def vote_settings(self, spec: BoundariesSpec) -> Hashable:
        return spec.vote, spec.neighbours


class RncaLearner(_Projection):
    def settings(self, spec: BoundariesSpec) -> Hashable:
        return spec.rnca_lam

    def train(self, scene: Scene, spec: BoundariesSpec, check: Check) -> Iterator[Results]:
        return _iterates(scene.train.X, scene, spec, check)

    def build(self, trained: Results, scene: Scene, spec: BoundariesSpec) -> Classifier:
        weights = trained["weights"]
        return _classifier(lambda X: X @ weights.T, trained, scene, spec)


class KernelRncaLearner(_Projection):
    """Its Gaussian kernel has the width of RkNN's."""

    def settings(self, spec: BoundariesSpec) -> Hashable:
        return spec.rnca_lam, spec.kernel_width, spec.seed

    def train(self, scene: Scene, spec: BoundariesSpec, check: Check) -> Iterator[Results]:
        gamma = scale_gamma(scene.train.X) / spec.kernel_width**2
        mapping = KernelMap(scene.train.X, "rbf", gamma, LANDMARKS, spec.seed, check)
        kernel = {"landmarks": mapping.landmarks, "gamma": np.array(gamma)}
        for step in _iterates(mapping.features, scene, spec, check):
            yield {**step, "weights": mapping.coefficients(step["weights"]), **kernel}

    def build(self, trained: Results, scene: Scene, spec: BoundariesSpec) -> Classifier:
        kernel = Kernel("rbf", float(trained["gamma"]))
        project = partial(expand, kernel, trained["landmarks"], trained["weights"])
        return _classifier(project, trained, scene, spec)


def _iterates(
    features: Floats, scene: Scene, spec: BoundariesSpec, check: Check
) -> Iterator[Results]:
    if not np.ptp(scene.train.X, axis=0).any():
        yield {"weights": np.zeros((COMPONENTS, features.shape[1]))}
        return
    problem = Problem(features, scene.train.y, check)
    for step in rnca_steps(problem, spec.rnca_lam, problem.start(COMPONENTS), check=check):
        yield {"weights": step.components, "converged": np.array(step.converged or not step.done)}


def _classifier(
    project: Callable[[Floats], Floats], trained: Results, scene: Scene, spec: BoundariesSpec
) -> Classifier:
    words = f"λ = {format_number(spec.rnca_lam)}"
    if not trained["weights"].any():
        words += ": collapsed, so lower it"
    elif not trained.get("converged", True):
        words += ": stopped at the step limit"
    hard = vote_after(project, scene, spec.neighbours, words)
    if spec.vote == "hard":
        return hard
    soft = SoftVote(project(scene.train.X), scene.train.y, len(scene.classes))

    def likeliest(X: Floats) -> tuple[Ints, Floats]:
        return soft.likeliest(project(X))

    return replace(
        hard, predict=lambda X: likeliest(X)[0], description=f"soft vote, {words}", search=None,
        likeliest=likeliest,
    )  # fmt: skip
