"""Makes a figure's text come out as it was written, in other scripts too."""

from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text

MAIN_FONT = "DejaVu Sans"
# What Linux, Windows and macOS install for the scripts that the main font lacks, a paragraph each.
_FALLBACK_FONTS = """
Noto Sans CJK JP, Noto Sans CJK SC, Noto Sans SC, Noto Sans TC, Noto Sans JP, Noto Sans KR,
Source Han Sans, WenQuanYi Zen Hei, WenQuanYi Micro Hei, Droid Sans Fallback, IPAGothic,
IPAexGothic, NanumGothic, Noto Sans Arabic, Noto Sans Bengali, Noto Sans Cherokee,
Noto Sans Devanagari, Noto Sans Ethiopic, Noto Sans Gujarati, Noto Sans Gurmukhi, Noto Sans Kannada,
Noto Sans Khmer, Noto Sans Malayalam, Noto Sans Mongolian, Noto Sans Myanmar, Noto Sans Oriya,
Noto Sans Sinhala, Noto Sans Syriac, Noto Sans Tamil, Noto Sans Telugu, Noto Sans Thaana,
Noto Sans Thai, Noto Serif Tibetan, Noto Sans Symbols2, Lohit Devanagari, Loma, FreeSerif, Symbola,

Microsoft YaHei, Yu Gothic, Malgun Gothic, Nirmala UI, Leelawadee UI, Ebrima, Gadugi, Myanmar Text,
Microsoft Himalaya, Mongolian Baiti, MV Boli, Segoe UI, Segoe UI Symbol,

Arial Unicode MS, Hiragino Sans, Apple SD Gothic Neo, Kefa, Khmer Sangam MN, Myanmar Sangam MN,
Sinhala Sangam MN, Apple Symbols,

Unifont
"""


def letter(figure: Figure) -> None:
    """Turn off the reading of $…$ as a formula, and give matplotlib fonts to fall back on."""
    installed = set(get_font_names())
    names = [name.strip() for name in _FALLBACK_FONTS.split(",")]
    families = ["sans-serif", *(name for name in names if name in installed)]
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        # matplotlib looks up every family that a text names, which takes time.
        if not text.get_text().isascii():
            text.set_fontfamily(families)
