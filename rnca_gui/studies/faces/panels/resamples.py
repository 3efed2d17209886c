"""The resampled filters of Faces: what the window and the figure both need."""

import math
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Resampled

# The mean's picture is at least this many times as high as a resample's, where there is room.
MEAN_ROWS = 2


@dataclass(frozen=True)
class Tiling:
    """The resamples' pictures in rows, and to their right the mean's."""

    across: int
    rows: int
    # The heights of a resample's picture and of the mean's.
    small: float
    large: float


def tiling(
    count: int, aspect: float, width: float, height: float, gap: float, foot: float
) -> Tiling:
    """The largest pictures that fit. `aspect` is width over height; `foot` is room for words."""

    def in_rows(rows: int) -> Tiling:
        across, times = math.ceil(count / rows), min(rows, max(MEAN_ROWS, rows / 2))
        widest = (width - (across + 3) * gap) / (across + times) / aspect
        small = max(min(height / rows - foot, widest), gap)
        spare = (width - across * (small * aspect + gap) - 3 * gap) / aspect
        return Tiling(across, rows, small, max(small, min(rows * (small + foot) - foot, spare)))

    return max(map(in_rows, range(1, count + 1)), key=lambda each: each.small)


def resampled_words(snapshot: FacesSnapshot, found: Resampled) -> str:
    words = f"λ = {format_number(found.lam)}"
    if found.lam != snapshot.rnca.lam:
        words = f"Nearby, {words}"
    if math.isfinite(found.similarity):
        words += f": similarity {found.similarity:.2f}"
    return words


def error_words(found: Resampled, index: int) -> str:
    return f"{100 * found.errors[index]:.0f} %" if found.filters[index].any() else "collapsed"


def reach_of(found: Resampled, weights: Floats, component: int, shared: bool) -> float:
    """The weight at the end of a picture's scale. On a shared one, a mean of noise is faint."""
    return float(np.abs(found.filters[:, component] if shared else weights).max()) or 1.0


def heaviest_features(found: Resampled, component: int, most: int) -> Ints:
    """For a table, in the table's order."""
    weight = np.abs(found.filters[:, component]).mean(axis=0)
    return np.sort(np.argsort(-weight, kind="stable")[:most])
