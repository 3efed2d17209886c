"""Material Design icons, from the font that QtAwesome ships.

Importing QtAwesome itself, with its eleven fonts, would take a quarter of the time to a window.
"""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QFont, QFontDatabase, QPainter, QPixmap

FONT_FILES = "materialdesignicons6-webfont"


@cache
def _font() -> tuple[str, dict[str, str]]:
    """The font's family, and each icon's code point in hexadecimal."""
    package = find_spec("qtawesome")
    assert package is not None and package.origin is not None
    folder = Path(package.origin).parent / "fonts"
    number = QFontDatabase.addApplicationFont(str(next(folder.glob(f"{FONT_FILES}*.ttf"))))
    codes = json.loads(next(folder.glob(f"{FONT_FILES}-charmap*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], codes


@lru_cache(maxsize=512)
def glyph(name: str, ink: str, side: int) -> QPixmap:
    family, codes = _font()
    font = QFont(family)
    font.setPixelSize(round(0.9 * side))
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    pixmap = QPixmap(side, side)
    pixmap.fill(Qt.GlobalColor.transparent)
    painter = QPainter(pixmap)
    painter.setFont(font)
    painter.setPen(QColor(ink))
    painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(codes[name], 16)))
    painter.end()
    return pixmap
