import shutil
import threading

import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtWidgets import QPushButton

from rnca_gui.data.photos import align_face
from rnca_gui.data.source import Source
from rnca_gui.paths import SAMPLE_DATA
from rnca_gui.studies.preview import PreviewSpec
from rnca_gui.ui.importing.dialog import ImportDialog
from tests.leaky_tables import in_groups, noise, write_table

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def opened(qtbot):
    dialogs = []

    def start(path, role="train", **options):
        dialogs.append(ImportDialog(PreviewSpec(Source(str(path)), **options), None, role))
        dialogs[-1].show()
        return dialogs[-1]

    yield start
    for dialog in dialogs:
        dialog.reject()
        dialog.runner.close()


@pytest.fixture
def ready(qtbot):
    return lambda dialog: qtbot.waitUntil(dialog.open_button.isEnabled, timeout=30_000)


@pytest.fixture
def photos(tmp_path):
    for subject in ("s1", "s2"):
        shutil.copytree(SAMPLE_DATA / "orl" / subject, tmp_path / subject)
    lines = (SAMPLE_DATA / "orl" / "labels.csv").read_text().splitlines()[:21]
    text = "\n".join(lines).replace(",yes,", ",Y,").replace(",no,", ",N,")
    (tmp_path / "labels.csv").write_text(text)
    (tmp_path / "s2" / "3.png").write_text("damaged")
    return tmp_path


