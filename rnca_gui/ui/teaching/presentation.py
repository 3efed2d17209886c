"""Presentation mode: full screen, large type, and only the controls that the teacher keeps."""

from functools import cached_property
from typing import Any

from PyQt6.QtCore import QObject, QSize, Qt
from PyQt6.QtWidgets import QWidget

from rnca_gui.ui.shell.appearance import fitting_scale
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.teaching.kept import KeptControlsDialog, kept_in
from rnca_gui.ui.teaching.lessons import withdraw_first_lesson
from rnca_gui.ui.teaching.sweep import Sweep
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import holder, row
from rnca_gui.ui.widgets.theme import looks, theme

OWNER = "presentation"
# A presentation is laid out as an ordinary window of this size would be, and then magnified.
ROOM = QSize(1092, 614)
LARGEST_SCALE = 4.0


def scale_for(screen: QSize, pixel_ratio: float = 1.0) -> float:
    return min(fitting_scale(ROOM, screen, pixel_ratio), LARGEST_SCALE)


class Presentation(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        self.sweep = Sweep(window)
        self.presenting = False
        self._usual_scale = 1.0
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
            # First, while the pictures have their ordinary size.
            for workspace in window.workspaces.values():
                workspace.set_presenting(True)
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
        workspace = self._window.current
        chooser = KeptControlsDialog(workspace)
        for box in chooser.boxes.values():
            box.toggled.connect(lambda: self._apply_to(workspace))
        chooser.open()

    @cached_property
    def tools(self) -> QWidget:
        """They stand where the menus were."""
        sweep = IconButton(
            "swap-horizontal", "Sweep λ", "Sweep λ back and forth (F6).",
            self.sweep.action.trigger, checkable=True,
        )  # fmt: skip
        sweep.clicked.connect(lambda: sweep.setChecked(self.sweep.action.isChecked()))
        self.sweep.action.toggled.connect(sweep.setChecked)
        sweep.setChecked(self.sweep.action.isChecked())
        choose = IconButton("tune", "Controls", "Choose what to keep (Shift+F5).", self.choose)
        stop = IconButton("fullscreen-exit", "Leave", "Stop presenting (F5).", self.toggle)
        for each in (sweep, choose, stop):
            each.setText(each.accessibleName())
            each.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        made = holder(row(sweep, choose, stop))
        self._window.top_row.addWidget(made)
        return made

    def _apply_to(self, workspace: Workspace[Any, Any]) -> None:
        kept = kept_in(workspace.kind.name) if self.presenting else None
        workspace.side.limit_to(OWNER, kept)
        optional = workspace.optional_controls.keys()
        workspace.hide_controls(OWNER, () if kept is None else optional - kept)
        workspace.set_presenting(self.presenting)
        self._offer_escape()

    def _offer_escape(self) -> None:
        self._escape.setVisible(self.presenting or self._window.current.stage.active)

    def _leave(self) -> None:
        if (stage := self._window.current.stage).active:
            stage.back()
        else:
            self.toggle()
