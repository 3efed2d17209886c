"""The filters of Faces as pictures: of every fit, of one, of the resamples, and class means."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data.task import Task
from rnca_gui.engine.memo import weak_cache
from rnca_gui.learners.registry import method_info
from rnca_gui.render.image_grid import GridCell, ImageGrid, stretched
from rnca_gui.render.table import shortened
from rnca_gui.render.view import View
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.panels.compared import STEP_LIMIT
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, method_title

_ON_THE_SLIDER = ("nca", "rnca")
_SIMILARITY = "Similarity is the mean cosine between two of the matrices: 1 if all are alike."


def filter_columns(snapshot: FacesSnapshot) -> tuple[tuple[Fit, ...], int]:
    """The fits whose filters are on show, and the index of the one at the current λ."""
    before, after = ([fit for fit in fits if fit.linear] for fits in snapshot.beside_rnca)
    return (*before, *snapshot.grid, snapshot.rnca, *after), len(before) + len(snapshot.grid)


def shown_components(snapshot: FacesSnapshot, view: View) -> list[int]:
    return list(dict.fromkeys(min(index, snapshot.n_components - 1) for index in view.components))


def filter_cell(snapshot: FacesSnapshot, fit: Fit, view: View, rows: list[int] | None) -> GridCell:
    """These rows of a fit's matrix, or all of them."""
    values = None
    if fit.projection is not None:
        values = fit.projection.filters[: snapshot.n_components]
        if rows is not None:
            values = values[[row for row in rows if row < len(values)] or [0]]
    if fit.collapsed and snapshot.image_shape is None:
        values = None
    heading = f"λ = {format_number(fit.lam)}" if fit.method == "rnca" else method_title(fit.method)
    on_slider = fit.method in _ON_THE_SLIDER
    footing, short_footing = _footings(fit)
    return GridCell(
        values,
        heading,
        footing,
        reach=snapshot.largest_weight if view.shared_scale and on_slider else 0.0,
        diverging=view.diverging,
        short_heading="Kernel" if fit.method == "kernel_rnca" else heading.removeprefix("λ = "),
        short_footing=short_footing,
        faint=not fit.done,
        tip=partial(_about, fit),
        lam=fit.lam if on_slider else None,
    )


def margin_cell(snapshot: FacesSnapshot) -> GridCell:
    """It stands before a row of filters."""
    data = snapshot.task.train.dataset
    if data.image_shape is None:
        return GridCell(None, "Feature", "Test error")
    heading = "Mean face" if data.has_faces else "Mean"
    mean = stretched(snapshot.mean, snapshot.in_colour)
    return GridCell(mean[None], heading, "Test error", short_heading="Mean")


def filters(snapshot: FacesSnapshot, view: View) -> ImageGrid:
    """The paper's Figure 1. A slide has one component of each fit, so that it is large."""
    fits, current = filter_columns(snapshot)
    components, data = shown_components(snapshot, view), snapshot.task.train.dataset
    rows, title, weighed = None, "", "pixel"
    if snapshot.in_colour:
        weighed = "pixel's red, green and blue; grey is 0"
    if data.image_shape is None:
        rows, weighed = components, "feature"
        if len(components) > 1:
            weighed += f" in components {components[0] + 1} and {components[1] + 1} (grey)"
    elif view.slide:
        rows = components[:1]
        # Otherwise a warning stands there.
        title = _component_words(snapshot, view) if snapshot.final else ""
    return ImageGrid(
        tuple(filter_cell(snapshot, fit, view, rows) for fit in fits),
        data.image_shape,
        data.feature_names,
        series=tuple(f"Component {index + 1}" for index in components),
        margin=margin_cell(snapshot),
        current=current,
        wrapped=view.slide,
        remark=f"The weight of each {weighed}. Click a column to choose its λ.",
        title=title,
    )


def single_filter(snapshot: FacesSnapshot, view: View) -> ImageGrid:
    """One of RNCA's at the current λ."""
    fit = snapshot.rnca
    cell = filter_cell(snapshot, fit, view, shown_components(snapshot, view)[:1])
    footing, short = (f"{cell.heading}  ·  {words}" for words in cell.footings)
    if fit.scores is not None and not fit.collapsed:
        footing = f"{cell.heading}  ·  test error {cell.footing}"
        if view.concealed:
            footing = short = cell.heading
    return ImageGrid(
        (replace(cell, heading="", footing=footing, short_footing=short, faint=False),),
        snapshot.image_shape,
        snapshot.task.train.dataset.feature_names,
        remark=_component_words(snapshot, view),
    )


