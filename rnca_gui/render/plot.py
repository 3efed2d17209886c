"""Layers of points, lines, regions and images on a plane, described once for screen and paper.

Sizes and widths are in the pixels of a screen. A colour is "#rrggbb", or one of the roles below.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.render.style import Dash, LegendEntry, Marker

# Colours that differ between the themes and paper. They are the names of a theme's fields.
TEXT, MUTED, RULE, BACKGROUND, ACCENT = "text", "muted", "line", "card", "accent"
TINT, BLANK = "tint", "window"
# The opacity of points behind what a plot is about. From here up, a dim medium raises it.
PALE = 0.45

# Left, bottom, right and top.
Bounds = tuple[float, float, float, float]
# Coordinates along an axis, and their labels.
Ticks = tuple[tuple[float, str], ...]
# At a type size of 1: about the width of a letter, and the height of a line.
LETTER, LINE = 7.2, 15


def rectangle(left: float, bottom: float, right: float, top: float) -> Floats:
    return np.array([(left, bottom), (left, top), (right, top), (right, bottom)], float)


def segment(x0: float, y0: float, x1: float, y1: float) -> Floats:
    return np.array([(x0, y0), (x1, y1)], float)


@dataclass(frozen=True)
class Viewport:
    """The part of the plane that a rectangle of pixels shows."""

    # The place at the middle, and the data units in a pixel.
    x: float = 0.0
    y: float = 0.0
    unit: float = 1.0
    width: int = 1
    height: int = 1
    # The vertical unit, as a multiple of `unit`.
    aspect: float = 1.0

    @classmethod
    def around(cls, bounds: Bounds, width: int, height: int, padding: float = 1.0) -> Self:
        """With equal scales."""
        left, bottom, right, top = bounds
        unit = padding * max((right - left) / width, (top - bottom) / height)
        return cls((left + right) / 2, (bottom + top) / 2, unit or 1.0, width, height)

    @classmethod
    def stretched(cls, bounds: Bounds, width: int, height: int) -> Self:
        left, bottom, right, top = bounds
        unit = (right - left) / width
        aspect = (top - bottom) / height / unit
        return cls((left + right) / 2, (bottom + top) / 2, unit, width, height, aspect)

    @property
    def bounds(self) -> Bounds:
        across, up = self.unit * self.width / 2, self.unit * self.aspect * self.height / 2
        return self.x - across, self.y - up, self.x + across, self.y + up

    def to_pixels(self, points: Floats) -> Floats:
        # A column at a time: NumPy is slow to broadcast along an axis of two.
        pixels = np.empty((*points.shape[:-1], 2))
        vertical = self.unit * self.aspect
        pixels[..., 0] = (points[..., 0] - np.float64(self.x)) / self.unit + self.width / 2
        pixels[..., 1] = (np.float64(self.y) - points[..., 1]) / vertical + self.height / 2
        return pixels

    def to_data(self, pixels: Floats) -> Floats:
        from_middle = pixels - np.array([self.width, self.height]) / 2
        return np.asarray(from_middle * (self.unit, -self.unit * self.aspect) + (self.x, self.y))


@dataclass(frozen=True, eq=False)
class Layer:
    """Layers that hold the very same arrays are equal, so a renderer can keep their pictures."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layer) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> object:
        values = [getattr(self, name) for name in self.__dataclass_fields__]
        return type(self), *map(_identity, values)


def _identity(value: object) -> object:
    if isinstance(value, np.ndarray):
        return id(value)
    if isinstance(value, (tuple, list)):
        return tuple(map(_identity, value))
    return value


@dataclass(frozen=True, eq=False)
class PointLayer(Layer):
    """Samples: `markers[kinds[i]]` at `points[i, :2]`, in a size that suits their number."""

    points: Floats
    kinds: Ints
    markers: tuple[Marker, ...]
    opacity: float = 1.0
    # As a multiple of that size.
    scale: float = 1.0

    @cached_property
    def opaque(self) -> "PointLayer":
        return replace(self, opacity=1.0)


@dataclass(frozen=True, eq=False)
class MarkLayer(Layer):
    """One marker at a few places."""

    points: Floats
    marker: Marker
    size: float
    # The size is a multiple of that of the plot's samples.
    relative: bool = False
    # The width of its outline. With 0 it is filled.
    outline: float = 0.0
    # The colour of an edge that sets it off from what lies beneath.
    edge: str = ""
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class LineLayer(Layer):
    lines: Sequence[Floats]
    colour: str
    # Above 1, it grows with the picture.
    width: float = 1.0
    dash: Dash = "-"
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class RegionLayer(Layer):
    """For each colour, the rings around its region. A hole's ring runs the other way."""

    regions: Sequence[Sequence[Floats]]
    colours: Sequence[str]
    opacity: float = 1.0
    # On a dark background a thin wash of orange is brown, so there a tint is drawn as dots.
    tint: bool = False


@dataclass(frozen=True, eq=False)
class ImageLayer(Layer):
    """A smoothed grid, [row, column] with y rising. Each cell has `colours[kinds[cell]]`."""

    bounds: Bounds
    # From 0 to 1: each cell's share of the opacity.
    strength: Floats
    colours: Sequence[str]
    kinds: Ints | None = None
    opacity: float = 1.0
    tint: bool = False

    def pixels(self, resolve: Callable[[str], str]) -> Array:
        """RGBA bytes at full opacity, top row first. `resolve` gives a colour as "#rrggbb"."""
        inks = np.array([list(bytes.fromhex(resolve(ink)[1:])) for ink in self.colours], np.uint8)
        pixels = np.empty((*self.strength.shape, 4), np.uint8)
        pixels[..., :3] = inks[0] if self.kinds is None else inks[self.kinds % len(inks)]
        pixels[..., 3] = np.rint(255 * self.strength)
        return pixels[::-1]


