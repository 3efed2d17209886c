"""How a grid of pictures is laid out, and what its figure holds."""

from itertools import combinations

import numpy as np
import pytest

from rnca_gui.render.grid_layout import Columns, wrap
from rnca_gui.render.image_grid import GridCell, ImageGrid, bars_mask
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.figures import figure_of
from rnca_gui.render.plot import ACCENT, TextLayer

PICTURE = np.arange(-3.0, 3)[None]


def texts_of(grid):
    with paper.printing():
        [sheet] = figure_of(grid).axes
    return sheet.texts


@pytest.mark.parametrize("summary", [None, GridCell(PICTURE)])
@pytest.mark.parametrize("count", [1, 2, 7, 50])
@pytest.mark.parametrize("room", [(1100, 170), (430, 560)])
@pytest.mark.parametrize("shape", [(2, 3), (3, 2)])
def test_wrapped_pictures_fill_their_room_and_do_not_overlap(shape, room, count, summary):
    grid = ImageGrid((GridCell(PICTURE),) * count, shape, wrapped=True, summary=summary)
    places = wrap(grid, *room, gap=5, words=17)
    halves = [place.height * shape[1] / shape[0] / 2 for place in places]
    boxes = np.array(
        [
            (place.middle - half, place.top, place.middle + half, place.top + place.height + 17)
            for place, half in zip(places, halves, strict=True)
        ]
    )
    assert len(boxes) == count + (summary is not None)
    assert boxes.min() > -1e-6 and (boxes[:, 2:].max(axis=0) < np.add(room, 1e-6)).all()
    assert ((boxes[:, 2:].max(axis=0) - boxes[:, :2].min(axis=0)) / room).max() > 0.9
    for one, other in combinations(boxes, 2):
        assert (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).min() < 1e-6
    assert places[-1].height >= places[0].height


@pytest.mark.parametrize(
    ("lam", "headings", "marked"),
    [
        (0, "RCA NCA 1 9 Kernel", "NCA"),
        (3, "RCA NCA 1 now 9 Kernel", "now"),
        (9, "RCA NCA 1 9 Kernel", "9"),
        (20, "RCA NCA 1 9 now Kernel", "now"),
    ],
)
def test_on_paper_the_chosen_lambda_stands_once_and_in_its_place(lam, headings, marked):
    lams = {"RCA": None, "NCA": 0, "1": 1, "9": 9, "now": lam, "Kernel": None}
    cells = tuple(GridCell(PICTURE, heading, lam=own) for heading, own in lams.items())
    texts = texts_of(ImageGrid(cells, (2, 3), margin=GridCell(PICTURE), current=4))
    bold = [text for text in texts if text.get_weight() == "bold"]
    assert [text.get_text() for text in bold] == headings.split()
    assert [text.get_text() for text in bold if text.get_color() == paper.colour(ACCENT)] == [
        marked
    ]


@pytest.mark.parametrize("shape", [(2, 3), None])
def test_a_single_filter_has_a_lambda_but_no_chosen_column(shape):
    grid = ImageGrid((GridCell(PICTURE, footing="λ = 3", lam=3),), shape, list("abcdef"))
    assert "λ = 3" in [text.get_text() for text in texts_of(grid)]


def test_low_wide_pictures_keep_their_words():
    grid = ImageGrid((GridCell(PICTURE, footing="no → yes"),) * 8, (1, 6), wrapped=True, across=8)
    assert [text.get_text() for text in texts_of(grid)] == ["no → yes"] * 8


def test_of_too_many_features_the_heaviest_are_drawn():
    weights = np.zeros((1, 100))
    weights[0, 40:] = np.resize([1, -1], 60)
    names = [f"x{index}" for index in range(100)]
    texts = texts_of(ImageGrid((GridCell(weights, footing="one"),), features=names))
    assert [text.get_text() for text in texts] == ["one", *names[40:]]


def test_a_rows_bars_go_up_for_positive_values():
    mask = bars_mask(np.array([2.0, -1.0]))
    middle = len(mask) // 2
    assert mask[:middle, :middle].sum() == pytest.approx(2 * mask[middle:, middle:].sum(), rel=0.05)
    assert not mask[middle:, :middle].any() and not mask[:middle, middle:].any()


def test_a_list_without_pictures_still_has_its_title():
    grid = ImageGrid((), (1, 1), wrapped=True, across=8, title="No label is suspect.")
    assert [text.get_text() for text in texts_of(grid)] == [grid.title]


@pytest.mark.parametrize("shape", [(2, 3), None])
def test_in_a_tall_panel_the_words_stay_beside_their_pictures(shape):
    grid = ImageGrid((GridCell(PICTURE, "NCA", "5 %"),) * 8, shape, list("abcdef"))
    columns = Columns(grid, 600, 700)
    y = {each.wordings[0]: each.y for each in columns.layers() if isinstance(each, TextLayer)}
    assert y["5 %"] - y["NCA"] < grid.rows * columns.row_height + 25
    assert y["5 %"] + y["NCA"] == pytest.approx(700, abs=5)
