"""The maps side by side: one for each method, one with all their boundaries, and the warps."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QContextMenuEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from rnca_gui.engine.worker import Worker
from rnca_gui.learners.registry import is_own
from rnca_gui.render.panel import PanelInfo
from rnca_gui.render.plot import Plot2D
from rnca_gui.render.view import Square, View
from rnca_gui.studies.boundaries.panels.maps import (
    BAYES,
    OVERLAY,
    RESAMPLES,
    MapPlots,
    boundary_entry,
    fits_of,
)
from rnca_gui.studies.boundaries.panels.tables import fan_words
from rnca_gui.studies.boundaries.probing import Probe, Prober, ProbeRequest, ProbeResult
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, MapFit
from rnca_gui.studies.boundaries.spec import OPTIONAL, BoundariesSpec
from rnca_gui.studies.comparing import ALWAYS, ON_REQUEST
from rnca_gui.studies.panels import PANELS, map_panel, warp_panel
from rnca_gui.ui.boundaries.tools import Gestures, Toolbar
from rnca_gui.ui.boundaries.warp_view import WarpView
from rnca_gui.ui.plots.legend import Legend
from rnca_gui.ui.plots.plot_view import PlotGridView, PlotView
from rnca_gui.ui.shell.listed_panel import ListedPanel, OnRequest, picture_panel
from rnca_gui.ui.widgets.layouts import GAP, column, grid, holder
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.signals import Signal, timer
from rnca_gui.ui.widgets.text import ElidedLabel
from rnca_gui.ui.widgets.theme import scaled

POLL_MILLISECONDS = 10
BUILT_IN = ""
PLANE = "weight_plane"
# What a panel needs around its map, in pixels.
SIDES, HEAD_AND_FOOT = 20, 58


class ProbeWorker(Worker[ProbeResult]):
    """`answered` is called with each new `result`, and `failed` with an error."""

    def __init__(
        self, owner: QObject, answered: Callable[[], None], failed: Callable[[Exception], None]
    ) -> None:
        super().__init__("probe")
        self.result: ProbeResult | None = None
        self._answered, self._failed = answered, failed
        self._prober = Prober()
        self._asked: ProbeRequest | None = None
        self._timer = timer(owner, self._poll, POLL_MILLISECONDS)

    def ask(self, request: ProbeRequest | None) -> None:
        """None: nothing is wanted any more."""
        if request is None:
            self.cancel()
            self._asked = self.result = None
            return
        # A moving pointer would cancel every request before its first picture.
        answered = self.result is not None and self.result.request is self._asked
        if request != self._asked and (answered or not self.status.busy):
            self._asked = request
            self.start(partial(self._prober.run, request))
            self._timer.start()

    def _poll(self) -> None:
        status = self.status
        result = status.snapshot
        if not status.busy:
            self._timer.stop()
        if status.error is not None:
            self._failed(status.error)
        if result is not None and result is not self.result and result.request is self._asked:
            self.result = result
            self._answered()


class MapView(PlotView):
    """`gestures` handles its mouse and its keys."""

    def __init__(self, name: str, gestures: Gestures) -> None:
        super().__init__(f"{name} map")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # Not a tooltip, which would cover the very place that is being looked at.
        self.setAccessibleDescription(
            "The arrow keys move the pointer, Enter uses the tool, and Shift with an arrow moves "
            "the point under the pointer. Plus and minus zoom, and Home shows everything."
        )
        self.installEventFilter(gestures)  # type: ignore[arg-type, unused-ignore]

    def set_picture(self, plot: Plot2D) -> None:
        # Most maps stay as they are while the slider moves, and need no painting.
        if vars(plot) != vars(self.plot):
            super().set_picture(plot)

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        # The right button erases points here, so only the menu key asks for the panel's menu.
        if event is not None:
            event.setAccepted(event.reason() == QContextMenuEvent.Reason.Mouse)


class Footer(ElidedLabel):
    """Beneath a narrow map it has the height for more lines."""

    def visible_text(self) -> str:
        room = self.contentsRect()
        needed = self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, self.text())
        return self.text() if room.contains(needed) else super().visible_text()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        flags = self.alignment() | Qt.TextFlag.TextWordWrap
        QPainter(self).drawText(self.contentsRect(), flags, self.visible_text())


class Maps(QWidget):
    # Other maps are on show.
    rearranged = Signal()
    failed = Signal(object)

    def __init__(self, toolbar: Toolbar, gestures: Gestures, change: Callable[..., None]) -> None:
        super().__init__()
        self._toolbar, self._gestures = toolbar, gestures
        # Each added method has its own, under its key, so that a slow one delays no other.
        self.probers = {BUILT_IN: ProbeWorker(self, self.refresh, self.failed.emit)}
        self.views: dict[str, MapView] = {}
        self.panels: dict[str, Panel] = {}
        self.footers: dict[str, ElidedLabel] = {}
        self.legend = Legend()
        self.shown: tuple[str, ...] = ()
        self._columns = 0
        self._spec = BoundariesSpec()
        self._snapshot: BoundariesSnapshot | None = None
        self._grid = grid(self)
        self._provide((*ALWAYS, *OPTIONAL))
        overlay = PANELS["boundaries"][f"map_{OVERLAY}"]
        self._add(OVERLAY, picture_panel(overlay, self._map(OVERLAY, overlay, self.legend)))
        self._fan_page = self._add_fan(change)
        # By the method's key.
        self.warps = {key: self._add_warp(key, change) for key in ON_REQUEST}
        self.plane = ListedPanel("boundaries", "plane", change)
        self.plane.tabs.currentChanged.connect(self._draw_plane)
        self._add(PLANE, self.plane)
        gestures.looked.connect(self.refresh)
        toolbar.changed.connect(self.refresh)

    def show_spec(self, spec: BoundariesSpec) -> None:
        self._provide(spec.methods)
        self._spec = spec
        warps = (warp_panel(key).key for key in spec.embeddings if spec.warp)
        shown = (*spec.methods, *([PLANE] if spec.has_plane else []), OVERLAY, *warps)
        asked = bool(spec.resamples)
        if asked != self._fan_page.currentIndex():
            self._fan_page.setCurrentIndex(asked)
            self.panels[OVERLAY].show_tabs(asked)
            self.panels[OVERLAY].tabs.setCurrentIndex(asked)
        if shown != self.shown:
            self.shown, self._columns = shown, 0
            self._arrange()
            self.rearranged.emit()

    def set_snapshot(self, snapshot: BoundariesSnapshot) -> None:
        before, self._snapshot = self._snapshot, snapshot
        if before is not None and _plane_subject(before) != _plane_subject(snapshot):
            for key in self.plane.layouts:
                cast(PlotGridView, self.plane.view(key, Plot2D)).set_picture(Plot2D())
        keys = [
            *(() if snapshot.hint else snapshot.spec.methods),
            *([BAYES] if snapshot.bayes else ()),
        ]
        self.legend.set_entries(list(map(boundary_entry, keys)))
        self.refresh()
        self._draw_plane()

    def row_height(self, width: int) -> int:
        """The height at which one row of maps wastes no room."""
        return (width + GAP) // len(self.shown) - GAP - SIDES + scaled(HEAD_AND_FOOT)

    def refresh(self) -> None:
        """Draw with the present pointer and zoom, and ask the probe worker for what they need."""
        snapshot, scene, gestures = self._snapshot, self._gestures.scene, self._gestures
        if snapshot is None or scene is None:
            return
        square = gestures.zoom or scene.home
        self._toolbar.zoom_out.setEnabled(gestures.zoom is not None)
        self._toolbar.test_points.setEnabled(len(scene.test) > 0)
        fits = fits_of(snapshot)
        self._ask_probes(fits, square)
        results = [prober.result for prober in self.probers.values() if prober.result]
        probes = {key: p for each in results if gestures.probed for key, p in each.probes.items()}
        # While zoomed, the latest probe's picture is shown, which may lag a little.
        zoomed = {key: found for each in results for key, found in each.regions.items()}
        regions = {
            key: fit.regions if square == fit.regions.square else zoomed.get(key, fit.regions)
            for key, fit in fits.items()
        }
        test_points = self._toolbar.test_points.isChecked()
        plots = MapPlots(snapshot, scene, square, test_points, regions)
        pointer = gestures.pointer_marks()
        for key in self.views.keys() & self._in_view():
            plot = plots.plot(key, probes.get(key))
            if key not in probes:
                plot = replace(plot, layers=(*plot.layers, *pointer))
            self.views[key].set_picture(plot)
        for key, view in self.warps.items():
            view.show_fit(fits.get(key) if self._spec.warp else None, self._spec.warp_point)
        for key, footer in self.footers.items():
            footer.setText(_footnote(snapshot, key, probes.get(key)))

    def shut_down(self) -> None:
        for name, prober in self.probers.items():
            # An added method cannot be interrupted, and is not waited for.
            prober.close(timeout=10 if name == BUILT_IN else 0)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _draw_plane(self) -> None:
        if self._snapshot is not None and PLANE in self.shown:
            self.plane.set_hint(self._snapshot.hint)
            self.plane.set_caption(self.plane.draw(self._snapshot, View()))

    def _provide(self, methods: tuple[str, ...]) -> None:
        for key in methods:
            if key not in self.views:
                self._add(key, picture_panel(map_panel(key), self._map(key, map_panel(key))))
                if is_own(key):
                    self.probers[key] = ProbeWorker(self, self.refresh, self.failed.emit)

    def _add_fan(self, change: Callable[..., None]) -> OnRequest:
        """The resampled boundaries are a second tab of Together, once they are asked for."""
        info, panel = PANELS["boundaries"][RESAMPLES], self.panels[OVERLAY]
        assert info.request is not None
        page = OnRequest(self._map(RESAMPLES, info), info.request, change)
        panel.add_page(RESAMPLES, info.tab, page, info.caption)
        panel.show_tabs(False)
        panel.tabs.currentChanged.connect(self.refresh)
        return page

    def _add_warp(self, method: str, change: Callable[..., None]) -> WarpView:
        info = warp_panel(method)
        view = WarpView(info.title)
        view.picked.connect(lambda row: change(warp_point=row))
        self._add(info.key, picture_panel(info, self._page(view, view.footer)))
        self.panels[info.key].tools.addWidget(view.blend)
        return view

    def _add(self, key: str, panel: Panel) -> None:
        self.panels[key] = panel
        panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._grid.addWidget(panel)

    def _map(self, key: str, info: PanelInfo, legend: Legend | None = None) -> QWidget:
        view = self.views[key] = MapView(info.tab, self._gestures)
        if legend is not None:
            return holder(column((view, 1), legend, spacing=2))
        self.footers[key] = Footer(role="small")
        return self._page(view, self.footers[key])

    def _page(self, view: PlotView, footer: QWidget) -> QWidget:
        """Footers as tall as the legend keep all the maps one size."""
        footer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        footer.setFixedHeight(self.legend.height())
        self.legend.rewrapped.connect(footer.setFixedHeight)
        return holder(column((view, 1), footer, spacing=2))

    def _in_view(self) -> list[str]:
        """The stage may hide some."""
        pages = (page for key in self.shown for page in self.panels[key].shown_keys)
        return [page.removeprefix("map_") for page in pages]

    def _arrange(self) -> None:
        """Use the number of columns that makes the maps largest."""
        count = len(self.shown)

        def side(columns: int) -> float:
            height = self.height() / math.ceil(count / columns) - scaled(HEAD_AND_FOOT)
            return min(self.width() / columns - SIDES, height)

        columns = max(range(1, count + 1), key=side, default=0)
        if columns == self._columns:
            return
        self._columns = columns
        for key, panel in self.panels.items():
            self._grid.removeWidget(panel)
            panel.setVisible(key in self.shown)
        for index, key in enumerate(self.shown):
            row, place = divmod(index, columns)
            # The last map takes the rest of its row, which would otherwise be a hole.
            span = columns - place if index == count - 1 else 1
            self._grid.addWidget(self.panels[key], row, place, 1, span)
        for place in range(self._grid.columnCount()):
            self._grid.setColumnStretch(place, int(place < columns))

    def _ask_probes(self, fits: dict[str, MapFit], square: Square) -> None:
        gestures = self._gestures
        looking = gestures.zoom is not None or gestures.probed is not None
        seen = self._in_view()
        wanted = [key for key in fits if looking and (key in seen or OVERLAY in seen)]
        for name, prober in self.probers.items():
            keys = [key for key in wanted if name == (key if is_own(key) else BUILT_IN)]
            own = tuple((key, fits[key]) for key in keys)
            prober.ask(ProbeRequest(own, square, gestures.probed) if own else None)


def _plane_subject(snapshot: BoundariesSnapshot) -> object:
    """While this stays the same, the last plane of weights may stand in for the next."""
    return snapshot.spec.plane_key, snapshot.spec.slider_setting


def _footnote(snapshot: BoundariesSnapshot, key: str, probe: Probe | None) -> str:
    if key == RESAMPLES:
        return "" if snapshot.fan is None else f"{fan_words(snapshot)}, {snapshot.fan.resamples}"
    if key not in snapshot.fits:
        return "" if snapshot.hint else "no result" if snapshot.final else "training…"
    fit = snapshot.fits[key]
    if probe is not None and probe.probability is not None:
        chance = f"{100 * probe.probability:.0f} %"
        return f"Shaded is near; {chance} for {fit.scene.classes[probe.label]}"
    if probe is not None:
        votes = f"{(probe.votes == probe.label).sum()} of {len(probe.votes)}"
        return f"Shaded is near; {votes} say {fit.scene.classes[probe.label]}"
    unconverged = snapshot.solving and not snapshot.solving.converged
    if key == "rknn" and fit.final and unconverged and snapshot.spec.stop_of(key) is None:
        return f"{fit.classifier.description}: stopped at the step limit"
    if key == "knn" and not (snapshot.spec.choose and snapshot.spec.regulariser == key):
        return f"Fixed {fit.classifier.description}"
    return fit.classifier.description
