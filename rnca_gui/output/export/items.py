"""Every figure and table that can be exported. A panel's item has the panel's key."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from rnca_gui.learners.registry import method_info
from rnca_gui.output import benchmarks, boundaries, faces
from rnca_gui.output.export.coordinates import boundaries_coordinates, faces_coordinates
from rnca_gui.output.export.result import Result
from rnca_gui.output.export.tables import encode_table, marked_unfinished
from rnca_gui.output.figures import curves, paper
from rnca_gui.output.figures.bars import bars
from rnca_gui.output.figures.filters import filters
from rnca_gui.output.figures.maps import OVERLAY, maps
from rnca_gui.output.figures.scatters import scatters
from rnca_gui.output.figures.tables import table_figure
from rnca_gui.output.figures.view import View
from rnca_gui.output.table import Table
from rnca_gui.studies.comparing import ALWAYS, ON_REQUEST

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")
TEXTS = (".csv", ".md", ".tex")
Draw = Callable[[Any, View], "Figure"]


@dataclass(frozen=True)
class ExportItem:
    """A figure, a table, or a figure with its numbers. A table alone is its own picture."""

    key: str
    title: str
    figure: Draw | None = None
    table: Callable[[Any], Table | None] | None = None
    # Says how to read the figure.
    caption: str = ""
    # Whether a snapshot has anything for it.
    needs: Callable[[Any], object] = lambda snapshot: True
    # The report leaves out what another item shows too.
    in_report: bool = True

    @property
    def suffixes(self) -> tuple[str, ...]:
        return PICTURES + (TEXTS if self.table else ())

    def ready(self, result: Result) -> bool:
        if result.snapshot.hint or not self.needs(result.snapshot):
            return False
        return self.table is None or self.table(result.snapshot) is not None

    def table_of(self, result: Result) -> Table:
        table = self.table(result.snapshot) if self.table else None
        assert table is not None
        return table if result.snapshot.final else marked_unfinished(table)

    def pictures(self, result: Result, suffixes: Sequence[str]) -> list[bytes]:
        with paper.printing():
            if self.figure is None:
                figure = table_figure(self.table_of(result))
            else:
                figure = self.figure(result.snapshot, result.view)
            if not result.snapshot.final:
                paper.mark_unfinished(figure)
            return list(paper.encode(figure, suffixes))

    def file(self, result: Result, suffix: str) -> bytes:
        if suffix in PICTURES:
            return self.pictures(result, [suffix])[0]
        return encode_table(self.table_of(result), suffix)


def coordinates_of(result: Result, *, selected: bool = False) -> Table:
    snapshot = result.snapshot
    if result.workspace == "faces":
        table = faces_coordinates(snapshot, result.view.selection if selected else None)
    else:
        table = boundaries_coordinates(snapshot)
    return table if snapshot.final else marked_unfinished(table)


def _plot(draw: Callable[[Any, Any], list[paper.Key]]) -> Draw:
    return lambda snapshot, _: curves.alone(lambda axes: draw(axes, snapshot))


def _has_fit(key: str) -> Callable[[Any], bool]:
    return lambda snapshot: key in snapshot.fits


_FACES = (
    ExportItem("classes", "Classes", table=lambda s: faces.class_table(s.task)),
    ExportItem(
        "filters", "Filters", filters,
        caption="The rows of each learned matrix, on scales symmetric about zero. "
        "Under a picture stands its norm. The λ columns are RNCA.",
    ),
    ExportItem(
        "scatters", "Samples", scatters,
        caption="Where each method puts the samples, with its balanced error in the corner.",
    ),
    ExportItem("errors", "Errors", table=faces.error_table),
    ExportItem("errors_by_class", "Errors by class", table=faces.per_class_table),
    ExportItem(
        "by_lambda", "Error by λ",
        _plot(lambda axes, s: curves.faces_by_lambda(axes, s, s.rnca.lam)), faces.lambda_table,
        "RNCA's errors at each λ. The upright line marks the chosen one.",
    ),
    ExportItem("validation", "Validation", table=faces.validation_table),
    ExportItem(
        "by_components", "Error by components",
        _plot(curves.faces_by_components), faces.components_table,
        "Each method's test error with more and more components.",
    ),
    ExportItem(
        "steps", "Objective by step", _plot(curves.faces_steps),
        caption="RNCA's objective and its two parts, as it trained.",
        needs=lambda s: len(s.rnca.history),
    ),
    ExportItem("repeats", "Errors over seeds", table=faces.repeats_table),
)  # fmt: skip

_BOUNDARIES = (
    ExportItem(
        "maps", "All maps", maps, needs=lambda s: s.fits,
        caption="Each method's regions and boundary, over the training points.",
    ),
    *(
        ExportItem(
            f"map_{key}", f"{method_info(key).title} map", partial(maps, only=key),
            needs=_has_fit(key), in_report=False,
        )
        for key in (*ALWAYS, *ON_REQUEST)
    ),
    ExportItem(
        f"map_{OVERLAY}", "Boundaries together", partial(maps, only=OVERLAY),
        needs=lambda s: s.fits, in_report=False,
    ),
    ExportItem("errors", "Errors", table=boundaries.error_table),
    ExportItem(
        "by_lambda", "Error by λ",
        _plot(lambda axes, s: curves.boundaries_by_lambda(axes, s, s.spec.lam)),
        boundaries.lambda_table,
        "RkNN's errors at each λ. The level lines are the others' test errors.",
    ),
    ExportItem(
        "learned_pairs", "Learned d",
        _plot(lambda axes, s: curves.pair_histograms(axes, s.learned, learned=True)),
        caption="RkNN's dissimilarity over the training pairs. The dashed lines are its margins.",
        needs=lambda s: s.learned,
    ),
    ExportItem(
        "euclidean_pairs", "Euclidean distances",
        _plot(lambda axes, s: curves.pair_histograms(axes, s.euclidean, learned=False)),
        caption="The same pairs, by the distance that plain kNN uses.",
        needs=lambda s: s.euclidean,
    ),
)  # fmt: skip

_BARS = "Bars are means, whiskers are one standard deviation, and dots are single splits."
_BENCHMARKS = (
    ExportItem(
        "test_errors", "Test error", lambda s, _: bars(s, "test"),
        caption=_BARS, needs=lambda s: s.tables,
    ),
    ExportItem(
        "train_errors", "Training error", lambda s, _: bars(s, "train"),
        caption=benchmarks.TRAINING_ERROR, needs=lambda s: s.tables,
    ),
    ExportItem("errors", "Errors", table=benchmarks.errors_table, needs=lambda s: s.tables),
    ExportItem(
        "splits", "Chosen settings", table=benchmarks.splits_table, needs=lambda s: s.tables
    ),
)  # fmt: skip

EXPORT_ITEMS: Mapping[str, Mapping[str, ExportItem]] = {
    workspace: {item.key: item for item in items}
    for workspace, items in (
        ("faces", _FACES),
        ("boundaries", _BOUNDARIES),
        ("benchmarks", _BENCHMARKS),
    )
}


def ready_items(result: Result) -> list[ExportItem]:
    return [item for item in EXPORT_ITEMS[result.workspace].values() if item.ready(result)]
