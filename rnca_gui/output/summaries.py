"""Any workspace's snapshot as tables or as JSON, from the module that bears its name."""

from importlib import import_module
from typing import Any

from rnca_gui import __version__
from rnca_gui.output.table import Table
from rnca_gui.studies.study import Snapshot


def tables_of(workspace: str, snapshot: Snapshot[Any]) -> list[Table]:
    found: list[Table] = import_module(f"rnca_gui.output.{workspace}").tables(snapshot)
    return found


def summary_of(workspace: str, snapshot: Snapshot[Any]) -> dict[str, Any]:
    return {
        "workspace": workspace,
        "version": __version__,
        "settings": snapshot.spec.to_plain(),
        "notes": list(snapshot.notes),
        **import_module(f"rnca_gui.output.{workspace}").summary(snapshot),
    }
