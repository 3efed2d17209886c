"""Attaches the exports to the window. What does the work is imported at its first use."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QMenu

from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.window import Window
from rnca_gui.ui.workspace import Workspace

if TYPE_CHECKING:
    from rnca_gui.ui.exporting.exports import Exports


class ExportMenus:
    def __init__(self, window: Window) -> None:
        self._window = window
        menu = window.menus["Export"]
        add = partial(window.command, menu)
        self._exhibits = QMenu("&Figures and tables", window)
        menu.addMenu(self._exhibits)
        menu.addSeparator()
        self._entries = {
            "sweep": add("λ &sweep as a GIF…", lambda: self.exports.animation("sweep")),
            "training": add("&Training run as a GIF…", lambda: self.exports.animation("training")),
        }
        menu.addSeparator()
        self._entries |= {
            "coordinates": add("&Coordinates of all points…", lambda: self.exports.coordinates()),
            "selection": add(
                "Coordinates of the selectio&n…", lambda: self.exports.coordinates(selected=True)
            ),
            "metric": add("Learned &matrix…", lambda: self.exports.metric()),
        }
        menu.addSeparator()
        add("&Report on both papers…", lambda: self.exports.report(), "Ctrl+Shift+E")
        add("&Everything here to a folder…", lambda: self.exports.everything(), "Ctrl+E")
        menu.aboutToShow.connect(self._update)
        window.workspace_built.connect(self._watch)

    @cached_property
    def exports(self) -> "Exports":
        from rnca_gui.ui.exporting.exports import Exports

        return Exports(self._window)

    def _update(self) -> None:
        offered = self.exports.offered()
        for name, action in self._entries.items():
            action.setEnabled(name in offered)
        for old in self._exhibits.findChildren(QMenu):
            old.deleteLater()
        self._exhibits.clear()
        for exhibit, ready in self.exports.exhibits():
            submenu = QMenu(exhibit.title, self._exhibits)
            submenu.setEnabled(ready)
            self._exhibits.addMenu(submenu)
            self._fill(submenu, exhibit.key, None)

    def _watch(self, workspace: Workspace[Any, Any]) -> None:
        """A right click goes up to the workspace, so panels that are made later have it too."""
        workspace.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        workspace.customContextMenuRequested.connect(partial(self._pop_up, workspace))
        # On a map itself the right button erases points; its heading has the menu.
        for view in workspace.maps.views.values() if hasattr(workspace, "maps") else ():
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def _pop_up(self, workspace: Workspace[Any, Any], place: QPoint) -> None:
        widget = workspace.childAt(place)
        while widget is not None and not isinstance(widget, Panel):
            widget = widget.parentWidget()
        if widget is not None:
            menu = QMenu(self._window)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self._fill(menu, widget.key, widget)
            menu.popup(workspace.mapToGlobal(place))

    def _fill(self, menu: QMenu, key: str, panel: Panel | None) -> None:
        for group in self.exports.choices(key, panel):
            menu.addSeparator()
            for words, handler in group.items():
                action = menu.addAction(words)
                assert action is not None
                action.triggered.connect(lambda _, handler=handler: handler())