@dataclass(frozen=True, eq=False)
class PictureLayer(Layer):
    """(height, width, 3) bytes, top row first. It is never smoothed."""

    bounds: Bounds
    pixels: Array


@dataclass(frozen=True, eq=False)
class TextLayer(Layer):
    """The first of its wordings that is at most `room` wide, in data units, or else the last."""

    x: float
    y: float
    wordings: tuple[str, ...]
    room: float = math.inf
    # The edges of the words that lie at the place.
    across: Literal["left", "center", "right"] = "center"
    up: Literal["top", "center", "bottom"] = "bottom"
    # As a multiple of the usual type.
    size: float = 0.85
    colour: str = MUTED
    bold: bool = False
    # The colour of a box that sets it off from what lies beneath.
    backdrop: str = ""
    # It is left out unless these words have room. So a row of numbers shows all, or none.
    needs: str = ""


# For what depends on the part of the plane that is on show.
ViewLayers = Callable[[Viewport], Iterable[Layer]]


def layers_in(layers: Iterable[Layer | ViewLayers], view: Viewport) -> Iterator[Layer]:
    for layer in layers:
        if isinstance(layer, Layer):
            yield layer
        else:
            yield from layer(view)


def boosted(opacity: float, boost: float) -> float:
    """For a medium that washes out what is pale. What is meant to be faint stays so."""
    return min(1.0, opacity + boost) if opacity >= PALE else opacity


@dataclass(frozen=True)
class Axis:
    """Its value is `offset + unit * coordinate`."""

    name: str
    offset: float = 0.0
    unit: float = 1.0
    # For a stretched plot. Other axes choose their own numbers.
    ticks: Ticks = ()
    # The ticks are numbers, of which some may be left out. Names are all shown.
    numbered: bool = False


def round_ticks(low: float, high: float, most: int = 6) -> Ticks:
    """Round numbers from `low` to `high`, with at most this many gaps."""
    gap = (high - low) / most or 1.0
    power = 10.0 ** math.floor(math.log10(gap))
    step = next(times * power for times in (1, 2, 5, 10) if times * power >= gap)
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)
    return tuple((count * step, f"{count * step:,.10g}".replace("-", "−")) for count in counts)


def spaced(ticks: Ticks, unit: float, extent: Callable[[str], float]) -> Ticks:
    """All, if no labels touch, and otherwise fewer. `extent` is a label's, in pixels of `unit`."""
    ticks = tuple(sorted(ticks))
    if all(
        (after - at) / unit >= (extent(words) + extent(next_words)) / 2 + 3
        for (at, words), (after, next_words) in pairwise(ticks)
    ):
        return ticks
    # Each gets the room of the largest, so that even ticks stay even.
    room = max(extent(words) for _, words in ticks) + 4
    kept, free_from = [], -math.inf
    for at, words in ticks:
        if at / unit >= free_from:
            kept.append((at, words))
            free_from = at / unit + room
    return tuple(kept)


def percent_axis(name: str, highest: float) -> Axis:
    """With ticks from 0 to a round number that is at least `highest`."""
    step = next((step for step in (1, 2, 5, 10, 20) if highest <= 6 * step), 25)
    top = max(5, step * math.ceil(highest / step))
    return Axis(name, ticks=tuple((tick, f"{tick} %") for tick in range(0, top + 1, step)))


@dataclass(frozen=True)
class Handle:
    """A place that the user can move. That gives a setting (x, y), or None to let go of it."""

    setting: str
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Plot2D:
    # From the bottom up.
    layers: tuple[Layer | ViewLayers, ...] = ()
    bounds: Bounds = (-1, -1, 1, 1)
    # "square": just the bounds, in a square. "around": the bounds and a margin; on screen the view
    # eases there, and the user can pan and zoom. "stretch": unequal scales, with the axes' ticks.
    framing: Literal["square", "around", "stretch"] = "square"
    axes: tuple[Axis, Axis] | None = None
    scale_bar: bool = False
    legend: tuple[LegendEntry, ...] = ()
    # Above it on paper. In the window, its panel has the title.
    title: str = ""
    # A few words that go with the title.
    remark: str = ""
    # Within it: a number in its corner, small words beside that, a note, and a message.
    corner: str = ""
    aside: str = ""
    short_aside: str = ""
    note: str = ""
    message: str = ""
    finished: bool = True
    # What the pointer's tooltip says within each of these bounds.
    tips: tuple[tuple[Bounds, str], ...] = ()
    handle: Handle | None = None

    @property
    def samples(self) -> PointLayer | None:
        return next((layer for layer in self.layers if isinstance(layer, PointLayer)), None)


@dataclass(frozen=True, eq=False)
class PlotGrid:
    """Plots, row after row, with one legend. Without `row_titles`, the medium chooses the rows."""

    plots: tuple[Plot2D, ...]
    legend: tuple[LegendEntry, ...] = ()
    row_titles: tuple[str, ...] = ()
    # Beneath the plots.
    remark: str = ""

    @classmethod
    def of(cls, picture: "Plot2D | PlotGrid") -> "PlotGrid":
        return picture if isinstance(picture, PlotGrid) else cls((picture,), picture.legend)

    def columns(self, most_in_a_row: int) -> int:
        count = len(self.plots)
        rows = len(self.row_titles) or (1 if count <= most_in_a_row else 2)
        return math.ceil(count / rows)
