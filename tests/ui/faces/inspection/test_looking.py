import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication
from sklearn.neighbors import KNeighborsClassifier

from rnca_gui.data import new_samples
from rnca_gui.data.source import Source
from rnca_gui.paths import SAMPLE_DATA
from rnca_gui.studies.faces.inspection.samples import Sample
from rnca_gui.studies.faces.panels.filters import filter_columns
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.ui.shell.opening import Opening
from tests.ui.plots import pixel

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


def legend(user):
    return [entry.name for entry in user.faces.scatters.legend.entries]


def test_the_launch_does_not_import_the_inspector():
    code = (
        "import sys, rnca_gui.ui.shell.features, rnca_gui.ui.faces.workspace;"
        "print([m for m in sys.modules if m.endswith('faces.inspector') or m == 'scipy'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_hover_names_the_sample_and_a_click_explains_it(user, qtbot):
    snapshot = user.open()
    plot, card = user.plot(1, "test"), user.faces.tools.card
    position, pixel = user.outlier(plot)
    sample = Sample(snapshot.task, "test", position)
    user.hover(plot, pixel)
    assert card.isVisible()
    assert card.card.lines[:2] == (sample.name, f"glasses: {snapshot.task.classes[sample.code]}")
    assert [each.pointed for each in user.plots] == [None, position] * 3
    user.click(plot, pixel)
    user.hover(plot, (2, 2))
    assert not card.isVisible()
    user.wait()
    page = user.inspector.sample_page
    for column, fit in enumerate(snapshot.compared):
        apart = np.linalg.norm(fit.projection.train - fit.projection.test[position], axis=1)
        nearest = Sample(snapshot.task, "train", int(apart.argmin()))
        cards = page.methods[column].neighbours
        assert cards.card(0).words.startswith(nearest.name)
        assert user.plot(column, "train").inspected.samples[0] == nearest
    user.click_cell(cards, 0)
    assert page.title.text() == nearest.name


def test_colours_and_legend_follow_the_choice(user):
    snapshot = user.open()
    scatter, test = user.plot(1, "test"), snapshot.task.test
    assert legend(user) == ["no", "yes"]
    user.colour_by("gender")
    genders = [test.dataset.labels["gender"].text(row) for row in test.rows]
    assert [legend(user)[kind] for kind in scatter.samples.kinds] == genders
    user.colour_by("right and wrong")
    assert legend(user) == ["right", "wrong"]
    assert len({scatter.samples.markers[kind].shape for kind in scatter.samples.kinds}) == 2
    predicted = user.change(n_neighbors=9).nca.scores.test.predicted
    assert not np.array_equal(predicted, snapshot.nca.scores.test.predicted)
    assert np.array_equal(scatter.samples.kinds, predicted != test.y)
    user.colour_by("subject")
    user.change(train=Source("sample:sonar"))
    assert legend(user) == list(user.faces.snapshot.task.classes)


def test_zooming_in_makes_room_for_more_of_the_faces(user, qtbot):
    user.open()
    plot = user.plot(1, "test")
    user.faces.tools.portraits.trigger()

    def share_shown():
        user.wait()
        pixels = plot.to_pixels(plot.points)
        return len(plot.portraits.boxes) / ((pixels > 0) & (pixels < plot.room)).all(1).sum()

    def points_at_a_portrait():
        user.wait()
        first = next(iter(plot.portraits.boxes))
        user.hover(plot, plot.to_pixels(plot.points[first]) + 9)
        assert plot.pointed == first

    # The layout may still move while the last views are built.
    qtbot.waitUntil(points_at_a_portrait)
    before = share_shown()
    plot.camera.zoom(5)
    assert share_shown() > 2 * before > 0


def test_regions_follow_k_and_go_when_the_scatter_hides_components(user):
    user.open()
    user.faces.tools.regions.trigger()
    plot = user.plot(1, "test")
    for k in (1, 15):
        snapshot = user.change(n_neighbors=k)
        classes = plot.shading.layers[0].kinds[::-1]
        cells = np.argwhere(np.ones_like(classes))[::97]
        pixels = (cells[:, ::-1] + 0.5) / classes.shape[::-1] * plot.room
        oracle = KNeighborsClassifier(k).fit(snapshot.nca.projection.train, snapshot.task.train.y)
        assert np.array_equal(classes[*cells.T], oracle.predict(plot.to_data(pixels)))
    user.change(n_components=3)
    assert not plot.shading.layers
    assert not user.faces.tools.regions.isEnabled()


def test_only_a_fit_of_rank_one_is_called_so(user):
    snapshot = user.open()
    assert np.linalg.matrix_rank(snapshot.rnca.projection.filters, rtol=0.01) == 1
    remarks = [user.plot(column, "test").plot.note for column in range(3)]
    assert [remark.split("\n")[0] for remark in remarks] == ["", "", "rank 1"]


def test_a_clicked_filter_is_enlarged_and_the_walk_moves_along_it(user, qtbot):
    snapshot, filters = user.open(), user.faces.filters
    qtbot.mouseClick(filters.viewport(), LEFT, pos=QPoint(filters.column_box(0).center().x(), 30))
    page = user.inspector.filter_page
    assert page.isVisible()
    reach = np.abs(snapshot.rca.projection.filters[0]).max()
    card = page.enlargement.card(0)
    assert card.words == f"weights from −{reach:.2g} to +{reach:.2g}"
    low, high = (card.bar.pixelColor(x, 0) for x in (0, card.bar.width() - 1))
    assert low.blue() > low.red() and high.red() > high.blue()
    at = np.abs(snapshot.rca.projection.filters[0]).argmax()
    y, x = np.unravel_index(at, snapshot.image_shape)
    assert card.picture.pixelColor(x, y) == (
        high if snapshot.rca.projection.filters[0, at] > 0 else low
    )
    qtbot.keyClick(page.slider, Key.Key_Home)
    user.wait()
    plot = user.plot(0, "train")
    spread = snapshot.rca.projection.train[:, 0].std()
    assert plot.inspected.point == pytest.approx([-3 * spread, 0], abs=0.01)
    assert plot.to_pixels(plot.inspected.point)[0] > 0


def test_an_opened_photo_is_aligned_off_the_windows_thread_and_placed(
    user, qtbot, tmp_path, monkeypatch
):
    snapshot, threads = user.open(), []
    known = Sample(snapshot.task, "train", 5)
    Image.fromarray(known.pixels).save(tmp_path / "visitor.png")
    align = new_samples.encode_object
    monkeypatch.setattr(
        new_samples,
        "encode_object",
        lambda *a: threads.append(threading.current_thread()) or align(*a),
    )
    opening, page = user.window.findChild(Opening), user.inspector.sample_page
    opening.open(Source(str(tmp_path / "visitor.png")))
    qtbot.waitUntil(page.isVisible)
    assert threading.main_thread() not in threads
    assert "⚠ Centre-cropped" in page.facts.text()
    place = user.plot(0, "test").inspected.point
    assert place == pytest.approx(snapshot.rca.projection.train[5], abs=0.05)
    (tmp_path / "broken.jpg").write_text("no picture")
    opening.open(Source(str(tmp_path / "broken.jpg")))
    qtbot.waitUntil(lambda: user.faces.banner.message.text().startswith("broken.jpg"))
    user.change(size=8)
    qtbot.waitUntil(page.isVisible)
    assert (page.title.text(), len(threads)) == ("visitor.png", 3)
    user.change(train=Source("sample:sonar"))
    opening.open(Source(str(tmp_path / "visitor.png")))
    assert "only among images" in user.faces.banner.message.text()
    assert not page.isVisible()


def test_scrubbing_moves_filters_and_scatters_and_leaving_the_tab_returns(user, qtbot):
    snapshot = user.open()
    user.faces.curves.turn_to("steps")
    slider, scatter = user.faces.scrubber.slider, user.plot(1, "test")
    for key, step in ((Key.Key_Home, 0), (Key.Key_Right, 1)):
        qtbot.keyClick(slider, key)
        user.wait()
        earlier = snapshot.nca.checkpoints[step]()
        assert np.array_equal(scatter.points, earlier.test)
        assert np.array_equal(user.faces.filters.grid.cells[1].values, earlier.filters)
        assert not scatter.plot.finished
    assert user.faces.snapshot is snapshot
    user.faces.curves.turn_to("by_lambda")
    assert np.array_equal(scatter.points, snapshot.nca.projection.test)


def test_a_click_in_the_steps_plot_goes_back_to_that_step(user, qtbot):
    user.open()
    user.faces.curves.turn_to("steps")
    view = user.faces.curves.chart_view("steps").view
    qtbot.waitUntil(view.isVisible)
    qtbot.mouseClick(view, LEFT, pos=pixel(view, 2, view.viewport.y))
    user.wait()
    assert user.faces.scrubber.shown_step == 2


def test_the_steps_plot_gets_room_while_it_is_open(user, qtbot):
    user.window.resize(1366, 768)
    user.open()
    faces = user.faces
    before = faces.results_column.sizes()
    faces.curves.turn_to("steps")
    qtbot.waitUntil(lambda: faces.curves.chart_view("steps").view.frame.height() >= 120)
    faces.curves.turn_to("by_lambda")
    assert faces.results_column.sizes() == before


def test_the_verdict_and_p_each_name_their_vote(user):
    user.open()
    for vote, words in (
        ("hard", r"3-NN says \w+ .  ·  soft vote: .+ for \w+"),
        ("soft", r"soft vote says \w+ .  ·  .+ for \w+"),
    ):
        user.change(vote=vote, n_neighbors=3)
        user.inspector.inspect(Sample(user.faces.snapshot.task, "test", 0))
        user.wait()
        verdict = user.inspector.sample_page.methods[2].verdict
        assert re.fullmatch(words, verdict.visible_text())


OTHER_DATA = FacesSpec(Source("sample:heart_statlog"), lams=(9.0,))


@pytest.mark.parametrize(
    "changes",
    [
        {"n_components": 1},
        {"n_components": 4, "train": Source(label="subject"), "size": 6},
        {"lam": 1e6, "protocol": "within"},
        {"kernel_rnca": True, "pins": (OTHER_DATA,)},
        {"train": Source("sample:voting"), "balanced_vote": True, "n_neighbors": 5},
    ],
    ids=["one component", "forty classes", "collapsed", "kernel and pin", "table"],
)
def test_every_tool_stays_true_while_an_awkward_task_trains_under_it(user, changes):
    user.open()
    inspector, faces = user.inspector, user.faces
    for switch in (faces.tools.portraits, faces.tools.regions):
        switch.trigger()
    user.click_cell(faces.tables.tables["errors"], 1, 6)
    user.click(user.plot(0, "test"), user.outlier(user.plot(0, "test"))[1])
    faces.drawn.connect(user.window.repaint)
    user.change(**changes)
    for plot in user.plots:
        plot.setFocus()
        for key in (Key.Key_Up, Key.Key_Return):
            user.press(key)
        if plot.shown.fit.collapsed:
            assert "collapsed" in inspector.sample_page.methods[2].verdict.text()
            assert plot.inspected is None and not plot.shading.layers
        else:
            sample = Sample(plot.shown.task, plot.part, plot.pointed)
            assert inspector.sample_page.title.text() == sample.name
            assert plot.inspected.samples[-1] == sample
        user.window.repaint()
    faces.tools.enlarge.trigger()
    user.wait()
    assert inspector.filter_page.title.text().startswith(faces.snapshot.rnca.title)
    user.press(Key.Key_Escape)
    faces.curves.turn_to("steps")
    QTest.mouseClick(faces.scrubber.slider, LEFT, pos=QPoint(2, 9))
    user.wait()
    fits, _ = filter_columns(faces.shown)
    assert {fit.step for fit in fits} == {0}
    for fit, cell in zip(fits, faces.filters.grid.cells, strict=True):
        assert np.array_equal(fit.projection.filters, cell.values)


def test_clicking_a_placed_photos_eyes_puts_it_where_training_did(user, qtbot, tmp_path):
    snapshot, page = user.open(), user.inspector.sample_page
    known = Sample(snapshot.task, "test", 5)
    eyes = known.among.dataset.eyes[known.row]
    user.inspector.place_photo(Path(shutil.copy(SAMPLE_DATA / "orl" / known.name, tmp_path)))
    qtbot.waitUntil(page.isVisible)
    assert page.facts.text().startswith(
        "⚠ This photo is unlike anything in training. It has no eye"
    )
    assert {each.verdict.text() for each in page.methods} == {"gives no prediction."}
    qtbot.mouseClick(page.eyes_button, LEFT)
    dialog = QApplication.activeModalWidget()
    for eye in (eyes[:2], eyes[2:]):
        assert not dialog.place_button.isEnabled()
        qtbot.mouseClick(dialog.editor, LEFT, pos=dialog.editor.on_screen(QPointF(*eye)).toPoint())
    qtbot.keyClick(dialog.place_button, Key.Key_Return)
    qtbot.waitUntil(lambda: page.facts.text() == "Aligned by the eyes that you clicked.")
    places = snapshot.nca.projection.test
    assert user.plot(1, "test").inspected.point == pytest.approx(
        places[5], abs=float(np.ptp(places)) / 100
    )
    user.change(train=Source(eyes="none"))
    qtbot.waitUntil(lambda: page.facts.text() == "Centre-cropped, as the training photos were.")
    assert not page.eyes_button.isVisible()


def test_the_sample_page_keeps_its_pictures_size_at_any_height(user):
    """If a scroll bar made them smaller, it would come and go until the program crashed."""
    snapshot = user.open()
    user.inspector.inspect(Sample(snapshot.task, "test", 0))
    user.wait()
    page, sizes = user.inspector.sample_page, set()
    for height in range(300, 420):
        page.resize(page.width(), height)
        QApplication.sendPostedEvents()
        sizes.add(page.methods[0].neighbours.height())
    assert len(sizes) == 1
