"""Every panel of every workspace. The window, lessons, exports and the report read this list."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rnca_gui.learners.registry import method_info
from rnca_gui.output import benchmarks, boundaries, charts, faces
from rnca_gui.output.line_chart import LineChart
from rnca_gui.output.table import Table
from rnca_gui.studies.comparing import ALWAYS, ON_REQUEST

OVERLAY = "overlay"


@dataclass(frozen=True)
class Request:
    """For a costly result: the panel shows a question and a button until a setting asks for it."""

    question: str
    action: str
    setting: str
    value: Any


@dataclass(frozen=True)
class PanelInfo:
    """A chart, a table, a chart with its numbers, or a picture that has drawing code of its own."""

    key: str
    title: str
    # Says how to read it.
    caption: str = ""
    chart: Callable[[Any], LineChart | None] | None = None
    table: Callable[[Any], Table | None] | None = None
    # The group of tabs that shows it in the window, such as "tables" or "curves".
    place: str = ""
    # Its title in the window, if that is shorter.
    tab: str = ""
    request: Request | None = None
    # Whether a snapshot has anything to export.
    needs: Callable[[Any], object] = lambda snapshot: True
    # Its counterpart in the workspace's paper.
    in_paper: str = ""
    # The report leaves out what another panel shows too.
    in_report: bool = True
    # Whether a command prints its table.
    printed: Callable[[Any], bool] = lambda snapshot: True


def map_panel(method: str) -> PanelInfo:
    info = method_info(method)
    return PanelInfo(
        f"map_{method}", f"{info.title} map", info.about, tab=info.title,
        needs=lambda s: method in s.fits, in_report=False,
    )  # fmt: skip


_FACES = (
    PanelInfo("classes", "Classes", table=lambda s: faces.class_table(s.task), in_paper="Table 1"),
    PanelInfo(
        "filters", "Filters",
        "The rows of each learned matrix, on scales symmetric about zero. "
        "Under a picture stands its norm. The λ columns are RNCA.",
        in_paper="Figure 1",
    ),
    PanelInfo(
        "scatters", "Samples",
        "Where each method puts the samples, with its balanced error in the corner.",
        in_paper="Figure 2",
    ),
    PanelInfo(
        "errors", "Errors", "How often each method is wrong.",
        table=faces.error_table, place="tables", in_paper="Table 2",
    ),
    PanelInfo(
        "errors_by_class", "Errors by class", "Each class's error rate.",
        table=faces.per_class_table, place="tables", tab="By class",
        printed=lambda s: len(s.task.classes) > 2,
    ),
    PanelInfo(
        "by_lambda", "Error by λ",
        "RNCA's errors at each λ. The upright line marks the chosen one.",
        charts.faces_by_lambda, faces.lambda_table, "curves",
    ),
    PanelInfo("validation", "Validation", table=faces.validation_table),
    PanelInfo(
        "by_components", "Error by components",
        "Each method's test error with more and more components.",
        charts.faces_by_components, faces.components_table, "curves", "By components",
        Request(
            "Do more components help? Train RCA, NCA and RNCA with 1 to 64 of them.",
            "Train them all", "by_components", True,
        ),
        in_paper="Figure 3",
    ),
    PanelInfo(
        "steps", "Objective by step", "RNCA's objective and its two parts, as it trained.",
        charts.faces_steps, place="curves", tab="Steps", needs=lambda s: len(s.rnca.history),
    ),
    PanelInfo(
        "repeats", "Errors over seeds", "Mean errors, with intervals.",
        table=faces.repeats_table, place="tables", tab="Over seeds",
        request=Request("Is the difference real?", "Repeat over 10 seeds", "repeats", 10),
    ),
)  # fmt: skip

_BOUNDARIES = (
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
        charts.boundaries_by_lambda, boundaries.lambda_table, "curves",
    ),
    PanelInfo(
        "learned_pairs", "Learned d",
        "RkNN's dissimilarity over the training pairs. The dashed lines are its margins.",
        lambda s: charts.pair_histograms(s.learned, learned=True), place="pairs",
    ),
    PanelInfo(
        "euclidean_pairs", "Euclidean distances",
        "The same pairs, by the distance that plain kNN uses.",
        lambda s: charts.pair_histograms(s.euclidean, learned=False),
        place="pairs", tab="Euclidean",
    ),
)  # fmt: skip

_BENCHMARKS = (
    PanelInfo(
        "test_errors", "Test error",
        "Bars are means, whiskers are one standard deviation, and dots are single splits.",
        needs=lambda s: s.tables, in_paper="Figure 2",
    ),
    PanelInfo(
        "train_errors", "Training error", benchmarks.TRAINING_ERROR,
        needs=lambda s: s.tables, in_paper="Figure 2",
    ),
    PanelInfo(
        "errors", "Errors", "A row's lowest test error is bold.",
        table=benchmarks.errors_table, place="tables", tab="Errors, %", needs=lambda s: s.tables,
    ),
    PanelInfo(
        "splits", "Chosen settings", "They are chosen without the test rows.",
        table=benchmarks.splits_table, place="tables", needs=lambda s: s.tables,
    ),
)  # fmt: skip

PANELS: Mapping[str, dict[str, PanelInfo]] = {
    workspace: {info.key: info for info in infos}
    for workspace, infos in (
        ("faces", _FACES),
        ("boundaries", _BOUNDARIES),
        ("benchmarks", _BENCHMARKS),
    )
}


def tables_of(workspace: str, snapshot: Any) -> list[Table]:
    """The tables that a command prints."""
    makers = (info.table for info in PANELS[workspace].values() if info.printed(snapshot))
    return [table for make in makers if make and (table := make(snapshot))]
