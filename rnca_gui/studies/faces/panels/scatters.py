"""Where each method puts the training and the test samples: the paper's Figure 2."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.data.dataset import MISSING
from rnca_gui.data.task import Task
from rnca_gui.engine.memo import weak_cache
from rnca_gui.render.plot import (
    BACKGROUND,
    MUTED,
    ImageLayer,
    Layer,
    LineLayer,
    Plot2D,
    PlotGrid,
    PointLayer,
    RegionLayer,
    ViewLayers,
    Viewport,
)
from rnca_gui.render.style import (
    CLASS_COLOURS,
    DISTINCT_MARKERS,
    RIGHT_COLOUR,
    SUREST_OPACITY,
    TINT_OPACITY,
    WRONG_COLOUR,
    LegendEntry,
    Marker,
    class_entries,
    class_legend,
    class_markers,
)
from rnca_gui.render.view import View
from rnca_gui.studies.faces.inspection.groupings import Grouping
from rnca_gui.studies.faces.inspection.planes import ScatterPlane, plane_of
from rnca_gui.studies.faces.inspection.samples import parts_of, voters
from rnca_gui.studies.faces.inspection.tsne import MOST_POINTS
from rnca_gui.studies.faces.notes import PARTS
from rnca_gui.studies.faces.panels.compared import Shown, scatter_columns, shown_fit
from rnca_gui.studies.faces.panels.tables import task_title
from rnca_gui.studies.faces.shapes import Ridges, flatness, regions, ridges, view_bounds
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit

# A scatter of at least this flatness gets ridges. Faint ones would look like a flaw.
RIDGES_FROM = 0.7
# Their height as a share of the side, their gap to the points as a share of that, and opacity.
RIDGE_HEIGHT, RIDGE_GAP, RIDGE_FILL = 0.17, 0.2, 0.4
# The opacities of the samples and ridges around a selection, and of the edges between regions.
DIMMED, DIMMED_RIDGES, EDGE_OPACITY = 0.16, 0.5, 0.4
# Along the longer side of a figure's shading.
PRINTED_CELLS = 100
RANK_ONE = "rank 1\ncurves: density"
NEARLY_RANK_ONE = f"nearly {RANK_ONE}"
ONE_COMPONENT = "heights are random"
OUTLIERS = "outliers out of view"
TSNE = "t-SNE"
NOTHING = np.empty(0, np.intp)

# What the markers stand for. A label's values are matched by name, so that pins share its legend.
Colouring = Literal["class", "outcome"] | Grouping
UNKNOWN = Marker("#b4b4b4", "plus")
OUTCOMES = {"right": Marker(RIGHT_COLOUR), "wrong": Marker(WRONG_COLOUR, "cross")}


@weak_cache
def legend_of(task: Task, colouring: Colouring) -> tuple[str, list[LegendEntry]]:
    """Its title and its entries."""
    parts = parts_of(task).values()
    if colouring == "class":
        return task.label, class_entries(task.classes)
    if colouring == "outcome":
        title, others = "vote", "not scored"
        entries = [LegendEntry(name, each.colour, each.shape) for name, each in OUTCOMES.items()]
        has_others = task.unseen and any(1 in np.bincount(part.y) for part in parts)
    else:
        title, others, entries = colouring.label, "missing value", class_entries(colouring.values)
        has_others = any(MISSING in colouring.codes(part) for part in parts)
    if has_others:
        entries.append(LegendEntry(others, UNKNOWN.colour, UNKNOWN.shape))
    return title, entries


def legend_codes(shown: Shown, part: str, colouring: Colouring) -> Ints:
    """For each sample of a part, an index into the legend's entries."""
    samples = parts_of(shown.task)[part]
    if colouring == "class":
        return samples.y
    if isinstance(colouring, Grouping):
        codes = colouring.codes(samples)
        return np.where(codes == MISSING, len(colouring.values), codes)
    if shown.scores is None:
        return np.full(len(samples.y), len(OUTCOMES))
    score = getattr(shown.scores, part)
    return np.where(score.counted, score.wrong, len(OUTCOMES))


def _samples(shown: Shown, part: str, colouring: Colouring) -> PointLayer:
    points, codes = getattr(shown.plane, part), legend_codes(shown, part, colouring)
    if colouring == "class":
        return PointLayer(points, codes, class_markers(len(shown.task.classes)))
    if colouring == "outcome":
        return PointLayer(points, codes, (*OUTCOMES.values(), UNKNOWN))
    kinds = np.where(codes == len(colouring.values), DISTINCT_MARKERS, codes % DISTINCT_MARKERS)
    return PointLayer(points, kinds, (*class_markers(DISTINCT_MARKERS), UNKNOWN))


