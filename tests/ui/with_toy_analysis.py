"""test_new_analysis.py runs this in a process that has the analysis of toy_analysis.py."""

import json

import numpy as np
import pytest
from PyQt6.QtCore import Qt

from rnca_gui.cli.main import main
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.catalog import KINDS
from rnca_gui.ui.teaching.lessons import Lessons
from tests.study_files import forbid_training, restored

SETTINGS = {"faces": {"size": 6, "lams": [1.0, 9.0]}, "boundaries": {"size": 20}}
LESSON = """
title = "The gap"
workspace = "{name}"
settings = {{ size = {size}, analyses = ["gap"] }}

[[step]]
title = "One"
panels = ["gap"]
text = "The widest is {{gap.widest}}."
"""


@pytest.mark.parametrize("name", SETTINGS)
def test_it_is_everywhere(name, window, settle, qtbot, tmp_path, capsys, monkeypatch):
    workspace = window.workspace(name)
    workspace.load(KINDS[name].spec_type.from_plain(SETTINGS[name]))
    window.show_workspace(name)
    assert "gap" not in settle(workspace).analyses

    # The window.
    panel = workspace.panels()["gap"]
    panel.turn_to("gap")
    qtbot.mouseClick(panel.requests["gap"].button, Qt.MouseButton.LeftButton)
    snapshot = settle(workspace)
    gaps = snapshot.analyses["gap"].gaps
    assert len(gaps) > 2 and np.isfinite(gaps).all() and gaps.any()
    view = panel.chart_view("gap")
    qtbot.waitUntil(view.isVisible)
    assert view.chart.series[0].y == pytest.approx(100 * gaps)

    # The stage.
    workspace.stage.show(["gap"])
    qtbot.waitUntil(view.isVisible)
    assert workspace.stage.active and not panel.isAncestorOf(view)

    # A saved study, the JSON and the report.
    study = StudyFile(name, {name: snapshot.spec}, {name: snapshot.results()})
    write_study(tmp_path / "a.rnca", study)
    with monkeypatch.context() as patch:
        forbid_training(patch)
        assert restored(read_study(tmp_path / "a.rnca"), name)["/gap/gap.widest"] == gaps.max()
    assert main(["run", str(tmp_path / "a.rnca"), "--json", "--out", str(tmp_path / "o")]) == 0
    assert json.loads(capsys.readouterr().out)["gap"] == {"gap.widest": gaps.max()}
    assert "Generalisation gap" in (tmp_path / "o" / f"{name}_report.html").read_text("utf-8")

    # A lesson.
    lesson = tmp_path / "gap.toml"
    lesson.write_text(LESSON.format(name=name, size=SETTINGS[name]["size"]), "utf-8")
    guide = window.findChild(Lessons).guide
    guide.open(lesson)
    widest = f"{100 * settle(workspace).analyses['gap'].gaps.max():.1f}".removesuffix(".0")
    qtbot.waitUntil(lambda: f"The widest is {widest}" in guide.view.text.accessibleName())
    assert workspace.stage.keys == ("gap",)
