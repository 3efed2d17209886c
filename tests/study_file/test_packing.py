"""A study embeds what it can use of the data, and nothing else that lies there."""

import io
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rnca_gui.data.loading import load
from rnca_gui.data.readers import packed
from rnca_gui.data.reading import original
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import SavedLesson, StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.packing import plan
from rnca_gui.files.study.places import EMBEDDED
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.faces.spec import FacesSpec
from tests.study_files import (
    VERSION_1,
    everything_in,
    forbid_training,
    members_of,
    restored,
    trained,
    write_photos,
    write_zip,
)

SMALL = {"size": 6, "lam": 2.0, "lams": (1.0,), "show": ()}


def write_people(folder):
    """Photos and their labels, among things that are no part of them."""
    write_photos(folder)
    header, *rows = (folder / "labels.csv").read_text("utf-8").split("\n")
    rows = [f"{row},SECRET {n},{'xy'[n // 12]},SECRET{n % 2}" for n, row in enumerate(rows)]
    rows.append("photos/SECRET gone.png,a,3,4,9,4,SECRET,x,SECRET0")
    (folder / "labels.csv").write_text("\n".join([f"{header},name,site,ward", *rows]), "utf-8")
    (folder / "private").mkdir()
    (folder / "private/salaries.csv").write_text("who,pay\nSECRET,1\n")
    (folder / "notes.txt").write_text("SECRET")
    (folder / "photos/SECRET broken.png").write_text("SECRET")
    Image.new("L", (12, 12)).save(folder / "photos/SECRET unlisted.png")
    return folder


def write_patients(path, seed=0):
    """With copies of rows, and a row that has no label."""
    values = np.random.default_rng(seed).normal(size=(30, 2)).round(3)
    rows = [
        f"SECRET {n},{values[n % 30, 0]},{values[n % 30, 1] + n % 2},{'pq'[n % 3 > 0]},"
        f"SECRET{n % 4},{'north' if n % 5 else 'south'},{'ab'[n % 2]}"
        for n in range(40)
    ]
    header = "name,u,v,group,ward,region,kind"
    path.write_text("\n".join([header, *rows, "SECRET,7654.5,0,p,SECRET1,north,"]))
    return path


def handed_out(tmp_path, spec, monkeypatch):
    """The study as a student opens it, after a check that it has the teacher's results."""
    study, numbers = trained({"faces": spec}, embedded=True)
    write_study(tmp_path / "class.rnca", study)
    shutil.rmtree(tmp_path / "data")
    opened = read_study(tmp_path / "class.rnca")
    assert trained({"faces": opened.spec("faces")})[1] == numbers
    forbid_training(monkeypatch)
    assert restored(opened, "faces") == numbers["faces"]
    content = everything_in(tmp_path / "class.rnca")
    assert not [word for word in (b"SECRET", "SECRET".encode("utf-32-le")) if word in content]
    assert str(tmp_path).encode() not in content
    return opened.spec("faces")


@pytest.mark.parametrize("opened_by", ["folder", "table", "zip"])
def test_of_a_folder_only_the_samples_go_in(tmp_path, monkeypatch, opened_by):
    folder = write_people(tmp_path / "data/people")
    archive = shutil.make_archive(folder, "zip", folder)
    path = {"folder": folder, "table": folder / "labels.csv", "zip": archive}[opened_by]
    source = Source(str(path), label="kind", ignore=("ward",))
    photo = original(source, "photos/é3.png")
    eyes = (("photos/é3.png", (2.5, 4.0, 9.0, 5.0)),)
    spec = FacesSpec(source.replace(corrected_eyes=eyes), **SMALL)
    spec = handed_out(tmp_path, spec.replace(pins=(spec.replace(size=8),)), monkeypatch)
    assert spec.pins[0].train == spec.train
    data = load(spec.train.replace(label="site"))
    assert (len(data), list(data.labels), data.default_label) == (24, ["kind", "site"], "site")
    np.testing.assert_array_equal(original(spec.train, "photos/é3.png"), photo)


def test_a_name_that_a_persons_photos_share_stays_out(tmp_path, monkeypatch):
    folder = tmp_path / "data/people"
    write_photos(folder)
    header, *rows = (folder / "labels.csv").read_text("utf-8").split("\n")
    rows = [f"{row},s{n // 4},SECRET {n // 4},{'xy'[n // 12]}" for n, row in enumerate(rows)]
    (folder / "labels.csv").write_text("\n".join([f"{header},subject,name,site", *rows]), "utf-8")
    source = Source(str(folder), label="kind", subject="subject")
    spec = handed_out(tmp_path, FacesSpec(source, **SMALL), monkeypatch)
    assert set(load(spec.train).labels) == {"kind", "subject", "site"}