def shows_whole_space(shown: Shown) -> bool:
    """Only then can the classifier's regions be drawn."""
    plane = shown.plane
    return bool(plane and plane.axes.shape[1] <= 2 and plane.axes.any(axis=0).all())


def scatter_plots(shown: Shown, colouring: Colouring) -> dict[str, Plot2D]:
    """For each part, on one scale. The samples are the last layer."""
    fit, plane = shown.fit, shown.plane
    message = "Collapsed to one point" if fit.collapsed else ""
    empty = Plot2D(framing="around", message=message, finished=fit.done)
    plots = {part: replace(empty, corner=_error_words(fit, part)) for part in PARTS}
    if fit.projection is None or plane is None:
        return plots
    thinness = 0.0 if plane.layout == "tsne" else flatness(fit)
    note = ONE_COMPONENT if len(fit.projection.filters) == 1 else ""
    if thinness >= RIDGES_FROM:
        note = RANK_ONE if thinness == 1 else NEARLY_RANK_ONE
    corners, outliers = view_bounds((plane.train, plane.test))
    left, bottom, right, top = corners.ravel().tolist()
    for part, cut in zip(PARTS, outliers, strict=True):
        samples = _samples(shown, part, colouring)
        layers: tuple[Layer | ViewLayers, ...] = (samples,)
        found = ridges(samples.points, samples.kinds) if thinness >= RIDGES_FROM else None
        if found is not None:
            layers = (partial(_ridge_layers, found, samples.markers), samples)
        # The share of variance is that of the training samples.
        aside = plane_remark(plane) if part == "train" or plane.share is None else ""
        plots[part] = replace(
            plots[part],
            layers=layers,
            bounds=(left, bottom, right, top),
            scale_bar=plane.layout != "tsne",
            note=note or (OUTLIERS if cut else ""),
            aside=aside,
            short_aside=aside.replace("of variance", "var."),
        )
    return plots


def with_selection(plot: Plot2D, positions: Ints) -> Plot2D:
    """One of `scatter_plots`, in which these samples stand out from the dimmed rest."""
    samples = plot.samples
    if samples is None:
        return plot
    chosen = PointLayer(samples.points[positions], samples.kinds[positions], samples.markers)
    curves = (
        partial(each, opacity=DIMMED_RIDGES) for each in plot.layers if isinstance(each, partial)
    )
    return replace(plot, layers=(*curves, replace(samples, opacity=DIMMED), chosen))


def shading(shown: Shown, part: str, cells: int, view: Viewport) -> list[ImageLayer]:
    """The classifier's regions over all that is in view, in so many cells along the longer side."""
    assert shown.plane is not None
    source = voters(shown.spec, shown.task, part)
    # The soft vote's distances are those of the fit's own objective.
    scale, labels = shown.fit.scale, parts_of(shown.task)[source].y
    reference = scale * getattr(shown.plane, source)[:, : len(shown.plane.axes)]
    size = np.array([view.width, view.height])
    columns, rows = np.ceil(size / size.max() * cells).astype(int).tolist()
    corners = scale * np.reshape(view.bounds, (2, 2))
    classes, lead = regions(shown.spec, reference, labels, corners, (columns, rows))
    image = partial(ImageLayer, view.bounds, colours=CLASS_COLOURS, kinds=classes)
    if lead is not None:
        return [image(lead, opacity=SUREST_OPACITY, tint=True)]
    # The edges tell regions apart without their colours.
    edges = np.zeros(classes.shape)
    edges[1:][classes[1:] != classes[:-1]] = 1
    edges[:, 1:][classes[:, 1:] != classes[:, :-1]] = 1
    fill = image(np.ones(classes.shape), opacity=TINT_OPACITY, tint=True)
    return [fill, image(edges, opacity=EDGE_OPACITY)]


def printed_scatters(snapshot: FacesSnapshot, shown: Shown, view: View) -> dict[str, Plot2D]:
    """As the window first shows them: by class, and shaded for the soft vote."""
    shown = replace(shown, plane=plane_of(snapshot, shown.fit, view.layout, view.components))
    plots = scatter_plots(shown, "class")
    for part, plot in plots.items():
        if view.selection and shown.task is snapshot.task:
            plot = with_selection(plot, view.selection.get(part, NOTHING))
        if shown.fit.projection is None:
            plot = replace(plot, message=plot.message or "Not trained yet")
        elif shown.spec.vote == "soft" and shows_whole_space(shown):
            plot = replace(
                plot, layers=(partial(shading, shown, part, PRINTED_CELLS), *plot.layers)
            )
        plots[part] = plot
    return plots


