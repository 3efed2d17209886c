"""A result as tables, and as what `--json` prints. docs/json.md describes that; its keys stay."""

import math
from collections.abc import Callable
from typing import Any

from rnca_gui import __version__
from rnca_gui.output.benchmarks import tables as benchmarks_tables
from rnca_gui.output.boundaries import tables as boundaries_tables
from rnca_gui.output.faces import tables as faces_tables
from rnca_gui.output.summaries import benchmarks, boundaries, faces
from rnca_gui.output.table import Table
from rnca_gui.studies.study import Snapshot

_TABLES: dict[str, Callable[[Any], list[Table]]] = {
    "faces": faces_tables,
    "boundaries": boundaries_tables,
    "benchmarks": benchmarks_tables,
}
_SUMMARIES: dict[str, Callable[[Any], dict[str, Any]]] = {
    "faces": faces.summary,
    "boundaries": boundaries.summary,
    "benchmarks": benchmarks.summary,
}


def tables_of(workspace: str, snapshot: Snapshot[Any]) -> list[Table]:
    return _TABLES[workspace](snapshot)


def summary_of(workspace: str, snapshot: Snapshot[Any]) -> dict[str, Any]:
    """A final snapshot as JSON values."""
    return {
        "workspace": workspace,
        "version": __version__,
        "settings": snapshot.spec.to_plain(),
        "notes": list(snapshot.notes),
        **_finite(_SUMMARIES[workspace](snapshot)),
    }


def _finite(value: object) -> Any:
    """JSON has no NaN: an unknown number is None."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
