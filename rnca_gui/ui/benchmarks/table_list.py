"""The tables of the benchmark, with the means to add and remove them."""

from functools import partial

from PyQt6.QtWidgets import QMenu, QPushButton, QWidget

from rnca_gui.data.samples import SAMPLES, title_of
from rnca_gui.data.source import Source
from rnca_gui.settings import Setting
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.controls import Control
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import ElidedLabel, describe, tip


class TableList(Control):
    self_labelled = True
    # The user wants to choose data of their own: a folder if True, or else a file.
    browse = Signal(bool)

    def __init__(self, declared: Setting) -> None:
        super().__init__(declared)
        self.sources: tuple[Source, ...] = ()
        self.remove_buttons: dict[Source, IconButton] = {}
        self._lines: list[QWidget] = []
        self._list = column(spacing=0)
        self.add_button = QPushButton("Add a table")
        describe(self.add_button, "Add a table", "Add a table or an image set: yours, or a sample.")
        self.menu = QMenu(self)
        self.menu.addAction("A file…", partial(self.browse.emit, False))
        self.menu.addAction("A folder of images…", partial(self.browse.emit, True))
        self.menu.addSeparator()
        self._samples = {
            source: self.menu.addAction(title_of(source), partial(self._add, source))
            for source in map(Source, SAMPLES)
        }
        self.add_button.setMenu(self.menu)
        self.setLayout(column(self._list, self.add_button, spacing=4))
        self.setFocusProxy(self.add_button)  # type: ignore[arg-type, unused-ignore]

    def set_value(self, value: tuple[Source, ...]) -> None:
        if value == self.sources:
            return
        self.sources = value
        for line in self._lines:
            line.hide()
            line.deleteLater()
        self.remove_buttons = {}
        self._lines = [self._line(source) for source in dict.fromkeys(value)]
        for line in self._lines:
            self._list.addWidget(line)
        for source, action in self._samples.items():
            if action is not None:
                action.setVisible(source not in value)

    def _line(self, source: Source) -> QWidget:
        title = title_of(source) + (f", {source.label}" if source.label else "")
        name = ElidedLabel(title)
        name.setToolTip(tip(title if source.path in SAMPLES else source.path))
        remove = self.remove_buttons[source] = IconButton(
            "close", f"Remove {title}", f"Leave {title} out of the benchmark.",
            partial(self._remove, source), size=14,
        )  # fmt: skip
        return holder(row((name, 1), remove))

    def _add(self, source: Source) -> None:
        self.edited.emit((*self.sources, source))

    def _remove(self, source: Source) -> None:
        if self.remove_buttons[source].hasFocus():
            self.add_button.setFocus()
        self.edited.emit(tuple(other for other in self.sources if other != source))
