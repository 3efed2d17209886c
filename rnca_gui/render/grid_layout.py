"""Lays an ImageGrid out as layers, in the pixels of a screen with y running down."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rnca_gui.render.image_grid import GridCell, ImageGrid, pixels_of
from rnca_gui.render.plot import (
    ACCENT,
    BLANK,
    LETTER,
    MUTED,
    RULE,
    TEXT,
    Bounds,
    Layer,
    LineLayer,
    MarkLayer,
    PictureLayer,
    RegionLayer,
    TextLayer,
    rectangle,
    round_ticks,
    segment,
)
from rnca_gui.render.style import Marker

HEADER, FOOTER, SINGLE_FOOTER = 22, 17, 24
BAR_COLOURS = (ACCENT, MUTED)
# The gap between pictures, and the height of a line of details.
_GAP, _DETAIL = 5, 12
# In a narrower column the type gives way, before the words do.
_FULL_TYPE_WIDTH, _SMALLEST_TYPE = 62, 0.65
_SMALLEST_PICTURE, _LOWEST_BAR, _HIGHEST_BAR, _WIDEST_NAMES = 16, 14, 28, 200
# A summary is at least this many times as high as the other pictures, where there is room.
_SUMMARY_TIMES = 2
_words = partial(TextLayer, up="center")


class Columns:
    """A column for each cell, with as many rows of pictures or bars as fit."""

    def __init__(self, grid: ImageGrid, width: float, height: float, *, norms: bool = False):
        """With `norms`, each picture has its norm beneath it."""
        self.grid, self.bounds, self._norms = grid, (0.0, height, width, 0.0), norms
        self._single, first = len(grid.cells) == 1, grid.cells[0]
        self._footer = SINGLE_FOOTER if self._single else FOOTER
        self.top, self.bottom = HEADER if first.heading else 0.0, height - self._footer
        room, rows = self.bottom - self.top, max(grid.rows, 1)
        share = width / (len(grid.cells) + 1)
        if grid.shape is None:
            names = 0.9 * LETTER * max([10, *map(len, grid.features)]) + _GAP
            self.margin = min(names, _WIDEST_NAMES, 2 * share, 0.4 * width)
        else:
            self.margin = share if grid.margin else 0
        self.pitch = max(width - self.margin, 1) / len(grid.cells)
        self._gap = FOOTER if norms else _GAP
        if grid.shape is None:
            self.row_height = min(max(room / rows, _LOWEST_BAR), _HIGHEST_BAR)
        else:
            tallest = max(self.pitch - _GAP, 1) / grid.aspect + self._gap
            shown = min(rows, max(2, room // tallest))
            self.row_height = max(min(room / shown, tallest), _SMALLEST_PICTURE + self._gap)
        self.rows_in_view = max(1, int(room / self.row_height + 1e-6))
        # Spare room goes outside the headings and footings.
        spare = max(room - rows * self.row_height, 0) / 2
        self.top, self.bottom = self.top + spare, self.bottom - spare
        self.order = column_order(grid)

    def span(self, index: int) -> tuple[float, float]:
        """The left edge and the width of a cell's column."""
        if index not in self.order:
            index = next(each for each in self.order if self.order.count(each) == 2)
        left = self.margin + self.order.index(index) * self.pitch
        return left, self.order.count(index) * self.pitch

    def layers(self, first_row: int = 0) -> Iterator[Layer]:
        grid, rows = self.grid, range(self.grid.rows)[first_row:][: self.rows_in_view]
        size = min(max(self.pitch / _FULL_TYPE_WIDTH, _SMALLEST_TYPE), 0.95)
        spans = [(grid.cells[index], *self.span(index)) for index in dict.fromkeys(self.order)]
        tight = any(LETTER * size * len(cell.heading) > room - 2 * _GAP for cell, _, room in spans)
        for cell, left, width in [(grid.margin, 0, self.margin), *spans]:
            if cell is None:
                continue
            middle, ink = left + width / 2, ACCENT if self._single else _ink(grid, cell)
            short = cell.short_heading or cell.heading
            heading = (short,) if tight and ink != ACCENT else (cell.heading, short)
            y = self.top - HEADER / 2 - 1
            yield _words(middle, y, heading, width, size=size, colour=ink, bold=ink != MUTED)
            yield _words(
                middle,
                self.bottom + self._footer / 2,
                cell.footings,
                width,
                size=1.15 if self._single else size,
                colour=MUTED if cell.faint else ink,
                bold=self._single,
            )
            if grid.shape is not None:
                yield from self._pictures(cell, middle, rows)
            elif cell is not grid.margin:
                yield from self._bars(cell, middle, rows)
        for place, row in enumerate(rows):
            y = self.top + (place + 0.5) * self.row_height
            if grid.shape is None:
                right = self.margin - _GAP
                yield _words(right, y, (grid.features[row],), right, "right")
            elif row and grid.rows > 2:
                yield _words(self.margin / 2, y - self._gap / 2, (str(row + 1),))

    def _pictures(self, cell: GridCell, middle: float, rows: range) -> Iterator[Layer]:
        height = self.row_height - self._gap
        for place, row in enumerate(rows):
            top = self.top + place * self.row_height
            if cell.values is None or row < len(cell.values):
                yield _picture(self.grid, cell, row, middle, top, height)
                if self._norms and cell.values is not None and cell is not self.grid.margin:
                    norm = f"{np.linalg.norm(cell.values[row]):.3g}"
                    yield _words(middle, top + height + FOOTER / 2, (norm,))

    def _bars(self, cell: GridCell, middle: float, rows: range) -> Iterator[Layer]:
        tops = self.top + self.row_height * np.arange(len(rows))
        end = self.top + self.row_height * len(rows)
        yield LineLayer([segment(middle, self.top, middle, end)], RULE)
        if cell.values is None:
            return
        reach, thickness = cell.reach_of(cell.values), (self.row_height - 3) / len(cell.values)
        unit = (self.pitch / 2 - _GAP) / reach
        bars = [
            [
                rectangle(middle, top, middle + unit * value, top + thickness)
                for top, value in zip(tops + 1.5 + number * thickness, values, strict=True)
            ]
            for number, values in enumerate(cell.values[:, rows])
        ]
        yield RegionLayer(bars, BAR_COLOURS, 1 if cell.dots is None else 0.3)
        if cell.dots is not None:
            x, y = np.broadcast_arrays(middle + unit * cell.dots[:, rows], tops)
            dots = np.column_stack([x.ravel(), y.ravel() + self.row_height / 2])
            yield MarkLayer(dots, Marker(ACCENT), 0.3 * self.row_height, opacity=0.55)
        for value, number in (
            round_ticks(-reach, reach) if self._single and not cell.footing else ()
        ):
            at = middle + unit * value
            yield LineLayer([segment(at, end, at, end + 4)], MUTED)
            yield _words(at, end + _DETAIL, (number,))


