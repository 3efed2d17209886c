"""The figure and table files of each panel."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from rnca_gui.output.export.catalog import EXPORT_KINDS
from rnca_gui.output.export.result import Result
from rnca_gui.output.export.tables import encode_table, marked_unfinished
from rnca_gui.output.figures import paper
from rnca_gui.output.figures.bars import bars
from rnca_gui.output.figures.curves import chart_figure
from rnca_gui.output.figures.filters import filters
from rnca_gui.output.figures.maps import maps
from rnca_gui.output.figures.scatters import scatters
from rnca_gui.output.figures.tables import table_figure
from rnca_gui.output.figures.view import View
from rnca_gui.output.panels import PANELS, PanelInfo
from rnca_gui.output.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")
TEXTS = (".csv", ".md", ".tex")
Draw = Callable[[Any, View], "Figure"]


# The panels that have drawing code of their own.
_PICTURES: Mapping[str, Draw] = {
    "filters": filters,
    "scatters": scatters,
    "maps": maps,
    "test_errors": lambda snapshot, _: bars(snapshot, "test"),
    "train_errors": lambda snapshot, _: bars(snapshot, "train"),
}


@dataclass(frozen=True)
class ExportItem:
    """A panel's files. Without a figure, its table is its picture."""

    info: PanelInfo
    figure: Draw | None

    @property
    def suffixes(self) -> tuple[str, ...]:
        return PICTURES + (TEXTS if self.info.table else ())

    def ready(self, result: Result) -> bool:
        info, snapshot = self.info, result.snapshot
        if snapshot.hint or not info.needs(snapshot):
            return False
        return all(make(snapshot) is not None for make in (info.table, info.chart) if make)

    def table_of(self, result: Result) -> Table:
        table = self.info.table(result.snapshot) if self.info.table else None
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
    snapshot, make = result.snapshot, EXPORT_KINDS[result.workspace].coordinates
    assert make is not None
    table = make(snapshot, result.view.selection if selected else None)
    return table if snapshot.final else marked_unfinished(table)


def export_items(workspace: str) -> dict[str, ExportItem]:
    return {key: export_item(info) for key, info in PANELS[workspace].items()}


def export_item(info: PanelInfo) -> ExportItem:
    figure = _PICTURES.get(info.key)
    if info.key.startswith("map_"):
        figure = partial(maps, only=info.key.removeprefix("map_"))
    elif info.chart is not None:
        figure = partial(_chart, info.chart)
    return ExportItem(info, figure)


def ready_items(result: Result) -> list[ExportItem]:
    return [item for item in export_items(result.workspace).values() if item.ready(result)]


def _chart(describe: Callable[[Any], Any], snapshot: Any, view: View) -> "Figure":
    return chart_figure(describe(snapshot))
