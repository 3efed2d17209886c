"""Studies of data that today's rules guess otherwise. The releases made guesses.zip.

It has the data, the studies of each release, and in then.json what each was trained and tested on.
Where there are many features, the fits were taken out, and the checksums stand for them.
"""

import hashlib
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rnca_gui.data.loading import load
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.lesson.reading import read_lesson
from rnca_gui.files.study.opening import checked, found_near, read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.run import checksums
from rnca_gui.studies.faces.tasks import Tasks
from tests.study_file.test_migrate import opened
from tests.study_files import forbid_training, manifest_of, write_zip

GUESSES = Path(__file__).with_name("guesses.zip")
with zipfile.ZipFile(GUESSES) as archive:
    THEN = json.loads(archive.read("then.json"))
# Images that are listed twice were left out, and no setting does that.
SAME = [name for name in THEN if name != "second/boxes"]
# Only their results show that "Summe" or "#NV" was a class.
MISREAD = {"second/eu_sum", "second/eu_nvl"}


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(GUESSES, tmp_path)
    return tmp_path


def digest(X, y):
    found = hashlib.sha256()
    for array in (X, y):
        found.update(str(array.shape).encode())
        found.update((np.round(array.astype(float), 4) + 0.0).tobytes())
    return found.hexdigest()[:12]


def assert_task_as_then(spec, name):
    task, then = Tasks().make(spec), THEN[name]
    assert (task.label, list(task.classes)) == (then["label"], then["classes"])
    assert digest(task.train.X, task.train.y) == then["train"]
    order = np.arange(len(task.test.y))
    if spec.test is not None:
        # It was ordered by its own columns.
        order = np.argsort(load(spec.test, spec.alignment).ranks(task.test.rows))
    assert digest(task.test.X[order], task.test.y[order]) == then["test"]
    return task


def shown(study, workspace):
    made = KINDS[workspace].make_study()
    made.restore(study.spec(workspace), study.results[workspace])
    return made.compute(study.spec(workspace))


@pytest.mark.parametrize("name", SAME)
def test_a_study_opens_with_its_own_choices_and_results(folder, monkeypatch, name):
    study, warnings = opened(folder / f"{name}.rnca")
    write_study(folder / "again.rnca", study)
    again, more_warnings = opened(folder / "again.rnca")
    assert warnings == more_warnings == []
    assert again.spec("faces") == study.spec("faces")
    task = assert_task_as_then(again.spec("faces"), name)
    for prefix in ("", "pin1/"):
        assert again.results["faces"][f"{prefix}checksums"].tolist() == checksums(task).tolist()
    forbid_training(monkeypatch)
    for workspace in again.results.keys() - {"faces"}:
        shown(again, workspace)
    if "errors" in THEN[name]:
        faces = shown(again, "faces")
        errors = [faces.nca.error("test"), faces.rnca.error("test")]
        assert errors == pytest.approx(THEN[name]["errors"], abs=1e-6)


@pytest.mark.parametrize("name", [name for name in SAME if name not in MISREAD])
def test_without_results_as_in_a_recovery_file_the_same_is_guessed(folder, name):
    bare = write_zip(folder / f"{name}.bare", {"study.json": manifest_of(folder / f"{name}.rnca")})
    study, warnings = opened(bare)
    assert warnings == []
    assert_task_as_then(study.spec("faces"), name)


def test_data_that_no_setting_reads_as_it_was_is_reported(folder):
    [warning] = opened(folder / "second/boxes.rnca")[1]
    assert "read differently" in warning
    assert "Now: 12 samples" in warning


def test_saved_predictions_follow_the_test_rows_into_their_new_order(folder):
    before = read_study(folder / "second/pair-t.rnca").results["faces"]["knn/test"]
    study, _ = opened(folder / "second/pair-t.rnca")
    after = study.results["faces"]["knn/test"]
    made = KINDS["faces"].make_study()
    assert after.tolist() == made.compute(study.spec("faces")).results()["knn/test"].tolist()
    assert after.tolist() != before.tolist()


