"""The control for the methods that the user adds to a workspace."""

from functools import partial
from typing import Any

from PyQt6.QtWidgets import QLineEdit

from rnca_gui.learners.permission import allow
from rnca_gui.learners.registry import method_info
from rnca_gui.settings import Setting
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.controls import Control
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.text import ElidedLabel, describe, label


class MethodList(Control):
    self_labelled = True

    def __init__(self, declared: Setting) -> None:
        super().__init__(declared)
        self._keys: tuple[str, ...] = ()
        self.removers: dict[str, IconButton] = {}
        self.field = QLineEdit()
        self.field.setPlaceholderText("sklearn.svm:SVC")
        describe(self.field, "Add a method", f"{declared.help} Enter imports and runs it.")
        self.field.returnPressed.connect(self._add)
        self._rows = column(spacing=0)
        self.setLayout(column(label("Add a method", "muted"), self.field, self._rows, spacing=4))

    def set_value(self, value: Any) -> None:
        if value == self._keys:
            return
        self._keys, self.removers = value, {}
        if self.field.text().strip() in value:
            self.field.clear()
        while (item := self._rows.takeAt(0)) is not None:
            if (old := item.widget()) is not None:
                old.hide()
                old.deleteLater()
        for key in self._keys:
            rest = tuple(other for other in self._keys if other != key)
            name, remove = f"Remove {method_info(key).title}", partial(self.edited.emit, rest)
            self.removers[key] = IconButton("close", name, f"Remove {key}.", remove, size=13)
            self._rows.addWidget(holder(row((ElidedLabel(key), 1), self.removers[key])))

    def _add(self) -> None:
        if key := self.field.text().strip():
            allow([key])
            self.edited.emit((*(other for other in self._keys if other != key), key))
