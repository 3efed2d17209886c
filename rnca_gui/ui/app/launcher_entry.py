"""Registers the app with the desktop: the Dock, the taskbar, or Linux's applications menu."""

import ctypes
import re
import sys
from pathlib import Path
from string import Template

import platformdirs
from PyQt6.QtWidgets import QApplication

from rnca_gui.atomic import atomic_write
from rnca_gui.paths import APP_NAME, RESOURCES
from rnca_gui.ui.shell.window import Window


def add_launcher_entry(window: Window) -> None:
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
        window.command("Help", "Add to the applications &menu", install)


def write_entry(folder: Path, python: str) -> Path:
    # The Desktop Entry format escapes an argument once for its quotes, and again as a string.
    quoted = re.sub(r'(["`$\\])', r"\\\1", python).replace("\\", "\\\\").replace("%", "%%")
    template = Template((RESOURCES / f"{APP_NAME}.desktop").read_text(encoding="utf-8"))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{APP_NAME}.desktop"
    with atomic_write(path) as scratch:
        text = template.substitute(python=quoted, icon=RESOURCES / "icon.svg")
        scratch.write_text(text, encoding="utf-8")
    return path