def all_scatters(snapshot: FacesSnapshot, view: View) -> PlotGrid:
    task, above, below = snapshot.task, [], []
    legend = class_legend(task.classes, label=task.label)
    for shown in scatter_columns(snapshot):
        plots, title = printed_scatters(snapshot, shown, view), shown.heading
        if shown.task.classes != task.classes:
            title += f"\n{task_title(shown.task)}"
            legend += class_legend([f"{shown.title}: {name}" for name in shown.task.classes])
        above.append(replace(plots["train"], title=title))
        below.append(plots["test"])
    # A t-SNE layout that was not finished is not announced.
    lacking = view.layout == "tsne" and all(plot.aside != TSNE for plot in above)
    remark = layout_note(snapshot, "principal" if lacking else view.layout, view.components)
    selected = sum(map(len, view.selection.values()))
    if selected:
        remark = f"{remark} Selected samples: {selected:,}; the others are faint.".strip()
    return PlotGrid((*above, *below), legend, tuple(PARTS.values()), remark)


def rnca_scatter(part: str, snapshot: FacesSnapshot, view: View) -> PlotGrid:
    task, fit = snapshot.task, snapshot.rnca
    plot = printed_scatters(snapshot, shown_fit(snapshot, fit), View())[part]
    plot = replace(plot, title=f"{fit.title if fit.lam else 'NCA'}, {PARTS[part].lower()}")
    remark = layout_note(snapshot, "principal", (0, 1))
    return PlotGrid((plot,), class_legend(task.classes, label=task.label), remark=remark)


def _error_words(fit: Fit, part: str) -> str:
    if fit.scores is None:
        return "provisional" if fit.state == "blended" else ""
    words = f"{100 * getattr(fit.scores, part).balanced_error:.1f} %"
    return words if fit.converged else f"{words} (step limit)"


def _ridge_layers(
    found: Ridges, markers: tuple[Marker, ...], view: Viewport, opacity: float = 1
) -> Iterator[Layer]:
    """Samples on one line hide each other, so each class's density rises from that line.

    The height stays the same at any zoom: it is no coordinate.
    """
    along, densities = found.line[-1] - found.line[0], found.densities.values()
    height = RIDGE_HEIGHT * view.unit * min(view.width, view.height)
    up = height * np.array([-along[1], along[0]]) / np.linalg.norm(along)
    base, tallest = found.line + RIDGE_GAP * up, max(map(np.max, densities))
    crests = [base + np.outer(density / tallest, up) for density in densities]
    areas = [[np.vstack([base[:1], crest, base[-1:]])] for crest in crests]
    colours = [markers[kind].colour for kind in found.densities]
    # So that the regions' colours do not mix with a ridge's.
    yield RegionLayer(areas, [BACKGROUND] * len(areas), opacity)
    yield RegionLayer(areas, colours, RIDGE_FILL * opacity)
    for crest, ink in zip(crests, colours, strict=True):
        yield LineLayer([crest], ink, opacity=opacity)
    yield LineLayer([base[[0, -1]]], MUTED, opacity=opacity)


def plane_remark(plane: ScatterPlane) -> str:
    """For the corner of a scatter. Empty if it shows the whole space."""
    if plane.share is None:
        return TSNE if plane.layout == "tsne" else ""
    # Rounding must not claim that nothing is left out.
    percent = 100 if plane.share > 0.9999 else min(round(100 * plane.share), 99)
    return f"{percent} % of variance"


def layout_note(snapshot: FacesSnapshot, layout: str, components: tuple[int, int]) -> str:
    """For beneath the scatters. Empty if all of them show their whole space."""
    fits = (*snapshot.scattered, *(pin.fit for pin in snapshot.pins))
    counts = {len(fit.projection.filters) for fit in fits if fit.projection is not None}
    many = {count for count in (*counts, snapshot.n_components) if count > 2}
    if not many:
        return ""
    count, task = max(many), snapshot.task
    number = f"all {count}" if len(many) == 1 else "all"
    errors = f"The errors use {number} components."
    if layout == "components":
        across, up = (min(index, count - 1) + 1 for index in components)
        fewer = any(1 < each <= max(components) for each in counts)
        others = ", or the principal axes of a fit with fewer" if fewer else ""
        return f"Components {across} and {up} of {count}{others}. {errors}"
    if layout == "principal":
        return f"The first two principal axes. {errors}"
    sampled = len(task.train.y) + len(task.test.y) > MOST_POINTS
    subject = f"t-SNE of {MOST_POINTS:,} samples" if sampled else "t-SNE"
    return f"{subject} keeps neighbours, not distances. {errors}"
