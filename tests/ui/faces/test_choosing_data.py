"""Corrections and corrected eyes follow their samples into other data, or are asked about."""

import shutil

import pytest
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QApplication, QFileDialog, QMessageBox

from rnca_gui.data.corrections import Correction
from rnca_gui.data.source import Source
from rnca_gui.studies.faces import notes
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.ui.importing.dialog import ImportDialog
from rnca_gui.ui.shell.opening import Opening, recent_sources
from tests.study_files import write_photos, write_table

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key
SMALL = FacesSpec(lam=1.0, lams=(1.0,))


class User:
    def __init__(self, window, qtbot, settle, monkeypatch):
        self.window, self.faces = window, window.workspace("faces")
        self._qtbot, self._settle, self._monkeypatch = qtbot, settle, monkeypatch
        self.answer, self.asked = "Cancel", []
        self.timer = QTimer(interval=10, timeout=self._answer)
        self.timer.start()

    def begin(self, **changes):
        self.faces.load(SMALL.replace(**changes))
        self.window.show_workspace("faces")
        return self.rest()

    def rest(self):
        snapshot = self._settle(self.faces)
        assert snapshot.final and snapshot.spec == self.faces.spec
        return snapshot.task

    def exclude(self, *rows, role="train"):
        assert self.faces.labels.editor.change({(role, row): None for row in rows})
        self.rest()

    def excluded(self):
        task = self.rest()
        data = {"train": task.train.dataset, "test": task.test.dataset}
        return [data[o.correction.data].names[o.row] for o in task.outcomes if o.excludes]

    def choose_file(self, path):
        self._monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))

    def open(self, path):
        self.choose_file(path)
        self.click_entry(self.window.menus["File"], "Open a folder" if path.is_dir() else "Open…")
        return self.dialog()

    def drop(self, path):
        dropped = QMimeData()
        dropped.setUrls([QUrl.fromLocalFile(str(path))])
        how = (Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(5, 5), *how))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(5, 5), *how))
        return self.dialog()

    def open_recent(self, path):
        self.click_entry(self.window.findChild(Opening).recent, str(path))
        return self.dialog()

    def click_entry(self, menu, words):
        menu.popup(QPoint())
        action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(words))
        self._qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())

    def pick(self, role, words):
        box = getattr(self.faces.data, role).field
        box.showPopup()
        row = box.findText(words, Qt.MatchFlag.MatchStartsWith)
        assert row >= 0
        box.view().setCurrentIndex(box.model().index(row, 0))
        self._qtbot.keyClick(box.view(), Key.Key_Return)

    def dialog(self):
        def shown():
            return [each for each in self.window.findChildren(ImportDialog) if each.isVisible()]

        self._qtbot.waitUntil(lambda: bool(shown()))
        self._qtbot.waitUntil(shown()[0].open_button.isEnabled, timeout=30_000)
        return shown()[0]

    def correct_first_eyes(self, dialog):
        editor = dialog.preview.editor
        self._qtbot.waitUntil(editor.isVisible, timeout=30_000)
        for point in (QPointF(2, 7), QPointF(10, 7)):
            self._qtbot.mouseClick(editor, LEFT, pos=editor.on_screen(point).toPoint())
        return self.dialog()

    def accept(self, dialog):
        self._qtbot.mouseClick(dialog.open_button, LEFT)

    def _answer(self):
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox):
            self.asked.append(box.text().partition("\n")[0])
            [button] = [b for b in box.buttons() if b.text().replace("&", "") == self.answer]
            self._qtbot.mouseClick(button, LEFT)


@pytest.fixture
def user(window, qtbot, settle, monkeypatch):
    monkeypatch.setattr(notes, "suits_svms", lambda task: False)
    made = User(window, qtbot, settle, monkeypatch)
    yield made
    made.timer.stop()


@pytest.fixture
def people(user, tmp_path):
    """The open data: its first photo has corrected eyes, and two others are excluded."""
    user.begin(train=Source(str(write_table(tmp_path / "first.csv"))))
    folder = write_photos(tmp_path / "people")
    user.accept(user.correct_first_eyes(user.open(folder)))
    user.rest()
    user.exclude(4, 7)
    return folder


def corrected_photos(task):
    data = task.train.dataset
    return [name for name, eyes in zip(data.names, data.eyes, strict=True) if eyes[1] > 5]


def swap_files(first, second):
    content = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(content)


def other_photos(folder):
    """The same names and labels, and other pictures."""
    for path in (write_photos(folder) / "photos").iterdir():
        path.write_bytes(path.read_bytes() + b"\0")
    return folder


@pytest.mark.parametrize("way", ["open", "drop", "open_recent"])
def test_the_same_data_opened_again_keeps_everything(user, people, way):
    user.accept(getattr(user, way)(people))
    assert corrected_photos(user.rest()) == ["photos/é0.png"]
    assert (user.excluded(), user.asked) == (["photos/é4.png", "photos/é7.png"], [])


