"""Presentation mode: full screen, large type, and only the controls that the teacher keeps."""

import json
import math
import time
from functools import cached_property

from PyQt6.QtCore import QEvent, QObject, QSize, Qt
from PyQt6.QtWidgets import QWidget

from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.preferences import preferences
from rnca_gui.ui.shell.window import Window, fitting_scale
from rnca_gui.ui.shell.workspace import AnyWorkspace
from rnca_gui.ui.teaching.lessons import withdraw_first_lesson
from rnca_gui.ui.widgets.asking import CheckBoxes, closing_dialog
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.controls import Control
from rnca_gui.ui.widgets.layouts import holder, row
from rnca_gui.ui.widgets.signals import Watcher, timer
from rnca_gui.ui.widgets.text import label
from rnca_gui.ui.widgets.theme import looks, scaled, theme

CROSSING_SECONDS = 7.0
TICK_MILLISECONDS = 40
# The longest that the sweep waits for a picture of one λ before it moves to the next.
LONGEST_WAIT_SECONDS = 0.3
NO_LAMBDA = "There is no λ to sweep here: it is chosen for each table. Try Faces or Boundaries."
KEPT_AT_FIRST = ("play", "lam", "tools")
OWNER = "presentation"
# A presentation is laid out as an ordinary window of this size would be, and then magnified.
ROOM = QSize(1092, 614)
LARGEST_SCALE = 4.0
# So that the columns of all groups of controls line up.
BOX_WIDTH = 160


class Sweep(QObject):
    """Moves λ back and forth. It stops when the user sets λ, or a dialog or workspace opens."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        self.action = window.command("Run", "S&weep the slider back and forth", self._toggle, "F6")
        self.action.setCheckable(True)
        self._timer = timer(self, self._tick, TICK_MILLISECONDS)
        # Rises from 0 to 2: along the slider to its right end, and back.
        self._phase = 0.0
        self._lam: float | None = None
        self._moved_at = 0.0
        window.workspace_shown.connect(self.stop)
        window.closed.connect(self.stop)
        Watcher(window, self.stop, QEvent.Type.WindowBlocked)

    def stop(self) -> None:
        self._timer.stop()
        self.action.setChecked(False)

    def _toggle(self) -> None:
        workspace = self._window.current
        slider = workspace.slider
        if slider is None:
            self._window.say(NO_LAMBDA, error=False)
        if slider is None or self._timer.isActive():
            self.stop()
            return
        left, right = slider.x_of(0), slider.x_of(math.inf)
        self._phase = (slider.x_of(slider.value) - left) / (right - left)
        self._lam, self._moved_at = workspace.slider_value, time.monotonic()
        self._timer.start()

    def _tick(self) -> None:
        workspace, waited = self._window.current, time.monotonic() - self._moved_at
        slider = workspace.slider
        if slider is None or workspace.slider_value != self._lam:
            self.stop()
        elif workspace.is_pictured() or waited > LONGEST_WAIT_SECONDS:
            self._phase = (self._phase + min(waited, LONGEST_WAIT_SECONDS) / CROSSING_SECONDS) % 2
            left, right = slider.x_of(0), slider.x_of(math.inf)
            self._lam = slider.value_at(right - abs(1 - self._phase) * (right - left))
            self._moved_at = time.monotonic()
            workspace.slide(self._lam)


def kept_in(name: str) -> set[str]:
    try:
        return set(map(str, json.loads(preferences().value(f"presenting/{name}"))))
    except (TypeError, ValueError):
        return set(KEPT_AT_FIRST)


def _control_groups(workspace: AnyWorkspace) -> dict[str, dict[str, str]]:
    """Under each group's name, the titles of its controls by their keys."""
    optional, side = workspace.optional_controls, workspace.side
    groups = {"Around the pictures": {key: title for key, (title, _) in optional.items()}}
    for name, section in side.sections.items():
        groups[name] = {}
        for key, (widget, _) in side.rows.items():
            if section.isAncestorOf(widget):
                declared = widget.declared.label if isinstance(widget, Control) else ""
                groups[name][key] = declared or widget.accessibleName()
    return groups


def scale_for(screen: QSize, pixel_ratio: float = 1.0) -> float:
    return min(fitting_scale(ROOM, screen, pixel_ratio), LARGEST_SCALE)


