"""The studies, for a Python script."""

from collections.abc import Mapping
from typing import Any

from rnca_gui.errors import UserError
from rnca_gui.output.snippets import with_changes
from rnca_gui.output.summaries import summary_of
from rnca_gui.studies.catalog import KINDS

__all__ = ["run_study"]


def run_study(workspace: str, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Compute a workspace's study, and return what its `rnca` command prints with `--json`.

    `settings` are those of a study file; any that is absent keeps its default. Settings or data
    that cannot be used raise ValueError.
    """
    if workspace not in KINDS:
        raise UserError(f"There is no workspace {workspace!r}. Choose from: {', '.join(KINDS)}.")
    kind = KINDS[workspace]
    snapshot = kind.make_study().compute(with_changes(kind.spec_type(), settings or {}))
    if snapshot.hint:
        raise UserError(snapshot.hint)
    return summary_of(workspace, snapshot)
