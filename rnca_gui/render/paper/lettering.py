"""Makes a figure's text come out as it was written, in any script that a font here covers."""

from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from rnca_gui.render.table import printable

MAIN_FONT = "DejaVu Sans"


def shortened(text: str, most: int = 48) -> str:
    line = printable(text)
    return line if len(line) <= most else f"{line[: most * 2 // 3]}…{line[1 - most // 3 :]}"


def letter(figure: Figure) -> None:
    """Turn off the reading of $…$ as a formula, and give each text the fonts that it needs."""
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        words = text.get_text()
        if not words.isascii():
            fonts = {_font_with(character) for character in words if character != "\n"}
            text.set_fontfamily(["sans-serif", *sorted(fonts - {MAIN_FONT})])


@cache
def _font_with(character: str) -> str:
    return next((name for name in _families() if ord(character) in _covered(name)), MAIN_FONT)


@cache
def _families() -> list[str]:
    upright = (font for font in fontManager.ttflist if font.style == "normal")
    # Last Resort claims every character, and draws a box for it.
    names = {font.name for font in upright if "Last Resort" not in font.name}
    return sorted(names, key=lambda name: (name != MAIN_FONT, "Sans" not in name, name))


@cache
def _covered(family: str) -> frozenset[int]:
    try:
        font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
