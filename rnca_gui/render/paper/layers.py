"""Draws the layers of a Plot2D on matplotlib's axes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from rnca_gui.render.paper import page as paper
from rnca_gui.render.plot import (
    BACKGROUND,
    LETTER,
    Bounds,
    ImageLayer,
    Layer,
    LineLayer,
    MarkLayer,
    PictureLayer,
    PointLayer,
    RegionLayer,
    TextLayer,
    boosted,
)
from rnca_gui.render.style import Marker
from rnca_gui.render.table import shortened

_POINTS_PER_PIXEL = 72 / paper.PIXELS_PER_INCH
# In points: the usual type, and the least to which words shrink before they are shortened.
_TYPE, _SMALLEST_TYPE = 7.8, 5.5
# Some PDF viewers smooth every picture, so each pixel is stored as a block of pixels.
_STORED_SIDE = 192
# Classes take turns, so that none buries another. Each turn of each class is one artist.
_MOST_TURNS, _MOST_ARTISTS = 8, 40
_LARGEST_ZOOM = 1.4


@dataclass(frozen=True)
class Canvas:
    axes: Axes
    # The data units in a pixel.
    unit: float = 1.0
    # Marks may take their size from these.
    samples: PointLayer | None = None
    # Of the type.
    zoom: float = 1.0

    def draw(self, layers: Iterable[Layer], bounds: Bounds) -> None:
        left, bottom, right, top = bounds
        self.axes.set(xlim=(left, right), ylim=(bottom, top), axisbelow=True)
        for number, layer in enumerate(layers):
            # Between the grid and the frame.
            self._draw(layer, zorder=1 + number / 1e4)

    def _draw(self, layer: Layer, **options: Any) -> None:
        axes, boost = self.axes, paper.style().opacity_boost
        match layer:
            case PointLayer():
                self._draw_points(layer, alpha=boosted(layer.opacity, boost), **options)
            case MarkLayer():
                unit = _point_size(self.samples) if layer.relative else _POINTS_PER_PIXEL
                edge = layer.marker.colour if layer.outline else layer.edge or BACKGROUND
                axes.plot(
                    *layer.points.T,
                    markersize=unit * layer.size,
                    fillstyle="none" if layer.outline else "full",
                    markeredgecolor=paper.colour(edge),
                    markeredgewidth=(layer.outline or (1.5 if layer.edge else 0)) / 2,
                    # A mark may lie on a lone axis.
                    clip_on=axes.spines["top"].get_visible(),
                    alpha=layer.opacity,
                    **paper.marker_options(layer.marker),
                    **options,
                )
            case LineLayer() if layer.lines:
                parts = [part for line in layer.lines for part in ([[np.nan] * 2], line)]
                axes.plot(
                    *np.vstack(parts[1:]).T,
                    color=paper.colour(layer.colour),
                    linewidth=_POINTS_PER_PIXEL * layer.width,
                    linestyle=layer.dash,
                    alpha=boosted(layer.opacity, boost),
                    **options,
                )
            case RegionLayer():
                for rings, ink in zip(layer.regions, layer.colours, strict=False):
                    outline = Path.make_compound_path(*map(Path, rings))
                    fill = paper.colour(ink), layer.opacity
                    axes.add_artist(PathPatch(outline, linewidth=0, facecolor=fill, **options))
            case ImageLayer():
                options |= {"alpha": layer.opacity, "interpolation": "bilinear"}
                self._paste(layer.pixels(paper.colour), layer.bounds, **options)
            case PictureLayer():
                block = max(1, _STORED_SIDE // max(layer.pixels.shape))
                pixels = layer.pixels.repeat(block, axis=0).repeat(block, axis=1)
                self._paste(pixels, layer.bounds, interpolation="none", **options)
            case TextLayer() if layer.wordings[0]:
                self._write(layer)

    def _paste(self, pixels: Any, bounds: Bounds, **options: Any) -> None:
        left, bottom, right, top = bounds
        self.axes.imshow(pixels, extent=(left, right, bottom, top), aspect="auto", **options)

    def _write(self, layer: TextLayer) -> None:
        # How many letters of one point have room.
        room, size = _TYPE * layer.room / self.unit / LETTER, _TYPE * layer.size
        if room < _SMALLEST_TYPE * len(layer.needs):
            return
        for words in layer.wordings:
            fitting = room / max(1, *map(len, words.split("\n")))
            if fitting >= _SMALLEST_TYPE:
                break
        else:
            fitting, words = _SMALLEST_TYPE, shortened(words, max(6, int(room / _SMALLEST_TYPE)))
        text = self.axes.text(
            layer.x,
            layer.y,
            words,
            ha=layer.across,
            va=layer.up,
            size=self.zoom * min(size, fitting),
            color=paper.colour(layer.colour),
            weight="bold" if layer.bold else "normal",
        )
        if layer.backdrop:
            text.set_bbox({"color": paper.colour(layer.backdrop), "alpha": 0.6, "pad": 0, "lw": 0})

    def _draw_points(self, layer: PointLayer, **options: Any) -> None:
        # Thousands of classes share a few markers, and each artist costs time.
        kinds: dict[Marker, list[int]] = {}
        for kind in np.unique(layer.kinds).tolist():
            kinds.setdefault(layer.markers[kind], []).append(kind)
        size = layer.scale * _point_size(layer)
        turns = int(np.clip(_MOST_ARTISTS // max(len(kinds), 1), 1, _MOST_TURNS))
        options |= {"markeredgecolor": "white", "markeredgewidth": 0.25 if size > 2 else 0}
        for turn in range(turns):
            for marker, alike in kinds.items():
                x, y = layer.points[np.isin(layer.kinds, alike)][turn::turns, :2].T
                # At one nominal size, a triangle has half the ink of a circle.
                own = 1.2 * size if marker.shape in ("triangle", "down") else size
                self.axes.plot(x, y, markersize=own, **paper.marker_options(marker), **options)


def _point_size(layer: PointLayer | None) -> float:
    count = max(len(layer.kinds), 1) if layer else 1
    return paper.style().marker_scale * float(np.clip(20 / count**0.33, 1.0, 4.5))


def sheet_figure(layers: Iterable[Layer], bounds: Bounds) -> Figure:
    """Of layers that are laid out in pixels, with y running down. A slide scales them to fit."""
    page, (left, bottom, right, top) = paper.style(), bounds
    size = np.array([right - left, bottom - top]) / paper.PIXELS_PER_INCH
    figure = paper.new_figure(*size, arranged=False)
    zoom = min(*(page.width, page.height) / size, _LARGEST_ZOOM) if page.on_slide else 1
    shares = zoom * size / figure.get_size_inches()
    corner = page.body[:2] + (page.body[2:] - shares) / 2
    axes = figure.add_axes((*corner, *shares))
    axes.set_axis_off()
    Canvas(axes, zoom=zoom).draw(layers, bounds)
    return figure
