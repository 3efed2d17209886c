from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPoint, QRect, Qt
from PyQt6.QtWidgets import QApplication

from rnca_gui.learners import registry
from rnca_gui.render.plot import ImageLayer, RegionLayer
from rnca_gui.studies.boundaries import curves
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.examples import EXAMPLES
from rnca_gui.studies.faces.inspection.planes import plane_of
from rnca_gui.studies.faces.inspection.samples import Sample
from rnca_gui.studies.faces.panels.compared import shown_fit
from rnca_gui.studies.faces.snapshot import Projection
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.ui.shell.staging import Staging
from rnca_gui.ui.teaching import presentation
from rnca_gui.ui.widgets.marks import LessonMarks
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.signals import Watcher
from tests.ui.plots import layers, picture_box

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture
def faces(qtbot, window, settle):
    workspace = window.workspace("faces")
    workspace.load(workspace.spec.replace(size=8, lams=(1.0, 9.0), lam=1.0))
    window.show_workspace("faces")
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    settle(workspace)
    return workspace


@pytest.fixture
def boundaries(window, settle, monkeypatch):
    monkeypatch.setattr(curves, "LOWEST_LAM", 1e-2)
    workspace = window.workspace("boundaries")
    workspace.load(BoundariesSpec(size=20))
    window.show_workspace("boundaries")
    settle(workspace)
    return workspace


def on_screen(workspace):
    for _ in range(4):
        QApplication.processEvents()
    return {panel.key for panel in workspace.findChildren(Panel) if panel.isVisible()}


def press(qtbot, key):
    qtbot.keyClick(QApplication.focusWidget(), key)


def double_click(qtbot, widget):
    qtbot.mouseDClick(widget, LEFT)
    qtbot.mouseRelease(widget, LEFT)


def test_a_button_a_double_click_or_a_key_fills_the_window_and_escape_comes_back(qtbot, faces):
    before, sizes = on_screen(faces), faces.results_column.sizes()
    qtbot.mouseClick(faces.curves.filler, LEFT)
    assert on_screen(faces) == {"by_lambda"}
    assert faces.stage.card("by_lambda").width() > 0.95 * faces.width()
    assert faces.slider.isVisible()
    press(qtbot, Key.Key_Escape)
    assert (on_screen(faces), faces.results_column.sizes()) == (before, sizes)
    double_click(qtbot, faces.filter_panel.title)
    assert on_screen(faces) == {"filters"}
    double_click(qtbot, faces.stage.card("filters").title)
    faces.pin.setFocus()
    press(qtbot, Key.Key_F11)
    assert on_screen(faces) == {"scatters"} and faces.pin.hasFocus()
    press(qtbot, Key.Key_F11)
    assert on_screen(faces) == before and faces.side.isVisible()
    assert faces.history.count() == 0


def test_one_click_stages_a_filter_a_scatter_and_a_curve_that_follow_lambda(
    qtbot, window, faces, settle
):
    small = picture_box(faces.filters).height()
    qtbot.mouseClick(window.findChild(Staging).button, LEFT)
    assert on_screen(faces) == {"filter", "test_scatter", "by_lambda"}
    assert picture_box(faces.single_filter).height() > 3 * small
    box = picture_box(faces.single_filter)
    picture = faces.single_filter.grab(box).toImage()
    faces.change(lam=9.0)
    snapshot = settle(faces)
    assert faces.single_filter.grab(box).toImage() != picture
    scatter = faces.scatters.single.scatters["test"]
    np.testing.assert_array_equal(scatter.points, snapshot.rnca.projection.test)
    assert faces.curves.chart_view("by_lambda").chart.lam == 9
    # The hidden grid holds no points until it is back.
    assert not len(faces.scatters.columns[0].scatters["test"].points)
    faces.inspector.inspect(Sample(snapshot.task, "test", 0))
    on_screen(faces)
    assert faces.inspector.sample_page.x() >= scatter.mapTo(faces, scatter.rect().topRight()).x()
    press(qtbot, Key.Key_Escape)
    assert faces.stage.active
    press(qtbot, Key.Key_F7)
    assert len(faces.scatters.columns[0].scatters["test"].points)


