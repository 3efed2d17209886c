"""Which controls a teacher keeps on screen while presenting."""

import json
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QGridLayout

from rnca_gui.ui.app.preferences import preferences
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.controls import Control
from rnca_gui.ui.widgets.layouts import column
from rnca_gui.ui.widgets.text import describe, label

KEPT_AT_FIRST = ("play", "lam", "tools")
COLUMNS = 3


def kept_in(name: str) -> set[str]:
    try:
        return set(map(str, json.loads(preferences().value(f"presenting/{name}"))))
    except (TypeError, ValueError):
        return set(KEPT_AT_FIRST)


class KeptControlsDialog(QDialog):
    """Each tick takes effect, and is remembered, at once."""

    def __init__(self, workspace: Workspace[Any, Any]) -> None:
        super().__init__(workspace)  # type: ignore[arg-type, unused-ignore]
        self.setWindowTitle("Controls to keep")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._name = workspace.kind.name
        titles = {key: title for key, (title, _) in workspace.optional_controls.items()}
        for key, (widget, _) in workspace.side.rows.items():
            named = isinstance(widget, Control) and widget.declared.label
            titles[key] = named or widget.accessibleName()
        self.boxes = {key: QCheckBox(title) for key, title in titles.items()}
        grid, kept, rows = QGridLayout(), kept_in(self._name), -(-len(titles) // COLUMNS)
        grid.setHorizontalSpacing(20)
        for index, (key, box) in enumerate(self.boxes.items()):
            describe(box, box.text(), "Keep this on screen while presenting.")
            box.setChecked(key in kept)
            box.toggled.connect(self._remember)
            grid.addWidget(box, index % rows, index // rows)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        heading = label(f"While presenting {workspace.kind.title}, keep:", "title")
        self.setLayout(column(heading, grid, buttons, margin=16, spacing=12))

    def _remember(self) -> None:
        keys = sorted(key for key, box in self.boxes.items() if box.isChecked())
        preferences().setValue(f"presenting/{self._name}", json.dumps(keys))
