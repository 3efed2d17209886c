"""The panels of the Faces workspace."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QRect
from PyQt6.QtWidgets import QSizePolicy, QWidget

from rnca_gui.analyses.pins import MOST_PINS
from rnca_gui.arrays import Ints
from rnca_gui.engine.codec import Results
from rnca_gui.render.grid_layout import FOOTER, SINGLE_FOOTER
from rnca_gui.render.narration import AT_THE_END
from rnca_gui.render.view import SavedView, View
from rnca_gui.studies.faces.inspection.planes import LAYOUTS
from rnca_gui.studies.faces.panels.compared import error_rows
from rnca_gui.studies.faces.panels.narration import narrate_faces
from rnca_gui.studies.faces.panels.selections import Selection
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.ui.faces.label_chooser import LabelChooser
from rnca_gui.ui.faces.layout_chooser import LayoutChooser
from rnca_gui.ui.faces.pointing import Pointing
from rnca_gui.ui.faces.scatter_tools import ScatterTools
from rnca_gui.ui.faces.scatters import Scatters
from rnca_gui.ui.faces.scrubber import STEP_CHARTS, Scrubber
from rnca_gui.ui.shell.listed_panel import ListedPanel, MoreTabs
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import Splitter, extend, holder, row
from rnca_gui.ui.widgets.marks import Target
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import scaled

NUMBERS_MILLISECONDS = 120
RESAMPLED, BY_LABEL = "resampled_filters", "errors_by_label"
SUSPECTS, CORRECTIONS = "suspects", "corrections"
# It covers its own test curve.
VALIDATION = "validation"
# What the pages that go back to an earlier step then say of it. The others show the last step.
STEP_CAPTIONS = {
    **dict.fromkeys(
        ("filters", "filter", "scatters", "train_scatter", "test_scatter"),
        "Going back: step {step} of {last}",
    ),
    **dict.fromkeys(("errors_by_class", "confusion", BY_LABEL), "Step {step}"),
    "errors": "Step {step}; baselines final",
    "retrieval": "Counted only after the last step",
}


class FacesViews(Workspace[FacesSpec, FacesSnapshot]):
    """All that the inspector and the label pages work on. `FacesWorkspace` adds them."""

    def __init__(self) -> None:
        super().__init__("faces", FacesSpec())
        # What the filters and scatters draw, and the samples that are selected in every view.
        self.shown: FacesSnapshot | None = None
        self.selected: Selection | None = None
        # Numbers cannot be read at the pictures' pace, so they leave most frames to the pictures.
        self._numbers_throttle = timer(self, self._draw_numbers, NUMBERS_MILLISECONDS, once=True)
        self.pointing = Pointing()
        self._build_filters()
        self._build_scatters()
        self.tables = ListedPanel("faces", "tables", self.change)
        self.curves = ListedPanel("faces", "curves", self.change)
        self.roc = ListedPanel("faces", "roc", self.change)
        self.scrubber = Scrubber(self.curves, self.redraw)
        self.spec_changed.connect(self.scrubber.come_back)
        # In a narrow window it gives way to the scatters.
        self.roc.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.more_curves = MoreTabs(self.curves, tuple(self.curves.requests), "More curves", "By λ")
        self.curves.tools.addWidget(self.more_curves)
        rarer = [key for key in self.tables.pages if key not in ("errors", "retrieval")]
        self.more_tables = MoreTabs(self.tables, rarer, "More tables", "Errors")
        self.more_tables.give_tab(BY_LABEL)
        self.tables.tools.addWidget(self.more_tables)
        self.label_chooser = LabelChooser(self.change)
        self.tables.layouts[BY_LABEL].insertWidget(0, self.label_chooser)
        self.curves.requests["bias_variance"].button.clicked.connect(
            lambda: self.filter_panel.turn_to(RESAMPLED)
        )
        for panel in (self.tables, self.curves, self.filter_panel):
            panel.tabs.currentChanged.connect(self.redraw)
        self.add_details(self.tables, "Show every row and column of the table.")
        parts = (self.tables, 40), (self.curves, 60)
        self.results_column = Splitter("faces_numbers", *parts, vertical=True)
        self._added_count = 0
        self._offer_panels(self.spec)

    def load(self, spec: FacesSpec, results: Results | None = None) -> None:
        # Now, so that the tabs that were saved with it can be turned to.
        self._offer_panels(spec)
        super().load(spec, results)

    @property
    def selection(self) -> Mapping[str, Ints]:
        """The selected samples, as positions within "train" and "test". Empty without any."""
        if self.selected is None or self.shown is None:
            return {}
        return self.selected.marked.within(self.shown.task)

    def view(self) -> View:
        return View(
            components=self.layouts.components,
            layout=self.layouts.chosen,
            diverging=self.diverging.isChecked(),
            shared_scale=self.shared_scale.isChecked(),
            selection=self.selection,
            concealed=self.concealed,
            test_covered=self.test_covered,
        )

    def set_view(self, view: SavedView) -> None:
        self.layouts.chosen = view.layout if view.layout in LAYOUTS else "principal"
        self.layouts.components = view.components
        self.diverging.setChecked(view.diverging)
        self.shared_scale.setChecked(view.shared_scale)
        self.redraw()
        super().set_view(view)

    def shut_down(self) -> None:
        self.layouts.worker.cancel()
        super().shut_down()

    def show_spec(self) -> None:
        super().show_spec()
        if self.spec.unseen != self.roc.isHidden():
            # The protocol stays, so other pages need not wait for a result.
            self._offer_panels(self.spec)
        self.pin.setEnabled(len(self.spec.pins) < MOST_PINS)
        self.unpin.setVisible(bool(self.spec.pins))
        if self.spec.resamples:
            self.stage.set_usual((RESAMPLED, "bias_variance"))
        elif self.spec.unseen:
            self.stage.set_usual(("filter", "roc", "retrieval_by_lambda"))
        else:
            self.stage.set_usual(("filter", "test_scatter", "by_lambda"))

    def draw(self, snapshot: FacesSnapshot) -> None:
        """The curves draw `snapshot`. The rest draws `shown`, which may be its earlier step."""
        shown = self.shown = self.scrubber.rewound(snapshot)
        # The last result keeps its panels until one under the new protocol comes.
        has_unseen_panels = not self.roc.isHidden()
        if has_unseen_panels != self.spec.unseen and snapshot.spec.unseen == self.spec.unseen:
            self._offer_panels(snapshot.spec)
        self.layouts.offer(snapshot)
        self.tools.offer(snapshot)
        view = self.view()
        self.filter_panel.draw(shown, view)
        self.scatters.draw(shown, view)
        self.curves.draw(snapshot, view)
        self.scrubber.draw(snapshot)
        self.more_curves.setHidden(self.curves.offstage)
        self.more_tables.setHidden(self.tables.offstage)
        self._write_headings(snapshot)
        if snapshot.final or not self.runner.status.busy:
            self._draw_numbers()
        elif not self._numbers_throttle.isActive():
            self._numbers_throttle.start()

    def finished_panels(self, snapshot: FacesSnapshot) -> Collection[Panel]:
        trained = snapshot.spec.lam is not None and all(
            fit.done for fit in (*snapshot.compared, *snapshot.grid)
        )
        spec, found = snapshot.spec, snapshot.resampled_now
        exact = found and (found.lam, len(found.filters)) == (snapshot.rnca.lam, spec.resamples)
        waiting = spec.resamples and RESAMPLED in self.filter_panel.shown_keys and not exact
        scored = not spec.repeats and all(b.scores or b.failure for b in snapshot.baselines)
        panels = {self.filter_panel: not waiting, self.scatter_panel: True, self.tables: scored}
        return [panel for panel, finished in panels.items() if trained and finished]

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
            *found["retrieval"],
            *found["roc"],
            Target(lambda: [self.filter_panel.grid_view(RESAMPLED)]),
            *self.card_targets(self.curves.pages.keys() - {VALIDATION, "steps"}),
        )
        return found | {"test_results": [*found["test_scatters"], *numbers]}

    def _offer_panels(self, spec: FacesSpec) -> None:
        self.roc.setHidden(not spec.unseen)
        for panel in (self.tables, self.curves, self.filter_panel):
            panel.offer_pages(spec)
        self.stage.refresh()

    def _write_headings(self, snapshot: FacesSnapshot) -> None:
        """While an earlier step is on show, each page says whether it belongs to that step."""
        step = self.scrubber.shown_step
        usual = {
            **self.filter_panel.remarks,
            "errors": f"k is fixed at {snapshot.spec.n_neighbors}",
        }
        # Beside the tabs there is no room for a curve's remark.
        if self.curves.offstage:
            usual |= self.curves.remarks
        has_final = snapshot.pins or not {*snapshot.scattered} <= {*snapshot.compared}
        for panel in (self.filter_panel, self.scatter_panel, self.tables, self.curves, self.roc):
            for key in {*panel.shown_keys} - {SUSPECTS, CORRECTIONS}:
                words = usual.get(key, "")
                if step is not None and key == "scatters" and has_final:
                    words = f"Step {step}; the rest are final"
                elif step is not None and key not in STEP_CHARTS:
                    words = STEP_CAPTIONS.get(key, AT_THE_END).format(step=step, last=snapshot.step)
                panel.set_captions({key: words})
        # At λ = 0, the stage's single filter and scatters are NCA's.
        for panel in (self.filter_panel, self.scatter_panel):
            for key, card in panel.cards.items():
                name = "RNCA" if snapshot.rnca.lam else "NCA"
                card.title.setText(panel.titles[key].replace("RNCA", name))

    def _draw_numbers(self) -> None:
        shown, tables, view = self.shown, self.tables, self.view()
        assert self.snapshot and shown and self.narrator
        hint = self.label_chooser.draw(shown) if BY_LABEL in tables.shown_keys else ""
        caption = tables.draw(shown, view, {BY_LABEL: hint} if hint else None)
        if caption:
            tables.tabs.setTabToolTip(tables.tabs.currentIndex(), tip(caption))
        self.details.setVisible(any(tables.tables[k].table.has_details for k in tables.shown_keys))
        if shown.spec.unseen:
            self.roc.draw(self.snapshot, view)
        narration, step = narrate_faces(shown), self.scrubber.shown_step
        if step is not None:
            narration = replace(narration, caption=f"Step {step}: {narration.caption}")
        self.narrator.show(narration)
        if "errors" in tables.shown_keys:
            self._scroll_to_added_method(shown)

    def _scroll_to_added_method(self, snapshot: FacesSnapshot) -> None:
        rows = enumerate(error_rows(snapshot))
        added = [index for index, row in rows if row.method in snapshot.spec.method]
        if len(added) > self._added_count:
            self.tables.tables["errors"].scroll_to_row(added[-1])
        self._added_count = len(added)

    def _build_filters(self) -> None:
        self.filter_panel = ListedPanel("faces", "filters", self.change, (SUSPECTS, CORRECTIONS))
        self.filters = self.filter_panel.grid_view("filters")
        self.single_filter = self.filter_panel.grid_view("filter")
        self.diverging = IconButton(
            "palette-outline",
            "Colour the filters",
            "Show negative weights in blue and positive ones in red, in place of the paper's grey.",
            self.redraw,
            checkable=True,
        )
        self.shared_scale = IconButton(
            "link-variant",
            "One scale for all λ",
            "Draw NCA's and RNCA's filters on one scale, to see the weights shrink as λ grows.",
            self.redraw,
            checkable=True,
        )
        self.filter_tools = holder(row(self.shared_scale, self.diverging, spacing=2))
        self.filter_panel.tools.addWidget(self.filter_tools)

    def _build_scatters(self) -> None:
        self.tools = ScatterTools(self, self.pointing, self.redraw)
        self.layouts = LayoutChooser(self.banner.say, self.redraw)
        self.scatters = Scatters(self.tools, self.layouts)
        self.scatter_panel = self.scatters.panel
        self.pin = IconButton(
            "pin-outline",
            "Pin this result",
            "Keep this RNCA result beside the next ones.",
            self._pin,
        )
        self.unpin = IconButton(
            "pin-off-outline",
            "Unpin",
            "Remove the last pinned result.",
            lambda: self.set_spec(self.spec.replace(pins=self.spec.pins[:-1])),
        )
        # In this order, Pin stays under the pointer when Unpin appears.
        extend(self.scatter_panel.tools, self.unpin, self.pin)

    def _pin(self) -> None:
        # A pin is one RNCA result, so it does not repeat the comparisons.
        pinned = self.spec.alone()
        if pinned not in self.spec.pins:
            self.set_spec(self.spec.replace(pins=(*self.spec.pins, pinned)))
