import shutil
import sys
import threading
import time

import numpy as np
import pytest
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QApplication, QProgressDialog, QPushButton

from rnca_gui.checkpoint import Cancelled, checkpoint
from rnca_gui.data.source import SAMPLES
from rnca_gui.files.study import writing
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.examples import opening_specs
from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.shell.opening import Opening
from rnca_gui.ui.teaching.presentation import Sweep
from rnca_gui.ui.widgets.background import wait_for
from tests.study_files import VERSION_1, forbid_training, members_of, small_specs, write_table


@pytest.fixture
def documents(window):
    return Documents.of(window)


@pytest.fixture
def opened(window, user, saved):
    user.files.append(saved)
    user.press(window, "O")
    return window.current


def pictures(qtbot, workspace):
    """The panels, once they have come to rest."""
    seen = [None, None, 0]
    while not seen[-1] == seen[-2] == seen[-3]:
        qtbot.wait(80)
        pages = {key: panel.pages[key] for key, panel in workspace.panels().items()}
        seen.append({key: page.grab().toImage() for key, page in pages.items() if page.isVisible()})
    return seen[-1]


@pytest.mark.parametrize("name", KINDS)
def test_it_reopens_to_the_same_pictures_without_training(
    window, another_window, user, small, settle, qtbot, tmp_path, monkeypatch, name
):
    window.workspace(name).set_spec(small.spec(name))
    window.show_workspace(name)
    settle(window.current)
    user.files.append(tmp_path / "work")
    user.press(window, "S")
    before = pictures(qtbot, window.current)
    assert (window.windowTitle(), window.isWindowModified()) == (
        "work.rnca[*] — RNCA Explorer",
        False,
    )

    forbid_training(monkeypatch)
    other = another_window()
    other.show()
    recent = other.findChild(Opening).recent
    recent.aboutToShow.emit()
    user.choose(recent, str(tmp_path / "work.rnca"))
    assert other.current.spec == small.spec(name)
    assert settle(other.current).final
    after = pictures(qtbot, other.current)
    assert len(before) > 2
    assert [key for key in before if before[key] != after[key]] == []


def test_saving_keeps_the_results_of_workspaces_that_were_not_visited(
    window, opened, user, saved, small
):
    window.workspace("benchmarks")
    saved.unlink()
    user.press(window, "S")
    for name in KINDS:
        np.testing.assert_equal(read_study(saved).results[name], dict(small.results[name]))


def test_saved_results_never_pass_to_other_settings(window, opened, user, saved, settle):
    window.show_workspace("benchmarks")
    settle(window.current)
    Documents.of(window).open(saved, "benchmarks")
    opened.change(n_components=3)
    user.press(window, "S")
    assert "faces" not in read_study(saved).results
    window.show_workspace("faces")
    assert settle(opened).rnca.projection.filters.shape[0] == 3


def test_saving_during_training_says_so(window, opened, user, saved, documents, settle):
    settle(opened)
    opened.runner.set_paused(True)
    opened.change(seed=9)
    user.press(window, "S")
    assert "not trained yet" in documents.notices.message.text()
    assert read_study(saved).spec("faces").seed == 9
    assert "nca/components" not in read_study(saved).results.get("faces", {})


def test_undo_and_redo_by_keys_move_the_mark(window, opened, user, qtbot):
    qtbot.keyClick(opened.controls["seed"].field, Qt.Key.Key_Up)
    assert (opened.spec.seed, window.isWindowModified()) == (4, True)
    user.press(window, "Z")
    assert (opened.spec.seed, window.isWindowModified()) == (3, False)
    user.press(window, "Z")
    assert opened.spec.seed == 3
    user.press(window, "Z", shift=True)
    assert (opened.controls["seed"].field.value(), window.isWindowModified()) == (4, True)
    user.press(window, "Z")
    user.press(window, "Y")
    assert opened.spec.seed == 4


