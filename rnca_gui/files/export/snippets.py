"""From a Spec to the Python script that computes it."""

from pprint import pformat

from rnca_gui.files.study.contents import map_data
from rnca_gui.files.study.places import absolute
from rnca_gui.settings import Spec
from rnca_gui.settings.changes import changes_between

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
    margin = " " * len("settings = ")
    settings = pformat(changes, width=LINE_LENGTH - len(margin), compact=True, sort_dicts=False)
    return SCRIPT.format(workspace=workspace, settings=settings.replace("\n", f"\n{margin}"))
