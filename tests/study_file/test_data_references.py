import hashlib
import os
import shutil
import sys
import time
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rnca_gui.data.loading import load
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.study import opening
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.stamps import Extent
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.faces.spec import FacesSpec
from tests.study_files import manifest_of, small_specs, write_photos, write_table

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links and any file name")


@pytest.fixture
def saved(tmp_path):
    specs = small_specs(tmp_path / "project/data")
    results = {name: {"x": np.ones(2)} for name in specs}
    write_study(tmp_path / "project/a.rnca", StudyFile("faces", specs, results))
    return tmp_path / "project/a.rnca"


def study_of(path, **more):
    return StudyFile(specs={"faces": FacesSpec(Source(str(path)))}, **more)


def names(sources):
    return [Path(source.path).name for source in sources]


def test_paths_are_relative_and_checksums_are_as_documented(saved):
    folder = saved.parent / "data/people"
    lines = sorted(
        f"{file.relative_to(folder).as_posix()}\t{hashlib.sha256(file.read_bytes()).hexdigest()}\n"
        for file in folder.rglob("*.*")
    )
    table = hashlib.sha256((saved.parent / "data/table.csv").read_bytes())
    photos = hashlib.sha256(unicodedata.normalize("NFC", "".join(lines)).encode())
    assert manifest_of(saved)["data"] == {
        "./data/people": {"sha256": photos.hexdigest(), "folder": True},
        "./data/table.csv": {"sha256": table.hexdigest(), "folder": False},
    }


def test_a_project_may_be_copied_whole(saved, tmp_path):
    copy = shutil.copytree(saved.parent, tmp_path / "elsewhere", copy_function=shutil.copyfile)
    study, warnings = opening.checked(read_study(copy / "a.rnca"))
    assert (warnings, len(study.results)) == ([], 3)
    assert study.spec("faces").pins[0].train.path == str(copy / "data/people")
    assert study.spec("benchmarks").tables[0].path == str(copy / "data/table.csv")


def test_moved_data_is_missed_and_followed_by_its_checksum(saved, tmp_path):
    new = (saved.parent / "data").rename(tmp_path / "new")
    study = read_study(saved)
    assert names(opening.missing(study)) == ["people", "table.csv"]
    assert names(opening.missing(study, "benchmarks")) == ["table.csv"]
    decoy = write_table(tmp_path / "decoy/table.csv", seed=1)
    assert len(opening.missing(opening.found_near(study, [decoy]))) == 2
    found = opening.found_near(study, [new / "table.csv"])
    assert found.spec("faces").pins[0].train.path == str(new / "people")
    assert opening.missing(found) == opening.checked(found)[1] == []


def test_saving_while_the_data_is_away_keeps_its_checksum(saved, tmp_path):
    before = manifest_of(saved)
    (saved.parent / "data").rename(tmp_path / "away")
    write_study(saved, read_study(saved))
    assert manifest_of(saved) == before
    with pytest.raises(UserError, match=r"cannot be embedded.*people"):
        write_study(saved, replace(read_study(saved), embedded=True))


@pytest.mark.parametrize(
    ("change", "name", "kept"),
    [
        (lambda data: write_table(data / "table.csv", 1), "table.csv", {"faces"}),
        (
            lambda data: (data / "people/photos/é1.png").unlink(),
            "people",
            {"boundaries", "benchmarks"},
        ),
    ],
)
def test_changed_data_gives_a_warning_and_drops_its_results(saved, change, name, kept):
    change(saved.parent / "data")
    study, [warning] = opening.checked(read_study(saved))
    assert warning.startswith(f"{name} has changed")
    assert set(study.results) == kept


def test_clutter_and_the_spelling_of_accents_do_not_change_a_checksum(tmp_path):
    source = Source(str(write_photos(tmp_path)))
    before = Extent.of(source).stamp()
    (tmp_path / ".DS_Store").write_text("x")
    write_study(tmp_path / "inside.rnca", study_of(tmp_path))
    (tmp_path / "photos/é1.png").rename(tmp_path / "photos/e\u03011.png")
    assert Extent.of(source).stamp() == before
    assert read_study(tmp_path / "inside.rnca").spec("faces").train == source