def column_order(grid: ImageGrid) -> list[int]:
    """The cells' indices from left to right. The current cell stands at the place of its λ.

    If another cell has that λ already, it stands there twice instead. So the rest stay put.
    """
    order, lam = list(range(len(grid.cells))), grid.lam
    if grid.current is not None and lam is not None:
        lams = [cell.lam for cell in grid.cells]
        place = next(index for index, own in enumerate(lams) if own is not None and own >= lam)
        order.remove(grid.current)
        order.insert(place, place if lams[place] == lam else grid.current)
    return order


def wrapped_layers(
    grid: ImageGrid, width: float, height: float, tallest: float = math.inf
) -> tuple[list[Layer], Bounds]:
    """Lines of pictures, as large as fit. Also returns the part of the room that they take."""
    head = HEADER if any(cell.heading for cell in grid.cells) else 0
    foot = FOOTER + _DETAIL * max(len(cell.details) for cell in grid.cells)
    places = wrap(grid, width, height, _GAP, head + foot, tallest)
    # The words give way to the pictures, all but the summary's.
    crowded = places[0].height * max(1, grid.aspect) < 2 * FOOTER
    if crowded:
        places = wrap(grid, width, height - foot, 2, 2)
    layers: list[Layer] = []
    for cell, middle, top, tall, room in places:
        layers.append(_picture(grid, cell, 0, middle, top, tall))
        if crowded and cell is not grid.summary:
            continue
        ink, y = _ink(grid, cell), top + tall + FOOTER / 2
        words = partial(_words, room=room, size=0.8 if cell.details else 0.95, colour=ink)
        layers.append(words(middle, top - HEADER / 2, (cell.heading,), bold=ink != MUTED))
        for number, line in enumerate((cell.footings, *zip(cell.details))):
            layers.append(words(middle, y + number * _DETAIL, line))
            words = partial(words, colour=MUTED)
    left = min(place.middle - (place.height * grid.aspect + _GAP) / 2 for place in places)
    bottom = max(place.top + place.height for place in places)
    return layers, (left, bottom + foot, width - left, -head)