def test_of_a_table_only_the_columns_in_use_go_in(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    table = write_patients(tmp_path / "data/a.csv")
    train = Source(str(table), label="kind", ignore=("name", "ward", "region"))
    # By itself, the test set would learn on the columns that training ignores.
    test = Source(str(write_patients(tmp_path / "data/b.csv", 1)), label="kind")
    spec = FacesSpec(train, test, by="region", **SMALL)
    pack, _ = plan(StudyFile(specs={"faces": spec}, embedded=True))
    assert pack.describe() == (
        "a.csv: 40 rows. Labels: kind. Columns: u, v, group, region. "
        "Left out: name, ward, 1 sample with no label."
    )
    spec = handed_out(tmp_path, spec, monkeypatch)
    for source in (spec.train, spec.test):
        data = load(source)
        assert list(data.columns) == ["u", "v", "group", "region", "kind"]
        assert data.values.max() < 100
    assert load(spec.train).ignored_columns == ("region",)
    assert load(spec.train.replace(label="group")).feature_columns == ("u", "v", "kind")


def test_of_arrays_only_the_samples_and_their_labels_go_in(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    # Equal images under different labels are ordered by all their labels, the names too.
    images = np.random.default_rng(0).integers(0, 255, (10, 9, 9), np.uint8)[np.arange(40) % 10]
    names = [f"SECRET {n * 7 % 40}" for n in range(40)]
    arrays = {"images": images, "y": np.arange(40) // 20, "who": names, "notes": ["SECRET"] * 3}
    np.savez(tmp_path / "data/a.npz", **arrays)
    source = Source(str(tmp_path / "data/a.npz"), without=("copies",))
    spec = handed_out(tmp_path, FacesSpec(source, **SMALL | {"size": 32}), monkeypatch)
    np.testing.assert_array_equal(load(spec.train).stored_pictures, images)


def test_a_lesson_gets_the_columns_that_its_steps_name(tmp_path):
    named = Source("a.csv", label="kind", ignore=("name", "ward", "region"))
    named = named.replace(own_split=False, group_copies=False)
    text = """
    title = "Mine"
    settings.train = { path = "a.csv", label = "kind", ignore = ["name", "ward", "region"] }
    step = [{ title = "One" }, { title = "Two", settings = { by = "region" } }]
    """
    found = named.replace(path=str(write_patients(tmp_path / "a.csv")))
    lesson = SavedLesson("mine.toml", text, ((named, found),))
    write_study(tmp_path / "class.rnca", StudyFile(embedded=True, lesson=lesson))
    [(_, source)] = read_study(tmp_path / "class.rnca").lesson.data
    assert list(load(source).columns) == ["u", "v", "group", "region", "kind"]


def test_embedded_data_is_chosen_again_only_on_request(tmp_path):
    study = read_study(VERSION_1)
    assert plan(study) == []
    write_study(tmp_path / "a.rnca", study)
    old, new = members_of(VERSION_1), members_of(tmp_path / "a.rnca")
    data = sorted(old[name] for name in old if name.startswith("data/"))
    assert sorted(new[name] for name in new if name.startswith("data/")) == data
    assert len(plan(study, again=True)) == len(data) == 2


def test_an_embedded_table_that_is_not_on_show_is_chosen_and_listed_too(tmp_path):
    # As the first format held it: the whole file.
    (folder := tmp_path / EMBEDDED / "1").mkdir(parents=True)
    source = Source(str(write_patients(folder / "a.csv")), label="kind", ignore=("name", "ward"))
    study = StudyFile(specs={"boundaries": BoundariesSpec("circles", source)}, embedded=True)
    [pack] = plan(study, again=True)
    assert "Columns: u, v, group, region." in pack.describe()
    write_study(tmp_path / "class.rnca", study, packs=[pack])
    assert b"SECRET" not in everything_in(tmp_path / "class.rnca")
    assert len(load(read_study(tmp_path / "class.rnca").spec("boundaries").source)) == 40


def test_a_class_is_not_told_of_a_table_that_was_put_away(tmp_path):
    source = Source(str(write_patients(tmp_path / "SECRET.csv")), label="kind")
    study = StudyFile(specs={"boundaries": BoundariesSpec("circles", source, x="SECRET", size=30)})
    write_study(tmp_path / "own.rnca", study)
    assert read_study(tmp_path / "own.rnca").spec("boundaries") == study.spec("boundaries")
    write_study(tmp_path / "class.rnca", replace(study, embedded=True))
    assert b"SECRET" not in everything_in(tmp_path / "class.rnca")
    assert read_study(tmp_path / "class.rnca").spec("boundaries").size == 30


def test_a_class_gets_the_table_of_a_pin_in_boundaries(tmp_path):
    source = Source(str(write_patients(tmp_path / "a.csv")), label="kind", ignore=("name", "ward"))
    pins = (BoundariesSpec("table", source), BoundariesSpec("moons", Source("SECRET.csv")))
    study = StudyFile(specs={"boundaries": BoundariesSpec("circles", pins=pins)}, embedded=True)
    write_study(tmp_path / "class.rnca", study)
    (tmp_path / "a.csv").unlink()
    assert b"SECRET" not in everything_in(tmp_path / "class.rnca")
    assert len(load(read_study(tmp_path / "class.rnca").spec("boundaries").pins[0].source)) == 40


@pytest.mark.parametrize(
    "change",
    [
        {"labels": np.full((1, 40), 2)},
        {"labels": np.zeros((1, 39))},
        {"order": np.zeros(40, int)},
        {"originals": np.full(40, 40)},
        {"images": np.zeros((40, 3))},
        {"eyes": np.zeros((40, 4))},
    ],
)
def test_damaged_samples_give_a_message(tmp_path, change):
    source = Source(str(write_patients(tmp_path / "a.csv")), label="kind")
    write_study(tmp_path / "a.rnca", StudyFile(specs={"faces": FacesSpec(source)}, embedded=True))
    source = read_study(tmp_path / "a.rnca").spec("faces").train
    members, arrays = members_of(source.path), io.BytesIO()
    np.savez(arrays, **{**np.load(io.BytesIO(members[packed.ARRAYS])), **change})
    write_zip(Path(source.path), members | {packed.ARRAYS: arrays.getvalue()}, zipfile.ZIP_STORED)
    with pytest.raises(UserError, match=r"Not readable as a study's samples|It is damaged"):
        load(source)
