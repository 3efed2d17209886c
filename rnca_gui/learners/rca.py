"""Peltonen and Kaski's RCA. Its settings: n_components, rca_solver and seed."""

from collections.abc import Iterator

from rnca_gui.learners.linear import LinearLearner, n_components
from rnca_gui.learners.protocol import Model, Params, TrainingSet
from rnca_gui.learners.rnca import LinearStep
from rnca_gui.methods.nca.rca_solver import rca_steps


class Rca(LinearLearner):
    def steps(
        self, data: TrainingSet, params: Params, warm: Model | None = None
    ) -> Iterator[LinearStep]:
        for step in rca_steps(
            data.problem(),
            n_components(data, params),
            solver=params.get("rca_solver", "stiefel"),
            seed=params.get("seed", 0),
            shared=data.passes,
        ):
            yield LinearStep(data.X, step)
