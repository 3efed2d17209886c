"""The mean sample, moved along a filter."""

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection.samples import mean_of


def walk(task: Task, weights: Floats, deviations: Floats) -> Floats:
    """The mean, moved along a filter by each number of the training set's standard deviations."""
    direction = weights / (np.linalg.norm(weights) or 1)
    spread = float(np.std(task.train.X @ direction))
    return mean_of(task) + np.outer(spread * deviations, direction)


def as_values(task: Task, features: Floats) -> Floats:
    """Convert features to the data's units. Per-image normalisation is not undone."""
    scale, offset = task.preprocessing.scale, task.preprocessing.offset
    return features / np.where(scale == 0, np.inf, scale) + offset
