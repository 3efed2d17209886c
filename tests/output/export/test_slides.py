import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from rnca_gui.cli.main import main
from rnca_gui.data.source import Source
from rnca_gui.files.export.animations import ANIMATIONS
from rnca_gui.files.export.items import export_items, ready_items
from rnca_gui.files.export.report import report_file
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.figures import figure_of
from rnca_gui.render.paper.frames import frame_figure
from rnca_gui.render.paper.legends import add_legend
from rnca_gui.render.plot import Plot2D
from rnca_gui.render.style import LegendEntry, class_legend
from rnca_gui.render.view import View
from tests.output.export.test_figures import texts

SLIDE = View(slide=True)


def assert_fills_a_slide(pixels, what):
    """Nothing is cut off at an edge, and what is under the heading is large."""
    inked = pixels.min(axis=2) < 250
    assert inked.shape[1] * 9 == inked.shape[0] * 16, what
    assert not (inked[[0, -1]].any() or inked[:, [0, -1]].any()), what
    body = inked[len(inked) // 6 :]
    shares = [np.ptp(np.flatnonzero(body.any(axis=1 - a))) / body.shape[a] for a in (0, 1)]
    assert max(shares) > 0.7, what


@pytest.mark.parametrize("fixture", ["faces", "awkward", "circles", "benchmarks"])
def test_every_figure_fills_a_slide(request, fixture):
    result = replace(request.getfixturevalue(fixture), view=SLIDE)
    for item in ready_items(result):
        picture = Image.open(io.BytesIO(item.file(result, ".png"))).convert("RGB")
        assert picture.size == (1920, 1080)
        assert_fills_a_slide(np.asarray(picture), item.info.key)


@pytest.mark.parametrize(
    ("fixture", "kind"), [("awkward", "sweep"), ("faces", "training"), ("circles", "training")]
)
def test_a_frame_fills_a_slide(request, fixture, kind):
    result = replace(request.getfixturevalue(fixture), view=SLIDE)
    frame = ANIMATIONS[result.workspace][kind](result)[-1]
    with paper.printing(for_slide=True):
        figure = frame_figure(frame)
        assert_fills_a_slide(paper.pixels_of(figure, 240), kind)


@pytest.mark.parametrize("view", [View(), SLIDE])
def test_a_figure_names_the_label_the_noise_and_the_training_size(faces, view):
    found = texts(replace(faces, view=view), "scatters")
    heading = "ORL, glasses: 200 training and 200 test samples, 10 % label noise. Balanced errors"
    assert {"glasses:", "no", "yes", heading} <= found


def test_the_report_keeps_the_figures_for_print(circles):
    assert report_file([replace(circles, view=SLIDE)]) == report_file([circles])


def test_the_flag_writes_slides(tmp_path, awkward_source):
    flags = ["--splits", "1", "--folds", "2", "--out", str(tmp_path), "--slides"]
    assert main(["benchmarks", awkward_source.path, *flags]) == 0
    assert Image.open(tmp_path / "benchmarks_test_errors.png").size == (1920, 1080)


def test_a_long_legend_leaves_most_of_a_slide_to_the_plots():
    with paper.printing(for_slide=True):
        figure = paper.new_figure(1, 1)
        entries = [LegendEntry(f"class {n}", "#ff0000", "square") for n in range(150)]
        add_legend(figure, entries, paper.SLIDE_WIDTH)
        [legend] = figure.legends
        assert legend.get_window_extent().height < figure.bbox.height / 4
    assert legend.get_texts()[-1].get_text() == "and more"


def test_a_narrow_chart_on_a_slide_names_every_line(circles):
    with paper.printing(for_slide=True), paper.part_of_slide(1.8, 3.4):
        figure = export_items("boundaries")["by_lambda"].figure(replace(circles, view=SLIDE))
    names = [text.get_text() for text in figure.legends[0].get_texts()]
    assert names == ["RkNN, training", "RkNN", "kNN", "SVM", "Bayes"]


def laid_out_maps(result):
    with paper.printing(for_slide=result.view.slide):
        figure = export_items("boundaries")["maps"].figure(result)
        paper.lay_out(figure)
        figure.draw_without_rendering()
        words = [text for axes in figure.axes for text in (axes.title, axes.xaxis.label)]
        boxes = [text.get_window_extent() for text in words if text.get_text()]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    return figure


def test_a_row_of_maps_keeps_its_axes_names_clear_of_the_next_titles(compute, tmp_path):
    rows = (f"{n},{n * 7 % 40},{'a long name ' * 5}{n % 5}\n" for n in range(40))
    (path := tmp_path / "t.csv").write_text("x,y,class\n" + "".join(rows))
    laid_out_maps(compute("boundaries", task="table", source=Source(str(path), label="class")))


def test_five_maps_on_a_slide_are_large_and_evenly_spaced(compute):
    figure = laid_out_maps(replace(compute("boundaries", size=20, also=("lasso",)), view=SLIDE))
    boxes = [axes.bbox for axes in figure.axes[:3]]
    assert boxes[0].height > 0.27 * figure.bbox.height
    assert boxes[1].x0 - boxes[0].x0 == pytest.approx(boxes[2].x0 - boxes[1].x0, rel=0.1)


def test_long_class_names_take_no_room_from_a_map():
    def side(name):
        plot = Plot2D(legend=class_legend([f"{number} {name}" for number in range(3)]))
        with paper.printing(for_slide=True):
            figure = figure_of(plot)
            paper.lay_out(figure)
            assert_fills_a_slide(paper.pixels_of(figure, 80), name)
            return figure.axes[0].get_position().height

    assert side("readmitted within thirty days " * 4) == pytest.approx(side("no"), rel=0.01)
