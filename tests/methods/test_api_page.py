import inspect
import re
from pathlib import Path

import pytest

from rnca_gui import methods

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "api.md").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("error")
def test_the_examples_run_without_a_warning():
    names = {}
    blocks = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    # The one that opens a window runs with the tests of the window.
    exec("\n".join(block for block in blocks if "explore(" not in block), names)
    assert set(methods.__all__) <= set(names)


@pytest.mark.parametrize("name", methods.__all__)
def test_every_parameter_is_described_with_its_true_default(name):
    section = PAGE.split(f"\n## {name}\n")[1].split("\n## ")[0]
    parameters = inspect.signature(getattr(methods, name)).parameters
    assert all(parameter in section for parameter in parameters)
    for parameter, default in re.findall(r"^\| `(\w+)` \| `([^`]+)` \| ", section, re.MULTILINE):
        assert parameters[parameter].default == eval(default)


@pytest.mark.filterwarnings("error")
def test_the_example_of_the_rknn_page_runs():
    names = {}
    exec(*re.findall(r"```python\n(.*?)```", (DOCS / "rknn.md").read_text("utf-8"), re.S), names)
    assert names["model"].gap_ <= 1e-3
