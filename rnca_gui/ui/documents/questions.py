"""What the user is asked about study files."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QWidget

from rnca_gui.checkpoint import Cancelled
from rnca_gui.files.study import SUFFIX
from rnca_gui.ui.documents.session import Document
from rnca_gui.ui.widgets.asking import Role, ask, save_path


def wants_to_save(parent: QWidget, document: Document) -> bool:
    """Ask whether to save. Like the other dialogs here, it raises Cancelled on Cancel."""
    answers = {"&Save": Role.AcceptRole, "&Don’t save": Role.DestructiveRole}
    if document.lesson is not None:
        what = "your changes to the lesson's settings"
    elif document.path is not None:
        what = f"the changes to {document.path.name}"
    else:
        what = "this study"
    text = f"Save {what}?\n\nIf you don’t, the settings that you changed are lost."
    return _ask(parent, "Unsaved changes", text, answers) == 0


def agree_to_embed(parent: QWidget, data: Sequence[str]) -> None:
    paragraphs = [
        "Whoever gets the file gets this data:",
        *data,
        "No other file goes in. Share only data that you are allowed to.",
    ]
    _ask(parent, "Data in the file", "\n\n".join(paragraphs), {"&Continue": Role.AcceptRole})


def wants_another_name(parent: QWidget, path: Path) -> bool:
    """Ask what to do about a file that someone else has written. False means replace it."""
    answers = {"Save under &another name…": Role.AcceptRole, "&Replace": Role.DestructiveRole}
    text = (
        f"Another window or program has written {path.name} in the meantime.\n\n"
        "If you replace it, what was saved there is lost."
    )
    return _ask(parent, "The file has changed", text, answers) == 0


def where_to_save(parent: QWidget, title: str, suggested: Path) -> Path:
    if (path := save_path(parent, title, suggested, {SUFFIX: "Studies"}, "study_folder")) is None:
        raise Cancelled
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
    if (answer := ask(parent, title, text, answers)) is None:
        raise Cancelled
    return answer