def _ink(grid: ImageGrid, cell: GridCell) -> str:
    if cell is grid.margin:
        return MUTED
    is_chosen = cell.lam is not None and cell.lam == grid.lam
    return ACCENT if is_chosen or cell is grid.summary else TEXT


def _picture(
    grid: ImageGrid, cell: GridCell, row: int, middle: float, top: float, height: float
) -> Layer:
    half = height * grid.aspect / 2
    bounds = middle - half, top + height, middle + half, top
    if cell.values is None or not len(cell.values) or grid.shape is None:
        return RegionLayer([[rectangle(*bounds)]], [BLANK])
    values = cell.values[row]
    return PictureLayer(
        bounds, pixels_of(values, grid.shape, cell.reach_of(values), cell.diverging)
    )


class Place(NamedTuple):
    """Of one picture of a wrapped grid."""

    cell: GridCell
    middle: float
    top: float
    height: float
    # The width that its words may take.
    room: float


def wrap(
    grid: ImageGrid,
    width: float,
    height: float,
    gap: float,
    words: float,
    tallest: float = math.inf,
) -> list[Place]:
    """The largest pictures that fit, in any unit. `words` is the height kept for each line's."""
    count, aspect, summary = len(grid.cells), grid.aspect, grid.summary

    def lines(across: int, left: float, pitch: float, small: float) -> list[Place]:
        places = []
        for index, cell in enumerate(grid.cells):
            line, column = divmod(index, across)
            middle = left + (column + 0.5) * pitch
            places.append(Place(cell, middle, line * (small + words), small, pitch))
        return places

    def times(others: int) -> float:
        return min(others, max(_SUMMARY_TIMES, others / 2)) if summary else 0

    def summary_beneath(across: int) -> list[Place]:
        down = math.ceil(count / across)
        free = height - (down + bool(summary)) * words
        small = min((width / across - gap) / aspect, free / (down + times(across)), tallest)
        small = max(small, gap)
        places = lines(across, 0, width / across, small)
        if summary:
            large = max(small, min(width / aspect, free - down * small))
            places.append(Place(summary, width / 2, down * (small + words), large, width))
        return places

    def summary_beside(across: int) -> list[Place]:
        assert summary is not None
        down, free = math.ceil(count / across), (width - (across + 3) * gap) / aspect
        small = max(min(height / down - words, free / (across + times(down)), tallest), gap)
        block, pitch = down * (small + words) - words, small * aspect + gap
        large = max(small, min(block, free - across * small))
        left = (width - across * pitch - 2 * gap - large * aspect) / 2
        middle = width - left - large * aspect / 2
        last = Place(summary, middle, (block - large) / 2, large, large * aspect + gap)
        return [*lines(across, left, pitch, small), last]

    widths = sorted({math.ceil(count / down) for down in range(1, count + 1)}, reverse=True)
    layouts = [summary_beside(across) for across in widths] if summary else []
    layouts += map(summary_beneath, [grid.across] if grid.across else widths)
    return max(layouts, key=lambda places: places[0].height ** 2 * places[-1].height)
