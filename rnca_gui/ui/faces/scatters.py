"""The Samples panel: a column of scatters for each method, with their legend and a note."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from rnca_gui.arrays import Floats, Ints
from rnca_gui.engine.worker import Worker
from rnca_gui.learners.registry import method_info
from rnca_gui.render.plot import Layer, Plot2D, PointLayer
from rnca_gui.render.style import LegendEntry
from rnca_gui.settings import Setting
from rnca_gui.studies.faces.inspection.planes import (
    LAYOUTS,
    compute_tsne,
    digest_of,
    lacks_tsne,
    plane_of,
)
from rnca_gui.studies.faces.notes import PARTS
from rnca_gui.studies.faces.panels.scatters import (
    NEARLY_RANK_ONE,
    NOTHING,
    ONE_COMPONENT,
    RANK_ONE,
    ByClass,
    Shown,
    layout_note,
    scatter_columns,
    scatter_plots,
    with_selection,
)
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.studies.panels import PANELS
from rnca_gui.ui.plots.legend import MOST_LINES, ClassLegend
from rnca_gui.ui.plots.plot_view import PlotView
from rnca_gui.ui.shell.listed_panel import picture_panel
from rnca_gui.ui.widgets.banner import explain
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.controls import Choice
from rnca_gui.ui.widgets.layouts import column, grid, holder, row
from rnca_gui.ui.widgets.signals import Signal, timer
from rnca_gui.ui.widgets.text import ElidedLabel, label, tip
from rnca_gui.ui.widgets.theme import colour, font, looks, scaled, theme

POLL_MILLISECONDS = 100
LAYOUT = Setting(
    "Layout",
    "How more than two components are drawn: along the two directions in which the training "
    "samples vary most; by t-SNE, which keeps neighbours together; or as two components of your "
    "choice. It changes no result.",
    choices=LAYOUTS,
)


class LayoutChooser(QWidget):
    # The scatters must be drawn again.
    changed = Signal()

    def __init__(self, say: Callable[[str], object]) -> None:
        super().__init__()
        self.chosen, self.components = "principal", (0, 1)
        self.choice = Choice(LAYOUT)
        self.choice.field.setSizeAdjustPolicy(self.choice.field.SizeAdjustPolicy.AdjustToContents)
        self.choice.edited.connect(self.choose)
        self.axes = [
            Choice(Setting(f"{name} component", f"The component on the {name.lower()} axis."))
            for name in ("Horizontal", "Vertical")
        ]
        for axis in self.axes:
            axis.edited.connect(self._choose_components)
        self.cancel = IconButton(
            "close",
            "Cancel t-SNE",
            "Stop t-SNE, and go back to the principal axes.",
            lambda: self.choose("principal"),
            size=14,
        )
        self.setLayout(row(self.choice, *self.axes, self.cancel, spacing=2))
        self.worker: Worker[None] = Worker("t-sne")
        self._say = say
        # The digest of the coordinates that the worker has.
        self._running: bytes | None = None
        self._timer = timer(self, self._poll, POLL_MILLISECONDS)
        self.hide()

    def choose(self, layout: str) -> None:
        self.chosen = layout
        self.changed.emit()

    def offer(self, snapshot: FacesSnapshot) -> None:
        """Before the scatters are drawn."""
        count = max(snapshot.n_components, *(pin.spec.n_components for pin in snapshot.pins), 0)
        if count <= 2:
            self.chosen = "principal"
        if max(*self.components, 2) >= snapshot.n_components or self.chosen != "components":
            self.components = (0, 1)
        self.setVisible(count > 2)
        self.choice.set_value(self.chosen)
        for axis, name, chosen in zip(self.axes, "xy", self.components, strict=True):
            axis.set_choices({i: f"{name}: {i + 1}" for i in range(snapshot.n_components)})
            axis.set_value(chosen)
            axis.setVisible(self.chosen == "components" and snapshot.n_components > 2)

    def follow(self, snapshot: FacesSnapshot, columns: Sequence[Shown]) -> str:
        """Compute what these columns lack, and nothing else. Returns the note beneath them."""
        lacking = [each for each in columns if self.chosen == "tsne" and lacks_tsne(each.fit)]
        lacking.sort(key=lambda each: each.fit is not snapshot.rnca)
        # A finished fit is still turned while its neighbours in λ train.
        trained = all(fit.done for fit in (*snapshot.grid, snapshot.rnca))
        due = next((each for each in lacking if trained and each.fit.done), None)
        projection = due.fit.projection if due else None
        wanted = digest_of(projection) if projection else None
        if wanted != self._running:
            self._running = wanted
            if projection is None:
                self.worker.cancel()
                self._timer.stop()
            else:
                self.worker.start(lambda _: compute_tsne(projection))
                self._timer.start()
        self.cancel.setVisible(bool(lacking))
        if due is not None:
            return f"Computing t-SNE for {due.title}… Until then, the principal axes."
        if lacking:
            return "t-SNE waits for the fits to finish. Until then, the principal axes."
        return layout_note(snapshot, self.chosen, self.components)

    def shut_down(self) -> None:
        self._timer.stop()
        self.worker.close()

    def _poll(self) -> None:
        status = self.worker.status
        if not status.busy:
            self._timer.stop()
            self._running = None
            if status.error is not None:
                self.chosen = "principal"
                self._say(explain(status.error))
            self.changed.emit()

    def _choose_components(self) -> None:
        self.components = (self.axes[0].field.currentIndex(), self.axes[1].field.currentIndex())
        self.changed.emit()


WHOLE = "scatters"
# In pixels. A wider legend leaves the heading, and goes beneath the scatters.
WIDEST_IN_HEADING = 210
STAGE_LINES = 4
_LINE = (
    "The filters have become multiples of one, so the samples lie on a line. Each ridge shows how "
    "densely one class lies along it; its height is not a coordinate."
)
EXPLANATIONS = {
    RANK_ONE: _LINE,
    NEARLY_RANK_ONE: _LINE,
    ONE_COMPONENT: "There is one component. The samples are spread upwards only to be seen.",
}
BENEATH_PICTURES = 0.35
EMPTY = Plot2D(framing="around")
NO_SAMPLES = PointLayer(np.empty((0, 2)), NOTHING, ())


class Scatter(PlotView):
    """One part's samples. Inspection adds to it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        # Gives the layers beneath the plot's own.
        self.underlay: Callable[[], Sequence[Layer]] = tuple
        # They paint above it.
        self.overlays: list[Callable[[QPainter], None]] = []
        # The samples that stand out from the dimmed rest. None: nothing is dimmed.
        self.lit: Ints | None = None
        # Pictures are drawn in place of the points, which step back.
        self.has_pictures = False
        self.set_picture(EMPTY)

    @property
    def samples(self) -> PointLayer:
        return self.plot.samples or NO_SAMPLES

    @property
    def points(self) -> Floats:
        return self.samples.points

    @property
    def room(self) -> Floats:
        return np.array([self.width(), self.height()], float)

    def set_picture(self, plot: Plot2D) -> None:
        super().set_picture(plot)
        self.lit, self._layers = None, plot.layers

    def light(self, positions: Ints | None) -> None:
        if positions is not self.lit:
            plot = self.plot if positions is None else with_selection(self.plot, positions)
            self.lit, self._layers = positions, plot.layers
            self.update()

    def paint_plane(self, painter: QPainter) -> None:
        layers = self._layers
        if not layers:
            return
        if self.has_pictures and self.lit is None:
            layers = (*layers[:-1], replace(self.samples, opacity=BENEATH_PICTURES))
        self.paint_layers(painter, (*self.underlay(), *layers))
        for paint in self.overlays:
            paint(painter)


