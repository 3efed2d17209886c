"""A lesson is a document of its own. The user's study waits behind it."""

import threading

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QPushButton

from rnca_gui.data.corrections import Correction
from rnca_gui.files.lesson import reading
from rnca_gui.files.study.archive import decode_manifest
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.paths import state_dir
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.examples import opening_specs
from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.teaching.lessons import Lessons
from tests.study_files import forbid_training, small_specs

OWN, TAUGHT = BoundariesSpec(size=20), BoundariesSpec(size=24)
LESSON = """
title = "Mine"
workspace = "boundaries"
settings = { size = 24 }
step = [{ title = "One", text = "$k$" }, { title = "Two", settings = { size = 26 } }]
"""
BACK = "Leave and restore my settings"

ON_FACES = next(path for path in reading.course() if "nca-overfits" in path.name)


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


def recoverable(documents):
    documents.recovery.save()
    kept = state_dir().glob("recovery/*.unsaved")
    return {decode_manifest(f.read_bytes().partition(b"\n")[2]).spec("boundaries") for f in kept}


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("quitting", [False, True])
def test_a_lesson_never_reaches_the_users_file(qtbot, window, user, tmp_path, embedded, quitting):
    correction = Correction("photos/é2.png", "kind", "b", "a")
    faces = small_specs(tmp_path)["faces"].replace(corrections=(correction,), pins=())
    write_study(own := tmp_path / "own.rnca", StudyFile(specs={"faces": faces}, embedded=embedded))
    content = own.read_bytes()
    Documents.of(window).open(own)
    window.findChild(Lessons).guide.open(ON_FACES)
    user.press(window, "L")
    qtbot.mouseClick(window.current.slider, Qt.MouseButton.LeftButton)
    assert window.isWindowModified()
    assert window.windowTitle().startswith("Lesson: NCA overfits")
    user.files.append(tmp_path / "lesson.rnca")
    if quitting:
        user.answers.append("Save")
        assert window.close()
    else:
        user.press(window, "S")
    assert own.read_bytes() == content
    assert read_study(tmp_path / "lesson.rnca").spec("faces").train.path == "sample:orl"


def test_a_change_while_the_study_behind_is_saved_is_asked_about(
    window, user, begin, tmp_path, monkeypatch
):
    def choose_file(*_):
        window.current.change(size=30)
        return str(tmp_path / "own.rnca"), ""

    window.show_workspace("boundaries")
    window.current.set_spec(OWN)
    begin()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose_file)
    user.answers += ["Save", "Cancel"]
    assert not window.close()
    assert "the lesson's settings" in user.asked[1]


def test_the_next_step_asks_before_it_drops_corrections(qtbot, window, user, tmp_path):
    guide = window.findChild(Lessons).guide
    guide.open(ON_FACES)
    correction = Correction("photos/é2.png", "kind", "b", "a")
    own = small_specs(tmp_path)["faces"].replace(corrections=(correction,), pins=())
    window.current.set_spec(own)
    user.answers.append("Cancel")
    qtbot.mouseClick(guide.panel.next, Qt.MouseButton.LeftButton)
    assert (guide.index, window.current.spec, user.answers) == (0, own, [])
    user.answers.append("Discard")
    qtbot.mouseClick(guide.panel.next, Qt.MouseButton.LeftButton)
    assert (guide.index, window.current.spec.corrections) == (1, ())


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


def test_work_before_and_after_a_lesson_is_kept_apart(window, documents, begin, user, tmp_path):
    window.current.change(n_neighbors=7)
    guide = begin()
    assert recoverable(documents) == {OWN.replace(n_neighbors=7)}
    guide.leave()
    window.current.change(lam=0.01)
    assert recoverable(documents) == {OWN.replace(n_neighbors=7), TAUGHT.replace(lam=0.01)}
    user.answers += ["Don’t save", "Cancel"]
    assert not window.close()
    assert len(recoverable(documents)) == 2
    user.answers += ["Don’t save", "Save"]
    assert window.close()
    assert "lesson" in user.asked[-2] and "own.rnca" in user.asked[-1]
    assert saved_in(tmp_path / "own.rnca") == OWN.replace(n_neighbors=7)
    assert list(state_dir().glob("recovery/*")) == []


