from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.font_manager import FontEntry, fontManager

from rnca_gui.render.paper import page


@pytest.fixture(autouse=True)
def forget_fonts():
    yield
    fontManager._findfont_cached.cache_clear()


def drawn(words):
    with page.printing():
        figure = page.new_figure(1, 1, arranged=False)
        figure.text(0.3, 0.3, words, size=30)
        return page.pixels_of(figure, 100)


def test_letters_that_the_main_font_lacks_come_from_an_installed_one(monkeypatch):
    installed = [font for font in fontManager.ttflist if font.name.startswith("DejaVu")]
    monkeypatch.setattr(fontManager, "ttflist", installed)
    # STIX has circled letters. Without a font, they are one and the same box.
    assert np.array_equal(drawn("Ⓐ"), drawn("Ⓑ"))
    stix = Path(matplotlib.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf")
    installed.append(FontEntry(fname=str(stix), name="Unifont", size="scalable"))
    assert not np.array_equal(drawn("Ⓐ"), drawn("Ⓑ"))
