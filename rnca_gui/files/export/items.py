"""The figure and table files of each panel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rnca_gui.data.corrections import TEST_EDITED
from rnca_gui.files.export.catalog import EXPORT_KINDS
from rnca_gui.files.export.result import Result
from rnca_gui.output.panels import PANELS, PanelInfo
from rnca_gui.render.table import Table
from rnca_gui.render.text import encode_table, marked_unfinished
from rnca_gui.render.view import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")
TEXTS = (".csv", ".md", ".tex")
UNFINISHED = "Unfinished: the computation had not ended"


@dataclass(frozen=True)
class ExportItem:
    """A panel's files."""

    info: PanelInfo

    @property
    def suffixes(self) -> tuple[str, ...]:
        return PICTURES + (TEXTS if self.info.table else ())

    def ready(self, result: Result) -> bool:
        info, snapshot = self.info, result.snapshot
        if snapshot.hint or not info.needs(snapshot):
            return False
        if info.table and info.table(snapshot) is None:
            return False
        # In the plain view, since tracing a zoomed map takes long.
        return not info.picture or info.picture(snapshot, View()) is not None

    def table_of(self, result: Result) -> Table:
        table = self.info.table(result.snapshot) if self.info.table else None
        assert table is not None
        return table if result.snapshot.final else marked_unfinished(table)

    def figure(self, result: Result) -> "Figure":
        """Without a picture, its table is its figure. Call it within `page.printing`."""
        from rnca_gui.render.paper.figures import figure_of

        describe = self.info.picture
        picture = describe(result.snapshot, result.view) if describe else self.table_of(result)
        assert picture is not None
        return figure_of(picture)

    def pictures(self, result: Result, suffixes: Sequence[str]) -> list[bytes]:
        from rnca_gui.render.paper import page as paper

        with paper.printing(for_slide=result.view.slide):
            figure = self.figure(result)
            setting = EXPORT_KINDS[result.workspace].heading(result.snapshot)
            warning = "" if result.snapshot.final else UNFINISHED
            paper.add_heading(figure, self.info.title, setting, warning)
            return list(paper.encode(figure, suffixes))

    def file(self, result: Result, suffix: str) -> bytes:
        if suffix in PICTURES:
            return self.pictures(result, [suffix])[0]
        # The file goes on without the report, and so without the warnings there.
        edits = (each.text for each in result.snapshot.warnings if each.kind == TEST_EDITED)
        table = self.table_of(result)
        return encode_table(replace(table, caption=" ".join([table.caption, *edits])), suffix)


def coordinates_of(result: Result, *, selected: bool = False) -> Table:
    snapshot, make = result.snapshot, EXPORT_KINDS[result.workspace].coordinates
    assert make is not None
    table = make(snapshot, result.view.selection if selected else None)
    return table if snapshot.final else marked_unfinished(table)


def all_items(workspace: str, added: Sequence[str] = ()) -> dict[str, ExportItem]:
    """Of the listed panels, and of those that these added methods have."""
    method_panel = EXPORT_KINDS[workspace].method_panel
    infos = (*PANELS[workspace].values(), *(map(method_panel, added) if method_panel else ()))
    return {info.key: ExportItem(info) for info in infos}


def export_items(workspace: str, added: Sequence[str] = ()) -> dict[str, ExportItem]:
    """Those that have files."""
    items = all_items(workspace, added)
    return {key: item for key, item in items.items() if not item.info.stage_only}


def ready_items(result: Result) -> list[ExportItem]:
    return [item for item in export_items(result.workspace).values() if item.ready(result)]
