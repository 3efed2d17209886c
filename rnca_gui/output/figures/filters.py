"""The rows of each learned matrix: pictures when the features are pixels, otherwise bars."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rnca_gui.arrays import Array, Floats
from rnca_gui.learners.registry import method_info
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.lettering import shortened
from rnca_gui.render.style import filter_colours
from rnca_gui.render.view import View
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, method_title

BAR_COLOURS = (method_info("rnca").colour, paper.MUTED)
# Some PDF viewers smooth every picture, so each pixel is stored as a block of pixels.
_STORED_SIDE = 192
# In inches.
_HEAD, _NORM, _FOOT, _GAP, _BAR_ROW = 0.22, 0.17, 0.2, 0.06, 0.15


def filters(snapshot: FacesSnapshot, view: View) -> Figure:
    shape = snapshot.image_shape
    if shape is None:
        return _bars(snapshot, view)
    return (_slide_pictures if (paper.style() is paper.SLIDE) else _pictures)(snapshot, shape, view)


def weights_picture(snapshot: FacesSnapshot, fit: Fit, weights: Floats, view: View) -> Array:
    """On a scale symmetric about zero."""
    assert snapshot.image_shape is not None
    reach = snapshot.filter_reach(fit, weights, view.shared_scale)
    return shades_picture(weights / (2 * reach) + 0.5, snapshot.image_shape, view.diverging)


def shown_components(snapshot: FacesSnapshot, view: View) -> list[int]:
    return list(dict.fromkeys(min(index, snapshot.n_components - 1) for index in view.components))


def shades_picture(shades: Floats, shape: tuple[int, int], diverging: bool) -> Array:
    pixels: Array = filter_colours(diverging)[np.rint(255 * shades.clip(0, 1)).astype(np.intp)]
    block = max(1, _STORED_SIDE // max(shape))
    return pixels.reshape(*shape, 3).repeat(block, axis=0).repeat(block, axis=1)


def _pictures(snapshot: FacesSnapshot, shape: tuple[int, int], view: View) -> Figure:
    fits, count, mean = snapshot.columns, snapshot.n_components, snapshot.mean
    pitch = min(max(0.64, paper.PAGE / (len(fits) + 1)), 1.0)
    wide = (pitch - _GAP) * min(1, 2 * shape[1] / shape[0])
    tall = wide * shape[0] / shape[1]
    bottom = _HEAD + count * (tall + _NORM)
    figure, sheet = paper.new_sheet(pitch * (len(fits) + 1), bottom + _FOOT)

    def paste(picture: Array, middle: float, top: float) -> None:
        extent = (middle - wide / 2, middle + wide / 2, top + tall, top)
        sheet.imshow(picture, extent=extent, interpolation="none", aspect="auto")

    sheet.set_autoscale_on(False)
    paste(_mean_picture(mean, shape), pitch / 2, _HEAD)
    for words, y in (("Mean", _HEAD - 0.07), ("Test error", bottom + 0.1)):
        sheet.text(pitch / 2, y, words, ha="center", color=paper.MUTED, size=7.5)
    for row in range(1, count if count > 2 else 0):
        y = _HEAD + row * (tall + _NORM) + tall / 2
        sheet.text(pitch / 2, y, f"{row + 1}", ha="center", va="center", color=paper.MUTED)
    for column, fit in enumerate(fits, 1):
        middle = (column + 0.5) * pitch
        _label_column(sheet, snapshot, fit, middle, bottom)
        for row, weights in enumerate(
            () if fit.projection is None else fit.projection.filters[:count]
        ):
            top = _HEAD + row * (tall + _NORM)
            paste(weights_picture(snapshot, fit, weights, view), middle, top)
            norm = "collapsed" if fit.collapsed else f"{np.linalg.norm(weights):.3g}"
            sheet.text(middle, top + tall + 0.11, norm, ha="center", size=6.5, color=paper.MUTED)
    return figure


def _slide_pictures(snapshot: FacesSnapshot, shape: tuple[int, int], view: View) -> Figure:
    """One component of each fit, in as many rows as make the pictures largest."""
    fits, mean, row = snapshot.columns, snapshot.mean, shown_components(snapshot, view)[0]
    width, height, count = paper.SLIDE.width, paper.SLIDE.height, len(fits) + 1

    def picture_height(rows: int) -> float:
        wide = width / math.ceil(count / rows) - _GAP
        return min(height / rows - _HEAD - _NORM, wide * shape[0] / shape[1])

    rows = max(range(1, 4), key=picture_height)
    across, tall = math.ceil(count / rows), picture_height(rows)
    wide, pitch = tall * shape[1] / shape[0], _HEAD + tall + _NORM
    figure, sheet = paper.new_sheet(width, rows * pitch)
    sheet.set_autoscale_on(False)
    # Otherwise a warning stands there.
    if snapshot.final:
        which = f"Component {row + 1} of {snapshot.n_components}"
        figure.text(*paper.CORNER, which, ha="right", color=paper.MUTED)
    picture: Array | None
    for number, fit in enumerate((None, *fits)):
        middle, top = (number % across + 0.5) * width / across, number // across * pitch
        bottom = top + _HEAD + tall
        if fit is None:
            picture = _mean_picture(mean, shape)
            for words, y in (("Mean", top + _HEAD - 0.07), ("Test error", bottom + 0.13)):
                sheet.text(middle, y, words, ha="center", color=paper.MUTED, size=7.5)
        else:
            _label_column(sheet, snapshot, fit, middle, bottom + 0.03, top)
            picture = None
            if fit.projection is not None and row < len(fit.projection.filters):
                picture = weights_picture(snapshot, fit, fit.projection.filters[row], view)
        if picture is not None:
            extent = (middle - wide / 2, middle + wide / 2, bottom, top + _HEAD)
            sheet.imshow(picture, extent=extent, interpolation="none", aspect="auto")
    return figure


def _mean_picture(mean: Floats, shape: tuple[int, int]) -> Array:
    return shades_picture((mean - mean.min()) / (float(np.ptp(mean)) or 1.0), shape, False)


def _bars(snapshot: FacesSnapshot, view: View) -> Figure:
    fits, rows = snapshot.columns, shown_components(snapshot, view)
    names = snapshot.task.train.dataset.feature_names
    features, footnote = np.arange(len(names)), ""
    on_slide = paper.style() is paper.SLIDE
    most = paper.style().most_bars
    if len(names) > most:
        known = [
            fit.projection
            for fit in (snapshot.rnca, *snapshot.by_lambda)
            if fit.projection is not None
        ]
        weight = next((abs(p.filters[rows]) for p in known if p.filters.any()), [-features])
        features = np.sort(np.argsort(-np.max(weight, axis=0), kind="stable")[:most])
        footnote = f"The {most} heaviest of {len(names):,} features"
    labels = [shortened(names[index], 16 if on_slide else 32) for index in features]
    margin = max(0.7, 0.1 + 0.058 * max(map(len, labels)))
    pitch, step = max(0.62, (paper.PAGE - margin) / len(fits)), _BAR_ROW
    if on_slide:
        pitch = max(0.52, (paper.SLIDE.width - margin) / len(fits))
        step = min((paper.SLIDE.height - _HEAD - _FOOT - 0.31) / len(labels), 3 * _BAR_ROW)
    bottom = _HEAD + len(labels) * step + 0.06
    figure, sheet = paper.new_sheet(margin + pitch * len(fits), bottom + _FOOT + 0.25)
    tops = _HEAD + step * np.arange(len(labels))
    for words, y in (
        *zip(labels, tops + step / 2 + 0.025, strict=True),
        ("Test error", bottom + 0.1),
    ):
        sheet.text(margin - _GAP, y, words, ha="right", size=7)
    thickness = 0.8 * step / len(rows)
    for column, fit in enumerate(fits):
        middle = margin + (column + 0.5) * pitch
        _label_column(sheet, snapshot, fit, middle, bottom)
        sheet.plot([middle] * 2, [_HEAD, bottom - 0.06], color=paper.RULE, linewidth=0.5)
        if fit.projection is not None:
            weights = fit.projection.filters[
                [r for r in rows if r < len(fit.projection.filters)] or [0]
            ]
            reach = snapshot.filter_reach(fit, weights, view.shared_scale)
            lengths = weights[:, features] * (pitch - _GAP) / (2 * reach)
            for index, (ends, ink) in enumerate(zip(lengths, BAR_COLOURS, strict=False)):
                y = tops + 0.1 * step + (index + 0.5) * thickness
                sheet.hlines(y, middle, middle + ends, colors=ink, linewidth=72 * thickness)
    inks = zip(rows, BAR_COLOURS, strict=False)
    keys = [paper.swatch(f"Component {row + 1}", ink) for row, ink in inks]
    paper.add_legend(figure, keys + [(footnote, {"ls": ""})] * bool(footnote), loc="lower center")
    return figure


def _label_column(
    sheet: Axes, snapshot: FacesSnapshot, fit: Fit, middle: float, bottom: float, top: float = 0
) -> None:
    title = f"λ = {format_number(fit.lam)}" if fit.method == "rnca" else method_title(fit.method)
    chosen = fit.method in ("nca", "rnca") and fit.lam == snapshot.rnca.lam
    ink = method_info("rnca").colour if chosen else paper.INK
    roomy = (paper.style() is paper.SLIDE) and snapshot.image_shape is not None
    size = 7.5 if len(title) < (16 if roomy else 10) else 6
    sheet.text(middle, top + _HEAD - 0.07, title, ha="center", weight="bold", color=ink, size=size)
    if not math.isnan(error := fit.error("test")):
        sheet.text(middle, bottom + 0.1, f"{100 * error:.1f} %", ha="center", color=ink, size=7.5)
