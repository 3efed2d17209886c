"""One filter of each resample beside their mean: pictures, or for a table dots on bars."""

import numpy as np
from matplotlib.figure import Figure

from rnca_gui.arrays import Floats
from rnca_gui.learners.registry import method_info
from rnca_gui.output.figures import filters
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.lettering import shortened
from rnca_gui.render.view import View
from rnca_gui.studies.faces.panels import resamples
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Resampled

# In inches.
_HEAD, _FOOT, _GAP, _HEIGHT, _BAR_ROW = 0.24, 0.16, 0.05, 3.0, 0.17


def resampled_filters(snapshot: FacesSnapshot, view: View) -> Figure:
    found, component = snapshot.resampled_now, filters.shown_components(snapshot, view)[0]
    assert found is not None
    words = f"{resamples.resampled_words(snapshot, found)}. Component {component + 1}"
    if (shape := snapshot.image_shape) is None:
        return _bars(snapshot, found, component, words)
    width, height = paper.PAGE, _HEIGHT
    if paper.style() is paper.SLIDE:
        width, height = paper.SLIDE.width, paper.SLIDE.height - _HEAD
    aspect, count = shape[1] / shape[0], len(found.filters)
    tiles = resamples.tiling(count, aspect, width, height, _GAP, _FOOT)
    figure, sheet = paper.new_sheet(width, _HEAD + tiles.rows * (tiles.small + _FOOT))
    sheet.set_autoscale_on(False)
    pitch = tiles.small * aspect + _GAP
    used = tiles.across * pitch + 2 * _GAP + tiles.large * aspect
    left = (width - used) / 2
    sheet.text(left, _HEAD - 0.09, f"{words} and test error, on {found.resamples}.", size=7.5)

    def paste(weights: Floats, x: float, y: float, tall: float, foot: str, size: float) -> None:
        reach = resamples.reach_of(found, weights, component, view.shared_scale)
        picture = filters.shades_picture(weights / (2 * reach) + 0.5, shape, view.diverging)
        extent = (x, x + tall * aspect, y + tall, y)
        sheet.imshow(picture, extent=extent, interpolation="none", aspect="auto")
        middle = x + tall * aspect / 2
        sheet.text(middle, y + tall + 0.11, foot, ha="center", size=size, color=paper.MUTED)

    for index, matrix in enumerate(found.filters):
        row, column = divmod(index, tiles.across)
        x, y = left + column * pitch, _HEAD + row * (tiles.small + _FOOT)
        paste(matrix[component], x, y, tiles.small, resamples.error_words(found, index), 6.5)
    top = _HEAD + (tiles.rows * (tiles.small + _FOOT) - _FOOT - tiles.large) / 2
    x = left + used - tiles.large * aspect
    paste(found.mean[component], x, top, tiles.large, "Their mean", 7.5)
    return figure


def _bars(snapshot: FacesSnapshot, found: Resampled, component: int, words: str) -> Figure:
    names, ink = snapshot.task.train.dataset.feature_names, method_info("rnca").colour
    most = paper.style().most_bars
    features = resamples.heaviest_features(found, component, most)
    figure = paper.new_figure(1.4 * paper.COLUMN, 1.1 + _BAR_ROW * len(features))
    axes, rows = figure.add_subplot(), np.arange(len(features))
    axes.barh(rows, found.mean[component, features], color=ink, alpha=0.35)
    dots = found.filters[:, component, features]
    axes.plot(dots.T, rows, ls="", marker="o", markersize=2.5, color=ink, alpha=0.55, mew=0)
    axes.axvline(0, color=paper.RULE, linewidth=0.5)
    axes.set_yticks(rows, [shortened(names[index], 24) for index in features], size=7)
    some = f", in the {most} heaviest of {len(names):,} features" * (len(names) > most)
    axes.set(xlabel=f"Weight{some}", ylim=(len(rows) - 0.4, -0.6))
    axes.set_title(words, loc="right", color=paper.MUTED)
    dot = {"ls": "", "marker": "o", "color": ink, "markersize": 2.5}
    paper.add_legend(figure, [("A resample", dot), paper.swatch("Their mean", ink)])
    return figure