def resampled_filters(snapshot: FacesSnapshot, view: View) -> ImageGrid:
    """One filter of each resample beside their mean: pictures, or for a table dots on bars."""
    found, component = snapshot.resampled_now, shown_components(snapshot, view)[0]
    if found is None:
        return ImageGrid(hint="No resample is trained yet.")
    words = f"λ = {format_number(found.lam)}"
    if found.lam != snapshot.rnca.lam:
        words = f"Nearby, {words}"
    if math.isfinite(found.similarity):
        words += f": similarity {found.similarity:.2f}"
    remark, title = f"{words}  ·  {found.resamples}", f"{words}. Component {component + 1}"
    each, mean = found.filters[:, component], found.mean[[component]]
    largest = float(np.abs(each).max())
    if snapshot.image_shape is None:
        tip = f"Each dot is one resample's weight, and the bar is their mean. {_SIMILARITY}"
        return ImageGrid(
            (GridCell(mean, reach=largest, dots=each, tip=lambda: tip),),
            features=snapshot.task.train.dataset.feature_names,
            series=("Their mean",),
            dots_title="A resample",
            remark=remark,
            title=f"{title}: the weights",
        )
    tip = f"Each small picture is one resample's filter, above its test error. {_SIMILARITY}"
    # On a shared scale, a mean of noise is faint.
    reach = largest if view.shared_scale else 0.0
    blank = GridCell(None, reach=reach, diverging=view.diverging, tip=lambda: tip)
    cells = [blank] * max(snapshot.spec.resamples, len(each))
    for index, error in enumerate(found.errors):
        footing = f"{100 * error:.0f} %" if found.filters[index].any() else "collapsed"
        cells[index] = replace(blank, values=each[[index]], footing=footing)
    return ImageGrid(
        tuple(cells),
        snapshot.image_shape,
        wrapped=True,
        summary=replace(blank, values=mean, footing="Their mean"),
        remark=f"{remark}  ·  test errors beneath",
        title=f"{title} and test error, on {found.resamples}.",
    )


def has_class_means(task: Task) -> bool:
    return task.train.dataset.image_shape is not None and len(np.unique(task.train.y)) == 2


def class_means(snapshot: FacesSnapshot, view: View) -> ImageGrid:
    """The positive class's mean, the other's, and their difference."""
    task = snapshot.task
    if not has_class_means(task):
        return ImageGrid(hint="This needs images of two classes.")
    means = _class_means(task)
    cells = tuple(
        GridCell(
            stretched(mean, snapshot.in_colour)[None],
            footing=shortened(f"{task.label}: {task.classes[code]}"),
        )
        for code, mean in means.items()
    )
    first, second = means.values()
    difference = GridCell(
        (first - second)[None], footing="Their difference", diverging=view.diverging
    )
    return ImageGrid(cells, snapshot.image_shape, wrapped=True, summary=difference)


@weak_cache
def _class_means(task: Task) -> dict[int, Floats]:
    X, y = task.train.X, task.train.y
    codes = sorted(np.unique(y).tolist(), key=lambda code: code != task.positive)
    return {code: X[y == code].mean(axis=0, dtype=np.float64) for code in codes}


def _component_words(snapshot: FacesSnapshot, view: View) -> str:
    return f"Component {shown_components(snapshot, view)[0] + 1} of {snapshot.n_components}"


def _footings(fit: Fit) -> tuple[str, str]:
    """In full, and for a narrow column."""
    if fit.scores is None:
        return {"waiting": "waiting", "blended": "provisional"}.get(fit.state, "training"), "…"
    if fit.collapsed:
        return "collapsed", "zero"
    error = 100 * fit.error("test")
    if fit.converged:
        return f"{error:.1f} %", ""
    return f"{error:.1f} % (limit)", f"≈ {error:.0f} %"


def _about(fit: Fit) -> str:
    if fit.projection is None:
        return f"{fit.title} waits for the fit that it starts from."
    values = [f"{value:.3g}" for value in fit.singular_values]
    if len(values) > 8:
        values = [*values[:8], "…"]
    lines = [
        method_info(fit.method).about,
        f"Norm: {np.linalg.norm(fit.singular_values):.3g}",
        f"Singular values: {', '.join(values)}",
    ]
    if not fit.converged:
        lines.append(STEP_LIMIT)
    zeros = float(np.mean(fit.projection.filters == 0))
    if zeros:
        lines.append(f"Weights that are exactly zero: {100 * zeros:.0f} %")
    if fit.method == "kernel_rnca":
        lines.append("Each picture shows how much its component responds to each feature.")
    return "\n".join(lines)