def test_a_table_of_photos_is_embedded_with_them(tmp_path):
    table = write_photos(tmp_path / "people") / "labels.csv"
    expected = load(Source(str(table)))
    write_study(tmp_path / "a.rnca", study_of(table, embedded=True))
    shutil.rmtree(table.parent)
    found = load(read_study(tmp_path / "a.rnca").spec("faces").train)
    assert (found.checksum, found.names, found.name) == (
        expected.checksum,
        expected.names,
        "people",
    )


@pytest.mark.parametrize("embedded", [False, True])
def test_a_table_that_boundaries_does_not_show_is_not_missed(tmp_path, embedded):
    spec = BoundariesSpec("circles", Source(str(tmp_path / "gone.csv")))
    write_study(tmp_path / "a.rnca", StudyFile(specs={"boundaries": spec}, embedded=embedded))
    study = read_study(tmp_path / "a.rnca")
    expected = BoundariesSpec("circles") if embedded else spec
    assert (study.spec("boundaries"), opening.missing(study)) == (expected, [])


def test_an_embedded_table_is_kept_while_it_is_not_on_show(tmp_path):
    spec = BoundariesSpec("table", Source(str(write_table(tmp_path / "t.csv"))))
    write_study(tmp_path / "a.rnca", StudyFile(specs={"boundaries": spec}, embedded=True))
    spec = read_study(tmp_path / "a.rnca").spec("boundaries").replace(task="circles")
    write_study(tmp_path / "b.rnca", StudyFile(specs={"boundaries": spec}))
    assert list(manifest_of(tmp_path / "b.rnca")["data"]) == ["embedded:1/t.csv.samples.zip"]


@linux
@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize(
    "name", ["sample:orl", "embedded:1", "a\\b.csv", "<b>'\" \n.csv", "\udcff.csv", "NUL.csv"]
)
def test_awkward_names(tmp_path, monkeypatch, name, embedded):
    monkeypatch.chdir(tmp_path)
    checksum = load(Source(str(write_table(tmp_path / name)))).checksum
    write_study(Path("a.rnca"), study_of(f"./{name}", embedded=embedded))
    assert load(read_study(Path("a.rnca")).spec("faces").train).checksum == checksum


@linux
def test_links_do_not_lengthen_the_path(tmp_path):
    write_table(tmp_path / "disk/t.csv")
    (tmp_path / "deep/project").mkdir(parents=True)
    (tmp_path / "deep/project/data").symlink_to(tmp_path / "disk")
    (tmp_path / "link").symlink_to(tmp_path / "deep/project")
    write_study(tmp_path / "link/a.rnca", study_of(tmp_path / "link/data/t.csv"))
    assert list(manifest_of(tmp_path / "link/a.rnca")["data"]) == ["./data/t.csv"]


def test_unpacked_data_is_repaired_and_cleared_when_old(tmp_path):
    def unpacked(name):
        write_study(tmp_path / "a.rnca", study_of(write_table(tmp_path / name), embedded=True))
        return Path(read_study(tmp_path / "a.rnca").spec("faces").train.path)

    first = unpacked("a.csv")
    content = first.read_bytes()
    first.write_text("spoiled")
    assert (unpacked("a.csv"), first.read_bytes()) == (first, content)
    os.utime(first.parent, (0, time.time() - 40 * 86_400))
    assert unpacked("b.csv").exists()
    assert not first.exists()


def test_a_class_file_opens_with_a_home_that_cannot_be_written(tmp_path, monkeypatch):
    table = write_table(tmp_path / "t.csv")
    write_study(tmp_path / "a.rnca", study_of(table, embedded=True))
    monkeypatch.setenv("RNCA_HOME", str(table))
    assert len(load(read_study(tmp_path / "a.rnca").spec("faces").train)) == 36
