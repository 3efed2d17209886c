"""Makes a figure's text come out as it was written, in any script that a font here covers."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAIN_FONT = "DejaVu Sans"
# Control characters, and the halves that stand for a file name's undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line that UTF-8 and XML can hold."""
    return _UNPRINTABLE.sub("\ufffd", re.sub("[\t\r\n]+", " ", text))


def shortened(text: str, most: int = 48) -> str:
    line = printable(text)
    return line if len(line) <= most else f"{line[: most * 2 // 3]}…{line[1 - most // 3 :]}"


def letter(figure: "Figure") -> None:
    """Turn off the reading of $…$ as a formula, and lend each text the fonts that it needs."""
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_parse_math(False)
        words = text.get_text()
        if not words.isascii():
            lenders = {_font_with(character) for character in words if character != "\n"}
            text.set_fontfamily(["sans-serif", *sorted(lenders - {MAIN_FONT})])


@cache
def _font_with(character: str) -> str:
    return next((name for name in _families() if ord(character) in _covered(name)), MAIN_FONT)


@cache
def _families() -> list[str]:
    from matplotlib.font_manager import fontManager

    upright = (font for font in fontManager.ttflist if font.style == "normal")
    # Last Resort claims every character, and draws a box for it.
    names = {font.name for font in upright if "Last Resort" not in font.name}
    return sorted(names, key=lambda name: (name != MAIN_FONT, "Sans" not in name, name))


@cache
def _covered(family: str) -> frozenset[int]:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    try:
        font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
