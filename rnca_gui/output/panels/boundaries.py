"""The panels of Boundaries."""

from dataclasses import replace
from functools import partial

from rnca_gui.analyses import bias_variance, learning_curve
from rnca_gui.learners.registry import method_info
from rnca_gui.render.panel import PanelInfo, Request
from rnca_gui.studies.boundaries.panels import charts as boundaries_charts
from rnca_gui.studies.boundaries.panels import tables as boundaries
from rnca_gui.studies.boundaries.panels.maps import (
    OVERLAY,
    RESAMPLES,
    all_maps,
    map_picture,
    warp_picture,
)
from rnca_gui.studies.comparing import ALWAYS, ON_REQUEST

_FADING = "A map fades far from the training points, where its classes are a guess."
_ASK_RESAMPLES = replace(
    bias_variance.ASK_RESAMPLES,
    question="How much does the boundary depend on the points drawn?",
    action="Resample",
)


def map_panel(method: str) -> PanelInfo:
    info = method_info(method)
    return PanelInfo(
        f"map_{method}",
        f"{info.title} map",
        f"{info.about} {_FADING}",
        picture=partial(map_picture, method),
        tab=info.title,
        needs=lambda s: method in s.fits,
        in_report=False,
    )


def warp_panel(method: str) -> PanelInfo:
    return PanelInfo(
        f"warp_{method}",
        f"{method_info(method).title}'s warp",
        "The points, and a grid over the input plane, in the learned space. Lines join one point "
        "to its soft neighbours: the darker the line, the likelier the neighbour. Beneath "
        "stands its chance of picking one of its own class, and the mean over the points.",
        picture=partial(warp_picture, method),
        tab="Kernel warp" if method == "kernel_rnca" else "",
        needs=lambda s: s.spec.warp and method in s.fits,
    )


BOUNDARIES = (
    PanelInfo(
        "maps",
        "All maps",
        "Each method's regions and boundary, over the training points. " + _FADING,
        picture=all_maps,
        needs=lambda s: s.fits,
        in_paper="Figure 1",
    ),
    *map(map_panel, (*ALWAYS, *ON_REQUEST)),
    PanelInfo(
        f"map_{OVERLAY}",
        "Boundaries together",
        "Every boundary at once. The dotted one is the best possible, the Bayes boundary.",
        picture=partial(map_picture, OVERLAY),
        tab="Together",
        needs=lambda s: s.fits,
        in_report=False,
    ),
    PanelInfo(
        RESAMPLES,
        "Resampled boundaries",
        "The boundary of the method on the big slider, trained on each of the other training sets. "
        "Their spread is the variance. Their mean distance from the dotted Bayes line is bias.",
        picture=partial(map_picture, RESAMPLES),
        tab="Resamples",
        request=_ASK_RESAMPLES,
        needs=lambda s: s.fan,
    ),
    *map(warp_panel, ON_REQUEST),
    PanelInfo(
        "errors",
        "Errors",
        "Each method's errors, beside the least that any classifier can have.",
        table=boundaries.error_table,
        place="tables",
    ),
    PanelInfo(
        "by_lambda",
        "Error by regulariser",
        "The errors of the method on the big slider, at each value. The level lines are the "
        "others' test errors.",
        picture=lambda s, _: boundaries_charts.boundaries_by_lambda(s),
        table=boundaries.lambda_table,
        place="curves",
        tab="Error by λ",
    ),
    replace(bias_variance.PANEL, request=_ASK_RESAMPLES),
    replace(
        learning_curve.PANEL,
        tab="By size",
        request=Request(
            "More points, or more regularization?", "Draw the curve", "learning_curve", True
        ),
    ),
    PanelInfo(
        "learned_pairs",
        "Learned d",
        "RkNN's dissimilarity over the training pairs. The dashed lines are its margins.",
        picture=lambda s, _: boundaries_charts.pair_histograms(s.learned, learned=True),
        place="pairs",
    ),
    PanelInfo(
        "euclidean_pairs",
        "Euclidean distances",
        "The same pairs, by the distance that plain kNN uses.",
        picture=lambda s, _: boundaries_charts.pair_histograms(s.euclidean, learned=False),
        place="pairs",
        tab="Euclidean",
    ),
    PanelInfo(
        "by_step",
        "Error by step",
        "The errors of the method on the big slider, as it trains.",
        picture=lambda s, _: boundaries_charts.boundaries_by_step(s),
        table=boundaries.step_table,
        place="pairs",
        tab="By step",
        request=Request("Is stopping early like a penalty?", "Score the steps", "by_step", True),
    ),
)
