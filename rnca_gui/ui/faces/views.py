"""The panels of the Faces workspace."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PyQt6.QtCore import QRect
from PyQt6.QtWidgets import QWidget

from rnca_gui.output.faces import PARTS, error_rows
from rnca_gui.output.narration import narrate_faces
from rnca_gui.output.panels import PANELS
from rnca_gui.settings import Setting
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.studies.faces.spec import MOST_PINS, FacesSpec
from rnca_gui.ui.faces.filter_grid import FOOTER, FilterGrid
from rnca_gui.ui.faces.scatter_grid import ScatterGrid
from rnca_gui.ui.faces.single_filter import FOOTER as SINGLE_FOOTER
from rnca_gui.ui.faces.single_filter import SingleFilter
from rnca_gui.ui.plots.legend import Legend
from rnca_gui.ui.shell.listed_panel import ListedPanel, picture_panel
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.controls import Choice
from rnca_gui.ui.widgets.layouts import extend
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.splitter import Splitter
from rnca_gui.ui.widgets.table_view import LOWEST_ROW
from rnca_gui.ui.widgets.target import Target
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import scaled

if TYPE_CHECKING:
    from rnca_gui.studies.faces.inspection import Marked

NUMBERS_MILLISECONDS = 120
# In pixels: what the Steps plot takes from the tables above it.
STEPS_ROOM = 48
# The curves give up room for this many rows of added methods. For more, the table scrolls.
MOST_EXTRA_ROWS = 2


class Selection(NamedTuple):
    marked: "Marked"
    # How they were chosen, as a sentence.
    origin: str


class FacesViews(Workspace[FacesSpec, FacesSnapshot]):
    """All that the inspector works on. `FacesWorkspace` adds it, and the settings."""

    def __init__(self) -> None:
        super().__init__("faces", FacesSpec())
        # The two components that the scatters show.
        self.components = (0, 1)
        # What the filters and scatters draw, and the samples that are selected in every view.
        self.shown: FacesSnapshot | None = None
        self.selected: Selection | None = None
        # Numbers cannot be read at the pictures' pace, so they leave most frames to the pictures.
        self._numbers_throttle = timer(self, self._draw_numbers, NUMBERS_MILLISECONDS, once=True)
        self._build_filters()
        self._build_scatters()
        self.tables = ListedPanel("faces", "tables", self.change)
        self.curves = ListedPanel("faces", "curves", self.change)
        for panel in (self.tables, self.curves):
            panel.tabs.currentChanged.connect(self.redraw)
        parts = (self.tables, 14), (self.curves, 11)
        self.results_column = Splitter("faces_results", *parts, vertical=True)
        self._added_rows: list[int] = []

    def show_spec(self) -> None:
        super().show_spec()
        self.pin.setEnabled(len(self.spec.pins) < MOST_PINS)
        self.unpin.setVisible(bool(self.spec.pins))

    def draw_panels(self, snapshot: FacesSnapshot, shown: FacesSnapshot) -> None:
        """The filters and scatters draw `shown`, which may be an earlier step of `snapshot`."""
        self.shown = shown
        self._offer_components(snapshot.n_components)
        colours = self.diverging.isChecked(), self.shared_scale.isChecked()
        self.filters.draw(shown, self.components, *colours)
        if "filter" in self.filter_panel.shown_keys:
            self.single_filter.draw(shown, self.components[0], *colours)
            count = f"Component {self.components[0] + 1} of {shown.n_components}"
            self.filter_panel.cards["filter"].set_caption(count)
        seen = set(self.scatter_panel.shown_keys)
        whole, single = "scatters" in seen, bool(seen - {"scatters"})
        self.scatters.draw(shown, self.components, whole=whole, single=single)
        self.legend.setVisible(whole)
        self.curves.set_caption(self.curves.draw(snapshot))
        if snapshot.final or not self.runner.status.busy:
            self._draw_numbers()
        elif not self._numbers_throttle.isActive():
            self._numbers_throttle.start()

    def label_filters(self, pictures: bool) -> None:
        self.diverging.setVisible(pictures)
        noun = "pixel" if pictures else "feature"
        self.filter_panel.set_caption(f"The weight of each {noun}. Click a column to choose its λ.")

    def finished_panels(self, snapshot: FacesSnapshot) -> Collection[Panel]:
        trained = snapshot.spec.lam is not None and all(
            fit.done for fit in (*snapshot.compared, *snapshot.grid)
        )
        return (self.filter_panel, self.scatter_panel) if trained else ()

    def targets(self) -> dict[str, list[Target]]:
        def scatters(part: str) -> list[QWidget]:
            return [column.scatters[part] for column in self.scatters.columns]

        def footer(height: int, box: QRect) -> QRect:
            return box.adjusted(0, box.height() - scaled(height) - 1, 0, 0)

        found = super().targets()
        for part in ("train", "test"):
            target = Target(partial(scatters, part), lambda box: box.adjusted(-2, -2, 2, 2))
            found[f"{part}_scatters"] = [target, *found[f"{part}_scatter"]]
        numbers = (
            Target(lambda: [self.filters], partial(footer, FOOTER)),
            Target(lambda: [self.single_filter], partial(footer, SINGLE_FOOTER)),
            *found["errors"],
            *found["by_lambda"],
        )
        return found | {"test_results": [*found["test_scatters"], *numbers]}

    def _draw_numbers(self) -> None:
        if self.snapshot is not None:
            spec, tables = self.snapshot.spec, self.tables
            caption = tables.draw(self.snapshot)
            if caption:
                tables.tabs.setTabToolTip(tables.tabs.currentIndex(), tip(caption))
            soft = spec.vote == "soft" and tables.key == "errors"
            remark = f"Baselines: {spec.n_neighbors}-NN" * soft
            tables.set_caption(remark if tables.tables[tables.key].table.rows else caption)
            assert self.narrator is not None
            self.narrator.show(narrate_faces(self.snapshot))
            self._make_room(self.snapshot)

    def _make_room(self, snapshot: FacesSnapshot) -> None:
        """For the Steps plot while it is open, and otherwise for the rows of added methods."""
        rows = enumerate(error_rows(snapshot))
        added = [index for index, row in rows if row.method in snapshot.spec.method]
        extra = min(len(added), MOST_EXTRA_ROWS) * scaled(LOWEST_ROW)
        self.results_column.set_offset(-scaled(STEPS_ROOM) if self.curves.key == "steps" else extra)
        if self.tables.key == "errors":
            if len(added) > len(self._added_rows):
                self.tables.tables["errors"].scroll_to_row(added[-1])
            self._added_rows = added

    def _build_filters(self) -> None:
        self.filters = FilterGrid()
        self.filters.lam_chosen.connect(lambda lam: self.change(lam=lam))
        self.filter_panel = picture_panel(PANELS["faces"]["filters"], self.filters)
        self.diverging = IconButton(
            "palette-outline", "Colour the filters",
            "Show negative weights in blue and positive ones in red, in place of the paper's grey.",
            self.redraw, checkable=True,
        )  # fmt: skip
        self.shared_scale = IconButton(
            "link-variant", "One scale for all λ",
            "Draw NCA's and RNCA's filters on one scale, to see the weights shrink as λ grows.",
            self.redraw, checkable=True,
        )  # fmt: skip
        extend(self.filter_panel.tools, self.shared_scale, self.diverging)
        self.single_filter = SingleFilter()
        self.filter_panel.add_stage_page(
            "filter", "RNCA's filter", self.single_filter,
            "One row of RNCA's matrix at the current λ, on a scale symmetric about zero.",
        )  # fmt: skip

    def _build_scatters(self) -> None:
        self.scatters = ScatterGrid()
        self.scatter_panel = picture_panel(
            PANELS["faces"]["scatters"], self.scatters,
            "The wheel zooms, a drag pans, and a double click shows everything again.",
        )  # fmt: skip
        self.legend = Legend()
        self._single_legends = [Legend() for _ in PARTS]
        for (part, words), legend in zip(PARTS.items(), self._single_legends, strict=True):
            self.scatter_panel.add_stage_page(
                f"{part}_scatter", f"RNCA, {words.lower()}",
                legend.beneath(self.scatters.single.scatters[part]),
                "Where RNCA puts these samples, with its balanced error in the corner.",
            )  # fmt: skip
        self.drawn.connect(self._copy_legend)
        self.axes = [
            Choice(Setting(f"{name} component", f"The component on the {name.lower()} axis."))
            for name in ("Horizontal", "Vertical")
        ]
        self.pin = IconButton(
            "pin-outline",
            "Pin this result",
            "Keep this RNCA result beside the next ones.",
            self._pin,
        )
        self.unpin = IconButton(
            "pin-off-outline", "Unpin", "Remove the last pinned result.",
            lambda: self.set_spec(self.spec.replace(pins=self.spec.pins[:-1])),
        )  # fmt: skip
        extend(self.scatter_panel.tools, self.legend, *self.axes, self.pin, self.unpin)
        for axis in self.axes:
            axis.edited.connect(self._choose_components)
            axis.hide()

    def _copy_legend(self) -> None:
        for legend in self._single_legends:
            legend.set_entries(self.legend.entries, self.legend.title.removesuffix(":"))

    def _offer_components(self, count: int) -> None:
        if max(self.components) >= count or count <= 2:
            self.components = (0, 1)
        for axis, name, chosen in zip(self.axes, "xy", self.components, strict=True):
            axis.set_choices({index: f"{name}: {index + 1}" for index in range(count)})
            axis.set_value(chosen)
            axis.setVisible(count > 2)

    def _choose_components(self) -> None:
        self.components = (self.axes[0].field.currentIndex(), self.axes[1].field.currentIndex())
        self.redraw()

    def _pin(self) -> None:
        # A pin is one RNCA result, so it does not repeat the comparisons.
        pinned = self.spec.replace(
            pins=(),
            kernel_rnca=False,
            rknn=False,
            validate=False,
            by_components=False,
            repeats=0,
            method=(),
        )
        if pinned not in self.spec.pins:
            self.set_spec(self.spec.replace(pins=(*self.spec.pins, pinned)))
