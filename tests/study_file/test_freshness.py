"""Data that changes between reading and saving."""

import os
import shutil

import numpy as np
import pytest

from rnca_gui.checkpoint import watching
from rnca_gui.data.loading import load
from rnca_gui.data.readers import files
from rnca_gui.data.source import Source
from rnca_gui.files.study import ABSENT, ChangedOnDisk, opening, stamps
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.spec import FacesSpec
from tests.study_files import write_photos, write_table


def study_of(source, **more):
    origins = {"faces": [load(source).origin]}
    return StudyFile(specs={"faces": FacesSpec(source)}, origins=origins, **more)


def warnings(path, study):
    """How many there are on saving, and on opening."""
    saved = write_study(path, study)
    return len(saved.warnings), len(opening.checked(read_study(path))[1])


def relabel(table):
    table.write_text(table.read_text("utf-8").replace(",a,", ",b,", 1), "utf-8")


def with_outside_table(folder):
    (write_photos(folder / "people") / "labels.csv").rename(folder / "labels.csv")
    return Source(str(folder / "people"), label_table="../labels.csv")


@pytest.mark.parametrize("opened", ["people", "people/labels.csv"])
def test_a_label_table_changes(tmp_path, opened):
    table = write_photos(tmp_path / "people") / "labels.csv"
    study = study_of(Source(str(tmp_path / opened)))
    os.utime(table)
    assert warnings(tmp_path / "a.rnca", study) == (0, 0)
    relabel(table)
    assert warnings(tmp_path / "a.rnca", study) == (1, 1)


def test_a_label_table_outside_the_folder_changes(tmp_path):
    study = study_of(with_outside_table(tmp_path))
    assert warnings(tmp_path / "a.rnca", study) == (0, 0)
    relabel(tmp_path / "labels.csv")
    assert opening.checked(read_study(tmp_path / "a.rnca"))[1]
    assert warnings(tmp_path / "a.rnca", study) == (1, 1)


def test_a_label_table_outside_the_folder_is_embedded(tmp_path):
    source = with_outside_table(tmp_path / "data")
    write_study(tmp_path / "a.rnca", study_of(source, embedded=True))
    expected = load(source).checksum
    shutil.rmtree(tmp_path / "data")
    assert load(read_study(tmp_path / "a.rnca").spec("faces").train).checksum == expected


def test_the_other_file_of_a_pair_changes(tmp_path):
    np.save(tmp_path / "X.npy", np.random.default_rng(0).random((20, 3)))
    np.save(tmp_path / "y.npy", np.arange(20) % 2)
    study = study_of(Source(str(tmp_path / "X.npy")))
    assert warnings(tmp_path / "a.rnca", study) == (0, 0)
    np.save(tmp_path / "y.npy", np.arange(20) // 10)
    assert warnings(tmp_path / "a.rnca", study) == (1, 1)


def test_unchanged_photos_are_not_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SETTLING_NS", 0)
    study = study_of(Source(str(write_photos(tmp_path / "people"))))
    monkeypatch.delattr(stamps, "load")
    assert warnings(tmp_path / "a.rnca", study) == (0, 0)


def test_a_test_set_and_a_pin_s_data_change(tmp_path):
    a, b, c = (Source(str(write_table(tmp_path / f"{n}.csv", n))) for n in range(3))
    spec = FacesSpec(a, b, lams=(1.0,), pins=(FacesSpec(c, lams=(1.0,)),))
    origins = {"faces": KINDS["faces"].make_study().compute(spec).origins}
    for n in (1, 2):
        write_table(tmp_path / f"{n}.csv", 9)
    study = StudyFile(specs={"faces": spec}, origins=origins)
    assert warnings(tmp_path / "a.rnca", study) == (2, 2)


def test_results_that_were_never_shown_keep_their_checksum(tmp_path):
    source = Source(str(write_table(tmp_path / "t.csv")))
    write_study(tmp_path / "a.rnca", study_of(source, results={"faces": {"x": np.ones(1)}}))
    opened = read_study(tmp_path / "a.rnca")
    write_table(tmp_path / "t.csv", 1)
    assert warnings(tmp_path / "a.rnca", opened) == (1, 1)


def test_a_file_that_appears_while_saving_is_kept(tmp_path):
    path = tmp_path / "a.rnca"
    with pytest.raises(ChangedOnDisk), watching(lambda *_: path.write_text("theirs")):
        write_study(path, StudyFile(), replaces=ABSENT)
    assert path.read_text() == "theirs"
