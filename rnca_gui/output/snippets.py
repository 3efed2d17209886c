"""Settings written as their differences from the defaults, and as a Python script."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from rnca_gui.output.study_file.contents import map_data
from rnca_gui.output.study_file.places import absolute
from rnca_gui.settings import Spec

SpecT = TypeVar("SpecT", bound=Spec)

LINE_LENGTH = 88
SCRIPT = """\
import json

from rnca_gui.scripting import run_study

settings = {settings}
results = run_study("{workspace}", settings)
print(json.dumps(results, indent=2))
"""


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
    """An object changes only the settings that it names; any other value replaces the old one."""
    return base.from_plain(_merged(base.to_plain(), changes))


def as_python(workspace: str, spec: Spec) -> str:
    changes = changes_between(type(spec)(), map_data(spec, absolute))
    return SCRIPT.format(workspace=workspace, settings=_literal(changes, 0, len("settings = ")))


def _plain(value: object) -> object:
    if isinstance(value, Spec):
        return changes_between(type(value)(), value)
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _merged(old: object, new: object) -> object:
    if isinstance(old, dict) and isinstance(new, Mapping):
        return old | {name: _merged(old.get(name), value) for name, value in new.items()}
    return new


def _literal(value: object, depth: int, taken: int) -> str:
    """Python source, with a line for each item of whatever does not fit on one."""
    flat = repr(value)
    if not isinstance(value, dict | list) or 4 * depth + taken + len(flat) < LINE_LENGTH:
        return flat
    if isinstance(value, dict):
        items = [(f"{name!r}: ", item) for name, item in value.items()]
    else:
        items = [("", item) for item in value]
    indent = "    " * depth
    lines = (f"{indent}    {key}{_literal(item, depth + 1, len(key))},\n" for key, item in items)
    return f"{flat[0]}\n{''.join(lines)}{indent}{flat[-1]}"
