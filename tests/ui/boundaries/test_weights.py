"""Ridge, lasso and the plane of two weights, through clicks and keys."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPoint

from rnca_gui.render.plot import Plot2D
from rnca_gui.studies.boundaries import curves, weights
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from tests.ui.boundaries.test_workspace import LEFT, Key, choose


@pytest.fixture
def workspace(window, settle, monkeypatch):
    monkeypatch.setattr(curves, "LOWEST_LAM", 1e-2)
    monkeypatch.setattr(weights, "POINTS_PER_MARK", 1)
    made = window.workspace("boundaries")
    made.load(BoundariesSpec("moons", size=30, degree=2))
    window.show_workspace("boundaries")
    settle(made)
    return made


def tick(qtbot, box):
    qtbot.mouseClick(box, LEFT, pos=QPoint(8, box.height() // 2))


def test_one_slider_moves_ridge_and_lasso_side_by_side(qtbot, window, workspace, settle):
    assert "weights_ridge" not in workspace.stage.offered()
    choose(qtbot, workspace.controls["regulariser"], "Ridge's λ")
    tick(qtbot, workspace.controls["also"].boxes["lasso"])
    workspace.stage.show(workspace.stage.usual)
    settle(workspace)
    qtbot.keyClick(workspace.slider, Key.Key_End)
    settle(workspace)
    cards = [workspace.stage.card(key) for key in ("weights_ridge", "weights_lasso")]
    assert [(card.title.text(), card.caption.text()) for card in cards] == [
        ("Ridge: Gaussian prior (L2)", "0 of 5 weights are 0"),
        ("Lasso: Laplacian prior (L1)", "5 of 5 weights are 0"),
    ]


def test_the_big_sliders_lambda_is_not_among_the_settings_too(qtbot, workspace):
    tick(qtbot, workspace.controls["also"].boxes["lasso"])
    assert workspace.controls["logistic_lam"].isVisible()
    choose(qtbot, workspace.controls["regulariser"], "Ridge's λ")
    assert not workspace.controls["logistic_lam"].isVisible()


def test_dragging_the_point_moves_the_boundary_until_it_is_let_go(qtbot, workspace, settle):
    tick(qtbot, workspace.controls["two_weights"].focusProxy())
    solved = settle(workspace).fits["lasso"]
    view = workspace.maps.plane.view("weight_plane", Plot2D).views[0]
    start, end = (
        QPoint(*view.to_pixels(np.array(at)).round().astype(int)) for at in ([1, 1], [1, 0])
    )
    qtbot.mousePress(view, LEFT, pos=start)
    qtbot.mouseMove(view, end)
    qtbot.mouseRelease(view, LEFT, pos=end)
    (line,) = settle(workspace).fits["lasso"].regions.lines
    assert workspace.spec.weight_point == pytest.approx((1, 0), abs=0.1)
    assert np.ptp(line[:, 0]) < 0.01 and view.plot.handle.y == 0
    assert workspace.maps.footers["lasso"].text() == "your weights"
    qtbot.keyClick(view, Key.Key_Up)
    assert settle(workspace).fits["lasso"].classifier.weights[0, 1] > 0
    qtbot.keyClick(view, Key.Key_Home)
    assert settle(workspace).fits["lasso"].test_error == solved.test_error
    qtbot.mouseClick(view, LEFT, pos=start)
    qtbot.keyClick(workspace.slider, Key.Key_Right)
    assert workspace.spec.weight_point is None


@pytest.mark.parametrize("staged", [(), ("weight_plane",)])
def test_the_plane_of_another_task_is_never_shown(qtbot, workspace, settle, staged):
    tick(qtbot, workspace.controls["two_weights"].focusProxy())
    workspace.stage.show(staged)
    settle(workspace)
    view = workspace.maps.plane.view("weight_plane", Plot2D)

    def shown_before_the_next_plane(**changes):
        early = replace(workspace.snapshot, spec=workspace.spec.replace(**changes), finished=())
        workspace.draw(early)
        return bool(view.views[0].plot.layers)

    assert shown_before_the_next_plane(seed=1)
    assert not shown_before_the_next_plane(task="circles")


def test_narrow_maps_have_their_whole_footers(qtbot, workspace, settle):
    for key in ("ridge", "lasso"):
        tick(qtbot, workspace.controls["also"].boxes[key])
    workspace.details.setChecked(True)
    settle(workspace)
    footers = [workspace.maps.footers[key] for key in workspace.spec.methods]
    assert any(each.fontMetrics().size(0, each.text()).width() > each.width() for each in footers)
    assert [each.visible_text() for each in footers] == [each.text() for each in footers]
