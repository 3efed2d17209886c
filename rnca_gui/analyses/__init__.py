"""The analyses that Faces and Boundaries share. Each module here has a tuple `ANALYSES`."""

from importlib import import_module
from typing import Any

from rnca_gui.engine.analysis import Analysis

# They run in this order.
_MODULES = (
    "by_step",
    "bias_variance",
    "learning_curve",
)

SHARED: tuple[Analysis[Any], ...] = tuple(
    analysis for name in _MODULES for analysis in import_module(f"{__name__}.{name}").ANALYSES
)