class ScatterColumn:
    def __init__(self) -> None:
        self.heading = ElidedLabel(role="title")
        self.heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.scatters = {part: Scatter(f"{words} samples") for part, words in PARTS.items()}
        self.shown: Shown | None = None
        self._components, self._layout = (0, 1), ""
        # All that its plots were described from.
        self._drawn: tuple[object, ...] = ()

    @property
    def widgets(self) -> list[QWidget]:
        return [self.heading, *self.scatters.values()]

    def put_away(self, shown: Shown | None) -> None:
        """For a column that is not on screen."""
        self.shown = shown
        if self._drawn:
            self._drawn = ()
            for scatter in self.scatters.values():
                scatter.set_picture(EMPTY)

    def draw(self, shown: Shown, components: tuple[int, int], colouring: ByClass) -> None:
        layout = shown.plane.layout if shown.plane else self._layout
        moved = (self._components, self._layout) != (components, layout)
        if self.shown and (self.shown.task is not shown.task or moved):
            # A zoom into other points would show nothing in particular, or nothing at all.
            for scatter in self.scatters.values():
                if scatter.camera.held:
                    scatter.camera.release()
        self.shown, self._components, self._layout = shown, components, layout
        fit = shown.fit
        state = (fit.scores, fit.state, fit.converged, fit.collapsed)
        drawn = (shown.plane, shown.task, shown.title, colouring, state)
        if drawn != self._drawn:
            self._drawn = drawn
            for part, plot in scatter_plots(shown, colouring).items():
                self.scatters[part].set_picture(plot)
                self.scatters[part].setAccessibleName(f"{shown.title}, {PARTS[part]} samples")
        self.heading.setText(shown.heading or shown.title)
        explanation = EXPLANATIONS.get(self.scatters["train"].plot.note)
        about = (method_info(fit.method).about, shown.detail, explanation)
        self.heading.setToolTip(tip(" ".join(filter(None, about))))


