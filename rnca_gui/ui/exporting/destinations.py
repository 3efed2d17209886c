"""Asking where to save. Each answer says whether the user agreed to replace what is there."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

from rnca_gui.data.labels import listing
from rnca_gui.ui.preferences import preferences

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
    """A suffix that is typed decides the format; otherwise the chosen file type does."""
    types = {f"{FORMATS[suffix]} (*{suffix})": suffix for suffix in suffixes}
    start = Path(_last_folder(), name + suffixes[0])
    typed, chosen = QFileDialog.getSaveFileName(parent, title, str(start), ";;".join(types))
    if not typed:
        return None
    path = Path(typed)
    if path.suffix.lower() not in suffixes:
        # The dialog asked about the name as it was typed, and not about this one.
        path = Path(typed + types.get(chosen, suffixes[0]))
        if os.path.lexists(path) and not _may_replace(parent, path.parent, [path.name]):
            return None
    preferences().setValue(_LAST_FOLDER, str(path.parent))
    return Destination(path, os.path.lexists(path))


def ask_folder(parent: QWidget, taken_in: Callable[[Path], Sequence[str]]) -> Destination | None:
    chosen = QFileDialog.getExistingDirectory(parent, "Export everything to", _last_folder())
    if not chosen:
        return None
    if (taken := taken_in(Path(chosen))) and not _may_replace(parent, Path(chosen), taken):
        return None
    preferences().setValue(_LAST_FOLDER, chosen)
    return Destination(Path(chosen), bool(taken))


def _last_folder() -> str:
    folder = str(preferences().value(_LAST_FOLDER, ""))
    return folder if os.path.isdir(folder) else ""  # noqa: PTH112 (Path.is_dir can raise)


def _may_replace(parent: QWidget, folder: Path, names: Sequence[str]) -> bool:
    words = f"{folder} already holds {listing(names)}. Replace {'them' if names[1:] else 'it'}?"
    answers = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Warning, "Replace files", words, answers.Yes | answers.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(answers.Cancel)
    agreed = box.exec() == answers.Yes
    box.deleteLater()
    return agreed
