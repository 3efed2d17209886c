"""Corrections and corrected eyes still apply to the samples that a study embeds."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from rnca_gui.data.corrections import with_corrected_eyes
from rnca_gui.data.loading import load
from rnca_gui.data.source import Source
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.faces.spec import FacesSpec
from tests.data.test_metadata import SECRET, tagged
from tests.studies.faces.test_corrections import with_changes
from tests.studies.faces.test_fingerprints import EYES, excluded, read, with_added, write
from tests.study_files import VERSION_1, write_photos, write_table


def embedded(spec, tmp_path):
    write_study(tmp_path / "a.rnca", StudyFile(specs={"faces": spec}, embedded=True))
    return read_study(tmp_path / "a.rnca").spec("faces")


def test_after_a_feature_was_ignored(tmp_path):
    spec = with_changes(FacesSpec(Source(str(write_table(tmp_path / "t.csv")))), {4: None})
    spec = spec.replace(train=spec.train.replace(ignore=("u",)))
    assert excluded(embedded(spec, tmp_path)) == [4]


def test_those_of_an_older_study_with_an_ignored_column(tmp_path):
    spec = read_study(VERSION_1.with_name("corrections.rnca")).spec("faces")
    table = shutil.copy(spec.train.path, tmp_path / "t.csv")
    train = write(table, with_added(read(table), "comment")).train.replace(ignore=("u",))
    assert excluded(embedded(spec.replace(train=train, pins=()), tmp_path)) == [None, 7, 36]


def test_with_own_features_of_photos(tmp_path):
    np.save(tmp_path / "f.npy", np.random.default_rng(0).normal(size=(24, 3)))
    source = Source(str(write_photos(tmp_path / "people")), features=str(tmp_path / "f.npy"))
    spec = with_changes(FacesSpec(source.replace(features_order="table")), {4: None})
    assert excluded(embedded(spec, tmp_path)) == [4]


def test_after_a_photo_was_renamed(tmp_path):
    folder = write_photos(tmp_path / "people")
    source = with_corrected_eyes(
        Source(str(folder)), load(Source(str(folder))), "photos/é4.png", EYES
    )
    spec = with_changes(FacesSpec(source), {4: None})
    (folder / "photos/é4.png").replace(folder / "photos/é2.png")
    spec = embedded(spec, tmp_path)
    assert excluded(spec) == [2] and tuple(load(spec.train).eyes[2]) == EYES


def test_after_the_photos_lost_their_metadata(tmp_path):
    folder = write_photos(tmp_path / "people")
    for path in folder.glob("photos/*.png"):
        with Image.open(path) as image:
            content = tagged(image, "JPEG")
        path.write_bytes(content)
    before = load(Source(str(folder)))
    source = with_corrected_eyes(Source(str(folder)), before, "photos/é4.png", EYES)
    spec = with_changes(FacesSpec(source), {4: None})
    expected = load(spec.train).checksum
    # The second time, they come from the study file.
    for _ in range(2):
        spec = embedded(spec, tmp_path)
        assert excluded(spec) == [4] and load(spec.train).checksum == expected
        assert SECRET.encode() not in Path(spec.train.path).read_bytes()
