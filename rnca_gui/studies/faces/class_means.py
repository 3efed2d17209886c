"""The mean sample of each class, and their difference: the filter that needs no training."""

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data.task import Task

TITLE = "Class means"
ABOUT = "The mean training image of each of two classes, and the difference between them."
NEEDS_TWO = "This needs images of two classes."


def class_means(task: Task) -> list[tuple[str, Floats]]:
    """Titled: the positive class's mean, the other's, and their difference. Else empty."""
    X, y = task.train.X, task.train.y
    codes = sorted(np.unique(y).tolist(), key=lambda code: code != task.positive)
    if len(codes) != 2 or task.train.dataset.image_shape is None:
        return []
    means = [
        (f"{task.label}: {task.classes[code]}", X[y == code].mean(axis=0, dtype=np.float64))
        for code in codes
    ]
    return [*means, ("Their difference", means[0][1] - means[1][1])]
