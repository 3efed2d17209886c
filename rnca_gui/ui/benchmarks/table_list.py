"""The tables of the benchmark, with the means to add and remove them."""

from functools import partial

from PyQt6.QtWidgets import QMenu, QPushButton

from rnca_gui.data.samples import SAMPLES, title_of
from rnca_gui.data.source import Source
from rnca_gui.settings import Setting
from rnca_gui.ui.widgets.layouts import column
from rnca_gui.ui.widgets.list_controls import ListControl
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import ElidedLabel, describe, tip


class TableList(ListControl):
    # The user wants to choose data of their own: a folder if True, or else a file.
    browse = Signal(bool)

    def __init__(self, declared: Setting) -> None:
        super().__init__(declared)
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
        self.setLayout(column(self._lines, self.add_button, spacing=4))
        self.setFocusProxy(self.add_button)  # type: ignore[arg-type, unused-ignore]

    def _show_entries(self) -> None:
        for source in dict.fromkeys(self.entries):
            title = title_of(source) + (f", {source.label}" if source.label else "")
            name = ElidedLabel(title)
            name.setToolTip(tip(title if source.path in SAMPLES else source.path))
            self._add_line(source, name, title, f"Leave {title} out of the benchmark.")
        listed = {source.replace(without=()) for source in self.entries}
        for source, action in self._samples.items():
            if action is not None:
                action.setVisible(source not in listed)

    def _add(self, source: Source) -> None:
        self.edited.emit((*self.entries, source))
