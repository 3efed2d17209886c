"""Loads or compiles the numba kernels before the first fit, so the window can report the wait."""

from typing import Any

from rnca_gui.methods.compiled.grid_kernel import sum_groups
from rnca_gui.methods.compiled.jit import Compiled
from rnca_gui.methods.compiled.near_kernel import add_near_pairs, add_near_votes, sort_points
from rnca_gui.methods.compiled.pair_kernel import add_pairs
from rnca_gui.methods.nca.coordinates import combine, correlate
from rnca_gui.methods.nca.lbfgs import dot, two_loop_recursion
from rnca_gui.methods.plane import FEWEST_SAMPLES

_EVERY_FIT_NEEDS: tuple[Compiled[..., Any], ...] = (
    add_pairs,
    combine,
    correlate,
    two_loop_recursion,
    dot,
)
_LARGE_DATA_NEEDS = (*_EVERY_FIT_NEEDS, sum_groups, sort_points, add_near_pairs, add_near_votes)


def _needed(n_samples: int) -> tuple[Compiled[..., Any], ...]:
    return _EVERY_FIT_NEEDS if n_samples < FEWEST_SAMPLES else _LARGE_DATA_NEEDS


def is_compiled(n_samples: int = 0) -> bool:
    """Whether the kernels for a fit of this size are in memory."""
    return all(function.is_loaded() for function in _needed(n_samples))


def warm_up(n_samples: int = 0) -> None:
    for function in _needed(n_samples):
        function.load()
