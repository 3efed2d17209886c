"""Questions that wait for their answer: a choice of buttons, and where to save."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QPushButton, QWidget

from rnca_gui.data.labels import listing
from rnca_gui.ui.app.preferences import preferences

Role = QMessageBox.ButtonRole


def ask(parent: QWidget, title: str, text: str, answers: Mapping[str, Role]) -> int | None:
    """The index of the answer, or None for Cancel. Enter never picks a destructive one."""
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    buttons = []
    for words, role in {**answers, "Cancel": Role.RejectRole}.items():
        buttons.append(QPushButton(words))
        buttons[-1].setProperty("primary", role == Role.AcceptRole)
        box.addButton(buttons[-1], role)
    box.setDefaultButton(buttons[0 if Role.AcceptRole in answers.values() else -1])
    box.exec()
    box.deleteLater()
    return next((i for i, each in enumerate(buttons[:-1]) if each is box.clickedButton()), None)


def may_replace(parent: QWidget, folder: Path, names: Sequence[str]) -> bool:
    text = f"{folder} already holds {listing(names)}. Replace {'them' if names[1:] else 'it'}?"
    return ask(parent, "Replace files", text, {"&Replace": Role.DestructiveRole}) is not None


def last_folder(memory: str) -> str:
    """The folder that is remembered under this name, if it is still there."""
    folder = str(preferences().value(memory, ""))
    return folder if os.path.isdir(folder) else ""  # noqa: PTH112 (Path.is_dir can raise)


def save_path(
    parent: QWidget, title: str, suggested: Path, kinds: Mapping[str, str], memory: str
) -> Path | None:
    """A path that is free, or that the user agreed to replace. `kinds` names each suffix.

    A suffix that is typed decides the format; otherwise the chosen file type does.
    """
    types = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    start = Path(last_folder(memory), suggested)
    typed, chosen = QFileDialog.getSaveFileName(parent, title, str(start), ";;".join(types))
    if not typed:
        return None
    path = Path(typed).absolute()
    if path.suffix.lower() not in kinds:
        # The dialog asked about the name as it was typed, and not about this one.
        path = Path(typed + types.get(chosen, next(iter(kinds)))).absolute()
        if os.path.lexists(path) and not may_replace(parent, path.parent, [path.name]):
            return None
    preferences().setValue(memory, str(path.parent))
    return path