def test_after_a_crash_the_study_is_offered_before_the_lesson(
    window, documents, begin, user, another_window
):
    window.current.change(n_neighbors=7)
    begin().leave()
    window.current.change(lam=0.01)
    documents.recovery.close()
    later = another_window()
    later.show()
    Documents.of(later).offer_recovery()
    assert "Changes to own.rnca" in later.notices.message.text()
    user.click(later.notices.findChildren(QPushButton), "Discard")
    assert "Changes to a lesson's settings" in later.notices.message.text()


def test_a_saved_lesson_is_a_copy(window, documents, begin, user, tmp_path):
    guide = begin()
    user.files.append(tmp_path / "one.rnca")
    user.press(window, "S")
    guide.advance()
    user.files.append(tmp_path / "two.rnca")
    user.press(window, "S")
    sizes = [saved_in(tmp_path / f"{name}.rnca").size for name in ("own", "one", "two")]
    assert (sizes, window.isWindowModified()) == ([20, 24, 26], False)


def test_the_users_file_cannot_be_chosen_for_a_lesson(window, documents, begin, user, tmp_path):
    begin()
    user.files.append(tmp_path / "own.rnca")
    user.press(window, "S")
    assert "Choose another name" in window.notices.message.text()
    assert saved_in(tmp_path / "own.rnca") == OWN


def test_settings_saved_after_a_lesson_are_a_study_too(window, documents, begin, user, tmp_path):
    begin().leave()
    user.files.append(tmp_path / "kept.rnca")
    user.press(window, "S")
    window.current.change(size=30)
    user.press(window, "S")
    begin()
    for size in (30, 20):
        user.choose(window.menus["Lessons"], BACK)
        assert window.current.spec.size == size
    assert (saved_in(tmp_path / "kept.rnca").size, user.asked) == (30, [])


def test_a_new_lesson_asks_before_it_replaces_changes(window, documents, begin, user):
    begin().leave()
    window.current.change(n_neighbors=7)
    user.answers.append("Cancel")
    assert (begin().lesson, window.current.spec.n_neighbors) == (None, 7)
    user.answers.append("Don’t save")
    assert (begin().lesson.title, window.current.spec) == ("Mine", TAUGHT)


def test_the_study_comes_back_with_its_results_view_and_undo(
    window, documents, begin, user, settle, monkeypatch
):
    boundaries = window.current
    boundaries.change(n_neighbors=7)
    boundaries.stage.show(["map_svm"])
    error = settle(boundaries).fits["rknn"].test_error
    guide = begin()
    user.press(window, "Z")
    assert boundaries.spec == TAUGHT
    guide.advance()
    settle(boundaries)
    guide.leave()
    boundaries.stage.clear()
    forbid_training(monkeypatch)
    user.click(boundaries.banner.findChildren(QPushButton), "Restore my earlier settings")
    assert settle(boundaries).fits["rknn"].test_error == error
    assert (boundaries.spec, boundaries.stage.keys) == (OWN.replace(n_neighbors=7), ("map_svm",))
    assert window.windowTitle().startswith("own.rnca") and window.isWindowModified()
    for _ in range(3):
        user.press(window, "Z")
    assert (boundaries.spec, window.isWindowModified()) == (OWN, False)


def test_another_study_ends_the_lesson_and_keeps_its_settings(window, documents, begin, user):
    guide = begin()
    assert documents.new()
    assert guide.panel.host is None
    user.choose(window.menus["Lessons"], BACK)
    assert window.current.spec == opening_specs()["boundaries"]


def test_formulas_are_first_typeset_outside_the_windows_thread(documents, begin, monkeypatch):
    threads = []
    monkeypatch.setattr(reading, "outlines", lambda _: threads.append(threading.current_thread()))
    begin()
    assert threads
    assert threading.main_thread() not in threads


@pytest.mark.parametrize("command", ["Save for a class…", "Save as…"])
def test_saving_a_lesson_keeps_the_way_back(window, documents, begin, user, tmp_path, command):
    window.current.change(n_neighbors=7)
    window.workspace("faces").set_spec(small_specs(tmp_path)["faces"])
    begin()
    user.files.append(tmp_path / "class.rnca")
    user.choose(window.menus["File"], command)
    assert read_study(tmp_path / "class.rnca").data() == []
    user.choose(window.menus["Lessons"], BACK)
    assert window.isWindowModified()
    user.press(window, "S")
    assert saved_in(tmp_path / "own.rnca") == OWN.replace(n_neighbors=7)
    assert saved_in(tmp_path / "class.rnca") == TAUGHT
