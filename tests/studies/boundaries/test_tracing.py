import numpy as np
import pytest
from matplotlib.path import Path

from rnca_gui.render.view import Square
from rnca_gui.studies.boundaries.tracing import DRAFT, FINE, trace

SQUARE = Square(0.1, -0.2, 4.0)


def disc(radius, centre=(0, 0)):
    return lambda points: (np.linalg.norm(points - centre, axis=1) < radius).astype(int)


def thirds(points):
    return (np.arctan2(points[:, 1], points[:, 0]) % (2 * np.pi) // (2 * np.pi / 3)).astype(int)


@pytest.mark.parametrize(("detail", "tolerance"), [(DRAFT, 5e-3), (FINE, 1e-3)])
def test_a_circle_is_traced_smoothly_from_labels_alone(detail, tolerance):
    regions = trace(disc(1.0), SQUARE, detail)
    (line,) = regions.lines
    assert np.abs(np.linalg.norm(line, axis=1) - 1).max() < tolerance
    assert regions.length * SQUARE.side == pytest.approx(2 * np.pi, rel=0.005)


def test_few_points_are_asked_about():
    asked = []
    trace(lambda points: asked.append(len(points)) or disc(1.0)(points), SQUARE, FINE)
    assert sum(asked) < (FINE.cells * 2**FINE.halvings) ** 2 / 15


def test_three_classes_fill_their_regions_and_share_each_line_once():
    regions = trace(thirds, Square(0.001, 0.001, 2.0), FINE)
    assert regions.length * 2 == pytest.approx(1 + 2 / np.sin(np.pi / 3), rel=0.01)
    points = np.random.default_rng(0).uniform(-0.99, 0.99, (500, 2))
    for label, rings in enumerate(regions.areas):
        inside = sum(Path(ring).contains_points(points) for ring in rings) % 2 == 1
        assert np.array_equal(inside, thirds(points) == label)


def test_an_island_smaller_than_a_cell_is_found_at_a_landmark():
    centre = np.array([0.65, 0.35])
    assert not trace(disc(0.02, centre), SQUARE, FINE).lines
    assert len(trace(disc(0.02, centre), SQUARE, FINE, centre[None]).lines) == 1


def test_one_class_everywhere_has_an_area_and_no_boundary():
    regions = trace(disc(99), SQUARE, DRAFT)
    assert regions.length == 0
    assert [len(rings) for rings in regions.areas] == [0, 1]
