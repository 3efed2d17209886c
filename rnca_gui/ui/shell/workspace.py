"""The frame that all workspaces share: control → Spec → runner → Snapshot → views."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import fields
from functools import partial
from importlib import import_module
from typing import Any, Generic

from PyQt6.QtCore import QEvent
from PyQt6.QtGui import QShowEvent, QUndoStack
from PyQt6.QtWidgets import QSizePolicy, QWidget

from rnca_gui.data.audit.finding import Mend
from rnca_gui.data.dataset import Origin, Question
from rnca_gui.data.source import Source
from rnca_gui.engine import paint_priority
from rnca_gui.engine.codec import Results
from rnca_gui.engine.runner import Runner
from rnca_gui.engine.study import SnapshotT, Study
from rnca_gui.engine.worker import Status
from rnca_gui.errors import UserError
from rnca_gui.render.view import SavedView, View
from rnca_gui.settings import settings_of, types_of
from rnca_gui.settings.lambda_scale import LambdaScale
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.comparing import SpecT
from rnca_gui.studies.examples import example_shown
from rnca_gui.studies.panels import PANELS
from rnca_gui.ui.shell.history import Change
from rnca_gui.ui.shell.listed_panel import CURVE, ListedPanel
from rnca_gui.ui.shell.run_messages import RunMessages, choice_needed
from rnca_gui.ui.shell.stage import Stage
from rnca_gui.ui.widgets.banner import Banner, Findings, Offers
from rnca_gui.ui.widgets.buttons import IconButton, button
from rnca_gui.ui.widgets.controls import Control, MethodList, Typed, make_control
from rnca_gui.ui.widgets.lambda_slider import LambdaSlider
from rnca_gui.ui.widgets.layouts import GAP, column, extend, holder, row
from rnca_gui.ui.widgets.marks import Target
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.side_panel import SidePanel
from rnca_gui.ui.widgets.signals import Signal, Watcher, timer
from rnca_gui.ui.widgets.text import Remark, describe, label
from rnca_gui.ui.widgets.theme import looks
from rnca_gui.ui.widgets.transport import Narrator, Transport

UNDO_LIMIT = 200
# The name under which a lesson limits the controls on show.
LESSON = "lesson"
# In pixels: the error curve's least height, in a window that has this much more for the panels.
CURVE_HEIGHT, HEIGHT_FOR_THE_REST = 220, 280
NOTHING_YET = "Nothing is trained yet. Choose data at the left, or press play."


class Workspace(QWidget, Generic[SpecT, SnapshotT]):
    """A subclass adds its controls, calls `set_body`, and implements `draw`.

    Nothing is computed until the workspace is first shown.
    """

    spec_changed = Signal()
    # A new snapshot is on screen.
    drawn = Signal()
    # A run has ended: finished, failed or cancelled.
    settled = Signal()
    # The user chose data of their own.
    data_opened = Signal(object)

    # Modules that only `draw` needs. The worker imports them, so that the window need not wait.
    late_modules: tuple[str, ...] = ()
    # What a lesson may point at that is in sight only with the details.
    folded_targets: tuple[str, ...] = ("details",)
    # How often the runner's slot is read during a run.
    poll_milliseconds = 33
    # How much longer a preview stays. In a drag, the next move then finds no frame in its way.
    preview_milliseconds = 0

    def __init__(self, name: str, spec: SpecT) -> None:
        super().__init__()
        self.kind = KINDS[name]
        self.spec = spec
        self.snapshot: SnapshotT | None = None
        self.runner: Runner[SpecT, SnapshotT] = Runner(self._make_study)
        self.history = QUndoStack(self)
        self.history.setUndoLimit(UNDO_LIMIT)
        # By the name of the Spec's field.
        self.controls: dict[str, Control] = {}
        self.slider: LambdaSlider | None = None
        self.narrator: Narrator | None = None
        self.concealed = self.test_covered = False
        self.side = SidePanel()
        self.details = IconButton("table-plus", "Details", "", checkable=True, size=14)
        self.stage = Stage()
        self.stage.changed.connect(self._follow_stage)
        # What to watch, while an example is on show.
        self.advice = Remark("advice")
        self.advice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.banner = Banner()
        self._messages = RunMessages(self)
        self.findings = Findings()
        self.findings.mended.connect(self.mend)
        self.transport = Transport(self.runner, self.run)
        self.transport.used.connect(self._watch)
        # Outside the side panel, with their titles. A presentation may hide them.
        self.optional_controls = {"play": ("Play controls", self.transport.buttons)}
        self._hidden_controls: dict[str, Collection[str]] = {}
        self._last_good = spec
        self._seen: Status[SnapshotT] | None = None
        # From a study file. They belong to that Spec alone, and the next run takes them once.
        self._saved: dict[SpecT, Results] = {}
        self._restoring = self._started = False
        self._timer = timer(self, self._tick)
        self._main = column(self.banner, self.findings, margin=GAP)
        # The lesson panel docks above the settings.
        self.left = column(self.side, self.advice, spacing=0)
        self.side.limits_changed.connect(self._show_advice)
        top = row(self.left, (self._main, 1), spacing=0)
        self.setLayout(column((top, 1), self.transport, spacing=0))
        looks.changed.connect(self.redraw)

    # What a subclass provides.

    def draw(self, snapshot: SnapshotT) -> None:
        """Hand the snapshot to the views."""
        raise NotImplementedError

    def open_data(self, source: Source) -> None:
        """Let the user import this data: it was opened, dropped, or taken from the recent list."""
        raise NotImplementedError

    def import_again(self, source: Source) -> None:
        """Let the user change the import choices of data that the settings name."""
        self.open_data(source)

    def show_spec(self) -> None:
        """Bring the controls in line with `spec`. Extend it for controls of your own."""
        for name, control in self.controls.items():
            control.set_value(self.slider_value if name == "lam" else getattr(self.spec, name))
        if self.slider is not None and self.slider_value is not None:
            self.slider.set_value(self.slider_value)
        self._show_advice()

    @property
    def slider_value(self) -> float | None:
        """The value of the setting that is on the big slider."""
        return getattr(self.spec, "lam", None)

    def is_pictured(self) -> bool:
        """Whether the present settings have had a picture, so that a sweep may move on."""
        return self.snapshot is not None and self.snapshot.spec == self.spec

    def slide(self, value: float | None) -> None:
        """Change the setting that is on the big slider."""
        self.change(lam=value)

    def finished_panels(self, snapshot: SnapshotT) -> Collection[Panel]:
        """Those whose pictures will not change, though the run goes on."""
        return ()

    def view(self) -> View:
        """The user's choices of zoom, colours and selection, which exported figures follow."""
        return View()

    def set_view(self, view: SavedView) -> None:
        """Extend it for what `view` adds. Keys that the workspace lacks are passed over."""
        for key, panel in self.panels().items():
            if key in view.tabs:
                panel.turn_to(key)
        self.details.setChecked(view.details)
        self.stage.show(view.stage)

    def saved_view(self) -> SavedView:
        view = self.view()
        kept = {field.name: getattr(view, field.name) for field in fields(SavedView)}
        kept["stage"], kept["details"] = self.stage.keys, self.details.isChecked()
        kept["tabs"] = tuple(panel.key for panel in self.stage.panels)
        return SavedView(**kept)

    def targets(self) -> dict[str, list[Target]]:
        """The parts that a lesson can point at or cover, by name."""

        def holders(key: str, home: Panel) -> list[QWidget]:
            return [self.stage.card(key) or (home if key in home.pages else home.page(key))]

        homes = self.stage.homes()
        found = {key: [Target(partial(holders, key, home))] for key, home in homes.items()}
        for key, (control, name) in self.side.rows.items():
            # A setting may share its name with the panel that shows its result.
            setting = Target.around(control, name or control, margins=(9, 4, 9, 4))
            found.setdefault(key, []).append(setting)
        if self.details.parent() is not None:
            found["details"] = found["errors"]
        if self.slider is not None:
            parts = (self.slider_symbol, self.controls["lam"], self.slider)
            found["lam"] = [Target.around(*parts, margins=(7, 1, 2, 0))]
        return found

    def card_targets(self, keys: Iterable[str]) -> list[Target]:
        """These pages, wherever they are on show, and not the other pages of their panels."""

        def holders(key: str, home: Panel) -> list[QWidget]:
            return [home.cards.get(key, home)] if key in home.shown_keys else []

        return [Target(partial(holders, key, self.stage.homes()[key])) for key in keys]

    def reset_views(self) -> None:
        """Bring back the views that it begins with."""
        self.stage.clear()
        for panel in self.stage.panels:
            panel.tabs.setCurrentIndex(0)
        self.details.setChecked(False)

    def reread(self) -> None:
        """The user has just opened data, which may differ from what that path held before."""
        self.run(restart=True)

    def offers_for(self, error: Exception) -> Offers:
        """Buttons to show beside a failed run's message."""
        good = self._last_good
        return {} if good == self.spec else {"Go back": lambda: self.set_spec(good)}

    # Building.

    def add_settings(self, *names: str) -> None:
        """Put these settings in the side panel; by default, all with a group not yet there."""
        declared = settings_of(type(self.spec))
        rest = [name for name in declared if declared[name].group and name not in self.controls]
        # The lists of methods come last, so that all results on request stand together.
        rest.sort(key=lambda name: name in ("show", "method"))
        for name in names or rest:
            setting = declared[name]
            kind = types_of(type(self.spec))[name]
            control = MethodList(setting) if name == "method" else make_control(setting, kind)
            self.add_control(name, control)

    def add_control(self, name: str, control: Control) -> None:
        """Tie a control to a field of the Spec, and put it in the side panel."""
        self.controls[name] = control
        control.edited.connect(lambda value: self.change(**{name: value}))
        control.refused.connect(self.banner.say)
        self.side.add(control.declared.group or "", name, control)

    def add_lambda(self, scale: LambdaScale) -> LambdaSlider:
        """Put the field `lam` in the bottom bar, as a typed value and a slider, with a narrator."""
        typed = Typed(settings_of(type(self.spec))["lam"], float | None)
        typed.field.setObjectName("lambda")
        self.slider = LambdaSlider(scale)
        self.slider.moved.connect(self.slide)
        self.controls["lam"], self.slider_symbol = typed, label("λ =", "large")
        typed.edited.connect(self.slide)
        typed.refused.connect(self.banner.say)
        extend(self.transport.middle, self.slider_symbol, typed, (self.slider, 1))
        self.optional_controls["lam"] = ("λ slider", [self.slider])
        self.narrator = Narrator(self.slider)
        self._main.addLayout(self.narrator.heading)
        self.transport.rows.insertLayout(0, self.narrator.footing)
        return self.slider

    def add_chooser(self, text: str, tip: str, toggle: Callable[[], None]) -> None:
        """The button beside the slider that leaves its value to cross-validation."""
        self.choose_lam = button(text, tip, toggle)
        self.choose_lam.setCheckable(True)
        self.transport.middle.addWidget(self.choose_lam)
        self.optional_controls["choose_lam"] = (text, [self.choose_lam])

    def add_details(self, panel: ListedPanel, tip: str) -> None:
        """The button that unfolds the panel's tables. A lesson presses it by pointing at it."""
        describe(self.details, "Details", tip)
        for table in panel.tables.values():
            self.details.toggled.connect(table.show_details)
        self.details.toggled.connect(self.redraw)
        panel.tools.insertWidget(0, self.details)
        self.side.limits_changed.connect(self._unfold_for_lesson)

    def set_body(self, body: QWidget, *above: QWidget) -> None:
        """The last step of building. The stage replaces `body`."""
        self.stage.body = body
        # It takes what the bars leave, and never squeezes them.
        self._panels_area = holder(column((body, 1), (self.stage.widget, 1)))
        self._panels_area.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        Watcher(self._panels_area, self._keep_curve, QEvent.Type.Resize)
        extend(self._main, *above, (self._panels_area, 1))
        self.show_spec()
        self.stage.refresh()

    def panels(self) -> dict[str, Panel]:
        """Each panel, under the key of each of its pages."""
        return {key: panel for panel in self.stage.panels for key in panel.pages}

    # Changing and running.

    def change(self, **changes: Any) -> None:
        """Change settings, undoably. A value out of range gets a message and changes nothing."""
        try:
            spec = self.spec.replace(**changes)
        except UserError as error:
            self.banner.say(str(error))
            self.show_spec()
        else:
            if self.runner.status.error is None:
                self.banner.withdraw()
            self.set_spec(spec, merge=tuple(changes))

    def mend(self, mend: Mend) -> None:
        self.set_spec(mend.applied(self.spec))

    def set_spec(self, spec: SpecT, merge: tuple[str, ...] = ()) -> None:
        """Move to a Spec, undoably. Quick changes with the same `merge` are undone as one."""
        if spec != self.spec:
            undo, redo = partial(self._adopt, self.spec), partial(self._adopt, spec)
            self.history.push(Change(undo, redo, merge))

    def set_scene(self, spec: SpecT) -> None:
        """Move to an example's Spec, undoably. The tabs and the stage follow."""
        if self.may_replace_data(spec):
            self.set_spec(spec)
            self.fit_tabs()

    def may_replace_data(self, safe: SpecT) -> bool:
        """Ask before other settings drop work that was done on the data, and is not in `safe`."""
        return True

    def fit_tabs(self) -> None:
        """Leave the pages of results that are not asked for, and turn to an example's own."""
        panels, unrequested = self.panels(), self.unrequested_pages()
        self.stage.remove(unrequested)
        for key in unrequested:
            if key in panels and panels[key].key == key:
                panels[key].tabs.setCurrentIndex(0)
        example = example_shown(self.kind.name, self.spec)
        for key in example.pages if example and example.spec == self.spec else ():
            panels[key].turn_to(key)

    def load(self, spec: SpecT, results: Results | None = None) -> None:
        """Begin afresh from a saved Spec, and show its saved results without training."""
        self.history.clear()
        self._saved = {spec: results or {}}
        self._restoring = results is not None
        self._adopt(spec)

    def results(self) -> Results:
        """What to save with the current Spec: as much of it as is trained."""
        shown, saved = self._own_snapshot(), self._saved.get(self.spec, {})
        if shown is None or (saved and not shown.final):
            return saved
        return shown.results() or saved

    def origins(self) -> tuple[Origin, ...]:
        """The data that has been read for the current Spec."""
        shown = self._own_snapshot()
        return () if shown is None else shown.origins

    def run(self, restart: bool = False) -> None:
        self._started = True
        self.banner.withdraw()
        results = self._saved.get(self.spec) if self._restoring else None
        self.runner.submit(self.spec, restart=restart or self._restoring, results=results)
        self._restoring = False
        self._messages.ask_permission()
        self._watch()

    def poll(self) -> None:
        """Read the runner's slot, and draw what is new."""
        status = self.runner.status
        if status is self._seen:
            return
        self._seen = status
        if not status.busy:
            self._timer.stop()
        self.transport.show_status(status)
        latest = status.snapshot
        if self.snapshot is None:
            waiting = f"{status.text or 'Starting'}…" if status.busy else NOTHING_YET
            for panel in self.stage.panels:
                panel.set_hint("" if latest else waiting)
        if latest is not None and latest is not self.snapshot:
            self.snapshot = latest
            self.side.notes.setText("\n\n".join(latest.notes))
            self.findings.show_findings(latest.warnings)
            self._messages.show_failures(latest.failures)
            self.redraw()
        if status.error is not None:
            self._messages.show_error(status.error)
        elif self.snapshot is not None:
            self._last_good = self.snapshot.spec
        if self.snapshot is not None:
            self._mark_panels(self.snapshot, status.busy)
        if not status.busy:
            self.settled.emit()

    def ask_if_unclear(self) -> None:
        """Open the import dialog, if the run stopped at a question about its data."""
        needed = choice_needed(self.runner.status.error)
        if isinstance(needed, Question) and needed.source is not None:
            self.import_again(needed.source)

    def redraw(self) -> None:
        if self.snapshot is not None:
            # The window gives it back when it has painted.
            paint_priority.claim()
            self.draw(self.snapshot)
            self.drawn.emit()

    def conceal(self, concealed: bool, *, test_covered: bool = False) -> None:
        """Leave out the words and numbers that would give a lesson's answer away."""
        if (concealed, test_covered) != (self.concealed, self.test_covered):
            self.concealed, self.test_covered = concealed, test_covered
            self.redraw()
        if self.narrator is not None:
            self.narrator.conceal(concealed)

    def hide_controls(self, owner: str, keys: Collection[str]) -> None:
        """Each of the `optional_controls` is shown unless an owner, such as a lesson, hides it."""
        self._hidden_controls[owner] = keys
        for key, (_, widgets) in self.optional_controls.items():
            for widget in widgets:
                widget.setHidden(any(key in hidden for hidden in self._hidden_controls.values()))

    def focus_main_control(self) -> None:
        (self.slider or self.transport.play).setFocus()

    def shut_down(self) -> None:
        self._timer.stop()
        self.runner.close()

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        if not self._started:
            self.run()

    def _make_study(self) -> Study[SpecT, SnapshotT]:
        for name in self.late_modules:
            import_module(name)
        return self.kind.make_study()

    def _unfold_for_lesson(self) -> None:
        if set(self.side.limit_of(LESSON) or ()) & set(self.folded_targets):
            self.details.setChecked(True)

    def _keep_curve(self) -> None:
        panel = self.panels().get(CURVE)
        if isinstance(panel, ListedPanel):
            # To Qt, a minimum of 0 means the widget's own.
            spare = max(self._panels_area.height() - HEIGHT_FOR_THE_REST, 1)
            panel.chart_view(CURVE).view.setMinimumHeight(min(spare, CURVE_HEIGHT))

    def _follow_stage(self) -> None:
        # Settings that a lesson or a presentation asks for stay.
        self.side.limit_to("stage", () if self.stage.active else None)
        self.redraw()

    def _show_advice(self) -> None:
        example = None if self.side.limited else example_shown(self.kind.name, self.spec)
        self.advice.setText(example.watch if example else "")

    def _adopt(self, spec: SpecT) -> None:
        paint_priority.claim()
        unrequested = self.unrequested_pages()
        self.spec = spec
        self.show_spec()
        if self.isVisible():
            self.run()
        else:
            self.runner.cancel()
            self._started = False
        # A page that was staged for the sake of its button stays.
        self.stage.remove(self.unrequested_pages() - unrequested)
        self.spec_changed.emit()

    def unrequested_pages(self) -> set[str]:
        """The keys of the pages that have only a button, since no setting asks for their result."""
        return {
            key
            for key, info in PANELS[self.kind.name].items()
            if info.request is not None and not info.request.is_asked(self.spec)
        }

    def _own_snapshot(self) -> SnapshotT | None:
        """Until a study that was just opened runs, the runner has the previous study's."""
        shown = self.runner.status.snapshot
        return shown if shown and shown.spec == self.spec and not self._restoring else None

    def _watch(self) -> None:
        self._seen = None
        self._timer.start(self.poll_milliseconds + self.preview_milliseconds)
        self.poll()

    def _tick(self) -> None:
        self._timer.setInterval(self.poll_milliseconds)
        self.poll()

    def _mark_panels(self, snapshot: SnapshotT, busy: bool) -> None:
        finished: Collection[Panel] = ()
        if snapshot.spec == self.spec:
            badge = "provisional" if busy else "unfinished"
            finished = self.finished_panels(snapshot)
        else:
            badge = "updating…" if busy else "earlier result"
        for panel in self.stage.panels:
            panel.set_badge("" if snapshot.final or panel in finished else badge)


AnyWorkspace = Workspace[Any, Any]
