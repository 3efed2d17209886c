import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QPushButton

from rnca_gui.data.source import Source
from rnca_gui.studies.faces.panels.retrieval import retrieval_table
from rnca_gui.studies.faces.spec import FacesSpec
from tests.studies.faces.test_unseen import named, write_people
from tests.ui.faces.test_faces_workspace import pick

SMALL = FacesSpec(size=8, lams=(1.0, 9.0))
PANELS = {"retrieval", "roc", "retrieval_by_lambda"}


@pytest.fixture
def show(window, settle):
    def load(spec):
        window.workspace("faces").load(spec)
        window.show_workspace("faces")
        settle(window.current)
        return window.current

    return load


def press(qtbot, parent, words):
    [found] = [b for b in parent.findChildren(QPushButton) if b.text() == words and b.isVisible()]
    qtbot.mouseClick(found, Qt.MouseButton.LeftButton)


def test_the_choice_brings_its_panels_and_going_back_takes_them_away(show, qtbot, settle):
    faces = show(SMALL)
    assert not PANELS & set(faces.stage.offered()) and faces.roc.isHidden()
    pick(qtbot, faces.data.test, "People never seen")
    assert settle(faces).task.label == "subject"
    assert {panel.key for panel in (faces.tables, faces.curves, faces.roc)} == PANELS
    press(qtbot, faces.findings, "Use 32")
    snapshot = settle(faces)
    assert snapshot.n_components == 32 and not faces.findings.isVisible()
    assert faces.tables.tables["retrieval"].table == retrieval_table(snapshot)
    curves = [each for each in faces.roc.chart_view("roc").chart.series if each.in_legend]
    assert len(curves) == 7 and all(each.y[-1] == 100 for each in curves)
    faces.stage.show(faces.stage.usual)
    assert faces.stage.card("roc") and faces.stage.card("retrieval_by_lambda")
    faces.change(protocol="train")
    settle(faces)
    assert not PANELS & set(faces.stage.offered()) and not faces.stage.card("roc")
    assert (faces.tables.key, faces.curves.key) == ("errors", "by_lambda")


def test_with_too_few_classes_the_last_result_stays_and_a_button_mends_it(show, qtbot, settle):
    faces = show(SMALL)
    pick(qtbot, faces.controls["protocol"], "People never seen")
    assert settle(faces).task.label == "glasses" and faces.roc.isHidden()
    press(qtbot, faces.banner, "Learn subject")
    assert settle(faces).task.unseen and faces.roc.isVisible()


def test_a_second_database_is_opened_without_matching(show, qtbot, settle, tmp_path):
    ours = write_people(tmp_path / "ours.csv", named(0, 6))
    theirs = write_people(tmp_path / "theirs.csv", named(6, 10), seed=1)
    faces = show(SMALL.replace(train=ours, test=theirs))
    press(qtbot, faces.banner, "Test as unseen classes")
    assert len(settle(faces).task.classes) == 10
    faces.data.open(Source(write_people(tmp_path / "more.csv", named(5, 12), seed=2).path), "test")
    dialog = QApplication.activeModalWidget()
    qtbot.waitUntil(dialog.open_button.isEnabled, timeout=30_000)
    assert dialog.preview.matching.isHidden() and "one side only: p5." in dialog.notes.text()
    press(qtbot, dialog, "Open")
    assert len(settle(faces).task.classes) == 12
