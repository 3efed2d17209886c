"""The settings that say which methods a workspace compares, and how their neighbours vote."""

from typing import Any

from rnca_gui.learners.registry import METHODS
from rnca_gui.settings import setting

VOTES = {"hard": "Hard", "soft": "Soft"}
# The RkNN paper's comparison, which Boundaries and Benchmarks always make.
ALWAYS = ("knn", "rknn", "svm")
ON_REQUEST = {key: METHODS[key].title for key in ("rnca", "kernel_rnca")}


def compared(also: tuple[str, ...], added: tuple[str, ...]) -> tuple[str, ...]:
    return (*ALWAYS, *(key for key in ON_REQUEST if key in also), *added)


def added_methods() -> Any:
    """Declare the field `method` of a Spec."""
    return setting(
        (), "Added methods",
        "Any scikit-learn transformer or classifier, as MODULE:NAME, such as sklearn.svm:SVC. NAME "
        "is an estimator, or a function that makes one.",
        group="Compare", folded=True, flag="repeated",
    )  # fmt: skip