def test_looking_around_is_not_work(window, user):
    for key in "123":
        user.press(window, key)
    assert window.close()
    assert user.asked == []


@pytest.mark.parametrize(
    ("answer", "closes", "seed"), [("Cancel", False, 3), ("Don’t save", True, 3), ("Save", True, 8)]
)
def test_closing_asks_about_changes(window, opened, user, saved, answer, closes, seed):
    opened.change(seed=8)
    user.answers.append(answer)
    user.press(window, "Q")
    assert "a.rnca" in user.asked[0]
    assert (window.isVisible(), read_study(saved).spec("faces").seed) == (not closes, seed)


@pytest.fixture
def while_saving(window, monkeypatch):
    """The next save shows its progress dialog for a while. `act` is called behind it."""

    def slow_down(act):
        def look():
            if isinstance(QApplication.activeModalWidget(), QProgressDialog):
                looking.stop()
                act()
                QTimer.singleShot(400, done.set)

        def write(*arguments, **options):
            done.wait()
            return write_study(*arguments, **options)

        done, looking = threading.Event(), QTimer(window, interval=10, timeout=look)
        looking.start()
        monkeypatch.setattr(writing, "write_study", write)

    return slow_down


@pytest.mark.parametrize("key", ["Q", "N"])
def test_a_change_during_the_last_save_is_not_lost(window, opened, user, saved, while_saving, key):
    opened.change(seed=8)
    while_saving(lambda: opened.change(seed=9))
    user.answers += ["Save", "Save"]
    user.press(window, key)
    assert read_study(saved).spec("faces").seed == 9


def test_a_sweep_stops_before_the_last_save(qtbot, window, opened, user, saved, while_saving):
    qtbot.keyClick(window, Qt.Key.Key_F6)
    qtbot.waitUntil(window.isWindowModified)
    while_saving(lambda: None)
    user.answers.append("Save")
    assert Documents.of(window).may_replace_settings()
    assert read_study(saved).spec("faces").lam == opened.spec.lam
    assert not window.findChild(Sweep).action.isChecked()


def test_a_failed_save_keeps_the_window_and_the_work(window, opened, user, saved, documents):
    opened.change(seed=8)
    saved.unlink()
    saved.mkdir()
    user.answers.append("Save")
    assert not window.close()
    assert "Could not write" in documents.notices.message.text()
    assert window.isWindowModified()


def test_new_asks_and_then_resets_everything(window, opened, user, documents):
    opened.change(seed=8)
    user.answers += ["Save"]
    user.press(window, "N")
    assert documents.session.specs == opening_specs()
    assert (documents.session.document.path, window.isWindowModified()) == (None, False)
    assert not opened.history.canUndo()


def test_a_name_without_its_suffix_does_not_overwrite_unasked(window, opened, user, tmp_path):
    (tmp_path / "b.rnca").write_text("old")
    user.files.append(tmp_path / "b")
    user.press(window, "S", shift=True)
    assert "Replace it?" in user.asked[0]
    assert (tmp_path / "b.rnca").read_text() == "old"


def test_a_class_file_keeps_its_data_when_saved_again(window, opened, user, tmp_path):
    user.files.append(tmp_path / "class.rnca")
    user.answers.append("Continue")
    user.choose(window.menus["File"], "Save for a class…")
    opened.change(seed=8)
    user.press(window, "S")
    data = {"data/1/people.samples.zip", "data/2/table.csv.samples.zip"}
    assert data <= set(members_of(tmp_path / "class.rnca"))


def test_a_dropped_file_that_is_damaged_changes_nothing(window, opened, documents, qtbot, tmp_path):
    # Windows allows no < in a name.
    name = "&amp;.rnca" if sys.platform == "win32" else "<b>.rnca"
    (tmp_path / name).write_text("PK")
    dropped, spec = QMimeData(), opened.spec
    dropped.setUrls([QUrl.fromLocalFile(str(tmp_path / name))])
    how = (Qt.DropAction.CopyAction, dropped, Qt.MouseButton.NoButton, Qt.KeyboardModifier(0))
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(5, 5), *how))
    QApplication.sendEvent(window, QDropEvent(QPointF(5, 5), *how))
    qtbot.waitUntil(documents.notices.isVisible)
    assert documents.notices.message.text().startswith(f"{name} cannot be opened. It is damaged")
    assert (opened.spec, documents.session.document.name) == (spec, "a.rnca")


