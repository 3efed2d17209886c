"""The panels of Boundaries."""

from rnca_gui.learners.registry import method_info
from rnca_gui.output import boundaries, boundaries_charts
from rnca_gui.output.panels.info import PanelInfo
from rnca_gui.studies.comparing import ALWAYS, ON_REQUEST

OVERLAY = "overlay"


def map_panel(method: str) -> PanelInfo:
    info = method_info(method)
    return PanelInfo(
        f"map_{method}", f"{info.title} map", info.about, tab=info.title,
        needs=lambda s: method in s.fits, in_report=False,
    )  # fmt: skip


BOUNDARIES = (
    PanelInfo(
        "maps", "All maps", "Each method's regions and boundary, over the training points.",
        needs=lambda s: s.fits, in_paper="Figure 1",
    ),
    *map(map_panel, (*ALWAYS, *ON_REQUEST)),
    PanelInfo(
        f"map_{OVERLAY}", "Boundaries together",
        "Every boundary at once. The dotted one is the best possible, the Bayes boundary.",
        tab="Together", needs=lambda s: s.fits, in_report=False,
    ),
    PanelInfo(
        "errors", "Errors", "Each method's errors, beside the least that any classifier can have.",
        table=boundaries.error_table, place="tables",
    ),
    PanelInfo(
        "by_lambda", "Error by λ",
        "RkNN's errors at each λ. The level lines are the others' test errors.",
        boundaries_charts.boundaries_by_lambda, boundaries.lambda_table, "curves",
    ),
    PanelInfo(
        "learned_pairs", "Learned d",
        "RkNN's dissimilarity over the training pairs. The dashed lines are its margins.",
        lambda s: boundaries_charts.pair_histograms(s.learned, learned=True), place="pairs",
    ),
    PanelInfo(
        "euclidean_pairs", "Euclidean distances",
        "The same pairs, by the distance that plain kNN uses.",
        lambda s: boundaries_charts.pair_histograms(s.euclidean, learned=False),
        place="pairs", tab="Euclidean",
    ),
)  # fmt: skip
