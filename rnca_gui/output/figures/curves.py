"""The line plots: errors against λ and against the number of components, and the objective."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.learners.registry import method_info
from rnca_gui.output.boundaries import BAYES_TITLE
from rnca_gui.output.figures import paper
from rnca_gui.output.figures.paper import Key
from rnca_gui.output.style import PAIR_COLOURS, PART_COLOURS
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, Histograms
from rnca_gui.studies.faces.snapshot import FacesSnapshot, method_title
from rnca_gui.studies.lambda_scale import ZERO_SHARE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_TICKS = 9
# Curves differ in their marks as well, for print in black and white.
_PARTS = {"train": ("Training", "s"), "test": ("Test", "o"), "validation": ("Validation", "^")}
_METHOD_MARKS = {"rca": "s", "nca": "^"}
_LEVEL_DASHES = {"knn": "--", "svm": "-.", "bayes": ":"}
_PAIRS = {"within": "Same class", "between": "Different classes"}


def alone(draw: Callable[["Axes"], list[Key]]) -> "Figure":
    """One plot, a column wide, above its legend."""
    figure = paper.new_figure(paper.COLUMN, 2.6)
    paper.add_legend(figure, draw(figure.add_subplot()))
    return figure


def draw_errors(axes: "Axes", x: Any, errors: Any, words: str, **style: Any) -> Key:
    """Errors are shares of 1, and NaN where there is none."""
    y = 100 * np.asarray(errors, float)
    known = np.isfinite(y)
    axes.plot(np.asarray(x, float)[known], y[known], clip_on=False, **style)
    return words, style


def draw_part(axes: "Axes", x: Any, errors: Any, part: str) -> Key:
    words, mark = _PARTS[part]
    return draw_errors(axes, x, errors, words, color=PART_COLOURS[part], marker=mark)


def faces_by_lambda(axes: "Axes", snapshot: FacesSnapshot, lam: float) -> list[Key]:
    """With a cursor at `lam`. NCA, at 0, stands a little left of the slider's scale."""
    fits = snapshot.by_lambda
    lams, found = [fit.lam for fit in fits], snapshot.validation
    scale = snapshot.scale

    def places(values: Sequence[float] | Floats) -> Floats:
        return np.array([scale.share_of(value) if value else ZERO_SHARE for value in values])

    axes.axvline(places([lam])[0], color=method_info("rnca").colour, alpha=0.35, linewidth=1.5)
    keys = [
        draw_part(axes, places(lams), [fit.error(part) for fit in fits], part)
        for part in ("train", "test")
    ]
    if found is not None:
        seen = found.lams >= scale.low
        x, errors, spread = places(found.lams[seen]), found.errors[seen], found.spread[seen]
        keys.append(draw_part(axes, x, errors, "validation"))
        band = 100 * (errors - spread), 100 * (errors + spread)
        axes.fill_between(x, *band, color=PART_COLOURS["validation"], alpha=0.16, linewidth=0)
    marks = [0.0, *(fit.lam for fit in snapshot.grid)]
    marks = marks[:: math.ceil(len(marks) / MOST_TICKS)]
    labels = list(map(format_number, marks))
    slanted = len("".join(labels)) > 20
    axes.set_xticks(places(marks), labels, rotation=45 * slanted, size=6.5)
    axes.xaxis.labelpad -= 9 * slanted
    axes.set(xlabel="λ", ylabel="Balanced error, %", ylim=(0, None))
    return keys


def faces_by_components(axes: "Axes", snapshot: FacesSnapshot) -> list[Key]:
    keys = []
    for curve in snapshot.by_components:
        method, x = curve.method, np.log2(curve.components)
        style = {"color": method_info(method).colour, "marker": _METHOD_MARKS.get(method, "o")}
        keys.append(draw_errors(axes, x, curve.errors, method_title(method), **style))
        if method == "rnca":
            ranks = ("" if math.isnan(rank) else f"\n({rank:.1f})" for rank in curve.ranks)
            axes.set_xticks(x, [f"{r}{k}" for r, k in zip(curve.components, ranks, strict=True)])
    for each in snapshot.baselines:
        if each.method == "linear_svm" and each.scores is not None:
            error = each.scores.test.balanced_error
            keys.append(_level(axes, error, method_title(each.method), "svm"))
    axes.set_xlabel("Components (RNCA's effective rank)")
    axes.set(ylabel="Balanced test error, %", ylim=(0, None))
    return keys


def faces_steps(axes: "Axes", snapshot: FacesSnapshot) -> list[Key]:
    fit, penalty = snapshot.rnca.history.T
    keys: list[Key] = [
        ("Fit", {"color": PART_COLOURS["validation"], "linestyle": "--"}),
        ("Penalty", {"color": method_info("nca").colour, "linestyle": "-."}),
        ("Fit − penalty", {"color": paper.INK}),
    ]
    for values, (_, style) in zip((fit, penalty, fit - penalty), keys, strict=True):
        axes.plot(values, **style)
    axes.set(xlabel=f"Step of {snapshot.rnca.title}", ylabel="Objective")
    axes.locator_params(axis="x", integer=True)
    return keys


def boundaries_by_lambda(axes: "Axes", snapshot: BoundariesSnapshot, lam: float) -> list[Key]:
    curve = snapshot.curve
    assert curve is not None
    x = np.log10(curve.lams)
    axes.axvline(math.log10(lam), color=method_info("rknn").colour, alpha=0.35, linewidth=1.5)
    keys = [draw_part(axes, x, curve.train, "train")]
    if np.isfinite(curve.test).any():
        style = {"color": method_info("rknn").colour, "marker": "o"}
        keys.append(draw_errors(axes, x, curve.test, method_info("rknn").title, **style))
    for key, fit in snapshot.fits.items():
        if key in _LEVEL_DASHES and math.isfinite(fit.test_error):
            keys.append(_level(axes, fit.test_error, method_info(key).title, key))
    if snapshot.bayes is not None:
        keys.append(_level(axes, snapshot.bayes.test_error, BAYES_TITLE, "bayes"))
    powers = range(round(x[0]), round(x[-1]) + 1)
    axes.set_xticks(powers, [f"1e{power}" for power in powers])
    axes.tick_params("x", labelsize=6.5)
    axes.set(xlabel="RkNN's λ", ylabel="Error, %")
    return keys


def pair_histograms(axes: "Axes", histograms: Histograms | None, *, learned: bool) -> list[Key]:
    assert histograms is not None
    for kind, ink in PAIR_COLOURS.items():
        shares = 100 * getattr(histograms, kind)
        axes.stairs(shares, histograms.edges, color=ink, fill=True, alpha=0.35, linewidth=0)
        axes.stairs(shares, histograms.edges, color=ink, linewidth=0.7)
    for margin in (-1, 1) if learned else ():
        axes.axvline(margin, color=paper.MUTED, linewidth=0.6, linestyle="--")
    axes.set_title(f"Overlap {100 * histograms.overlap:.0f} %", loc="right", color=paper.MUTED)
    axes.set(xlabel="Learned d" if learned else "Euclidean distance", ylabel="Pairs, %")
    return [paper.swatch(_PAIRS[kind], ink) for kind, ink in PAIR_COLOURS.items()]


def _level(axes: "Axes", error: float, words: str, method: str) -> Key:
    ink = paper.INK if method == "bayes" else method_info(method).colour
    style: dict[str, Any] = {"color": ink, "linestyle": _LEVEL_DASHES[method], "linewidth": 0.9}
    axes.axhline(100 * error, **style)
    return words, style
