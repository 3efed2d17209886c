"""The Boundaries workspace: maps to paint on, with the numbers beside them."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QApplication

from rnca_gui.data.audit.finding import Mend
from rnca_gui.data.source import TABLE_SAMPLES, Source, title_of
from rnca_gui.data.synthetic import RECIPES
from rnca_gui.errors import UserError
from rnca_gui.methods.rknn import MAX_SAMPLES
from rnca_gui.render.view import SavedView, View
from rnca_gui.settings import Setting, settings_of
from rnca_gui.studies.boundaries.editing import Edits
from rnca_gui.studies.boundaries.panels.maps import OVERLAY
from rnca_gui.studies.boundaries.panels.narration import narrate_boundaries
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, TooLarge
from rnca_gui.studies.boundaries.spec import (
    BLANK,
    MOST_SLIDER_K,
    OPTIONAL,
    PAINTED,
    TABLE,
    WEIGHTED,
    BoundariesSpec,
)
from rnca_gui.studies.comparing import LOGISTIC, ON_REQUEST
from rnca_gui.studies.needs import lacking_setting
from rnca_gui.studies.panels import BOUNDARIES, warp_panel
from rnca_gui.ui.boundaries.maps import PLANE, Maps
from rnca_gui.ui.boundaries.readings import ACROSS, DOWN, TWO_CHARTS_WIDTH, ResultPanels
from rnca_gui.ui.boundaries.tools import Gestures, Toolbar
from rnca_gui.ui.shell.opening import choose_data, import_data
from rnca_gui.ui.shell.workspace import LESSON, Workspace
from rnca_gui.ui.widgets.banner import Offers, explain
from rnca_gui.ui.widgets.controls import Choice, SliderControl
from rnca_gui.ui.widgets.layouts import GAP, column, holder
from rnca_gui.ui.widgets.marks import Target
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.side_panel import SidePanel
from rnca_gui.ui.widgets.signals import Watcher
from rnca_gui.ui.widgets.text import describe
from rnca_gui.ui.widgets.theme import scaled

# Among the tables on offer, the entry that asks for a file.
OPEN = "open"
QUICK_SUBSAMPLE = 1000
# The longest that a dragged control waits for a run's first picture before it starts the next.
LONGEST_WAIT_SECONDS = 0.25
TEST_CURVES = ("by_lambda", "bias_variance", "learning_curve", "by_step")
MAPS_IN_A_ROW = 4
TALLEST_ROW = 0.64
_SHOWN_WHEN_USED = (
    "size",
    "noise",
    "irrelevant",
    "width",
    "width_ratio",
    "rnca_lam",
    "prior",
    "degree",
    "logistic_lam",
)


def _usual_stage(spec: BoundariesSpec) -> tuple[str, ...]:
    own_map = f"map_{spec.regulariser}"
    if spec.resamples:
        return "resamples", "bias_variance"
    if spec.has_plane:
        return PLANE, own_map
    if spec.regulariser not in LOGISTIC:
        return own_map, "by_lambda"
    paths = tuple(f"weights_{key}" for key in LOGISTIC if key in spec.methods)
    return (own_map, *paths, "by_lambda")[:3]


class TableChoice:
    def __init__(
        self, side: SidePanel, change: Callable[..., None], browse: Callable[[], None]
    ) -> None:
        self._side = side
        # By path: each table on offer, as it was last read.
        self._sources = {path: Source(path) for path in TABLE_SAMPLES}
        declared = settings_of(BoundariesSpec)
        self.choices = {name: Choice(declared[name]) for name in ("source", "x", "y")}
        for name, choice in self.choices.items():
            side.add("Data", name, choice)
        self.choices["source"].edited.connect(
            lambda source: browse() if source == OPEN else change(source=source)
        )
        self.choices["x"].edited.connect(lambda column: change(x=column))
        self.choices["y"].edited.connect(lambda column: change(y=column))

    def show_spec(self, spec: BoundariesSpec) -> None:
        for name in self.choices:
            self._side.set_row_visible(name, spec.task == TABLE)
        self._sources[spec.source.path] = spec.source
        offered = {source: title_of(source) for source in self._sources.values()}
        self.choices["source"].offer({**offered, OPEN: "Open a file…"}, spec.source)

    def show_snapshot(self, snapshot: BoundariesSnapshot, spec: BoundariesSpec) -> None:
        scene = snapshot.scene
        # Until the chosen table has been read, the columns on offer are another's.
        is_read = bool(scene.columns) and snapshot.spec.source == spec.source
        for name in ("x", "y"):
            self.choices[name].setEnabled(is_read)
        for name, axis in zip(("x", "y"), scene.axes or (), strict=False):
            self.choices[name].offer({column: column for column in scene.columns}, axis.name)


class _OwnSlide(SliderControl):
    """A slider for a setting that, when None, shows the value that the task gives it."""

    def __init__(self, declared: Setting, own: Callable[[], float], *, whole: bool) -> None:
        super().__init__(declared, whole=whole)
        self._own = own

    def set_value(self, value: Any) -> None:
        super().set_value(self._own() if value is None else value)


class BoundariesWorkspace(Workspace[BoundariesSpec, BoundariesSnapshot]):
    # There is no preview to show meanwhile, so a run's first picture must not wait.
    poll_milliseconds = 4
    folded_targets = ("details", "learned_pairs", "euclidean_pairs", "by_step")

    def __init__(self) -> None:
        super().__init__("boundaries", BoundariesSpec())
        self.toolbar = Toolbar()
        self.gestures = Gestures(self.toolbar)
        self.toolbar.revert.clicked.connect(lambda: self.set_spec(self.spec.replace(edits=())))
        self.toolbar.zoom_out.clicked.connect(self.gestures.show_everything)
        self.gestures.edited.connect(self._edit)
        self.maps = Maps(self.toolbar, self.gestures, self.change)
        self.maps.failed.connect(lambda error: self.banner.say(explain(error)))
        self.maps.rearranged.connect(self._share_room)
        self.readings = ResultPanels(self.change, self.slide)
        self.add_details(
            self.readings.errors_panel,
            "Show each boundary's length, the histograms of distances, and the error by step.",
        )
        self.details.toggled.connect(self.readings.show_details)
        self.details.toggled.connect(self._share_room)
        self.readings.pairs_panel.tabs.currentChanged.connect(self._unfold_for_page)
        self._room = column(self.maps, self.readings)
        self._body = holder(self._room)
        Watcher(self._body, self._share_room, QEvent.Type.Resize)
        self._submitted, self._submitted_at = self.spec, 0.0
        self._deferred = False

        self.add_settings("task")
        self.table_choice = TableChoice(self.side, self.change, self._browse)
        self._add_slider("size", self._own_size, low=4, high=5000)
        self.add_settings("noise", "irrelevant", "seed")
        self.add_settings("regulariser", "degree", "two_weights")
        self._add_slider("n_neighbors", lambda: self.spec.neighbours, high=MOST_SLIDER_K)
        self._add_slider("width", lambda: self.spec.kernel_width)
        self.add_settings("also", "logistic_lam", "rnca_lam", "prior", "vote", "warp")
        self.add_settings()
        self.add_lambda(self.spec.slider_scale(self._own_size()))
        chooser = settings_of(BoundariesSpec)["choose"]
        self.add_chooser(chooser.label, chooser.help, self._toggle_choosing)
        self.optional_controls["tools"] = ("Painting tools", [self.toolbar])
        self.set_body(self._body, self.toolbar)
        self.side.limits_changed.connect(self._show_tools)
        self.spec_changed.connect(self._show_tools)

    def change(self, **changes: Any) -> None:
        if changes.get("two_weights") and self.spec.regulariser not in WEIGHTED:
            shown = (key for key in self.spec.methods if key in WEIGHTED)
            changes = {"regulariser": next(shown, "lasso"), **changes}
        on_slider = changes.get("regulariser")
        if on_slider in OPTIONAL:
            also = tuple(key for key in OPTIONAL if key in (on_slider, *self.spec.also))
            changes = {"also": also, **changes}
        if on_slider in ON_REQUEST and not self.spec.embeddings:
            # The hard vote hardly responds to RNCA's λ.
            changes = {"vote": "soft", **changes}
        if changes.get("by_step"):
            self.readings.pairs_panel.turn_to("by_step")
        if self.spec.choose and changes.keys() & {"regulariser", self.spec.slider_setting}:
            changes = {**self._as_chosen(), **changes}
        try:
            spec = self.spec.replace(**changes).after(self.spec).replace(**changes)
        except UserError:
            super().change(**changes)
        else:
            self.set_spec(spec, merge=tuple(changes))

    @property
    def slider_value(self) -> float | None:
        """None while it is being chosen."""
        if not self.spec.is_automatic:
            return self.spec.slider_value
        shown = self.snapshot
        return shown.used.slider_value if shown and shown.spec == self.spec else None

    def is_pictured(self) -> bool:
        return super().is_pictured() and not (self.spec.resamples and self._awaited())

    def slide(self, value: float | None) -> None:
        if value is None:
            self.readings.curve_panel.turn_to("validation")
            self.change(choose=True, validate=True)
        else:
            self.change(
                **{self.spec.slider_setting: round(value) if self.spec.slider.counts else value}
            )

    def mend(self, mend: Mend) -> None:
        # The points change, so edits and axes that named the old ones lapse.
        self.set_spec(mend.applied(self.spec).after(self.spec))

    def open_data(self, source: Source) -> None:
        import_data(self, source, "table", lambda read, *_: self.change(task=TABLE, source=read))

    def show_spec(self) -> None:
        super().show_spec()
        spec = self.spec
        self.table_choice.show_spec(spec)
        self.stage.set_usual(_usual_stage(spec))
        for name in _SHOWN_WHEN_USED:
            is_big = name == spec.slider_setting and name in ("rnca_lam", "logistic_lam")
            self.side.set_row_visible(name, not is_big and not lacking_setting(spec, name))
        for name, shown in {
            "seed": spec.task != BLANK,
            "vote": bool(spec.embeddings) or spec.vote == "soft",
            "warp": bool(spec.embeddings) or spec.warp,
        }.items():
            self.side.set_row_visible(name, shown)
        self.maps.show_spec(spec)
        pairs = self.readings.pairs_panel
        earlier_page = pairs.key
        self.readings.show_spec(spec)
        # Turning to any page but the first unfolds the details. They fold when that page goes.
        is_on_first_page = pairs.tabs.currentIndex() == 0
        if earlier_page in pairs.withdrawn and is_on_first_page:
            self.details.setChecked(False)
        self.stage.refresh()
        self._show_regulariser()
        self.toolbar.revert.setEnabled(bool(spec.edits))
        self._show_points()
        self.maps.refresh()

    def draw(self, snapshot: BoundariesSnapshot) -> None:
        before = self.gestures.scene
        self._show_points()
        scene = snapshot.scene
        if before is None or (before.title, before.axes) != (scene.title, scene.axes):
            self.gestures.camera.release()
            self.toolbar.choose_tool("move" if len(scene.train) else "paint")
        self.table_choice.show_snapshot(snapshot, self.spec)
        self.controls["size"].set_value(self.spec.size)
        self._show_regulariser()
        self.maps.set_snapshot(snapshot)
        self.readings.test_covered = self.test_covered
        self.readings.set_snapshot(snapshot)
        assert self.narrator is not None
        self.narrator.show(narrate_boundaries(snapshot, brief=self.concealed))

    def offers_for(self, error: Exception) -> Offers:
        offers: dict[str, Callable[[], object]] = {}
        if isinstance(error, TooLarge) and self.spec.task != BLANK:
            room = MAX_SAMPLES - sum(edit.sample == PAINTED for edit in self.spec.edits)
            for size in sorted({min(QUICK_SUBSAMPLE, room), room} if room > 1 else ()):
                offers[f"Subsample to {size:,}"] = partial(self.change, size=size)
        return {**offers, **super().offers_for(error)}

    def run(self, restart: bool = False) -> None:
        """While the mouse drags, each run may show one picture before the next cancels it."""
        self._deferred = not restart and bool(QApplication.mouseButtons()) and self._awaited()
        if not self._deferred:
            self._submitted, self._submitted_at = self.spec, time.monotonic()
            super().run(restart)

    def poll(self) -> None:
        if self._deferred and not self._awaited():
            self.run()
        super().poll()

    def finished_panels(self, snapshot: BoundariesSnapshot) -> Collection[Panel]:
        done = [key for key, fit in snapshot.fits.items() if fit.final]
        panels = [self.maps.panels[key] for key in done]
        panels += [self.maps.panels[warp_panel(key).key] for key in done if key in ON_REQUEST]
        if f"climb_{snapshot.spec.slider_prior}" in snapshot.finished:
            panels.append(self.maps.plane)
        if "rknn" in done and snapshot.spec.regulariser in done:
            panels.append(self.readings.pairs_panel)
        if len(done) == len(self.spec.methods):
            panels.append(self.readings.errors_panel)
            if snapshot.fan is None or not snapshot.fan.stale:
                panels.append(self.maps.panels[OVERLAY])
        return panels

    def view(self) -> View:
        return View(zoom=self.gestures.zoom, test_points=self.toolbar.test_points.isChecked())

    def set_view(self, view: SavedView) -> None:
        self.toolbar.test_points.setChecked(view.test_points)
        self.maps.refresh()
        super().set_view(view)

    def reset_views(self) -> None:
        super().reset_views()
        self.gestures.show_everything()

    def targets(self) -> dict[str, list[Target]]:
        found = super().targets()
        found["edits"] = [Target.around(self.toolbar, margins=(2, 2, 2, 2))]
        found["test_results"] = [*found["errors"], *self.card_targets(TEST_CURVES)]
        return found

    def shut_down(self) -> None:
        self.maps.shut_down()
        super().shut_down()

    def _unfold_for_page(self, index: int) -> None:
        if index:
            self.details.setChecked(True)

    def _awaited(self) -> bool:
        """Whether the submitted run should soon show its first picture."""
        status = self.runner.status
        if not status.busy or time.monotonic() - self._submitted_at > LONGEST_WAIT_SECONDS:
            return False
        shown = status.snapshot
        if shown is None or shown.spec is not self._submitted:
            return True
        if shown.fan is not None and shown.fan.stale:
            return True
        return any(fit.scene is not shown.scene for fit in shown.fits.values())

    def _add_slider(self, name: str, own: Callable[[], float], **limits: Any) -> None:
        declared = replace(settings_of(BoundariesSpec)[name], **limits)
        self.add_control(name, _OwnSlide(declared, own, whole=name != "width"))

    def _own_size(self) -> int:
        if self.spec.task in RECIPES:
            return RECIPES[self.spec.task].size
        return 0 if self.snapshot is None else len(self.snapshot.unedited.train)

    def _toggle_choosing(self) -> None:
        if self.spec.choose:
            self.change(**self._as_chosen())
        else:
            self.slide(None)

    def _as_chosen(self) -> dict[str, Any]:
        """The changes that end the choosing, and keep its value."""
        name, value = self.spec.slider_setting, self.slider_value
        return {"choose": False} if value is None else {"choose": False, name: value}

    def _show_regulariser(self) -> None:
        assert self.slider is not None
        spec, typed = self.spec, self.controls["lam"]
        points = self._own_size() if self.snapshot is None else len(self.snapshot.scene.train)
        self.slider.set_scale(spec.slider_scale(points))
        self.slider.set_regulariser(spec.slider)
        self.slider_symbol.setText(f"{spec.slider.symbol} =")
        self.choose_lam.setChecked(spec.choose)
        if spec.is_automatic and self.slider_value is not None:
            self.slider.set_value(self.slider_value)
            for name in {"lam", spec.slider_setting} if spec.choose else {"lam"}:
                self.controls[name].set_value(self.slider_value)
        declared = settings_of(BoundariesSpec)[spec.slider_setting]
        if declared is not typed.declared:
            typed.declared = declared
            describe(typed.focusProxy() or typed, declared.label, declared.help)

    def _show_tools(self) -> None:
        """A staged step hides them. A blank plane needs them, and a table's map their legend."""
        pointed = self.side.limit_of(LESSON)
        staged = pointed is not None and "edits" not in pointed and self.stage.active
        has_map = not set(self.stage.keys) <= {info.key for info in BOUNDARIES if info.place}
        unused = staged and (self.spec.task in RECIPES or not has_map)
        if unused and self.toolbar.tool != "move":
            self.toolbar.choose_tool("move")
        self.hide_controls(LESSON, ["tools"] if unused else [])

    def _show_points(self) -> None:
        """Edits appear at once, without waiting for the study."""
        snapshot, spec, gestures = self.snapshot, self.spec, self.gestures
        if snapshot is None:
            return
        if snapshot.spec.sample_key != spec.sample_key:
            gestures.scene, gestures.edits = snapshot.scene, None
        elif snapshot.spec.edits == spec.edits:
            gestures.scene, gestures.edits = snapshot.scene, spec.edits
        else:
            gestures.scene, gestures.edits = snapshot.unedited.edited(spec.edits), spec.edits
        self.toolbar.set_classes(gestures.scene.classes)

    def _edit(self, edits: Edits, gesture: int) -> None:
        self.set_spec(
            self.spec.replace(edits=edits, weight_point=None), merge=("edits", str(gesture))
        )

    def _browse(self) -> None:
        self.show_spec()
        source = choose_data(self, folder=False)
        if source is not None:
            self.open_data(source)

    def _share_room(self) -> None:
        """Four maps make a row above the numbers. Any other number stands beside them."""
        in_a_row = len(self.maps.shown) == MAPS_IN_A_ROW
        self._room.setDirection(DOWN if in_a_row else ACROSS)
        width, height = self._body.width(), self._body.height() - GAP
        tallest = min(self.maps.row_height(width), round(TALLEST_ROW * height))
        # Three panels in one column would leave a chart too low.
        two_charts = self.details.isChecked() and width >= 2 * scaled(TWO_CHARTS_WIDTH) + GAP
        beside = 5 if two_charts else 3
        self._room.setStretch(0, max(1, tallest) if in_a_row else 10 - beside)
        self._room.setStretch(1, max(1, height - tallest) if in_a_row else beside)
