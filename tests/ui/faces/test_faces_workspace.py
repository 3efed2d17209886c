from functools import partial

import numpy as np
import pytest
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QPushButton,
    QSlider,
)

from rnca_gui.data.source import Source
from rnca_gui.settings.text import parse_number
from rnca_gui.studies.faces.by_components import curves_of
from rnca_gui.studies.faces.panels.tables import error_table
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from rnca_gui.ui.plots.grid_view import image_of
from rnca_gui.ui.shell.opening import recent_sources
from tests.ui.painted import check_painted
from tests.ui.plots import pixel

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture
def faces(window, settle):
    window.workspace("faces").load(FacesSpec(size=16, lam_range="paper"))
    window.show_workspace("faces")
    settle(window.current)
    return window.current


def pick(qtbot, choice, words):
    choice.field.showPopup()
    view = choice.field.view()
    view.setCurrentIndex(view.model().index(choice.field.findText(words), 0))
    qtbot.keyClick(view, Key.Key_Return)


def type_into(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Key.Key_Return)


def test_it_opens_training_on_orl_glasses_with_the_numbers_of_the_command(window, settle):
    window.show_workspace("faces")
    assert window.current.runner.status.busy
    snapshot = settle(window.current)
    assert (snapshot.task.train.dataset.name, snapshot.task.label) == ("ORL", "glasses")
    assert window.current.tables.tables["errors"].table == error_table(
        FacesStudy().compute(FacesSpec())
    )


def test_a_drag_moves_the_pictures_at_once_and_the_exact_fit_follows(faces, qtbot, settle):
    slider, scatter = faces.slider, faces.scatters.columns[2].scatters["test"]
    before = scatter.points
    faces.runner.set_paused(True)
    qtbot.mouseClick(slider, LEFT, pos=QPoint(round(slider.x_of(2.0)), 20))
    assert faces.spec.lam == pytest.approx(2.0, rel=0.05)
    assert not np.array_equal(scatter.points, before)
    assert (scatter.plot.corner, scatter.plot.finished) == ("provisional", False)
    faces.runner.set_paused(False)
    assert settle(faces).rnca.done and scatter.plot.finished


def test_the_slider_the_grid_the_curve_and_the_box_are_one_value(faces, qtbot):
    grid, plot, box = (
        faces.filters,
        faces.curves.chart_view("by_lambda"),
        faces.controls["lam"].field,
    )
    column = [cell.lam for cell in grid.grid.cells].index(3.0)
    qtbot.mouseClick(grid.viewport(), LEFT, pos=grid.column_box(column).center())
    assert (faces.slider.value, box.text()) == (3.0, "3")
    at_27 = pixel(plot.view, plot.chart.scale.position(27.0), 5)
    qtbot.mouseClick(plot.view, LEFT, pos=at_27)
    assert faces.slider.value == 27.0
    qtbot.keyClick(grid, Key.Key_Left)
    assert faces.slider.value == 9.0
    type_into(qtbot, box, "1/3")
    assert faces.slider.value == faces.snapshot.rnca.lam == 1 / 3


def test_keys_walk_the_slider_down_to_nca(faces, qtbot, settle):
    qtbot.keyClick(faces.slider, Key.Key_Right)
    assert 9 < faces.spec.lam < 27
    qtbot.keyClick(faces.slider, Key.Key_PageUp)
    assert faces.spec.lam == 27
    qtbot.keyClick(faces.slider, Key.Key_Home)
    snapshot = settle(faces)
    assert faces.spec.lam == 0
    np.testing.assert_array_equal(snapshot.rnca.projection.test, snapshot.nca.projection.test)


@pytest.mark.parametrize(("text", "words"), [("lots", "not a number"), ("-3", "at least 0")])
def test_a_bad_typed_value_changes_nothing(faces, qtbot, text, words):
    type_into(qtbot, faces.controls["lam"].field, text)
    assert faces.banner.isVisible() and words in faces.banner.message.text()
    assert (faces.spec.lam, faces.controls["lam"].field.text()) == (9.0, "9")


def test_the_user_can_change_the_grid(faces, qtbot, settle):
    faces.side.reveal("lams")
    type_into(qtbot, faces.controls["lams"].field, "10, 0.1, 1")
    assert [fit.lam for fit in settle(faces).grid] == [0.1, 1, 10]
    assert faces.slider.scale.marks == (0.1, 1, 10)


