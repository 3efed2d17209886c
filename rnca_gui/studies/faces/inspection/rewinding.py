"""Fits as they were at an earlier step."""

from dataclasses import replace
from functools import cache

from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit


def fit_at(snapshot: FacesSnapshot, fit: Fit, step: int) -> Fit:
    """The fit at its last checkpoint up to `step`."""
    from rnca_gui.studies.faces.scoring import score

    kept = max((number for number in fit.checkpoints if number <= step), default=fit.step)
    if kept == fit.step:
        return fit
    projection = fit.checkpoints[kept]()
    scores = score(snapshot.spec, snapshot.task, projection.train, projection.test, fit.scale)
    return replace(
        fit,
        state="training",
        projection=projection,
        scores=scores,
        transform=None,
        history=fit.history[: kept + 1],
        collapsed=not projection.filters.any(),
        converged=True,
    )


def rewind(snapshot: FacesSnapshot, step: int) -> FacesSnapshot:
    earlier = cache(lambda fit: fit_at(snapshot, fit, step))
    return replace(
        snapshot,
        rca=earlier(snapshot.rca),
        nca=earlier(snapshot.nca),
        rnca=earlier(snapshot.rnca),
        grid=tuple(map(earlier, snapshot.grid)),
        kernel=snapshot.kernel and earlier(snapshot.kernel),
    )
