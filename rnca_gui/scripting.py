"""The studies, for a Python script."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from rnca_gui.errors import UserError
from rnca_gui.learners.permission import allow
from rnca_gui.output.summaries import summary_of
from rnca_gui.settings.changes import with_changes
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
    spec = with_changes(kind.spec_type(), {} if settings is None else _plain(settings))
    allow(spec.to_plain()["method"])
    snapshot = kind.make_study().compute(spec)
    if snapshot.hint:
        raise UserError(snapshot.hint)
    return summary_of(workspace, snapshot)


def _plain(value: object) -> Any:
    """Scripts hold paths and NumPy's numbers where JSON has text and plain ones."""
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value
