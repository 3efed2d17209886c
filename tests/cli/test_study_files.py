import json
import shutil

import pytest

from rnca_gui.cli.main import main
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.catalog import KINDS
from tests.study_files import forbid_training, numbers, restored, write_table

QUICK = {"faces": ["--lams", "1,3"], "boundaries": [], "benchmarks": ["--splits", "1"]}


@pytest.fixture
def rnca(capsys, tmp_path, monkeypatch):
    """Runs the command in a folder that has data/t.csv."""
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "data/t.csv")

    def run(*words, status=0):
        found = main(list(map(str, words)))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture
def saved(rnca):
    return numbers(json.loads(rnca("faces", "data/t.csv", "--json", "--save", "a.rnca").out))


@pytest.mark.parametrize("name", KINDS)
def test_run_gives_the_same_numbers_from_scratch(rnca, tmp_path, monkeypatch, name):
    first = rnca(name, "data/t.csv", *QUICK[name], "--seed", 2, "--json", "--save", "a.rnca")
    expected = numbers(json.loads(first.out))
    monkeypatch.chdir(tmp_path / "data")
    assert numbers(json.loads(rnca("run", "../a.rnca", "--json").out)) == expected
    forbid_training(monkeypatch)
    assert restored(read_study(tmp_path / "a.rnca"), name) == expected
    with pytest.raises(AssertionError, match="being trained"):
        rnca("run", "../a.rnca")


def test_nothing_is_overwritten_unasked(rnca, saved, tmp_path):
    before = (tmp_path / "a.rnca").read_bytes()
    refusal = rnca("boundaries", "data/t.csv", "--save", "a.rnca", status=2)
    assert ("--force" in refusal.err, refusal.out) == (True, "")
    assert (tmp_path / "a.rnca").read_bytes() == before
    rnca("boundaries", "data/t.csv", "--save", "a.rnca", "--force")
    assert read_study(tmp_path / "a.rnca").workspace == "boundaries"


def test_run_can_add_another_workspace_and_embed(rnca, tmp_path):
    rnca("faces", "data/t.csv", "--save", "a.rnca")
    study = read_study(tmp_path / "a.rnca")
    specs = {**study.specs, "boundaries": study.spec("boundaries").replace(size=20)}
    write_study(tmp_path / "a.rnca", StudyFile("faces", specs, study.results))
    rnca("run", "a.rnca", "--workspace", "boundaries", "--save", "b.rnca", "--embed")
    shutil.rmtree(tmp_path / "data")
    assert set(read_study(tmp_path / "b.rnca").results) == {"faces", "boundaries"}
    assert "RNCA" in rnca("run", "b.rnca", "--workspace", "faces").out


def test_moved_and_changed_data(rnca, saved, tmp_path):
    (tmp_path / "data/t.csv").rename(tmp_path / "data/other.csv")
    assert "--locate" in rnca("run", "a.rnca", status=2).err
    found = rnca("run", "a.rnca", "--locate", "data/other.csv", "--json")
    assert (numbers(json.loads(found.out)), "warning" in found.err) == (saved, False)
    write_table(tmp_path / "data/other.csv", seed=1)
    assert "no longer at" in rnca("run", "a.rnca", "--locate", "data", status=2).err
    changed = rnca("run", "a.rnca", "--locate", "data/other.csv", "--json")
    assert "warning: other.csv has changed" in changed.err
    assert numbers(json.loads(changed.out)) != saved


def test_out_exports_and_does_not_overwrite(rnca, saved, tmp_path):
    rnca("benchmarks", "data/t.csv", "--splits", 1, "--out", "out", "--save", "out/b.rnca")
    assert {".rnca", ".csv", ".html"} <= {file.suffix for file in (tmp_path / "out").rglob("*")}
    assert rnca("run", "out/b.rnca", "--out", "out", status=2).out == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["faces", "--save", "data/t.csv", "--force"], "ends in .rnca"),
        (["faces", "--save", "none/a.rnca"], "no folder"),
        (["faces", "--embed"], "goes with --save"),
        (["faces", "--gifs"], "goes with --out"),
        (["faces", "--slides"], "--slides goes with --out"),
        (["faces", "--full-report"], "goes with --out"),
        (["faces", "a.rnca"], "rnca run"),
        (["faces", "--set", "lam=3"], "not JSON"),
        (["faces", "--set", "[]"], "JSON object"),
        (["faces", "--set", '{"train": {"lable": "a"}}'], "Unknown setting: lable"),
        (["faces", "--set", "@none.json"], "none.json"),
        (["run", "data/t.csv"], "not a study file"),
        (["run", "none.rnca"], "no such file"),
        (["run", "a.rnca", "--locate", "none"], "--locate: there is no such"),
    ],
)
def test_mistakes_are_explained(rnca, words, message):
    assert message in rnca(*words, status=2).err