def test_the_menu_stages_two_pages_of_one_panel(qtbot, window, faces):
    menu = window.findChild(Staging).menu
    menu.popup(QPoint())
    firsts = ["Filters", "Samples", "Balanced errors", "Error by λ"]
    assert [each.text() for each in menu.actions() if each.text() in firsts] == firsts
    for words in ("Error by λ", "Objective by step", "Error by components"):
        action = next(each for each in menu.actions() if each.text() == words)
        qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    menu.close()
    assert on_screen(faces) == {"by_lambda", "steps", "by_components"}
    for key in ("by_lambda", "steps"):
        assert (
            faces.curves.chart_view(key).isVisible() and faces.curves.chart_view(key).chart.series
        )
    assert faces.curves.requests["by_components"].button.isVisible()
    qtbot.mouseClick(faces.stage.card("steps").filler, LEFT)
    faces.stage.back()
    assert faces.stage.keys == ("by_lambda", "steps", "by_components")


def choose_example(qtbot, window, name, key):
    menu, title = window.menus["Examples"], f"{name.title()}: {EXAMPLES[name][key].title}"
    action = next(each for each in menu.actions() if each.text() == title)
    menu.popup(QPoint())
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


def test_the_panels_of_f7_follow_undo_and_redo(qtbot, window, boundaries):
    choose_example(qtbot, window, "boundaries", "variance")
    qtbot.keyClick(window, Key.Key_F7)
    assert on_screen(boundaries) == {"resamples", "bias_variance"}
    qtbot.keyClick(window, Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert on_screen(boundaries) == {"map_rknn", "by_lambda"}
    qtbot.keyClick(window, Key.Key_Y, Qt.KeyboardModifier.ControlModifier)
    assert on_screen(boundaries) == {"resamples", "bias_variance"}


@pytest.mark.parametrize(
    ("staged", "left"),
    [
        (["resamples", "bias_variance"], {"map_rknn", "by_lambda"}),
        (["learning_curve", "errors"], {"errors"}),
    ],
)
def test_an_example_clears_the_stage_of_what_it_does_not_compute(
    qtbot, window, boundaries, staged, left
):
    boundaries.stage.show(staged)
    choose_example(qtbot, window, "boundaries", "opening")
    assert on_screen(boundaries) == left


def test_a_staged_button_stays_and_its_result_leaves_when_it_is_undone(qtbot, faces):
    faces.stage.show(["errors", "by_step"])
    qtbot.keyClick(faces.slider, Key.Key_End)
    assert on_screen(faces) == {"errors", "by_step"}
    qtbot.mouseClick(faces.curves.requests["by_step"].button, LEFT)
    qtbot.mouseClick(faces.stage.card("errors").filler, LEFT)
    qtbot.keyClick(faces, Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClick(faces, Key.Key_Escape)
    assert faces.stage.keys == ("errors",)


@pytest.mark.parametrize("name", ["faces", "boundaries"])
def test_every_page_can_be_staged_and_marks_follow_it(request, qtbot, name):
    workspace = request.getfixturevalue(name)
    before, marks = on_screen(workspace), LessonMarks(workspace)
    for key in workspace.stage.offered():
        marks.show(workspace, [], workspace.targets()[key][:1])
        workspace.stage.show([key])
        assert on_screen(workspace) == {key} and workspace.stage.homes()[key].page(key).isVisible()
        card = workspace.stage.card(key)
        box = QRect(card.mapTo(workspace, QPoint()), card.size())
        qtbot.waitUntil(lambda box=box: marks.shown[0].geometry() == box)
    marks.clear()
    workspace.reset_views()
    assert on_screen(workspace) == before


def test_settings_in_adjacent_rows_share_a_ring_that_comes_to_rest(faces):
    marks, targets = LessonMarks(faces), faces.targets()
    marks.show(faces, [*targets["label_noise"], *targets["seed"]], [])
    for _ in range(5):
        on_screen(faces)
    [ring] = [mark for mark in marks.shown if mark.isVisible()]
    assert all(ring.geometry().contains(mark.target.area(faces)) for mark in marks.shown)
    painted = []
    Watcher(ring, lambda: painted.append(ring), QEvent.Type.Paint)
    on_screen(faces)
    assert not painted


def test_a_table_grows_on_the_stage_and_shrinks_again(qtbot, faces):
    table = faces.tables.tables["errors"]
    usual = table.horizontalHeader().height()
    faces.stage.show(["errors"])
    on_screen(faces)
    assert table.horizontalHeader().height() > 1.5 * usual
    assert table.verticalScrollBar().maximum() == table.horizontalScrollBar().maximum() == 0
    faces.stage.clear()
    on_screen(faces)
    assert table.horizontalHeader().height() == usual


@pytest.mark.parametrize(("second", "ridged"), [(0.005, True), (0.02, True), (0.06, False)])
def test_ridges_are_drawn_and_named_or_absent(faces, second, ridged):
    snapshot = faces.snapshot
    rng, filters = np.random.default_rng(0), np.diag([1, second])
    train, test = (rng.normal(size=(200, 2)) @ filters for _ in range(2))
    fit = replace(snapshot.rnca, projection=Projection(filters, train, test))
    column = faces.scatters.columns[0]
    column.draw(
        replace(shown_fit(snapshot, fit), plane=plane_of(snapshot, fit)), faces.view(), True
    )
    scatter = column.scatters["test"]
    assert ("density" in scatter.plot.note) == bool(layers(scatter, RegionLayer)) == ridged


def test_a_cover_over_the_test_results_covers_them_on_the_stage(faces):
    faces.stage.show(faces.stage.usual)
    on_screen(faces)
    areas = [target.area(faces) for target in faces.targets()["test_results"]]
    assert sum(not area.isEmpty() for area in areas) == 3


def test_a_staged_map_waits_for_its_method(boundaries, settle):
    boundaries.stage.show(["map_rnca", "errors"])
    assert on_screen(boundaries) == {"errors"}
    boundaries.change(also=("rnca",))
    settle(boundaries)
    assert on_screen(boundaries) == {"map_rnca", "errors"}
    assert layers(boundaries.maps.views["rnca"], RegionLayer | ImageLayer)[0].tint
    boundaries.history.undo()
    assert on_screen(boundaries) == {"errors"}


def test_one_click_stages_the_map_of_the_sliders_method(qtbot, window, boundaries):
    boundaries.change(regulariser="svm")
    qtbot.mouseClick(window.findChild(Staging).button, LEFT)
    assert on_screen(boundaries) == {"map_svm", "by_lambda"}


def test_presenting_keeps_a_filters_size_and_escape_leaves_the_stage_first(qtbot, window, faces):
    on_screen(faces)
    before = picture_box(faces.filters).height()
    press(qtbot, Key.Key_F5)
    window.showNormal()
    window.resize(presentation.ROOM)
    on_screen(faces)
    assert picture_box(faces.filters).height() >= before
    faces.stage.show(["filter"])
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    press(qtbot, Key.Key_Escape)
    assert not faces.stage.active and window.menu_bar.isHidden()
    press(qtbot, Key.Key_Escape)
    assert not window.menu_bar.isHidden()


def test_a_method_can_be_added_while_the_stage_hides_the_errors(window, settle):
    faces = window.workspace("faces")
    faces.load(FacesSpec(size=8, lams=(9.0,), show=()))
    window.show_workspace("faces")
    settle(faces)
    assert [column.heading.isVisible() for column in faces.scatters.columns] == [True]
    faces.stage.show(["filter"])
    registry.allow(added := ("sklearn.naive_bayes:GaussianNB",))
    faces.change(method=added)
    settle(faces)
    faces.stage.clear()
    faces.redraw()
    assert faces.tables.tables["errors"].table.rows[-1][0].text == "GaussianNB"


def test_a_page_that_comes_back_to_the_stage_has_its_present_title(boundaries):
    boundaries.change(regulariser="knn")
    boundaries.stage.show(["by_lambda"])
    panel = boundaries.panels()["by_lambda"]
    assert panel.cards["by_lambda"].title.text() == "Error by k"
    boundaries.stage.clear()
    boundaries.change(regulariser="rknn")
    boundaries.stage.show(["by_lambda"])
    assert panel.cards["by_lambda"].title.text() == "Error by λ"


def test_the_focus_leaves_a_page_that_the_settings_drop(qtbot, window, faces, boundaries):
    faces.stage.show(["by_lambda"])
    boundaries.change(also=("ridge",))
    boundaries.stage.show(["map_ridge"])
    boundaries.stage.card("map_ridge").filler.setFocus()
    boundaries.change(also=())
    focused = QApplication.focusWidget()
    faces.stage.clear()
    assert QApplication.focusWidget() is focused and focused.isVisible()
