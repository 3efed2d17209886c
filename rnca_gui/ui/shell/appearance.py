"""View ▸ Theme and View ▸ Size, which are remembered between launches."""

from collections.abc import Callable, Mapping
from functools import partial

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QActionGroup, QScreen

from rnca_gui.ui.preferences import preferences
from rnca_gui.ui.shell.window import SMALLEST_SIZE, Window
from rnca_gui.ui.widgets.theme import looks

THEMES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}
SIZES = {"fit": "&Fit the screen", "small": "&Small", "normal": "&Normal", "large": "&Large"}
SCALES = {"small": 0.75, "normal": 1.0, "large": 1.25}
# On a screen with less room than this, the pictures would be left too little of it.
ROOMY = QSize(1280, 720)


def fitting_scale(stage: QSize, screen: QSize, pixel_ratio: float) -> float:
    """The scale at which `stage` fills the screen. Type shrinks only where pixels are to spare."""
    fitting = min(screen.width() / stage.width(), screen.height() / stage.height())
    return round(max(fitting, SCALES["small"], 1 / pixel_ratio), 2)


def add_appearance(window: Window) -> None:
    theme, size = _remembered("theme", THEMES), _remembered("size", SIZES)
    # Together, since each change of looks restyles every widget.
    looks.apply(theme, _make_room(window, size))
    _add_choice(window, "&Theme", "theme", THEMES, looks.apply)
    _add_choice(
        window, "Si&ze", "size", SIZES, lambda size: looks.apply(scale=_make_room(window, size))
    )


def _remembered(key: str, choices: Mapping[str, str]) -> str:
    stored = str(preferences().value(key))
    return stored if stored in choices else next(iter(choices))


def _add_choice(
    window: Window, title: str, key: str, choices: Mapping[str, str], apply: Callable[[str], None]
) -> None:
    def choose(choice: str) -> None:
        preferences().setValue(key, choice)
        apply(choice)

    menu, group = window.submenu("View", title), QActionGroup(window)
    for choice, words in choices.items():
        action = window.command(menu, words, partial(choose, choice))
        action.setCheckable(True)
        action.setChecked(choice == _remembered(key, choices))
        group.addAction(action)


def _make_room(window: Window, size: str) -> float:
    """Gives the scale of a size, and keeps the window large enough for it."""
    screen: QScreen | None = window.screen()
    assert screen is not None
    if size == "fit":
        scale = min(1.0, fitting_scale(ROOMY, screen.size(), screen.devicePixelRatio()))
    else:
        # A window that is larger than the screen would put the way back out of reach.
        scale = min(SCALES[size], max(1.0, fitting_scale(SMALLEST_SIZE, screen.availableSize(), 1)))
    window.setMinimumSize(SMALLEST_SIZE * scale)
    return scale