@pytest.mark.parametrize("zipped", [False, True])
def test_a_renamed_folder_with_renamed_photos_keeps_everything(user, people, tmp_path, zipped):
    moved = people.rename(tmp_path / "renamed")
    swap_files(moved / "photos/é0.png", moved / "photos/é2.png")
    swap_files(moved / "photos/é4.png", moved / "photos/é6.png")
    if zipped:
        shutil.make_archive(str(moved), "zip", moved)
        moved = moved.with_suffix(".zip")
    user.accept(user.open(moved))
    assert corrected_photos(user.rest()) == ["photos/é2.png"]
    assert (user.excluded(), user.asked) == (["photos/é6.png", "photos/é7.png"], [])


def test_other_photos_under_the_same_names_are_asked_about(user, people, tmp_path):
    before = user.faces.spec
    other = other_photos(tmp_path / "other")
    shutil.copy(people / "photos/é7.png", other / "photos/é9.png")
    dialog = user.open(other)
    user.accept(dialog)
    assert user.asked == [
        "This would discard 1 of 2 label corrections and the corrected eyes of 1 photo."
    ]
    assert dialog.isVisible() and user.faces.spec == before
    user.answer = "Discard"
    user.accept(dialog)
    assert (user.excluded(), corrected_photos(user.rest())) == (["photos/é9.png"], [])
    assert user.faces.spec.train.corrected_eyes == recent_sources()[0].corrected_eyes == ()
    user.click_entry(user.window.menus["Edit"], "Undo")
    assert user.faces.spec == before


def test_a_table_with_a_new_column_keeps_its_corrections(user, tmp_path):
    table = write_table(tmp_path / "table.csv")
    user.begin(train=Source(str(table)))
    user.exclude(*range(20))
    header, *rows = table.read_text().splitlines()
    commented = [f"seen on day {number},{row}" for number, row in enumerate(rows)]
    table.write_text("\n".join([f"comment,{header}", *reversed(commented)]))
    user.accept(user.open(table))
    assert (user.excluded(), user.asked) == ([f"row {36 - row}" for row in range(20)], [])


@pytest.mark.parametrize("same", [True, False])
def test_what_was_saved_by_name_follows_the_photos_that_had_those_names(user, tmp_path, same):
    folder = write_photos(tmp_path / "people")
    eyes = (("photos/é3.png", (2.0, 7.0, 10.0, 7.0)),)
    by_name = Correction("photos/é4.png", "kind", given="a")
    user.begin(train=Source(str(folder), corrected_eyes=eyes), corrections=(by_name,))
    user.answer = "Discard"
    user.accept(user.open(folder.rename(tmp_path / "b") if same else other_photos(tmp_path / "b")))
    found = (user.excluded(), corrected_photos(user.rest()), len(user.asked))
    assert found == ((["photos/é4.png"], ["photos/é3.png"], 0) if same else ([], [], 1))


@pytest.mark.parametrize("way", ["sample", "example", "reset"])
def test_a_sample_or_an_example_is_asked_about(user, people, way):
    def choose():
        if way == "sample":
            user.pick("train", "Heart")
        elif way == "reset":
            user.click_entry(user.window.menus["Edit"], "Reset these")
        else:
            user.click_entry(user.window.menus["Examples"], "Faces: Bias and variance")

    before = user.faces.spec
    choose()
    assert user.asked == [
        "This would discard 2 label corrections and the corrected eyes of 1 photo."
    ]
    assert user.faces.spec == before and user.faces.data.train.field.currentText() == "people"
    user.answer = "Discard"
    choose()
    assert user.faces.spec.corrections == () and user.faces.spec.train.path.startswith("sample:")
    user.click_entry(user.window.menus["Edit"], "Undo")
    assert user.faces.spec == before


@pytest.mark.parametrize("words", ["Held-out", "Unseen classes"])
def test_the_corrections_of_test_data_follow_it_or_are_asked_about(user, tmp_path, words):
    train, test = (write_table(tmp_path / f"{seed}.csv", seed) for seed in (0, 1))
    user.begin(train=Source(str(train)), test=Source(str(test)))
    user.exclude(1)
    user.exclude(2, 3, role="test")
    user.choose_file(test.rename(tmp_path / "renamed.csv"))
    user.pick("test", "Open a file")
    user.accept(user.dialog())
    assert (user.excluded(), user.asked) == (["row 2", "row 3", "row 4"], [])
    before = user.faces.spec
    user.pick("test", words)
    assert user.asked == ["This would discard 2 of 3 label corrections."]
    assert user.faces.spec == before
    user.answer = "Discard"
    user.pick("test", words)
    assert user.faces.spec.corrections == before.corrections[:1]