def test_step_play_and_restart(faces, qtbot, settle):
    finished = faces.snapshot
    for step in (0, 1, 2):
        qtbot.mouseClick(faces.transport.step, LEFT)
        qtbot.waitUntil(lambda step=step: faces.snapshot.step == step, timeout=20_000)
    assert faces.transport.status.text() == "Paused · step 2"
    qtbot.mouseClick(faces.transport.restart, LEFT)
    qtbot.waitUntil(lambda: faces.snapshot.step == 0, timeout=20_000)
    qtbot.mouseClick(faces.transport.play, LEFT)
    assert error_table(settle(faces)) == error_table(finished)


def test_any_two_components_can_be_shown(faces, qtbot, settle):
    assert not faces.layouts.axes[1].isVisible()
    qtbot.keyClick(faces.controls["n_components"].field, Key.Key_Up)
    places = settle(faces).rca.projection.train
    pick(qtbot, faces.layouts.choice, "Two components")
    pick(qtbot, faces.layouts.axes[1], "y: 3")
    shown = faces.scatters.columns[0].scatters["train"].points
    np.testing.assert_array_equal(shown, places[:, [0, 2]])


def test_a_second_database_is_tested_under_a_label_that_both_have(faces, qtbot, settle):
    pick(qtbot, faces.data.test, "ScrapShots")
    task = settle(faces).task
    assert (task.label, len(task.train.y), len(task.test.y)) == ("gender", 400, 173)
    assert faces.data.label.field.currentText() == "gender"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"train": Source("no/such/folder")}, "folder"),
        ({"train": Source(label="hat")}, "hat"),
        ({"test": Source("sample:sonar")}, "Sonar"),
    ],
)
def test_bad_data_leaves_the_last_result_and_a_way_back(faces, qtbot, settle, changes, words):
    good = faces.snapshot
    faces.change(**changes)
    assert settle(faces).rnca is good.rnca
    assert words in faces.banner.message.text()
    assert faces.filter_panel.badge.text() == "earlier result"
    qtbot.mouseClick(faces.banner.findChild(QPushButton), LEFT)
    assert settle(faces).final and faces.spec == good.spec and not faces.banner.isVisible()


def test_choosing_lam_moves_the_slider_and_a_key_takes_it_back(faces, qtbot, settle):
    qtbot.mouseClick(faces.choose_lam, LEFT)
    chosen = settle(faces).validation.chosen
    assert faces.slider.value == faces.snapshot.rnca.lam == chosen
    assert faces.curves.key == "validation"
    faces.curves.turn_to("by_lambda")
    assert "Validation (Brier)" in [
        entry.name for entry in faces.curves.chart_view("by_lambda").legend.entries
    ]
    qtbot.keyClick(faces.slider, Key.Key_Left)
    assert faces.spec.lam < chosen and not faces.choose_lam.isChecked()


def test_a_pinned_result_stays_while_lam_moves(faces, qtbot, settle):
    pinned = faces.scatters.columns[2].scatters["test"].points
    qtbot.mouseClick(faces.pin, LEFT)
    qtbot.keyClick(faces.slider, Key.Key_PageUp)
    settle(faces)
    np.testing.assert_array_equal(faces.scatters.columns[3].scatters["test"].points, pinned)
    assert faces.tables.tables["errors"].table.rows[3][0].text == "Pin 1: λ = 9"


def test_a_second_click_at_the_same_place_pins_again(faces, qtbot, settle):
    place = faces.pin.mapTo(faces, faces.pin.rect().center())
    for _ in range(2):
        qtbot.mouseClick(faces.childAt(place), LEFT)
        qtbot.keyClick(faces.slider, Key.Key_PageUp)
        settle(faces)
    assert len(faces.spec.pins) == 2


def test_the_costly_views_run_on_request(faces, qtbot, settle):
    pick(qtbot, faces.data.train, "Heart")
    faces.curves.turn_to("by_components")
    faces.tables.turn_to("repeats")
    assert not curves_of(settle(faces))
    qtbot.mouseClick(faces.curves.requests["by_components"].button, LEFT)
    faces.change(repeats=2)
    curves = curves_of(settle(faces))
    assert [curve.components.tolist() for curve in curves] == [[1, 2, 4, 8]] * 3
    assert len(faces.curves.chart_view("by_components").legend.entries) == 4
    assert "Seeds: 2" in faces.tables.tables["repeats"].table.caption


@pytest.mark.parametrize(
    "changes",
    [
        {"n_components": 1},
        {"n_components": 20, "train": Source("sample:heart_statlog")},
        {"train": Source(label="subject")},
        {"lam": 1e6},
        {"lams": (5000.0,), "start": "path"},
        {"train_share": 0.05, "n_neighbors": 99, "label_noise": 0.5},
        {"prior": "laplacian", "kernel_rnca": True, "rca_solver": "givens"},
    ],
    ids=str,
)
def test_every_view_draws_awkward_results(qtbot, faces, settle, changes):
    faces.change(**changes)
    assert settle(faces).final, faces.banner.message.text()
    for key, panel in faces.panels().items():
        panel.turn_to(key)
        if key in faces.stage.offered():
            qtbot.waitUntil(partial(check_painted, panel.page(key)))


