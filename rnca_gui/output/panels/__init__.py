"""Every panel of every workspace. The window, lessons, exports and the report read this list."""

from collections.abc import Mapping
from typing import Any

from rnca_gui.output.panels.benchmarks import BENCHMARKS
from rnca_gui.output.panels.boundaries import BOUNDARIES, map_panel
from rnca_gui.output.panels.faces import FACES
from rnca_gui.render.panel import PanelInfo, Request
from rnca_gui.render.table import Table

__all__ = ["PANELS", "PanelInfo", "Request", "map_panel", "tables_of"]

PANELS: Mapping[str, dict[str, PanelInfo]] = {
    workspace: {info.key: info for info in infos}
    for workspace, infos in (
        ("faces", FACES),
        ("boundaries", BOUNDARIES),
        ("benchmarks", BENCHMARKS),
    )
}


def tables_of(workspace: str, snapshot: Any) -> list[Table]:
    """The tables that a command prints."""
    makers = (info.table for info in PANELS[workspace].values() if info.printed(snapshot))
    return [table for make in makers if make and (table := make(snapshot))]
