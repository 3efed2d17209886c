"""The pages of the Samples panel: the scatters, with their legend and a note on their layout."""

from collections.abc import Collection, Sequence

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QWidget

from rnca_gui.output.panels import PANELS
from rnca_gui.studies.faces.panels.tables import PARTS
from rnca_gui.ui.faces.layout_chooser import LayoutChooser
from rnca_gui.ui.faces.scatter_grid import ScatterGrid
from rnca_gui.ui.plots.class_legend import MOST_LINES, ClassLegend
from rnca_gui.ui.plots.legend import LegendEntry
from rnca_gui.ui.shell.listed_panel import picture_panel
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import label
from rnca_gui.ui.widgets.theme import scaled

WHOLE = "scatters"
# In pixels. A wider legend leaves the heading, and goes beneath the scatters.
WIDEST_IN_HEADING = 210
STAGE_LINES = 4


class _Page:
    def __init__(self, scatters: QWidget) -> None:
        self.legend, self.note = ClassLegend(), label(role="small", wrap=True)
        self.note.setMinimumWidth(1)
        self.note.hide()
        self.footer = row((self.note, 1))
        self.layout = column((scatters, 1), self.legend, self.footer, spacing=0)
        self.widget = holder(self.layout)


class ScatterPages(QObject):
    # The index of a legend's entry, and whether it joins the selection.
    entry_chosen = Signal(int, bool)

    def __init__(self, grid: ScatterGrid, chooser: LayoutChooser) -> None:
        super().__init__()
        self._chooser, self._pages = chooser, {WHOLE: _Page(grid)}
        self.panel = picture_panel(
            PANELS["faces"][WHOLE], self._pages[WHOLE].widget,
            "The wheel zooms, a drag pans, and a double click shows everything again.",
        )  # fmt: skip
        for part, words in PARTS.items():
            page = self._pages[f"{part}_scatter"] = _Page(grid.single.scatters[part])
            self.panel.add_stage_page(
                f"{part}_scatter", f"RNCA, {words.lower()}", page.widget,
                "Where RNCA puts these samples, with its balanced error in the corner.",
            )  # fmt: skip
        for page in self._pages.values():
            page.legend.chosen.connect(self.entry_chosen)
        self.legend, self.note = self._pages[WHOLE].legend, self._pages[WHOLE].note
        self.panel.tools.addWidget(self.legend)
        self._pages[WHOLE].footer.addWidget(chooser)
        self._legend_in_heading = True

    def set_note(self, note: str) -> None:
        """The first page on show also gets the chooser of the layout."""
        for page in self._pages.values():
            page.note.setText(note)
            page.note.setVisible(bool(note))
        page = self._pages[next(iter(self.panel.shown_keys), WHOLE)]
        if page.footer.indexOf(self._chooser) < 0:
            hidden = self._chooser.isHidden()
            page.footer.addWidget(self._chooser)
            self._chooser.setHidden(hidden)

    def set_entries(self, entries: Sequence[LegendEntry], title: str) -> None:
        for key in (WHOLE, *self.panel.shown_keys):
            self._pages[key].legend.set_entries(entries, title)
        alone = self.panel.shown_keys == (WHOLE,) and self.panel.offstage
        self.legend.set_most_lines(STAGE_LINES if alone else MOST_LINES)
        short = self.legend.sizeHint().width() <= scaled(WIDEST_IN_HEADING)
        if (in_heading := short and not self.panel.offstage) != self._legend_in_heading:
            self._legend_in_heading = in_heading
            home = self.panel.tools if in_heading else self._pages[WHOLE].layout
            home.insertWidget(0 if in_heading else 1, self.legend)
            self.legend.show()

    def light(self, indices: Collection[int]) -> None:
        for page in self._pages.values():
            page.legend.light(indices)
