"""The Help menu: the manual, keys and gestures, the About box, and the desktop's launcher entry."""

import ctypes
import html
import platform
import re
import sys
from itertools import starmap
from pathlib import Path
from string import Template

import platformdirs
from PyQt6.QtCore import PYQT_VERSION_STR, qVersion
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QApplication, QTextBrowser

from rnca_gui.atomic import save
from rnca_gui.paths import APP_NAME, RESOURCES
from rnca_gui.ui.shell.window import APP_TITLE, Window
from rnca_gui.ui.widgets.asking import closing_dialog
from rnca_gui.ui.widgets.text import describe, native_keys
from rnca_gui.ui.widgets.theme import scaled, theme
from rnca_gui.version import __version__

# By place: what is done, and with which keys or gesture.
GESTURES = {
    "In a lesson": {"Make a prediction": "Alt+1 … Alt+9"},
    "The λ slider": {
        "A small step": "Arrow keys, wheel",
        "The next marked value": "Page Up, Page Down",
        "Either end": "Home, End",
        "Any value": "Drag it, or the error curve",
    },
    "Faces": {
        "Choose a column's λ": "Click its filters",
        "Go to a sample": "Hover, arrows (Ctrl leaps)",
        "Inspect it": "Click, Enter",
        "Select samples": "Shift+drag, Shift+arrows",
        "Add to the selection": "Ctrl+drag, Ctrl+click",
        "Select a class": "Click it in the legend",
        "Select all in view": "Ctrl+A",
        "Close the inspector": "Esc",
        "Zoom": "Wheel, +, −",
        "Pan": "Drag",
        "Show everything": "Double click, Home",
        "Place your own photo": "Drop it on the window",
    },
    "Suspect labels": {
        "Accept the suggestion": "A",
        "Relabel": "R",
        "Exclude": "X, Delete",
        "Take a correction back": "Backspace",
    },
    "Tables": {"Sort by a column": "Click its heading, S"},
    "Boundaries maps": {
        "See a place's neighbours": "Hover, arrows (Ctrl leaps)",
        "Move a point": "Drag it, Shift+arrows",
        "Use the tool": "Click, Enter, Space",
        "Erase": "Right button, Delete",
        "Zoom": "Wheel, +, −",
        "Pan": "Drag, or arrows at the edge",
        "Show everything": "Double click, Home",
    },
    "Anywhere": {
        "Next or previous control": "Tab, Shift+Tab",
        "Open a file": "Drop it on the window",
        "Copy or save a panel": "Right click, Menu key",
        "Fill the window with a panel": "Double-click its title",
        "Move a divider": "Drag it, arrow keys",
    },
}
COLUMNS = '<table width="100%" cellspacing="6"><tr><td width="50%">{}</td><td>{}</td></tr></table>'
TABLE = (
    '<p style="margin: 10px 0 2px 0"><b>{}</b></p><table width="100%" cellspacing="1">{}</table>'
)
ROW = '<tr><td width="55%">{}</td><td style="color: {}">{}</td></tr>'
ENTRY = f"{APP_NAME}.desktop"
ABOUT = """
<h2>{title} {version}</h2>
<p>See regularization work, live, on faces and tables.</p>
<p>It implements the methods of two papers: <i>Regularized Neighborhood Component Analysis</i> by
Zhirong Yang and Jorma Laaksonen, and <i>Learning Nearest-Neighbor Classifiers with Hyperkernels</i>
by Hua Ouyang and Alexander Gray.</p>
<p>Sample data: the ORL Database of Faces (Olivetti Research Laboratory; its glasses and gender
columns are model-labelled), CSU ScrapShots (Colorado State University), and tables from the UCI
Machine Learning Repository.</p>
<p>Free software under the GNU General Public License, version 3, with no warranty.</p>
<p style="color: {muted}">Python {python}, Qt {qt}, PyQt {pyqt}</p>
"""


def add_help(window: Window) -> None:
    def keys() -> None:
        _show(window, "Keys and gestures", _keys_page(window), 860, 620)

    def about() -> None:
        words = ABOUT.format(
            title=APP_TITLE,
            version=__version__,
            muted=theme().muted,
            python=platform.python_version(),
            qt=qVersion(),
            pyqt=PYQT_VERSION_STR,
        )
        _show(window, f"About {APP_TITLE}", words, 480, 340)

    def manual() -> None:
        from rnca_gui.ui.teaching.manual import show_manual

        show_manual(window)

    window.command("Help", "&Manual", manual)
    window.command("Help", "&Keys and gestures", keys, "F1")
    window.command("Help", f"&About {APP_TITLE}", about)


def _keys_page(window: Window) -> str:
    """The menus' keys, and beside them the other keys and the gestures."""
    from rnca_gui.ui.boundaries.tools import TOOLS

    menus = ""
    for title, menu in window.menus.items():
        keyed = filter(QAction.shortcuts, menu.actions())
        menus += _table(title, {each.iconText().removesuffix("…"): _keys(each) for each in keyed})
    tools = {f"The {tool.title} tool": tool.key for tool in TOOLS.values()}
    others = "".join(starmap(_table, GESTURES.items())) + _table("Boundaries tools", tools)
    return COLUMNS.format(menus, others)


def _keys(action: QAction) -> str:
    first, *others = (each.toString(each.SequenceFormat.NativeText) for each in action.shortcuts())
    # Standard keys bring aliases for keys that few keyboards have, such as "Undo".
    return ", ".join([first, *(key for key in others if "+" in key)])


def _table(title: str, rows: dict[str, str]) -> str:
    lines = "".join(
        ROW.format(html.escape(words), theme().accent, html.escape(native_keys(keys)))
        for words, keys in rows.items()
    )
    return lines and TABLE.format(title, lines)


def _show(window: Window, title: str, page: str, width: int, height: int) -> None:
    text = describe(QTextBrowser(), title, "")
    text.setObjectName("helpPage")
    text.setHtml(page)
    dialog = closing_dialog(window, title, text, margin=10)
    dialog.resize(min(scaled(width), window.width()), min(scaled(height), window.height()))
    dialog.open()


def add_launcher_entry(window: Window) -> None:
    """Register the app with the Dock, the taskbar, or Linux's applications menu."""

    def install() -> None:
        path = write_entry(platformdirs.user_data_path() / "applications", sys.executable)
        window.say(
            f"The app is in your applications menu. To remove it, delete {path}.", error=False
        )

    # The Dock shows the application's icon, and not the window's.
    if QApplication.windowIcon().isNull():
        QApplication.setWindowIcon(window.windowIcon())
    if sys.platform == "win32":
        # Without its own application ID, the taskbar shows the window with Python's name and icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(APP_NAME)
    elif sys.platform == "linux":
        window.command("Help", "A&dd to the applications menu", install)


def write_entry(folder: Path, python: str) -> Path:
    # The Desktop Entry format escapes an argument once for its quotes, and again as a string.
    quoted = re.sub(r'(["`$\\])', r"\\\1", python).replace("\\", "\\\\").replace("%", "%%")
    template = Template((RESOURCES / ENTRY).read_text(encoding="utf-8"))
    folder.mkdir(parents=True, exist_ok=True)
    text = template.substitute(python=quoted, icon=RESOURCES / "icon.svg")
    return save(folder / ENTRY, text.encode(), overwrite=True)