def test_enter_opens_the_data_once_it_is_read_but_in_the_photo_marks_an_eye(
    qtbot, opened, ready, photos
):
    dialog = opened(photos)
    qtbot.waitUntil(dialog.preview.editor.isVisible, timeout=30_000)
    assert dialog.focusWidget() is dialog.open_button
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Left, Qt.Key.Key_Return, *[Qt.Key.Key_Right] * 3):
        qtbot.keyClick(dialog.preview.editor, key, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(dialog.preview.editor, Qt.Key.Key_Return)
    assert dialog.isVisible()
    assert [name for name, _ in dialog.spec.source.corrected_eyes] == ["s1/1.png"]


def test_two_clicks_correct_a_face(qtbot, opened, ready, photos):
    dialog = opened(photos)
    preview = dialog.preview
    qtbot.waitUntil(preview.editor.isVisible, timeout=30_000)
    assert preview.skipped.toPlainText().startswith("s2/3.png")
    qtbot.keyClick(preview.thumbnails, Qt.Key.Key_Right)
    qtbot.waitUntil(lambda: preview.eyes.caption.text() == "s1/2.png")
    before = dialog.snapshot.dataset
    for point in (QPointF(70, 60), QPointF(20, 50)):
        qtbot.mouseClick(preview.editor, LEFT, pos=preview.editor.on_screen(point).toPoint())
    ready(dialog)
    after = dialog.snapshot.dataset
    assert after.eyes[1] == pytest.approx([20, 50, 70, 60], abs=1)
    assert (after.values != before.values).any(axis=1).nonzero()[0].tolist() == [1]
    qtbot.mouseClick(preview.undo, LEFT)
    ready(dialog)
    assert dialog.snapshot.dataset.checksum == before.checksum


def test_a_test_set_warns_of_overlap_and_its_classes_can_be_matched(qtbot, opened, ready, photos):
    dialog = opened(photos, "test", training=Source())
    ready(dialog)
    assert "no match" in dialog.notes.text()
    qtbot.keyClicks(dialog.preview.matcher.choices["Y"].field, "y")
    qtbot.keyClicks(dialog.preview.matcher.choices["N"].field, "n")
    assert "no match" not in dialog.notes.text()
    qtbot.waitUntil(lambda: any("19 test images" in f.text for f in dialog.findings.findings))
    with qtbot.waitSignal(dialog.accepted):
        qtbot.mouseClick(dialog.open_button, LEFT)
    assert dialog.spec.class_map == (("Y", "yes"), ("N", "no"))


def test_an_error_is_mended_in_place(qtbot, opened, ready, tmp_path):
    (tmp_path / "t.csv").write_text("id,a,b,class\n1,1.5,4,<b>x\n2,oops,5,y\n3,2.5,7,y\n")
    dialog = opened(tmp_path / "t.csv", "table")
    qtbot.waitUntil(dialog.banner.isVisible, timeout=30_000)
    assert "'oops'" in dialog.banner.message.text() and not dialog.open_button.isEnabled()
    dialog.options.features.setCurrentRow(1)
    qtbot.keyClick(dialog.options.features, Qt.Key.Key_Space)
    ready(dialog)
    assert dialog.spec.source.ignore == ("id", "a") and not dialog.banner.isVisible()
    assert [cell.text for cell in dialog.preview.rows.table.rows[0][:2]] == ["<b>x", "4"]
    qtbot.keyClicks(dialog.options.controls["label"].field, "b")
    ready(dialog)
    assert dialog.snapshot.dataset.feature_names == ("class=y",)


def test_the_first_rows_round_fractions_but_not_large_numbers(opened, ready, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,class\n0.1316053569,12345678,x\n0.5,4,y\n1.5,4,y\n")
    dialog = opened(tmp_path / "t.csv", "table")
    ready(dialog)
    assert [cell.text for cell in dialog.preview.rows.table.rows[0]] == [
        "x",
        "0.131605",
        "12345678",
    ]


def test_reading_can_be_stopped_and_taken_up(qtbot, opened, ready, photos, monkeypatch):
    gate = threading.Event()
    monkeypatch.setattr(
        "rnca_gui.data.photos.align_face", lambda *a: gate.wait(20) and align_face(*a)
    )
    dialog = opened(photos)
    qtbot.waitUntil(lambda: dialog.activity.text() == "Reading images: 0 of 20", timeout=30_000)
    qtbot.mouseClick(dialog.stop, LEFT)
    gate.set()
    assert dialog.banner.isVisible() and not dialog.open_button.isEnabled()
    qtbot.mouseClick(dialog.banner.findChild(QPushButton), LEFT)
    ready(dialog)
    assert len(dialog.snapshot.dataset) == 19


def press(qtbot, parent, title):
    (found,) = (b for b in parent.findChildren(QPushButton) if b.text() == title and b.isVisible())
    qtbot.mouseClick(found, LEFT)


def test_a_finding_is_shown_until_its_button_mends_it(qtbot, opened, ready, tmp_path):
    columns = noise(120)
    columns["<b>twice"] = columns["label"]
    dialog = opened(write_table(tmp_path / "a.csv", columns))
    qtbot.waitUntil(dialog.findings.isVisible, timeout=30_000)
    assert "from '<b>twice' alone" in dialog.findings.findings[0].text
    press(qtbot, dialog.findings, "Leave it out")
    qtbot.waitUntil(dialog.findings.isHidden)
    assert dialog.snapshot.dataset.feature_names == ("a", "b", "c", "d")


def test_data_with_its_own_split_is_tested_on_it_unless_unticked(qtbot, opened, ready, tmp_path):
    path = write_table(tmp_path / "a.csv", noise(60) | {"part": ["train", "train", "test"] * 20})
    dialog = opened(path)
    ready(dialog)
    assert dialog.options.controls["own_split"].field.isChecked()
    assert "20 for testing" in dialog.summary.text()
    qtbot.keyClick(dialog.options.controls["own_split"].field, Qt.Key.Key_Space)
    qtbot.waitUntil(dialog.findings.isVisible)
    assert dialog.spec.source.own_split is False and dialog.snapshot.dataset.tested is None


def test_near_copies_are_grouped_unless_unticked(qtbot, opened, tmp_path):
    dialog = opened(write_table(tmp_path / "a.csv", in_groups(60, 3, spread=0.01)))
    box = dialog.options.controls["group_copies"].field
    qtbot.waitUntil(box.isChecked, timeout=30_000)
    assert box.isVisible() and dialog.findings.isHidden()
    qtbot.keyClick(box, Qt.Key.Key_Space)
    qtbot.waitUntil(dialog.findings.isVisible)
    assert dialog.spec.source.group_copies is False and box.isVisible() and not box.isChecked()


def test_a_correction_is_listed_and_can_be_unticked(qtbot, opened, ready, tmp_path):
    labels = ["male"] * 8 + ["Male"] * 2 + ["female"] * 10
    dialog = opened(write_table(tmp_path / "a.csv", noise(20) | {"label": labels}))
    ready(dialog)
    boxes = dialog.options.corrections
    assert [key for key, box in boxes.items() if box.isVisible()] == ["spellings"]
    qtbot.keyClick(boxes["spellings"], Qt.Key.Key_Space)
    ready(dialog)
    assert len(dialog.snapshot.dataset.labels["label"].classes) == 3
    assert boxes["spellings"].isVisible() and not boxes["spellings"].isChecked()


def test_ticking_a_counter_makes_it_a_feature_and_warns(qtbot, opened, ready, tmp_path):
    dialog = opened(write_table(tmp_path / "a.csv", {"n": range(60), "id": range(60)} | noise(60)))
    ready(dialog)
    dialog.options.features.setCurrentRow(0)
    qtbot.keyClick(dialog.options.features, Qt.Key.Key_Space)
    qtbot.waitUntil(dialog.findings.isVisible)
    assert dialog.snapshot.dataset.feature_names == ("n", "a", "b", "c", "d")


def test_a_test_set_shows_the_label_in_use(opened, ready):
    dialog = opened(SAMPLE_DATA / "orl", "test", training=Source(label="gender"))
    ready(dialog)
    assert dialog.options.controls["label"].field.currentText() == "gender (auto)"
    assert set(dialog.preview.matcher.choices) == {"female", "male"}
