"""The study file, or its data, changes on disk while a window has it open."""

import hashlib

import pytest

from rnca_gui.data.source import Source
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.catalog import KINDS
from rnca_gui.ui.documents.documents import Documents
from tests.study_files import manifest_of, small_specs, write_table
from tests.ui.documents.test_starting import offer

IDLE = BenchmarksSpec(())


def write(path, seed):
    write_study(path, StudyFile("benchmarks", {"benchmarks": IDLE.replace(seed=seed)}))
    return path


def seed_in(path):
    return read_study(path).spec("benchmarks").seed


def said(window):
    notices = Documents.of(window).notices
    return notices.message.text() if notices.isVisible() else ""


@pytest.fixture
def path(window, user, tmp_path):
    user.files.append(write(tmp_path / "a.rnca", 0))
    user.press(window, "O")
    window.current.change(seed=1)
    return tmp_path / "a.rnca"


@pytest.mark.parametrize(
    ("answer", "seed"), [("Cancel", 2), ("Replace", 1), ("Save under another name…", 2)]
)
def test_the_second_window_asks(window, another_window, user, path, answer, seed):
    other = another_window()
    other.show()
    Documents.of(other).open(path)
    other.current.change(seed=2)
    user.press(other, "S")
    user.answers.append(answer)
    user.files += [path.with_stem("b")] * ("name" in answer)
    user.press(window, "S")
    assert (seed_in(path), window.isWindowModified()) == (seed, answer == "Cancel")
    if "name" in answer:
        assert seed_in(path.with_stem("b")) == 1
    if answer != "Cancel":
        user.press(window, "S")
    assert len(user.asked) == 1


def test_closing_and_saving_as_the_same_file_ask(window, user, path):
    path.write_text("notes")
    user.answers += ["Save", "Cancel"]
    assert not window.close()
    user.files.append(path)
    user.press(window, "S", shift=True)
    assert (len(user.asked), path.read_text()) == (3, "notes")


def test_a_file_that_is_the_same_or_gone_is_saved_without_a_question(window, user, path):
    write(path, 0)
    user.press(window, "S")
    path.unlink()
    user.press(window, "S")
    assert (user.asked, seed_in(path)) == ([], 1)


def recovered(window, another_window, user, meanwhile):
    window.close_guards.clear()
    window.close()
    meanwhile()
    second = another_window()
    second.show()
    Documents.of(second).offer_recovery()
    user.click(offer(second), "Recover")
    return second


def test_recovered_changes_do_not_replace_a_later_save(window, another_window, user, path):
    user.press(recovered(window, another_window, user, lambda: write(path, 2)), "S")
    assert (len(user.asked), seed_in(path)) == (1, 2)


def test_recovery_warns_of_changed_data(window, another_window, user, path, settle):
    table = write_table(path.with_name("table.csv"))
    window.current.change(tables=(Source(str(table)),), splits=1, folds=2)
    settle(window.current)
    second = recovered(window, another_window, user, lambda: write_table(table, 1))
    assert said(second).startswith("table.csv has changed")


@pytest.mark.parametrize("name", KINDS)
def test_the_checksum_belongs_to_what_was_read(window, user, settle, tmp_path, name):
    window.workspace(name).set_spec(small_specs(tmp_path)[name])
    window.show_workspace(name)
    settle(window.current)
    read = hashlib.sha256((tmp_path / "table.csv").read_bytes()).hexdigest()
    write_table(tmp_path / "table.csv", 1)
    (tmp_path / "people/photos/é1.png").unlink()
    user.files.append(tmp_path / "class.rnca")
    user.answers.append("Continue")
    user.choose(window.menus["File"], "Save for a class…")
    assert "cannot be embedded" in said(window)
    assert not (tmp_path / "class.rnca").exists()
    user.files += [tmp_path / "a.rnca"] * 2
    user.press(window, "S")
    assert "has changed on disk" in said(window)
    if name != "faces":
        assert manifest_of(tmp_path / "a.rnca")["data"]["./table.csv"]["sha256"] == read
    user.press(window, "O")
    assert "has changed since the study was saved" in said(window)
    settle(window.current)
    user.press(window, "S")
    assert "has changed" not in said(window)
