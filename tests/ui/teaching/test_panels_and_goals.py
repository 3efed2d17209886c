import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QRect, Qt

from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.ui.plots.plot_view import PlotGridView
from rnca_gui.ui.teaching import guide as words
from rnca_gui.ui.teaching.lessons import Lessons
from tests.ui.painted import pixels_of

LESSON = """
title = "Mine"
workspace = "boundaries"
settings = { size = 24, regulariser = "knn", n_neighbors = 1 }

[[step]]
title = "One"
panels = ["map_knn"]
question = "And?"
answer_panels = ["map_knn", "errors"]
goal = "Get a training error. It is {knn.train}."
goal_test = "knn.train > 0"
goal_settings = { n_neighbors = 9 }
goal_answer = "Done with {n_neighbors}."

[[step]]
title = "The whole workspace"
"""


@pytest.fixture
def guide(window, boundaries, tmp_path):
    boundaries.panels()["euclidean_pairs"].turn_to("euclidean_pairs")
    boundaries.stage.show(["map_svm"])
    (path := tmp_path / "mine.toml").write_text(LESSON, "utf-8")
    guide = window.findChild(Lessons).guide
    guide.open(path)
    return guide


def test_a_step_shows_its_panels_and_leaving_brings_the_view_back(guide, boundaries, press, settle):
    # Until there is a result, a panel shows a hint in place of its page.
    settle(boundaries)
    errors = boundaries.panels()["errors"].page("errors")
    assert (boundaries.stage.keys, errors.isVisible()) == (("map_knn",), False)
    press("Alt+1")
    assert (boundaries.stage.keys, errors.isVisible()) == (("map_knn", "errors"), True)
    press("Alt+Right")
    assert not boundaries.stage.active
    press("Ctrl+L")
    assert boundaries.stage.keys == ("map_svm",)
    assert boundaries.panels()["euclidean_pairs"].key == "euclidean_pairs"


def test_a_step_begins_with_the_whole_plane(qtbot, guide, boundaries, press, settle):
    settle(boundaries)
    qtbot.keyClick(boundaries.maps.views["knn"], Qt.Key.Key_Plus)
    assert boundaries.gestures.zoom is not None
    press("Alt+Right")
    assert boundaries.gestures.zoom is None


def test_leaving_brings_back_no_page_that_the_settings_have_no_result_for(
    window, boundaries, tmp_path, press
):
    boundaries.change(resamples=2)
    boundaries.stage.show(["map_svm", "bias_variance"])
    first = LESSON.replace('title = "One"', 'title = "One"\nsettings = { resamples = 2 }')
    (path := tmp_path / "mine.toml").write_text(first + "settings = { resamples = 0 }", "utf-8")
    window.findChild(Lessons).guide.open(path)
    press("Alt+Right")
    press("Ctrl+L")
    assert (boundaries.spec.resamples, boundaries.stage.keys) == (0, ("map_svm",))


def test_the_slider_reaches_a_goal_without_a_warning(qtbot, window, guide, boundaries, press):
    goal, status = guide.view.goal, guide.panel.status

    def wait_for(state):
        qtbot.waitUntil(lambda: goal.state.text() == state, timeout=60_000)

    assert not goal.isVisible()
    press("Alt+1")
    wait_for("Not yet")
    assert not goal.answer.isVisible()
    boundaries.slider.setFocus()
    press("End")
    wait_for("✓ Reached")
    assert goal.answer.accessibleName() == f"Done with {boundaries.spec.n_neighbors}."
    assert (status.text(), status.property("role")) == (words.TRYING, "small")
    boundaries.change(seed=3)
    wait_for("Other settings: not checked")
    assert (status.text(), status.property("role")) == (words.CHANGED, "note")


