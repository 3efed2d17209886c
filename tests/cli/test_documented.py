import json
import re
from pathlib import Path

import pytest

from rnca_gui.cli.main import main
from rnca_gui.files.study.opening import read_study
from tests.study_files import write_zip

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "command", ["faces", "boundaries", "benchmarks", "run", "inspect", "apply"]
)
def test_every_flag_is_documented(capsys, command):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    documented = set(re.findall(r"`(--[\w-]+)", (DOCS / "commands.md").read_text("utf-8")))
    assert "--json" in flags
    assert {
        flag for flag in flags - documented if flag.replace("test-", "") not in documented
    } == set()


def test_the_example_of_the_format_opens(tmp_path):
    text = (DOCS / "study-files.md").read_text("utf-8")
    example = json.loads(text.partition("```json")[2].partition("```")[0])
    study = read_study(write_zip(tmp_path / "a.rnca", {"study.json": example}))
    assert (study.spec("faces").lam, study.spec("boundaries").edits[0].label) == (3, 1)
