"""Our light and dark looks, on the Fusion style."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from string import Template

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QColor, QFont, QPalette, QPen
from PyQt6.QtWidgets import QApplication, QWidget

from rnca_gui.paths import RESOURCES
from rnca_gui.ui.widgets.signals import Signal

BASE_FONT_PIXELS = 12
# Its thickness in pixels, at every scale.
SCROLL_BAR = 9


@dataclass(frozen=True)
class Theme:
    dark: bool
    window: str
    card: str
    field: str
    text: str
    muted: str
    # Icons that cannot be used just now.
    faint: str
    line: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    error: str
    error_tint: str
    # Type and markers are drawn larger or smaller by this factor.
    scale: float = 1.0


LIGHT = Theme(
    dark=False,
    window="#eff1f5",
    card="#ffffff",
    field="#ffffff",
    text="#1d2330",
    muted="#5f697b",
    line="#d8dce5",
    accent="#6747d6",
    on_accent="#ffffff",
    tint="#eeeafc",
    warning="#9a5b00",
    error="#b3261e",
    error_tint="#fdecea",
    faint="#b4bbc9",
)
DARK = Theme(
    dark=True,
    window="#15171d",
    card="#20232c",
    field="#2a2e39",
    text="#e7e9ef",
    muted="#9ba3b4",
    line="#383d4b",
    accent="#a48cf5",
    on_accent="#15171d",
    tint="#322c50",
    warning="#f0b95b",
    error="#ff9d94",
    error_tint="#42262a",
    faint="#525969",
)


class _Looks(QObject):
    """Holds the current theme."""

    changed = Signal()
    theme = LIGHT
    mode = "system"
    _installed = False

    def follow(self, restyle: Callable[[], None]) -> None:
        """Call a bound method of a widget now, and after each change of theme."""
        self.changed.connect(restyle)
        restyle()

    def apply(self, mode: str | None = None, scale: float | None = None) -> None:
        """Choose "system", "light" or "dark", and the scale. None keeps the present choice."""
        hints = QApplication.styleHints()
        assert hints is not None
        self.mode = mode or self.mode
        system_dark = hints.colorScheme() == Qt.ColorScheme.Dark
        dark = system_dark if self.mode == "system" else self.mode == "dark"
        wanted = replace(DARK if dark else LIGHT, scale=scale or self.theme.scale)
        if self._installed and wanted == self.theme:
            return
        if not self._installed:
            self._installed = True
            QApplication.setStyle("Fusion")
            hints.colorSchemeChanged.connect(lambda _: self.apply())
        self.theme = wanted
        _style_application(wanted)
        self.changed.emit()


looks = _Looks()


def theme() -> Theme:
    return looks.theme


def scaled(pixels: float) -> int:
    return round(pixels * looks.theme.scale)


def snug(pixels: int) -> int:
    """A margin, which shrinks with the type. Larger type keeps it, to leave the pictures room."""
    return min(pixels, scaled(pixels))


def font(relative: float = 1.0, *, bold: bool = False) -> QFont:
    """Shared, so that Qt finds its glyphs once: copy it before you change it."""
    return _font(scaled(BASE_FONT_PIXELS * relative), bold)


@lru_cache
def _font(pixels: int, bold: bool) -> QFont:
    made = QFont(QApplication.font())
    made.setPixelSize(pixels)
    made.setBold(bold)
    return made


@lru_cache(maxsize=1024)
def colour(name: str, alpha: float = 1.0) -> QColor:
    """Shared, as `font` is."""
    made = QColor(name)
    made.setAlphaF(alpha)
    return made


def set_look(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet goes by."""
    if widget.property(name) == value:
        return
    widget.setProperty(name, value)
    style = widget.style()
    if style is not None:
        style.polish(widget)
    widget.update()


def _style_application(look: Theme) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(look.field), QColor(look.window))
    for each, value in {
        role.Base: look.card,
        role.AlternateBase: look.window,
        role.PlaceholderText: look.muted,
        role.Highlight: look.accent,
        role.Link: look.accent,
        role.Accent: look.accent,
        role.HighlightedText: look.on_accent,
    }.items():
        palette.setColor(each, colour(value))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(each, colour(look.text))
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour(look.muted, 0.7))
    application: object = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(palette)
    application.setFont(font())
    sheet = Template(_tightened((RESOURCES / "style.qss").read_text(encoding="utf-8")))
    application.setStyleSheet(
        sheet.substitute(
            asdict(look),
            resources=RESOURCES.as_posix(),
            scroll_bar=SCROLL_BAR,
            small=scaled(11),
            normal=scaled(BASE_FONT_PIXELS),
            large=scaled(14),
            name_width=scaled(84),
            play_radius=scaled(22) // 2 + 2 + snug(6),
        )
    )


def _tightened(sheet: str) -> str:
    def shrink(rule: re.Match[str]) -> str:
        return re.sub(r"\d+", lambda pixels: str(snug(int(pixels[0]))), rule[0])

    return re.sub(r"padding: [^;]+", shrink, sheet) if theme().scale < 1 else sheet


def pen(ink: str, width: float = 2.0, *, dashed: bool = False, alpha: float = 1.0) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(colour(ink, alpha), width * theme().scale, style)