def test_moved_data_is_located_once(window, user, documents, settle, tmp_path):
    write_study(tmp_path / "a.rnca", StudyFile(specs=small_specs(tmp_path / "old")))
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert not documents.open(tmp_path / "a.rnca")
    user.answers += ["Open without it"] * 2
    assert documents.open(tmp_path / "a.rnca")
    settle(window.current)
    assert "no such file" in window.current.banner.message.text()

    user.answers.append("Locate…")
    user.files.append(tmp_path / "new/people")
    assert documents.open(tmp_path / "a.rnca")
    assert documents.session.specs["boundaries"].source.path == str(tmp_path / "new/table.csv")
    assert settle(window.current).final
    assert window.isWindowModified()


@pytest.mark.parametrize("name", KINDS)
def test_changed_data_is_read_again_with_a_warning(window, documents, settle, tmp_path, name):
    specs = small_specs(tmp_path)
    specs["faces"] = specs["faces"].replace(train=specs["boundaries"].source, pins=())
    write_study(tmp_path / "a.rnca", StudyFile(name, specs))
    documents.open(tmp_path / "a.rnca")
    before = settle(window.current).results()
    documents.save()
    write_table(tmp_path / "table.csv", seed=1)
    documents.open(tmp_path / "a.rnca")
    after = settle(window.current).results()
    assert documents.notices.isVisible()
    assert "table.csv has changed" in documents.notices.message.text()
    assert not all(np.array_equal(before[key], after[key]) for key in before)


@pytest.mark.parametrize(
    ("entry", "words"), [("Copy as command", "--seed 3"), ("Copy as Python", "'seed': 3")]
)
def test_copying(window, opened, user, entry, words):
    user.choose(window.menus["Edit"], entry)
    if sys.platform == "win32" and "command" in entry:
        words = '--set "@'  # Its shells cannot quote the JSON that this study needs.
    assert words in QApplication.clipboard().text()


def test_a_copy_says_when_it_names_data_from_inside_the_study(window, opened, user, documents):
    user.choose(window.menus["Edit"], "Copy as command")
    assert "temporary" not in documents.notices.message.text()
    documents.open(VERSION_1)
    window.show_workspace("faces")
    user.choose(window.menus["Edit"], "Copy as command")
    assert "temporary copy of the study's data" in documents.notices.message.text()


def test_long_work_shows_progress_and_can_be_cancelled(window, qtbot):
    def endless():
        while True:
            checkpoint("Checking <b>", 1, 2)
            time.sleep(0.005)

    def cancel():
        button = QApplication.activeModalWidget().findChild(QPushButton)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    assert wait_for(window, "Slow", lambda: time.sleep(0.3) or 7) == 7
    QTimer.singleShot(300, cancel)
    with pytest.raises(Cancelled):
        wait_for(window, "Saving", endless)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("files")]


def test_a_small_file_for_a_class_is_not_said_to_be_empty(window, user, tmp_path):
    documents = Documents.of(window)
    user.files.append(tmp_path / "class.rnca")
    assert documents.save_for_class()
    assert any(unit in documents.notices.message.text() for unit in (" bytes)", " kB)"))


def test_a_sample_with_an_earlier_reading_is_not_offered_twice(window, user):
    user.files.append(VERSION_1)
    user.press(window, "O")
    menu = window.workspace("benchmarks").controls["tables"].menu
    menu.aboutToShow.emit()
    offered = {action.text() for action in menu.actions()}
    assert {sample.title for sample in SAMPLES.values()} - offered == {"Heart"}
