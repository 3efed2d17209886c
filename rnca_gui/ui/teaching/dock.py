"""Puts the lesson panel in a workspace, in the place of the settings that a step does not need."""

from collections.abc import Sequence
from typing import Any

from PyQt6.QtWidgets import QWidget

from rnca_gui.ui.shell.workspace import LESSON, Workspace
from rnca_gui.ui.teaching.marks import LessonMarks


class Dock:
    def __init__(self, panel: QWidget) -> None:
        self._panel = panel
        self.marks = LessonMarks(panel)
        # None while the panel is closed.
        self.host: Workspace[Any, Any] | None = None

    def move_to(self, host: Workspace[Any, Any] | None) -> None:
        if host is self.host:
            return
        if self.host is not None:
            self.marks.clear()
            self.host.conceal(False)
            self._panel.hide()
            self.host.left.removeWidget(self._panel)
            self.host.left.setStretchFactor(self.host.side, 0)
            self.host.side.limit_to(LESSON, None)
        self.host = host
        if host is not None:
            host.left.insertWidget(0, self._panel, 1)
            self._panel.show()

    def arrange(
        self, point: Sequence[str], cover: Sequence[str], *, all_settings: bool, staged: bool
    ) -> None:
        """`staged`: the step chose its panels, and the captions must not tell what they hide."""
        if (host := self.host) is None:
            return
        host.side.limit_to(LESSON, None if all_settings else point)
        host.left.setStretchFactor(host.side, int(all_settings))
        panels, targets = host.panels(), host.targets()
        for name in (*cover, *point):
            if name in panels:
                panels[name].turn_to(name)
            elif all_settings and name in host.side.rows:
                host.side.reveal(name)
        rings, covers = ([t for name in names for t in targets[name]] for names in (point, cover))
        self.marks.show(host, rings, covers)
        host.conceal(staged or bool(cover))
