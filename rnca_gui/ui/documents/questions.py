"""What the user is asked about study files."""

from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QPushButton, QWidget

from rnca_gui.output.study_file import SUFFIX, is_study
from rnca_gui.studies.study import Cancelled
from rnca_gui.ui.preferences import preferences

Role = QMessageBox.ButtonRole


def wants_to_save(parent: QWidget, path: Path | None) -> bool:
    """Like the others here, it raises Cancelled if the user cancels."""
    answers = {"&Save": Role.AcceptRole, "&Don’t save": Role.DestructiveRole}
    what = "this study" if path is None else f"the changes to {path.name}"
    text = f"Save {what}?\n\nIf you don’t, the settings that you changed are lost."
    return _ask(parent, "Unsaved changes", text, answers) == 0


def where_to_save(parent: QWidget, title: str, suggested: Path) -> Path:
    if not suggested.is_absolute():
        suggested = Path(str(preferences().value("study_folder", ""))) / suggested
    chosen, _ = QFileDialog.getSaveFileName(parent, title, str(suggested), f"Studies (*{SUFFIX})")
    if not chosen:
        raise Cancelled
    path = Path(chosen if is_study(chosen) else chosen + SUFFIX).absolute()
    # The chooser has asked only about the name as it was typed.
    if not is_study(chosen) and path.exists():
        text = f"{path.name} exists already. Replace it?"
        _ask(parent, title, text, {"&Replace": Role.DestructiveRole})
    preferences().setValue("study_folder", str(path.parent))
    return path


def where_is(parent: QWidget, lost: Path, folder: bool, start: Path) -> Path | None:
    """The new place of data that has moved; None to open the study without it."""
    kind = "folder" if folder else "file"
    text = f"This study uses the {kind} {lost.name}, which is no longer at\n\n{lost}"
    answers = {"&Locate…": Role.AcceptRole, "Open &without it": Role.DestructiveRole}
    title = f"Locate {lost.name}"
    while _ask(parent, "Data has moved", text, answers) == 0:
        if folder:
            chosen = QFileDialog.getExistingDirectory(parent, title, str(start))
        else:
            chosen, _ = QFileDialog.getOpenFileName(parent, title, str(start))
        if chosen:
            return Path(chosen)
    return None


def _ask(parent: QWidget, title: str, text: str, answers: dict[str, Role]) -> int:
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
    for index, button in enumerate(buttons[:-1]):
        if button is box.clickedButton():
            return index
    raise Cancelled
