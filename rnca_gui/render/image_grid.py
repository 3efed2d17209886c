"""Pictures of vectors, each with a heading and a footing, described once for screen and paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, ImageShape
from rnca_gui.render.style import filter_colours

_BARS_SIDE, _MOST_BARS = 96, 48


@dataclass(frozen=True, eq=False)
class GridCell:
    # (rows, features): each row is one picture, or one series of bars. None: still to come.
    values: Floats | None
    heading: str = ""
    footing: str = ""
    # The value at either end of the scale, which is symmetric about zero. 0: the largest value.
    reach: float = 0.0
    # Blue to red, in place of grey. Colour pictures keep their own colours.
    diverging: bool = False
    # (count, features): drawn as dots on the bars.
    dots: Floats | None = None
    # Smaller lines beneath the footing.
    details: tuple[str, ...] = ()
    # For a narrow column.
    short_heading: str = ""
    short_footing: str = ""
    # The footing is not final yet.
    faint: bool = False
    tip: Callable[[], str] = str
    # The λ that a click on it chooses.
    lam: float | None = None

    @property
    def footings(self) -> tuple[str, str]:
        return self.footing, self.short_footing or self.footing

    def reach_of(self, values: Floats) -> float:
        return self.reach or float(np.abs(values).max()) or 1.0


@dataclass(frozen=True, eq=False)
class ImageGrid:
    """A column for each cell or, if it is `wrapped`, lines of pictures as large as fit."""

    cells: tuple[GridCell, ...] = ()
    # Of each picture. None: bars, in a row for each of the `features`.
    shape: ImageShape | None = None
    features: Sequence[str] = ()
    # The names of the series of bars, and of the dots.
    series: tuple[str, ...] = ()
    dots_title: str = ""
    # The first column, which names the headings and footings and may have a picture of its own.
    margin: GridCell | None = None
    # The index of the cell at the chosen λ, which may repeat another cell.
    current: int | None = None
    wrapped: bool = False
    # If wrapped: the cells in a line, or 0 for any number; and a larger cell after the others.
    across: int = 0
    summary: GridCell | None = None
    # A few words above it, in the window and on paper.
    remark: str = ""
    title: str = ""
    # Stands in place of a grid without cells.
    hint: str = ""

    @property
    def rows(self) -> int:
        """Of each column."""
        if self.shape is None:
            return len(self.features)
        return max((len(cell.values) for cell in self.cells if cell.values is not None), default=1)

    @property
    def aspect(self) -> float:
        return self.shape[1] / self.shape[0] if self.shape else 1.0

    @property
    def lam(self) -> float | None:
        return None if self.current is None else self.cells[self.current].lam


def pixels_of(values: Floats, shape: ImageShape, reach: float, diverging: bool) -> Array:
    """(height, width, 3) bytes, on a scale from −reach to reach.

    In colour, each channel goes from dark to bright, so that 0 is the same grey as without colour.
    """
    levels = (127.5 / reach * values + 128).astype(np.intp)
    if len(shape) == 3:
        return levels.clip(0, 255).astype(np.uint8).reshape(shape)
    return filter_colours(diverging).take(levels, 0, mode="clip").reshape(*shape, 3)


def stretched(values: Floats, colour: bool = False) -> Floats:
    """From −1 at the lowest value to 1 at the highest, so that an image fills the scale.

    Colour gets the range of a usual photo, since the whole scale would make it garish.
    """
    low, high = (-0.6, 0.8) if colour else (-1, 1)
    return np.asarray((high - low) * (values - values.min()) / (float(np.ptp(values)) or 1.0) + low)


def bars_mask(values: Floats) -> Bools:
    """A row of a table as a square picture: a bar up or down for each feature."""
    # Of features that would share a bar, the strongest is drawn.
    groups = np.array_split(values, min(len(values), _MOST_BARS))
    lengths = np.array([group[np.abs(group).argmax()] for group in groups])
    lengths = lengths * 0.45 * _BARS_SIDE / (np.abs(lengths).max() or 1)
    mask, level = np.zeros((_BARS_SIDE, _BARS_SIDE), bool), _BARS_SIDE // 2
    pitch = (_BARS_SIDE - 8) / len(lengths)
    for index, length in enumerate(lengths.tolist()):
        top, bottom = sorted((level, level - round(length)))
        left = round(4 + index * pitch)
        mask[top:bottom, left : left + max(round(0.75 * pitch), 2)] = True
    return mask
