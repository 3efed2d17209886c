"""A dialog for choosing which classes take part."""

from collections.abc import Collection, Mapping

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.text import describe, label

Buttons = QDialogButtonBox.StandardButton


class ClassChooser(QDialog):
    def __init__(self, parent: QWidget, counts: Mapping[str, int], chosen: Collection[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Classes")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.list = QListWidget()
        describe(self.list, "Classes", "Tick the classes that take part. Space ticks one.")
        self.items = {
            name: QListWidgetItem(f"{name} ({count:,})", self.list)
            for name, count in counts.items()
        }
        self.summary = label(role="muted")
        self.buttons = QDialogButtonBox(Buttons.Ok | Buttons.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.every = button("All", "Tick every class.", lambda: self._tick(counts))
        self.none = button("None", "Untick every class.", lambda: self._tick(()))
        for each in (self.every, self.none):
            each.setAutoDefault(False)
        tools = row(self.every, self.none, None, self.summary)
        self.setLayout(column(tools, (self.list, 1), self.buttons, margin=12))
        self._tick(set(chosen))
        self.list.itemChanged.connect(self._count)

    @property
    def chosen(self) -> tuple[str, ...]:
        ticked = Qt.CheckState.Checked
        return tuple(name for name, item in self.items.items() if item.checkState() == ticked)

    def _tick(self, names: Collection[str]) -> None:
        states = (Qt.CheckState.Unchecked, Qt.CheckState.Checked)
        with QSignalBlocker(self.list):
            for name, item in self.items.items():
                item.setCheckState(states[name in names])
        self._count()

    def _count(self) -> None:
        count = len(self.chosen)
        self.summary.setText(f"{count} of {len(self.items)}" if count > 1 else "Tick two or more")
        if (ok := self.buttons.button(Buttons.Ok)) is not None:
            ok.setEnabled(count > 1)
