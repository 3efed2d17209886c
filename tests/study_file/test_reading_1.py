"""The release made reading1.rnca, on tables with a row counter, a repeating id and copied rows."""

import json
import shlex
from pathlib import Path

import pytest

from rnca_gui.cli.specs import _parse, as_command
from rnca_gui.data.source import Source
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.reading import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.spec import FacesSpec
from tests.study_files import forbid_training, restored

FILE = Path(__file__).with_name("reading1.rnca")
THEN = json.loads(FILE.with_suffix(".json").read_text("utf-8"))


@pytest.mark.parametrize("name", KINDS)
def test_saved_again_it_shows_the_same_errors_without_training(monkeypatch, tmp_path, name):
    write_study(tmp_path / "again.rnca", read_study(FILE))
    study = read_study(tmp_path / "again.rnca")
    assert {source.reading for source in study.data()} == {1}
    forbid_training(monkeypatch)
    found = restored(study, name)
    expected = {key: value for key, value in THEN[name].items() if "error" in key}
    assert len(expected) > 5
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", KINDS)
def test_the_choices_of_reading_survive_saving_and_copying(tmp_path, name):
    source = Source(
        "sample:sonar", shape=(6, 10), own_split=True, group_copies=True, keep=("a,b", "c"),
        without=("copies", "strays"), reading=1,
    )  # fmt: skip
    spec = {
        "faces": FacesSpec(source, source),
        "boundaries": BoundariesSpec("table", source),
        "benchmarks": BenchmarksSpec((source, Source("sample:wdbc"))),
    }[name]
    write_study(tmp_path / "a.rnca", StudyFile(specs={name: spec}))
    assert read_study(tmp_path / "a.rnca").spec(name) == spec
    assert _parse(name, shlex.split(as_command(name, spec, windows=False)[0])[2:]) == spec
