"""Getting the compiled code ready before the first fit, so that a window can say what it awaits."""

from typing import Any

from rnca_gui.methods.coordinates import combine, correlate
from rnca_gui.methods.jit import Compiled
from rnca_gui.methods.lbfgs import bend, dot
from rnca_gui.methods.pair_kernel import add_pairs

_EVERY_FIT_NEEDS: tuple[Compiled[..., Any], ...] = (add_pairs, combine, correlate, bend, dot)


def is_compiled() -> bool:
    """False if the first fit has to wait for the compiler, and not only for the disk."""
    return all(function.is_at_hand() for function in _EVERY_FIT_NEEDS)


def warm_up() -> None:
    for function in _EVERY_FIT_NEEDS:
        function.load()