def drop_and_accept(qtbot, window, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    rest = (Qt.DropAction.CopyAction, mime, LEFT, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(9, 9), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(9, 9), *rest))
    qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None)
    accept = QApplication.activeModalWidget().open_button
    qtbot.waitUntil(accept.isEnabled, timeout=20_000)
    qtbot.mouseClick(accept, LEFT)


def test_a_dropped_table_is_imported_and_read_anew(faces, window, qtbot, settle, tmp_path):
    path = tmp_path / "mine.csv"
    for classes in (("<b>x", "age<30"), ("edited", "since")):
        rows = [f"{i % 7},{i % 2 + i / 100},{classes[i % 2]}" for i in range(40)]
        path.write_text("\n".join(["a,b,class", *rows]))
        drop_and_accept(qtbot, window, path)
        assert settle(faces).task.classes == classes
        assert tuple(entry.name for entry in faces.scatters.legend.entries) == classes
    assert [source.path for source in recent_sources()] == [str(path)]


def test_filters_are_upright_and_symmetric_about_zero():
    image = image_of(np.array([2.0, 0, 0, -1, 0, 0]), (2, 3))
    shades = [image.pixelColor(x, y).red() for x, y in ((0, 0), (1, 0), (0, 1))]
    assert shades == [255, 128, 64]


def test_every_control_has_a_name_and_a_tooltip(faces):
    for section in faces.side.sections.values():
        section.more.click()
    kinds = (QAbstractButton, QComboBox, QAbstractSpinBox, QSlider)
    controls = [each for each in faces.findChildren(kinds) if each.isVisible()]
    assert len(controls) > 25
    assert [each for each in controls if not (each.accessibleName() and each.toolTip())] == []


def test_closing_during_training_ends_the_thread(faces, window):
    faces.change(repeats=100)
    window.close_guards.clear()
    window.close()
    assert not faces.runner._thread.is_alive()


def test_moving_lam_while_paused_takes_no_step(faces, qtbot):
    qtbot.mouseClick(faces.transport.step, LEFT)
    qtbot.waitUntil(lambda: faces.snapshot.step == 0, timeout=20_000)
    for _ in range(3):
        qtbot.keyClick(faces.slider, Key.Key_PageUp)
        preview = faces.snapshot
        qtbot.waitUntil(lambda preview=preview: faces.snapshot is not preview, timeout=20_000)
    assert faces.snapshot.step == 0


def test_another_prior_gets_a_lam_on_its_own_scale(faces, qtbot, settle):
    faces.side.reveal("prior")
    pick(qtbot, faces.controls["prior"], "Laplacian")
    snapshot = settle(faces)
    assert faces.choose_lam.isChecked() and not snapshot.rnca.collapsed
    assert parse_number(faces.controls["lam"].field.text()) == snapshot.rnca.lam


def test_empty_panels_say_what_to_do(window, settle):
    window.workspace("faces").load(FacesSpec(train=Source("no/such/folder")))
    window.show_workspace("faces")
    settle(faces := window.current)
    assert faces.scatter_panel.hint.isVisible() and "Choose data" in faces.scatter_panel.hint.text()
    faces.set_spec(FacesSpec(size=8))
    settle(faces)
    assert faces.scatters.isVisible()


def test_the_curve_has_a_mean_over_splits_until_its_box_is_cleared(
    mean_curve, faces, qtbot, settle
):
    def titles():
        settle(faces)
        return [line.title for line in faces.curves.chart_view("by_lambda").chart.series]

    assert titles() == ["Training", "Test, this split", "Test, mean of 20 splits"]
    qtbot.keyClick(faces.controls["mean_curve"].field, Key.Key_Space)
    assert titles() == ["Training", "Test"]


def test_data_with_its_own_test_set_is_never_offered_a_share_to_test_on(faces, settle, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
    np.savez(tmp_path / "a.npz", X_train=X[:30], y_train=y[:30], X_test=X[30:], y_test=y[30:])
    faces.side.reveal("test_share")
    assert faces.controls["test_share"].isVisible()
    for changes in ({"train": Source(str(tmp_path / "a.npz"), own_split=True)}, {"lam": 1.0}):
        faces.change(**changes)
        assert len(settle(faces).task.test.y) == 10
        assert not faces.controls["test_share"].isVisible()