class _RowTitle(QWidget):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text
        looks.follow(self._restyle)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.setFont(font(0.95))
        painter.setPen(colour(theme().muted))
        painter.translate(0, self.height())
        painter.rotate(-90)
        painter.drawText(self.rect().transposed(), Qt.AlignmentFlag.AlignCenter, self._text)

    def _restyle(self) -> None:
        self.setFixedWidth(scaled(15))


class ScatterGrid(QWidget):
    column_added = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.columns: list[ScatterColumn] = []
        # RNCA's, whose two scatters only the stage shows.
        self.single = ScatterColumn()
        self.colouring = ByClass()
        self._grid = grid(self, spacing=4)
        self._grid.setContentsMargins(0, 0, 0, 2)
        for line, words in enumerate(PARTS.values(), 1):
            self._grid.addWidget(_RowTitle(words), line, 0)
            self._grid.setRowStretch(line, 1)

    def provide_columns(self, count: int) -> None:
        """New ones are hidden until they are drawn."""
        while len(self.columns) < count:
            self.columns.append(ScatterColumn())
            for line, widget in enumerate(self.columns[-1].widgets):
                self._grid.addWidget(widget, line, len(self.columns))
                widget.hide()
            self.column_added.emit(self.columns[-1])

    def draw(
        self,
        snapshot: FacesSnapshot,
        layout: str,
        components: tuple[int, int],
        *,
        whole: bool,
        single: bool,
    ) -> list[Shown]:
        """`whole` and `single` say which are on screen: the grid, and RNCA's own scatters.

        Returns what is on screen.
        """
        wanted = scatter_columns(snapshot)
        seen = []
        for index, each in enumerate(wanted):
            if whole or (single and each.fit is snapshot.rnca):
                wanted[index] = replace(
                    each, plane=plane_of(snapshot, each.fit, layout, components)
                )
                seen.append(wanted[index])
        self.provide_columns(len(wanted))
        for index, drawn in enumerate(self.columns):
            used = index < len(wanted)
            if self._grid.columnStretch(index + 1) != used:
                self._grid.setColumnStretch(index + 1, int(used))
                for widget in drawn.widgets:
                    widget.setVisible(used)
            if used and whole:
                drawn.draw(wanted[index], components, self.colouring)
            else:
                drawn.put_away(wanted[index] if used else None)
        if single:
            rnca = next(each for each in wanted if each.fit is snapshot.rnca)
            self.single.draw(rnca, components, self.colouring)
        else:
            self.single.put_away(None)
        return seen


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

    def __init__(self, scatters: ScatterGrid, chooser: LayoutChooser) -> None:
        super().__init__()
        self._chooser, self._pages = chooser, {WHOLE: _Page(scatters)}
        self.panel = picture_panel(
            PANELS["faces"][WHOLE],
            self._pages[WHOLE].widget,
            "The wheel zooms, a drag pans, and a double click shows everything again.",
        )
        for part, scatter in scatters.single.scatters.items():
            info = PANELS["faces"][f"{part}_scatter"]
            page = self._pages[info.key] = _Page(scatter)
            self.panel.add_stage_page(info.key, info.title, page.widget, info.caption)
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
        in_heading = short and not self.panel.offstage
        if in_heading != self._legend_in_heading:
            self._legend_in_heading = in_heading
            home = self.panel.tools if in_heading else self._pages[WHOLE].layout
            home.insertWidget(0 if in_heading else 1, self.legend)
            self.legend.show()

    def light(self, indices: Collection[int]) -> None:
        for page in self._pages.values():
            page.legend.light(indices)
