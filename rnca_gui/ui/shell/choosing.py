"""Asking for data: the file chooser, then the import dialog."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QWidget

from rnca_gui.data.dataset import Dataset
from rnca_gui.data.pairing import ClassMap
from rnca_gui.data.source import Alignment, Source
from rnca_gui.ui.preferences import preferences
from rnca_gui.ui.shell.workspace import Workspace

if TYPE_CHECKING:
    from rnca_gui.ui.importing.dialog import ImportDialog


def choose_data(
    parent: QWidget, *, folder: bool, title: str = "Open a table, an array or a zip file"
) -> Source | None:
    start = str(preferences().value("data_folder", ""))
    if folder:
        path = QFileDialog.getExistingDirectory(parent, "Open a folder of images", start)
    else:
        path, _ = QFileDialog.getOpenFileName(parent, title, start)
    if not path:
        return None
    preferences().setValue("data_folder", str(Path(path).parent))
    return Source(path)


def import_data(
    workspace: Workspace[Any, Any],
    source: Source,
    role: Literal["train", "test", "table"],
    use: Callable[[Source, Alignment, ClassMap], None],
    *,
    alignment: Alignment | None = None,
    training: Source | None = None,
    class_map: ClassMap = (),
    known: bool = False,
    unseen: bool = False,
    confirm: "Callable[[ImportDialog, Dataset], bool]" = lambda *_: True,
) -> None:
    """Open the import dialog, and call `use` with the user's choices if it is accepted."""
    from rnca_gui.ui.importing.dialog import ImportDialog

    dialog = ImportDialog(
        source,
        alignment or Alignment(),
        workspace,
        role=role,
        training=training,
        class_map=class_map,
        known=known,
        unseen=unseen,
        confirm=confirm,
    )

    def accept() -> None:
        use(dialog.source, dialog.alignment, dialog.class_map)
        workspace.reread()
        workspace.data_opened.emit(dialog.found_source)

    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(accept)
    dialog.open()