def test_the_painting_tools_leave_a_staged_step_unless_it_points_at_them(guide, boundaries, press):
    tools, path = boundaries.toolbar, guide.lesson.path
    assert not tools.isVisible()
    press("F5")
    assert not tools.isVisible()
    press("F5")
    press("F7")
    assert tools.isVisible()
    tools.choose_tool("erase")
    press("F7")
    assert (tools.isVisible(), tools.tool) == (False, "move")
    press("Ctrl+L")
    assert tools.isVisible() and boundaries.stage.active
    path.write_text(LESSON.replace("question =", 'point = ["edits"]\nquestion ='), "utf-8")
    guide.open(path)
    assert tools.isVisible() and boundaries.stage.active


def test_the_ring_goes_round_the_slider_and_its_symbol(boundaries):
    [ring] = boundaries.targets()["lam"]
    inside = ring.area(boundaries).adjusted(1, 1, -1, 0)
    for part in (boundaries.slider_symbol, boundaries.slider):
        assert inside.contains(QRect(part.mapTo(boundaries, QPoint()), part.size()))


def test_a_goal_can_be_shown(qtbot, guide, boundaries, press):
    press("Alt+1")
    qtbot.mouseClick(guide.view.goal.solve, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(guide.view.goal.answer.isVisible, timeout=60_000)
    assert guide.view.goal.answer.accessibleName() == "Done with 9."


def test_the_stage_shows_the_class_means(window, settle):
    faces = window.workspace("faces")
    faces.load(FacesSpec(size=6, train_share=0.3, lams=(1.0,)))
    window.show_workspace("faces")
    faces.stage.show(["class_means"])
    task = settle(faces).task
    grid = faces.filter_panel.grid_view("class_means").grid
    titles = [cell.footing for cell in (*grid.cells, grid.summary)]
    assert titles == ["glasses: yes", "glasses: no", "Their difference"]
    worn = np.array(task.classes)[task.train.y] == "yes"
    expected = task.train.X[worn].mean(axis=0) - task.train.X[~worn].mean(axis=0)
    assert grid.summary.values[0] == pytest.approx(expected, abs=1e-5)


def test_the_stage_shows_training_photos_with_the_labels_that_are_given(window, settle):
    faces = window.workspace("faces")
    faces.load(FacesSpec(size=8, label_noise=0.4, lams=(1.0,)))
    window.show_workspace("faces")
    faces.stage.show(["photos"])
    settle(faces)
    train, cells = faces.snapshot.task.train, faces.filter_panel.grid_view("photos").grid.cells
    photos = train.dataset.pictures[train.rows].reshape(len(train.y), -1) / 127.5 - 1
    assert len(cells) == 12 and any("wrong" in cell.footing for cell in cells)
    for cell in cells:
        index = (photos == cell.values).all(axis=1).argmax()
        name = faces.snapshot.task.classes[train.y[index]]
        assert cell.footing == (f"wrongly “{name}”" if train.flipped[index] else f"glasses: {name}")


def test_a_step_of_planes_has_no_tools_no_other_methods_and_no_gap(
    qtbot, guide, boundaries, settle
):
    guide.lesson.path.write_text("""
        title = "Mine"
        workspace = "boundaries"
        [[step]]
        title = "Planes"
        settings = { task = "table", size = 20, two_weights = true, regulariser = "ridge" }
        panels = ["posterior"]
    """)
    guide.open(guide.lesson.path)
    settle(boundaries)
    assert (boundaries.stage.keys, boundaries.toolbar.isVisible()) == (("posterior",), False)
    assert "k is fixed" not in boundaries.narrator.setting.text()
    planes = boundaries.stage.card("posterior").findChild(PlotGridView)
    # Qt shows a new view at the next turn of its loop.
    qtbot.waitUntil(lambda: planes.isVisible() and planes.height() > 1.3 * planes.views[0].width())
    assert len(planes.views) == 3
    for view in planes.views:
        inked = np.flatnonzero((pixels_of(view)[: view.frame.top()].max(axis=-1) < 128).any(axis=1))
        assert view.heading and len(inked) and view.frame.top() - inked[-1] < 15
    guide.leave()
    assert "k is fixed" in boundaries.narrator.setting.text()
