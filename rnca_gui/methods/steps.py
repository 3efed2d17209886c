"""What a solver shows after each iteration."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from rnca_gui.arrays import Floats


@dataclass(frozen=True, eq=False)
class Step:
    """One iterate. It stays valid however far the solver goes on."""

    n_iter: int
    fit: float
    """Σ p_i, or Σ log p_i for RCA."""
    penalty: float
    find_components: Callable[[], Floats] = field(repr=False)
    done: bool = False
    """This is the last step."""
    converged: bool = False
    collapsed: bool = False
    """The penalty has won, and the components are exactly zero."""
    scale: float = 1.0
    """p_ij comes from distances between samples projected by scale · components: √β for RCA."""

    @property
    def objective(self) -> float:
        return self.fit - self.penalty

    @cached_property
    def components(self) -> Floats:
        """(r, m), for the caller's features."""
        return self.find_components()


def last(steps: Iterable[Step]) -> Step:
    """Run a solver to its end."""
    return deque(steps, maxlen=1)[0]
