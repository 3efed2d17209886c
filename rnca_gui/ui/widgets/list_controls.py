"""Controls for lists whose entries can be removed, such as the methods that the user adds."""

from functools import partial
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLineEdit, QWidget

from rnca_gui.learners.registry import allow, method_info
from rnca_gui.settings import Setting
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.controls import Control
from rnca_gui.ui.widgets.layouts import clear, column, holder, row
from rnca_gui.ui.widgets.text import ElidedLabel, describe, label


class ListControl(Control):
    """A tuple, with a line and a Remove button for each entry."""

    self_labelled = True

    def __init__(self, declared: Setting) -> None:
        super().__init__(declared)
        self.entries: tuple[Any, ...] = ()
        self.removers: dict[Any, IconButton] = {}
        self._lines = column(spacing=0)

    def set_value(self, value: Any) -> None:
        if value != self.entries:
            self.entries, self.removers = value, {}
            clear(self._lines)
            self._show_entries()

    def _show_entries(self) -> None:
        raise NotImplementedError

    def _add_line(self, entry: object, text: QWidget, title: str, help_text: str) -> None:
        remove = partial(self._remove, entry)
        self.removers[entry] = IconButton("close", f"Remove {title}", help_text, remove, size=14)
        self._lines.addWidget(holder(row((text, 1), self.removers[entry])))

    def _remove(self, entry: object) -> None:
        if self.removers[entry].hasFocus():
            self.setFocus()
        self.edited.emit(tuple(other for other in self.entries if other != entry))


class MethodList(ListControl):
    def __init__(self, declared: Setting) -> None:
        super().__init__(declared)
        self.field = QLineEdit()
        self.field.setPlaceholderText("sklearn.svm:SVC")
        describe(self.field, "Add a method", f"{declared.help} Enter imports and runs it.")
        self.field.returnPressed.connect(self._add)
        self.setFocusProxy(self.field)  # type: ignore[arg-type, unused-ignore]
        self.setLayout(column(label("Add a method", "muted"), self.field, self._lines, spacing=4))

    def _show_entries(self) -> None:
        if self.field.text().strip() in self.entries:
            self.field.clear()
        for key in self.entries:
            # The end of MODULE:NAME says the most.
            text = ElidedLabel(key, mode=Qt.TextElideMode.ElideLeft)
            self._add_line(key, text, method_info(key).title, f"Remove {key}.")

    def _add(self) -> None:
        if key := self.field.text().strip():
            allow([key])
            self.edited.emit((*(other for other in self.entries if other != key), key))