class Presentation(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        self.sweep = Sweep(window)
        self.presenting = False
        self._usual_scale = 1.0
        # By the workspaces that were shown in this presentation: whether it put on their stage.
        self._staged: dict[str, bool] = {}
        window.menus["View"].addSeparator()
        window.command("View", "&Present", self.toggle, "F5")
        window.command("View", "&Controls to keep while presenting…", self.choose, "Shift+F5")
        self._escape = window.command("View", "Leave the stage or presentation", self._leave, "Esc")
        self._escape.setVisible(False)
        window.workspace_shown.connect(self._apply_to)
        window.workspace_built.connect(lambda new: new.stage.changed.connect(self._offer_escape))

    def toggle(self) -> None:
        window = self._window
        self.presenting = not self.presenting
        withdraw_first_lesson(window)
        self.tools.setVisible(self.presenting)
        window.menu_bar.setHidden(self.presenting)
        if self.presenting:
            screen, self._usual_scale = window.screen(), theme().scale
            # Unlike showFullScreen, this lets a maximised window come back as it was.
            window.setWindowState(window.windowState() | Qt.WindowState.WindowFullScreen)
            room = screen.size() if screen else window.size()
            looks.apply(scale=scale_for(room, window.devicePixelRatioF()))
        else:
            self.sweep.stop()
            looks.apply(scale=self._usual_scale)
            window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
        for workspace in window.workspaces.values():
            self._apply_to(workspace)

    def choose(self) -> None:
        """Ask which controls to keep. Each tick takes effect, and is remembered, at once."""
        workspace = self._window.current
        name = workspace.kind.name
        kept, help_text = kept_in(name), "Keep this on screen while presenting."
        groups = {
            title: CheckBoxes(titles, kept, help_text)
            for title, titles in _control_groups(workspace).items()
        }

        def remember() -> None:
            ticked = sorted(key for group in groups.values() for key in group.ticked)
            preferences().setValue(f"presenting/{name}", json.dumps(ticked))
            self._apply_to(workspace)

        parts: list[QWidget] = [label(f"While presenting {workspace.kind.title}, keep:", "title")]
        for title, group in groups.items():
            parts += [label(title.upper(), "section"), group]
            for box in group.boxes.values():
                box.setMinimumWidth(scaled(BOX_WIDTH))
                box.toggled.connect(remember)
        closing_dialog(workspace, "Controls to keep", *parts, margin=16, spacing=8).open()

    @cached_property
    def tools(self) -> QWidget:
        """They stand where the menus were."""
        action, menu = self.sweep.action, self._window.menus["Examples"]
        help_text = "Choose a scene to show."
        examples = IconButton("image-multiple-outline", "Examples", help_text, menu=menu)
        help_text = "Sweep the big slider back and forth (F6)."
        sweep = IconButton("swap-horizontal", "Sweep", help_text, action.trigger, checkable=True)
        sweep.setChecked(action.isChecked())
        action.toggled.connect(sweep.setChecked)
        choose = IconButton("tune", "Controls", "Choose what to keep (Shift+F5).", self.choose)
        stop = IconButton("fullscreen-exit", "Leave", "Stop presenting (F5).", self.toggle)
        for each in (examples, sweep, choose, stop):
            each.setText(each.accessibleName())
            each.show_text(True)
        made = holder(row(examples, sweep, choose, stop))
        self._window.top_row.addWidget(made)
        return made

    def _apply_to(self, workspace: AnyWorkspace) -> None:
        kept = kept_in(workspace.kind.name) if self.presenting else None
        workspace.side.limit_to(OWNER, kept)
        optional = workspace.optional_controls.keys()
        workspace.hide_controls(OWNER, () if kept is None else optional - kept)
        self._set_stage(workspace)
        self._offer_escape()

    def _set_stage(self, workspace: AnyWorkspace) -> None:
        """Put the stage on at the start, and take it off at the end. A lesson has its own views."""
        name, stage = workspace.kind.name, workspace.stage
        in_lesson = Documents.of(self._window).lesson is not None
        if not self.presenting:
            if self._has_own_stage(workspace):
                stage.clear()
            self._staged.pop(name, None)
        elif name not in self._staged and workspace is self._window.current:
            self._staged[name] = not stage.active and not in_lesson
            if self._staged[name]:
                stage.show(stage.usual)

    def _has_own_stage(self, workspace: AnyWorkspace) -> bool:
        stage = workspace.stage
        return self._staged.get(workspace.kind.name, False) and stage.keys == stage.usual

    def _offer_escape(self) -> None:
        self._escape.setVisible(self.presenting or self._window.current.stage.active)

    def _leave(self) -> None:
        workspace = self._window.current
        if workspace.stage.active and not self._has_own_stage(workspace):
            workspace.stage.back()
        else:
            self.toggle()
