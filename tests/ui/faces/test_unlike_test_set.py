from PyQt6.QtWidgets import QApplication

from rnca_gui.data.source import Source
from tests.applying.test_unlike import people
from tests.ui.faces.test_unseen_classes import SMALL, press


def test_an_unlike_test_set_stops_the_study_until_the_user_goes_on(window, qtbot, settle, tmp_path):
    train, test = people(tmp_path / "cm.csv", 0), people(tmp_path / "m.csv", 1, height=0.01)
    faces = window.workspace("faces")
    faces.load(SMALL.replace(train=train, test=test))
    window.show_workspace("faces")
    settle(faces)
    assert faces.snapshot is None and "'height' is far outside" in faces.banner.message.text()
    press(qtbot, faces.banner, "Go on anyway")
    assert settle(faces).final and faces.banner.isHidden()
    assert faces.findings.isVisible() and faces.findings.findings[0].columns == ("height",)
    faces.data.open(Source(people(tmp_path / "mm.csv", 2, height=10).path), "test")
    dialog = QApplication.activeModalWidget()
    qtbot.waitUntil(dialog.open_button.isEnabled, timeout=30_000)
    press(qtbot, dialog, "Open")
    settle(faces)
    assert faces.banner.isVisible() and "'height' is far outside" in faces.banner.message.text()
