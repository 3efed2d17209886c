"""The stage's buttons in the top bar, its menu and its keys."""

from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QAction, QCursor, QMouseEvent
from PyQt6.QtWidgets import QApplication, QMenu, QToolButton

from rnca_gui.output.panels import PANELS
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import holder, row
from rnca_gui.ui.widgets.panel import Panel


class _TickMenu(QMenu):
    """Stays open after a click, since several entries are usually ticked."""

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and (action := self.actionAt(event.position().toPoint())):
            action.trigger()
        else:
            super().mouseReleaseEvent(event)


class Staging(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        window.menus["View"].addSeparator()
        window.command("View", "Sta&ge: a few large panels", self.toggle, "F7")
        self.menu = _TickMenu("Panels &on the stage", window)
        self.menu.aboutToShow.connect(self._list_pages)
        window.menus["View"].addMenu(self.menu)
        window.command("View", "Fill the &window with this panel", self.fill, "F11")
        self.button = IconButton(
            "view-column-outline", "Stage", "Show a few panels, large, or all of them again (F7).",
            self.toggle, checkable=True,
        )  # fmt: skip
        self.button.setText("Stage")
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.chooser = IconButton("chevron-down", "Panels on the stage", "Choose what is staged.")
        self.chooser.setMenu(self.menu)
        self.chooser.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        window.top_row.insertWidget(1, holder(row(self.button, self.chooser, spacing=0)))
        window.workspace_built.connect(self._watch)
        window.workspace_shown.connect(self._follow)

    def toggle(self) -> None:
        stage = self._window.current.stage
        stage.show(() if stage.active else stage.usual)
        self._follow()

    def fill(self) -> None:
        """The panel with the focus, or else the one under the pointer, or else the first."""
        workspace = self._window.current
        panels = [each for each in workspace.findChildren(Panel) if each.isVisible()]
        for widget in (self._window.focusWidget(), QApplication.widgetAt(QCursor.pos())):
            if found := [each for each in panels if widget and each.isAncestorOf(widget)]:
                panels = found
                break
        workspace.stage.fill(panels[0].key)

    def _watch(self, workspace: Workspace[Any, Any]) -> None:
        workspace.stage.changed.connect(self._follow)

    def _follow(self) -> None:
        self.button.setChecked(self._window.current.stage.active)

    def _list_pages(self) -> None:
        workspace = self._window.current
        stage, homes = workspace.stage, workspace.stage.homes()
        titles, listed = stage.offered(), list(PANELS[workspace.kind.name])

        def place(key: str) -> int:
            """Of its panel's first page, in the list of panels."""
            first = next(iter(homes[key].pages))
            return listed.index(first) if first in listed else len(listed)

        self.menu.clear()
        keys = sorted(titles, key=place)
        for before, key in zip([*keys[:1], *keys], keys, strict=False):
            pair = homes[before], homes[key]
            if pair[0] is not pair[1] and any(len(home.titles) > 1 for home in pair):
                self.menu.addSeparator()
            action = QAction(titles[key].replace("&", "&&"), self.menu)
            action.setCheckable(True)
            action.setChecked(key in stage.keys)
            action.triggered.connect(partial(self._tick, key))
            self.menu.addAction(action)

    def _tick(self, key: str, ticked: bool) -> None:
        stage = self._window.current.stage
        stage.show([*stage.keys, key] if ticked else [each for each in stage.keys if each != key])
