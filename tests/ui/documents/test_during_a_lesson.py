import threading

import pytest

from rnca_gui.lessons import files
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.examples import opening_specs
from rnca_gui.study_file.reading import read_study
from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.teaching.lessons import Lessons

OWN, TAUGHT = BoundariesSpec(size=20), BoundariesSpec(size=24)
LESSON = """
title = "Mine"
workspace = "boundaries"
settings = { size = 24 }
step = [{ title = "One", text = "$k$" }]
"""


@pytest.fixture
def documents(window, user, tmp_path):
    window.workspace("boundaries").load(OWN)
    window.show_workspace("boundaries")
    user.files.append(tmp_path / "own.rnca")
    assert Documents.of(window).save()
    return Documents.of(window)


@pytest.fixture
def begin(window, tmp_path):
    (path := tmp_path / "mine.toml").write_text(LESSON, "utf-8")
    guide = window.findChild(Lessons).guide
    return lambda: guide.open(path) or guide


def saved_in(path):
    return read_study(path).spec("boundaries")


@pytest.mark.parametrize("leave", [False, True])
def test_following_a_lesson_is_not_unsaved_work(window, documents, begin, user, leave):
    guide = begin()
    window.current.change(lam=0.01)
    if leave:
        guide.leave()
    assert not window.isWindowModified()
    assert window.close()
    assert user.asked == []


def test_other_changes_and_later_ones_are_unsaved_work(window, documents, begin):
    guide = begin()
    window.current.change(n_neighbors=7)
    assert window.isWindowModified()
    window.current.history.undo()
    assert not window.isWindowModified()
    guide.leave()
    window.current.change(lam=0.01)
    assert window.isWindowModified()


def test_work_from_before_the_lesson_is_what_is_kept(window, documents, begin, user, tmp_path):
    window.current.change(n_neighbors=7)
    begin()
    documents.recovery.save()
    [kept] = documents.recovery._file.parent.glob("*.unsaved")
    assert b'"size":20' in kept.read_bytes().replace(b" ", b"")
    user.answers.append("Save")
    assert window.close()
    assert saved_in(tmp_path / "own.rnca") == OWN.replace(n_neighbors=7)


def test_saving_a_lesson_asks_for_a_name(window, documents, begin, user, tmp_path):
    begin()
    user.files.append(tmp_path / "lesson.rnca")
    assert documents.save()
    assert (saved_in(tmp_path / "own.rnca"), saved_in(tmp_path / "lesson.rnca")) == (OWN, TAUGHT)
    assert not window.isWindowModified()


def test_another_study_ends_the_lesson_and_keeps_its_settings(window, documents, begin):
    guide = begin()
    assert documents.new()
    assert guide.dock.host is None
    guide.leave(restore=True)
    assert window.current.spec == opening_specs()["boundaries"]


def test_formulas_are_first_typeset_outside_the_windows_thread(documents, begin, monkeypatch):
    threads = []
    monkeypatch.setattr(files, "outlines", lambda _: threads.append(threading.current_thread()))
    begin()
    assert threads
    assert threading.main_thread() not in threads


@pytest.mark.parametrize("command", ["Save for a class…", "Save as…"])
def test_saving_a_lesson_keeps_the_way_back(window, documents, begin, user, tmp_path, command):
    window.current.change(n_neighbors=7)
    begin()
    user.files.append(tmp_path / "class.rnca")
    user.choose(window.menus["File"], command)
    assert window.isWindowModified()
    user.choose(window.menus["Lessons"], "Leave and restore my settings")
    user.press(window, "S")
    assert saved_in(tmp_path / "own.rnca") == OWN.replace(n_neighbors=7)
    assert saved_in(tmp_path / "class.rnca") == TAUGHT
