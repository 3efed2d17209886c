"""What the releases left behind: studies, recovery files and the list of recent data."""

import json
import shutil

import pytest
from PyQt6.QtWidgets import QPushButton

from rnca_gui.paths import state_dir
from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.preferences import preferences
from rnca_gui.ui.shell.opening import Opening
from tests.study_files import RELEASES, manifest_of


@pytest.fixture
def releases(tmp_path):
    shutil.unpack_archive(RELEASES, tmp_path / "releases")
    return tmp_path / "releases"


@pytest.mark.parametrize(("name", "misread"), [("ignored", False), ("case", True)])
def test_a_study_opens_unmodified_and_says_if_it_was_misread(
    another_window, user, releases, settle, name, misread
):
    window = another_window()
    window.show()
    recent = [{"path": str(releases / name / "study.rnca"), "reading": 2}]
    preferences().setValue("recent", json.dumps(recent))
    menu = window.findChild(Opening).recent
    menu.aboutToShow.emit()
    user.choose(menu, recent[0]["path"])
    assert settle(window.current).final and not window.isWindowModified()
    notices = Documents.of(window).notices
    assert (notices.isVisible() and "read differently" in notices.message.text()) == misread


@pytest.mark.parametrize("head", ["", ["", "absent", []]])
def test_a_recovery_file_keeps_its_features(another_window, user, releases, settle, head):
    plain = manifest_of(releases / "ignored" / "study.rnca") | {"data": {}}
    train = plain["settings"]["faces"]["train"]
    train["path"] = str(releases / "ignored" / "data" / "a.csv")
    if head:
        train["reading"] = 1
        head = [*head[:2], [[train, {}, "", "", ""]]]
    (state_dir() / "recovery").mkdir(parents=True, exist_ok=True)
    (state_dir() / "recovery" / "a.unsaved").write_text(f"{json.dumps(head)}\n{json.dumps(plain)}")
    window = another_window()
    window.show()
    Documents.of(window).offer_recovery()
    user.click(Documents.of(window).notices.findChildren(QPushButton), "Recover")
    assert settle(window.current).task.train.dataset.feature_names == ("PassengerId", "u", "v")
