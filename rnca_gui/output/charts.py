"""What the line charts of all workspaces share."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rnca_gui.learners.registry import method_info
from rnca_gui.output.line_chart import Dash, LineChart, Series, series
from rnca_gui.output.style import PART_COLOURS
from rnca_gui.settings.text import format_number
from rnca_gui.studies.lambda_scale import LambdaScale

_PARTS = {"train": ("Training", "s"), "test": ("Test", "o"), "validation": ("Validation", "^")}


@dataclass(frozen=True)
class SliderAxis:
    """The horizontal axis of a chart against the big slider's setting."""

    scale: LambdaScale
    # The slider's value, and the colour of the upright line there.
    value: float
    colour: str
    symbol: str = "λ"

    def chart(self, lines: list[Series], y_title: str, y_range: tuple[float, float]) -> LineChart:
        scale = self.scale
        marks = (0.0,) * scale.zero_stop + scale.marks
        ticks = tuple((scale.position(mark), format_number(mark)) for mark in marks)
        x_range = scale.position(0 if scale.zero_stop else scale.low), 1.0
        return LineChart(
            tuple(lines), self.symbol, y_title, x_range, y_range, ticks, short_y_title="Error, %",
            scale=scale, lam=self.value, lam_colour=self.colour,
        )  # fmt: skip


def part_errors(part: str, x: Any, errors: Any, **style: Any) -> Series:
    """Training, test or validation errors, given as shares of 1."""
    title, marker = _PARTS[part]
    return series(title, x, percent(errors), PART_COLOURS[part], marker=marker, **style)


def percent(shares: Any) -> Any:
    return 100 * np.asarray(shares, float)


def level(method: str, ends: tuple[float, float], error: float, dash: Dash) -> Series:
    info = method_info(method)
    return series(info.title, ends, [100 * error] * 2, info.colour, dash=dash)


def from_zero(lines: list[Series]) -> tuple[float, float]:
    """Up to a round number, so that the axis stays still while the curves move."""
    top = max([1.0, *(y for line in lines for y in np.add(line.y, line.band or 0))])
    step = 10 if top > 20 else 5
    return 0, step * math.ceil(top / step)
