"""Prepares fits in progress for display: projects, scores and rotates them consistently."""

import time
from collections.abc import Sequence

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.checkpoint import checkpoint
from rnca_gui.methods.nca.orientation import align, first_orientation
from rnca_gui.methods.threads import one_blas_thread
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.snapshot import Fit
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.training import Training

# While fits run, a snapshot scores those that have waited longest, for about this long.
SCORING_SECONDS = 0.008
# When a fit is aligned with its neighbour in λ, a fixed reference is added with this weight. It
# determines the rotation if the neighbour has low rank.
REFERENCE_WEIGHT = 0.05


class FitPresenter:
    def __init__(self, cache: FitCache, spec: FacesSpec) -> None:
        self._cache, self._spec = cache, spec
        self._reference = self._reference_embedding()

    def refresh(self, trainings: Sequence[Training]) -> None:
        """Bring the projections up to date, and as many scores as there is time for."""
        stale = [each for each in trainings if each.projected_step != each.step]
        # A finished fit is projected alone: its rounding must not depend on what ran beside it.
        together = [each for each in stale if not each.done and each.space is self._cache.space]
        groups = [together, *([each] for each in stale if each not in together)]
        for group in filter(None, groups):
            checkpoint()
            projections = group[0].space.project(*(each.components for each in group))
            for each, projection in zip(group, projections, strict=True):
                each.set_projection(projection)
        deadline = time.monotonic() + SCORING_SECONDS
        for each in sorted(trainings, key=lambda each: (not each.done, each.scored_at)):
            if each.projection is None or self.is_scored(each):
                continue
            scores = self._cache.score(self._spec, each.projection, each.scale)
            each.set_scores(scores, (each.step, self._spec.vote_key))
            if time.monotonic() > deadline:
                break

    def is_scored(self, training: Training) -> bool:
        return training.scored_for == (training.step, self._spec.vote_key)

    def show(self, training: Training, neighbour: Fit | None) -> Fit:
        """Return the fit, rotated to match its neighbour.

        Rotation does not change the objective.
        """
        own = training.projection
        if own is None:
            return Fit(training.method, training.lam)
        beside = None if neighbour is None or neighbour.collapsed else neighbour.projection

        @one_blas_thread()
        def turned() -> Fit:
            checkpoint()
            target = self._reference
            if beside is not None:
                target = _unit(beside.train.T) + REFERENCE_WEIGHT * target
            rotate = training.method != "rnca" or self._spec.chosen_prior.rotation_invariant
            rotation = align(_unit(own.train.T), target, rotate)
            return training.as_fit(rotation, self.is_scored(training))

        # An unchanged fit stays the same object, which the views need not draw again.
        scored = training.scores, self.is_scored(training), training.retrieval
        return training.shown.get((own, beside, *scored), turned)

    def _reference_embedding(self) -> Floats:
        """Rows that share the class-mean direction, as the paper's do at large λ."""
        cache, direction = self._cache, self._cache.class_direction
        others = cache.problem.principal_axes(cache.components(self._spec))[:-1]
        others = others - np.outer(others @ direction, direction)
        rows = np.vstack([direction, 0.1 * others])
        shared = (first_orientation(rows, direction) @ rows).astype(np.float32)
        return _unit(cache.space.place(cache.space.train, shared).T)


def _unit(embedding: Floats) -> Floats:
    wide = embedding.astype(np.float64)
    return wide / (np.linalg.norm(wide) or 1.0)
