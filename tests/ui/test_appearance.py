import pytest
from PyQt6.QtCore import QSize

from rnca_gui.ui.preferences import preferences
from rnca_gui.ui.shell.window import ROOMY, fitting_scale
from rnca_gui.ui.widgets.theme import theme


@pytest.mark.parametrize(
    ("screen", "pixel_ratio", "scale"),
    [((960, 540), 2, 0.75), ((1093, 614), 1.25, 0.85), ((1280, 720), 1.5, 1), ((1024, 768), 1, 1)],
)
def test_type_shrinks_only_where_the_system_has_enlarged_it(screen, pixel_ratio, scale):
    assert fitting_scale(ROOMY, QSize(*screen), pixel_ratio) == scale


@pytest.mark.parametrize(("stored", "scale"), [("small", 0.75), ("nonsense", 1)])
def test_the_size_is_remembered(request, stored, scale):
    preferences().setValue("size", stored)
    request.getfixturevalue("window")
    assert theme().scale == scale
