"""A line chart, described once. The window and the figures both draw this description."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rnca_gui.studies.lambda_scale import LambdaScale

Dash = Literal["-", "--", "-.", ":"]
Marker = Literal["", "o", "s", "^"]
# The colour of text, which differs between the themes and paper.
INK = ""


@dataclass(frozen=True)
class Series:
    title: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    colour: str
    dash: Dash = "-"
    # Its points are marked. On paper this is the mark's shape, for print in black and white.
    marker: Marker = ""
    # Half the height of a band around the line.
    band: tuple[float, ...] = ()
    # The area under the line is shaded.
    filled: bool = False
    in_legend: bool = True


@dataclass(frozen=True)
class LineChart:
    series: tuple[Series, ...]
    x_title: str
    y_title: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    # Positions and their labels. Without any, the axis has round numbers.
    ticks: tuple[tuple[float, str], ...] = ()
    # The positions of dashed upright lines.
    guides: tuple[float, ...] = ()
    # A few words above the chart.
    remark: str = ""
    # For a chart against λ: the slider's scale, which gives the x positions, and the chosen λ.
    scale: LambdaScale | None = None
    lam: float = 0.0
    # Of the upright line at the chosen λ.
    lam_colour: str = INK
    # For a low panel, if the title is long.
    short_y_title: str = ""
    # One entry of the legend for all the dashed series that have none of their own.
    dashed_title: str = ""


def series(title: str, x: Any, y: Any, colour: str, *, band: Any = None, **style: Any) -> Series:
    """Points whose y is NaN are left out."""
    known = np.isfinite(np.asarray(y, float))

    def kept(values: Any) -> tuple[float, ...]:
        return tuple(np.nan_to_num(np.asarray(values, float)[known]).tolist())

    return Series(title, kept(x), kept(y), colour, band=() if band is None else kept(band), **style)
