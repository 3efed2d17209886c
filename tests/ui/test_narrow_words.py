"""What the screen writes where room is short."""

from dataclasses import replace

import pytest
from PyQt6.QtGui import QPainter

from rnca_gui.render.view import View
from rnca_gui.studies.benchmarks.panels import error_bars
from rnca_gui.studies.faces.panels.filters import filters, single_filter
from rnca_gui.ui.plots.grid_view import GridView
from rnca_gui.ui.plots.plot_view import PlotView
from tests.output.test_benchmarks_output import snapshot


@pytest.fixture
def written(qtbot, monkeypatch):
    def paint(kind, picture, width):
        words, view = [], kind("test")
        qtbot.addWidget(view)
        view.resize(width, 300)
        view.set_picture(picture)
        with monkeypatch.context() as patch:
            patch.setattr(QPainter, "drawText", lambda *arguments: words.append(arguments[-1]))
            view.grab()
        return words

    return paint


def test_bars_have_all_their_values_or_none(written):
    bars = replace(error_bars("test", snapshot(), View()), axes=None)
    counts = {len(list(filter(None, written(PlotView, bars, w)))) for w in range(60, 300, 10)}
    assert counts == {0, 6}


def test_a_filter_that_reached_the_step_limit_keeps_its_error(written, window, settle):
    window.show_workspace("faces")
    done = settle(window.current)
    shown = replace(done, rnca=replace(done.rnca, converged=False))
    error = 100 * shown.rnca.error("test")
    assert f"{error:.1f} % (limit)" in written(GridView, filters(shown, View()), 1400)
    for picture, width in [(filters, 670), (single_filter, 220)]:
        words = " ".join(written(GridView, picture(shown, View()), width))
        assert f"≈ {error:.0f} %" in words and "…" not in words
