import shlex
import shutil
from dataclasses import replace

import pytest

from rnca_gui.checkpoint import Cancelled, watching
from rnca_gui.cli.specs import _parse, as_command
from rnca_gui.data.source import Source
from rnca_gui.engine.study import Monitor
from rnca_gui.errors import UserError
from rnca_gui.files.study.archive import MOST_BYTES, RESULTS
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.methods.nca import kernel_map
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.summaries import summary_of
from tests.study_files import (
    forbid_training,
    manifest_of,
    members_of,
    numbers,
    restored,
    small_specs,
    trained,
)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A trained study with every comparison turned on, and its numbers."""
    specs = small_specs(tmp_path_factory.mktemp("data"))
    specs["faces"] = specs["faces"].replace(
        lam=None, kernel_rnca=True, rknn=True, by_components=True, repeats=2, size=4
    )
    specs["boundaries"] = specs["boundaries"].replace(also=("rnca", "kernel_rnca"))
    return trained(specs)


@pytest.mark.parametrize("embedded", [False, True])
def test_a_study_reopens_to_the_same_numbers_without_training(
    whole, tmp_path, monkeypatch, embedded
):
    study, expected = whole
    write_study(tmp_path / "a.rnca", replace(study, workspace="benchmarks", embedded=embedded))
    forbid_training(monkeypatch)
    opened = read_study(tmp_path / "a.rnca")
    assert (opened.workspace, opened.embedded) == ("benchmarks", embedded)
    assert (opened.specs == study.specs) is not embedded
    for name in KINDS:
        assert len(expected[name]) > 5
        assert restored(opened, name) == expected[name]


@pytest.mark.parametrize("name", KINDS)
def test_without_its_results_it_would_train(whole, monkeypatch, name):
    forbid_training(monkeypatch)
    with pytest.raises(AssertionError, match="being trained"):
        restored(replace(whole[0], results={}), name)


@pytest.mark.parametrize("name", KINDS)
def test_results_saved_during_training_lead_to_the_same_end(tmp_path, name):
    spec, seen = small_specs(tmp_path)[name], []

    class Watcher(Monitor):
        def __call__(self, snapshot):
            super().__call__(snapshot)
            seen.append(snapshot.results())

        def step(self, make_snapshot, *, optimiser=True):
            self(make_snapshot())

    expected = numbers(summary_of(name, KINDS[name].make_study().compute(spec, Watcher())))
    for results in (seen[0], seen[len(seen) // 3], seen[-2]):
        write_study(tmp_path / "a.rnca", StudyFile(name, {name: spec}, {name: results}))
        assert restored(read_study(tmp_path / "a.rnca"), name) == expected


def test_saved_kernel_fits_do_not_depend_on_the_signs_of_eigenvectors(whole, monkeypatch):
    solve = kernel_map.eigen_axes

    def as_on_another_machine(gram):
        values, vectors = solve(gram)
        vectors[1::2] *= -1
        return values, vectors

    def places():
        made = KINDS["faces"].make_study()
        made.restore(whole[0].spec("faces"), whole[0].results["faces"])
        return made.compute(whole[0].spec("faces")).kernel.projection.test

    here = places()
    monkeypatch.setattr(kernel_map, "eigen_axes", as_on_another_machine)
    assert here.std() > 0.01
    assert places() == pytest.approx(here, abs=1e-5)


def test_a_preview_of_another_lambda_has_no_results(whole):
    made = KINDS["faces"].make_study()
    made.restore(whole[0].spec("faces"), whole[0].results["faces"])
    snapshot = made.compute(whole[0].spec("faces"))
    assert snapshot.results()
    assert not snapshot.preview(snapshot.spec.replace(lam=2.5)).results()


def test_a_class_file_stands_alone_and_stays_so(tmp_path, monkeypatch):
    data = ["data/1/people.samples.zip", "data/2/table.csv.samples.zip"]
    study = StudyFile(specs=small_specs(tmp_path / "mine"), embedded=True)
    (tmp_path / "mine/people/marks.pdf").write_text("private")
    write_study(tmp_path / "class.rnca", study)
    shutil.rmtree(tmp_path / "mine")
    members = members_of(tmp_path / "class.rnca")
    assert sorted(members) == [*data, "study.json"]
    assert b"private" not in members[data[0]]
    assert b"mine" not in members["study.json"]

    # Saved plainly, on another machine, and opened on a third.
    opened = read_study(tmp_path / "class.rnca")
    write_study(tmp_path / "homework.rnca", replace(opened, embedded=False))
    assert members_of(tmp_path / "homework.rnca") == members
    pin = manifest_of(tmp_path / "homework.rnca")["settings"]["faces"]["pins"][0]
    assert pin["train"]["path"] == "embedded:1/people.samples.zip"


def test_a_cancelled_or_oversized_save_leaves_the_old_file(whole, tmp_path, monkeypatch):
    def cancel(*progress):
        raise Cancelled

    path = tmp_path / "a.rnca"
    path.write_text("old")
    with pytest.raises(Cancelled), watching(cancel):
        write_study(path, whole[0])
    monkeypatch.setitem(MOST_BYTES, RESULTS, 100)
    with pytest.raises(UserError, match="100 bytes of results"):
        write_study(path, whole[0])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", KINDS)
def test_the_choices_of_reading_survive_saving_and_copying(tmp_path, name):
    source = Source(
        "sample:sonar", shape=(6, 10), own_split=True, group_copies=True, keep=("a,b", "c"),
        without=("copies", "strays", "row-order"),
    )  # fmt: skip
    spec = {
        "faces": FacesSpec(source, source),
        "boundaries": BoundariesSpec("table", source),
        "benchmarks": BenchmarksSpec((source, Source("sample:wdbc"))),
    }[name]
    write_study(tmp_path / "a.rnca", StudyFile(specs={name: spec}))
    assert read_study(tmp_path / "a.rnca").spec(name) == spec
    assert _parse(name, shlex.split(as_command(name, spec, windows=False)[0])[2:]) == spec
