"""Every panel of every workspace. The window, lessons, exports and the report read this list."""

from collections.abc import Mapping, Sequence
from typing import Any

from rnca_gui.output.panels.benchmarks import BENCHMARKS
from rnca_gui.output.panels.boundaries import BOUNDARIES, map_panel
from rnca_gui.output.panels.faces import FACES
from rnca_gui.render.panel import PanelInfo, Request
from rnca_gui.render.table import Table
from rnca_gui.studies.catalog import KINDS

__all__ = ["PANELS", "PanelInfo", "Request", "map_panel", "tables_of"]


def _listed(workspace: str, own: Sequence[PanelInfo]) -> dict[str, PanelInfo]:
    """A workspace's own list gives the order. The panels of its other analyses follow."""
    panels = {info.key: info for info in own}
    for analysis in KINDS[workspace].analyses:
        for info in analysis.panels:
            panels.setdefault(info.key, info)
    return panels


PANELS: Mapping[str, dict[str, PanelInfo]] = {
    "faces": _listed("faces", FACES),
    "boundaries": _listed("boundaries", BOUNDARIES),
    "benchmarks": _listed("benchmarks", BENCHMARKS),
}


def tables_of(workspace: str, snapshot: Any) -> list[Table]:
    """The tables that a command prints."""
    makers = (info.table for info in PANELS[workspace].values() if info.printed(snapshot))
    return [table for make in makers if make and (table := make(snapshot))]
