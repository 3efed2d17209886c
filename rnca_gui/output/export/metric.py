"""The learned matrix with its preprocessing, as plain arrays. docs/exporting.md describes them."""

import io

import numpy as np

from rnca_gui.errors import UserError
from rnca_gui.studies.faces.snapshot import FacesSnapshot

# Raised only if an array goes or changes its meaning.
FORMAT_VERSION = 1


def metric_file(snapshot: FacesSnapshot) -> bytes:
    """RNCA at the current λ, as an .npz file."""
    fit, task, spec = snapshot.rnca, snapshot.task, snapshot.spec
    if fit.projection is None:
        raise UserError("RNCA has not begun to train, so there is no matrix yet.")
    file, steps = io.BytesIO(), task.preprocessing
    np.savez_compressed(
        file,
        format_version=FORMAT_VERSION,
        finished=fit.done,
        lam=float(fit.lam),
        prior=spec.prior,
        matrix=fit.projection.filters,
        mean=snapshot.mean,
        fill=steps.fill,
        image_std=steps.image_std or 0.0,
        offset=steps.offset,
        scale=steps.scale,
        image_shape=np.array(snapshot.image_shape or (), int),
        feature_names=np.array(task.train.dataset.feature_names, str),
        classes=np.array(task.classes, str),
        train_points=fit.projection.train,
        train_labels=task.train.y,
    )
    return file.getvalue()