def test_a_test_set_waits_for_its_training_set(folder):
    (folder / "away").mkdir()
    (folder / "data/y_pair/a.csv").rename(folder / "away/a.csv")
    write_study(folder / "again.rnca", opened(folder / "second/pair-t.rnca")[0])
    study, warnings = checked(found_near(read_study(folder / "again.rnca"), [folder / "away"]))
    task = assert_task_as_then(study.spec("faces"), "second/pair-t")
    assert (study.results["faces"]["checksums"].tolist(), warnings) == (
        checksums(task).tolist(),
        [],
    )


def test_guesses_that_are_still_today_s_stay_automatic(folder):
    source = opened(folder / "second/json_note.rnca")[0].spec("faces").train
    assert source == Source(source.path, own_split=False, group_copies=False)


@pytest.mark.parametrize("name", ["middle", "counter", "embedding", "group", "jsonl", "masks"])
def test_a_lesson_without_a_version_keeps_its_guesses(folder, name):
    spec = read_study(folder / f"second/{name}.rnca").spec("faces")
    path = Path(spec.train.path).relative_to(folder).as_posix()
    text = f'title = "A"\n[[step]]\ntitle = "B"\nsettings = {{ train = "{path}" }}\n'
    (folder / "a.toml").write_text(text)
    [step] = read_lesson(folder / "a.toml").steps
    assert_task_as_then(step.spec, f"second/{name}")
    (folder / "a.toml").write_text(f"version = 2\n{text}")
    [step] = read_lesson(folder / "a.toml").steps
    assert step.spec == type(spec)(Source(spec.train.path))


def test_test_photos_that_were_prepared_otherwise_than_those_of_training_are_reported(folder):
    train, test = (folder / "data/y_photo_pair" / part for part in ("tr", "te"))
    rows = [f"{p.parent.name}/{p.name},{p.parent.name},2,3,6,3" for p in test.rglob("*.png")]
    (test / "labels.csv").write_text("\n".join(["file,folder,lx,ly,rx,ry", *rows]))
    faces = {"train": {"path": str(train), "reading": 2}, "test": {"path": str(test), "reading": 2}}
    manifest = {"format": "rnca-study", "version": 1, "settings": {"faces": faces}}
    study = read_study(write_zip(folder / "a.rnca", {"study.json": manifest}))
    then = np.array([load(Source(str(path))).checksum for path in (train, test)])
    study, [warning] = checked(replace(study, results={"faces": {"checksums": then}}))
    assert "te is now prepared as the training set is" in warning
    today = checksums(Tasks().make(study.spec("faces")))
    assert study.results["faces"]["checksums"].tolist() != today.tolist()


def test_a_file_of_version_2_without_guesses_has_the_second_release_s(folder):
    manifest = manifest_of(folder / "second/middle.rnca") | {"version": 2, "settings": {}}
    source = Source("../data/y_middle/a.csv", own_split=False, group_copies=False).to_plain()
    del source["ids"], source["guessed"]
    manifest["settings"]["faces"] = {"train": source}
    study, _ = opened(write_zip(folder / "second/a.rnca", {"study.json": manifest}))
    assert_task_as_then(study.spec("faces"), "second/middle")


def test_a_lesson_without_a_version_goes_on_with_an_unlike_test_set(folder):
    rows = (f"{1e6 + n},red,{1e6 - n},{1e6},{'ab'[n % 2]}" for n in range(12))
    (folder / "far.csv").write_text("\n".join(["u,colour,v,w,kind", *rows]))
    text = 'title = "A"\nsettings = { train = "data/y_pair/a.csv" }\n[[step]]\ntitle = "B"\n'
    text += 'question = "C?"\nanswer_settings = { test = "far.csv" }\n'

    def answer(start):
        (folder / "a.toml").write_text(start + text)
        [step] = read_lesson(folder / "a.toml").steps
        return KINDS["faces"].make_study().compute(step.answer_spec.replace(lams=(1.0,)))

    assert len(answer("").task.test.y) == 12
    with pytest.raises(UserError, match="unlike"):
        answer("version = 2\n")
