"""The metric that a study exports: the fit that it shows, or the final model."""

from dataclasses import replace

import numpy as np

from rnca_gui.data.task import Task
from rnca_gui.files.metric import Metric
from rnca_gui.studies.faces.final import pooled_task, refit
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.studies.faces.study import FacesStudy
from rnca_gui.studies.faces.threshold import match_threshold


def metric_of(snapshot: FacesSnapshot, *, final: bool = False) -> Metric:
    """The final model needs its held-out error, so an unfinished fit is first trained anew."""
    is_judged = snapshot.final or (snapshot.rnca.done and snapshot.spec.lam is not None)
    if final and not is_judged:
        snapshot = FacesStudy().compute(snapshot.spec.alone().replace(mean_curve=False))
    metric = Metric.from_snapshot(snapshot)
    task = pooled_task(snapshot) if final else snapshot.task
    if final:
        metric = _refitted(metric, snapshot, task)
    if not task.unseen:
        return metric
    names = tuple(task.train.dataset.names[row] for row in task.train.rows.tolist())
    threshold = match_threshold(snapshot, metric.train_points)
    return replace(metric, train_names=names, threshold=threshold)


def _refitted(metric: Metric, snapshot: FacesSnapshot, task: Task) -> Metric:
    lam, mean, fit = refit(snapshot, task, "Training the final model")
    return replace(
        metric,
        final=True,
        lam=lam,
        matrix=fit.filters,
        vote_matrix=fit.filters,
        train_points=fit.train,
        vote_points=fit.train,
        train_labels=task.train.y,
        classes=np.array(task.classes, str),
        preprocessing=task.preprocessing,
        mean=mean,
        training_range=task.training_range,
    )
