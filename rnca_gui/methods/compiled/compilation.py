"""Loads or compiles the numba kernels before the first fit, so the window can report the wait."""

from typing import Any

from rnca_gui.methods.compiled.jit import Compiled
from rnca_gui.methods.compiled.pair_kernel import add_pairs
from rnca_gui.methods.nca.coordinates import combine, correlate
from rnca_gui.methods.nca.lbfgs import dot, two_loop_recursion

_EVERY_FIT_NEEDS: tuple[Compiled[..., Any], ...] = (
    add_pairs,
    combine,
    correlate,
    two_loop_recursion,
    dot,
)


def is_compiled() -> bool:
    """False if the first fit must compile the kernels, rather than load them from the cache."""
    return all(function.is_at_hand() for function in _EVERY_FIT_NEEDS)


def warm_up() -> None:
    for function in _EVERY_FIT_NEEDS:
        function.load()
