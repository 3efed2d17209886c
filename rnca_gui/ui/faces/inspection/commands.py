"""Inspection's entries in the window: Find, and a photo that is opened or dropped."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PyQt6.QtGui import QKeySequence

from rnca_gui.ui.shell.window import Window

if TYPE_CHECKING:
    from rnca_gui.ui.faces.inspection.inspector import Inspector
    from rnca_gui.ui.faces.workspace import FacesWorkspace


def add_inspecting(window: Window) -> None:
    def inspector() -> "Inspector":
        return cast("FacesWorkspace", window.workspace("faces")).inspector

    def take_photo(path: Path) -> bool:
        from rnca_gui.data.readers.images import named_as_image

        if window.current.kind.name != "faces" or not named_as_image(path.name) or path.is_dir():
            return False
        inspector().place_photo(path)
        return True

    action = window.command(
        "Edit", "&Find a sample…", lambda: inspector().begin_search(), QKeySequence.StandardKey.Find
    )
    window.workspace_shown.connect(lambda shown: action.setEnabled(shown.kind.name == "faces"))
    window.openers.append(take_photo)
