"""From a Spec to the Python script that computes it."""

from rnca_gui.settings import Spec
from rnca_gui.settings.changes import changes_between
from rnca_gui.study_file.contents import map_data
from rnca_gui.study_file.places import absolute

LINE_LENGTH = 88
SCRIPT = """\
import json

from rnca_gui.scripting import run_study

settings = {settings}
results = run_study("{workspace}", settings)
print(json.dumps(results, indent=2))
"""


def as_python(workspace: str, spec: Spec) -> str:
    changes = changes_between(type(spec)(), map_data(spec, absolute))
    return SCRIPT.format(workspace=workspace, settings=_literal(changes, 0, len("settings = ")))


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
