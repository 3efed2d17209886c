"""version1.rnca and version1.json are never made again: users have files like them."""

import json

import pytest

from rnca_gui.data.source import Alignment, Source
from rnca_gui.files.study.opening import checked, read_study
from rnca_gui.studies.boundaries.spec import Edit
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.tasks import Tasks
from tests.study_files import VERSION_1, forbid_training, restored, write_zip

THEN = json.loads(VERSION_1.with_suffix(".json").read_text("utf-8"))


def test_its_settings_are_read():
    study = read_study(VERSION_1)
    faces, boundaries, benchmarks = map(study.spec, KINDS)
    assert (study.workspace, study.embedded) == ("boundaries", True)
    assert (faces.lam, faces.seed, faces.pins[0].lam) == (2, 3, 0.5)
    assert faces.train.corrected_eyes == (("photos/é3.png", (2.5, 4, 9, 5)),)
    assert boundaries.edits[:2] == (Edit(0.25, -0.5, 1), Edit(1 / 3, 0.125, 0, 2))
    assert boundaries.source.ignore == ("w",)
    assert benchmarks.tables == (
        boundaries.source,
        Source("sample:heart_statlog", without=("copies", "row-order")),
    )


@pytest.mark.parametrize("name", KINDS)
def test_it_shows_the_same_errors_without_training(monkeypatch, name):
    forbid_training(monkeypatch)
    found, expected = restored(checked(read_study(VERSION_1))[0], name), THEN["errors"][name]
    assert len(expected) > 5
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "kind", [*(kind.spec_type for kind in KINDS.values()), Source, Alignment, Edit]
)
def test_the_defaults_never_change(kind):
    """An absent setting takes its default, in old files and in copied commands and scripts."""
    assert kind.from_plain(THEN["defaults"][kind.__name__]) == kind()


def test_an_absent_setting_takes_the_default_that_it_had(tmp_path):
    plain = {"format": "rnca-study", "version": 1, "settings": {"faces": {"lam": 3}}}
    study = read_study(write_zip(tmp_path / "a.rnca", {"study.json": plain}))
    assert study.spec("faces") == KINDS["faces"].spec_type(
        lam=3, lam_range="paper", mean_curve=False
    )
    assert study.spec("boundaries") == KINDS["boundaries"].spec_type()


def test_saved_corrections_still_find_their_samples():
    """corrections.rnca is never made again either: it pins the fingerprints of rows and images."""
    spec = read_study(VERSION_1.with_name("corrections.rnca")).spec("faces")
    tasks = [Tasks().make(each) for each in (spec, *spec.pins)]
    found = [[(o.row, o.correction.new, o.obstacle) for o in task.outcomes] for task in tasks]
    assert found == [[(4, "b", ""), (7, None, ""), (36, None, "")], [(3, "0", "")]]


def test_its_fits_are_named_as_the_whitened_solver_s():
    faces = read_study(VERSION_1).spec("faces")
    assert (faces.solver, faces.pins[0].solver) == ("whitened", "whitened")
