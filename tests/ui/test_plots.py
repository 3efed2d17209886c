import numpy as np
from PyQt6.QtGui import QColor

from rnca_gui.output.style import class_colour
from rnca_gui.ui.faces.scatter import Scatter
from rnca_gui.ui.plots.markers import class_markers, render_markers


def test_markers_land_on_their_pixels_and_far_ones_are_dropped():
    pixels = np.array([[10, 20], [40, 5], [-1e30, 3], [np.nan, 0], [51, 29]], float)
    image = render_markers(pixels, np.array([0, 1, 0, 0, 1]), class_markers(2), 6, None, 50, 30)
    assert image.pixelColor(10, 20) == QColor(class_colour(0))
    assert image.pixelColor(40, 5) == QColor(class_colour(1))
    assert image.pixelColor(25, 15).alpha() == image.pixelColor(0, 3).alpha() == 0


def test_axes_have_one_scale_and_no_class_buries_another(qtbot):
    scatter = Scatter("test")
    qtbot.addWidget(scatter)
    scatter.resize(300, 200)
    scatter.show()
    points = np.random.default_rng(0).random((30_000, 2))
    scatter.set_points(points, np.repeat([0, 1], 15_000), class_markers(2))
    scatter.frame(np.array([[0, 0], [1.0, 1.0]]))
    image = scatter.grab().toImage()
    across, up = scatter.box.viewPixelSize()
    assert abs(across / up - 1) < 0.02
    seen = [image.pixelColor(x, y).name() for x in range(110, 190) for y in range(60, 140)]
    first, second = (seen.count(class_colour(index)) for index in (0, 1))
    assert first + second > 4000 and 0.3 < first / (first + second) < 0.7
