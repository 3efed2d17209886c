"""Asking where to save. Each answer says whether the user agreed to replace what is there."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from PyQt6.QtWidgets import QFileDialog, QWidget

from rnca_gui.ui.app.preferences import preferences
from rnca_gui.ui.widgets.asking import last_folder, may_replace, save_path

FORMATS = {
    ".png": "PNG picture",
    ".svg": "SVG drawing",
    ".pdf": "PDF drawing",
    ".gif": "Animated GIF",
    ".csv": "CSV table",
    ".md": "Markdown table",
    ".tex": "LaTeX table",
    ".xlsx": "Workbook",
    ".npz": "NumPy arrays",
    ".html": "Web page",
}
_LAST_FOLDER = "export_folder"


class Destination(NamedTuple):
    path: Path
    overwrite: bool


def ask_file(parent: QWidget, title: str, name: str, suffixes: Sequence[str]) -> Destination | None:
    kinds = {suffix: FORMATS[suffix] for suffix in suffixes}
    path = save_path(parent, title, Path(name + suffixes[0]), kinds, _LAST_FOLDER)
    return None if path is None else Destination(path, os.path.lexists(path))


def ask_folder(parent: QWidget, taken_in: Callable[[Path], Sequence[str]]) -> Destination | None:
    chosen = QFileDialog.getExistingDirectory(
        parent, "Export everything to", last_folder(_LAST_FOLDER)
    )
    if not chosen:
        return None
    if (taken := taken_in(Path(chosen))) and not may_replace(parent, Path(chosen), taken):
        return None
    preferences().setValue(_LAST_FOLDER, chosen)
    return Destination(Path(chosen), bool(taken))
