"""Settings as their differences from other settings, in JSON values."""

import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from rnca_gui.settings import Spec, SpecT


def changes_between(base: Spec, spec: Spec) -> dict[str, Any]:
    """The JSON values with which `with_changes` turns `base` into `spec`."""
    changes = {}
    for entry in fields(spec):
        old, new = getattr(base, entry.name), getattr(spec, entry.name)
        if old != new:
            nested = isinstance(old, Spec) and isinstance(new, Spec)
            changes[entry.name] = changes_between(old, new) if nested else _plain(new)
    return changes


def with_changes(base: SpecT, changes: Mapping[str, Any]) -> SpecT:
    """Apply changes. A mapping changes only the settings it names; other values replace."""
    return base.from_plain(_merged(base.to_plain(), changes))


def plain_values(value: object) -> Any:
    """Convert paths, tuples and NumPy values to JSON types."""
    if isinstance(value, Mapping):
        return {name: plain_values(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_values(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _plain(value: object) -> object:
    if isinstance(value, Spec):
        return changes_between(type(value)(), value)
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _merged(old: object, new: object) -> object:
    if isinstance(old, dict) and isinstance(new, Mapping):
        return old | {name: _merged(old.get(name), value) for name, value in new.items()}
    return new
