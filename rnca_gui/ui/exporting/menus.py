"""Attaches exporting and copying to the window. The exports are imported at their first use."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QChildEvent, QEvent, QObject, QPoint, QPointF, Qt
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QApplication, QFrame, QMenu, QWidget

from rnca_gui.cli.specs import as_command
from rnca_gui.files.export.provenance import as_python
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.places import store_of, write_held
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.panel import Panel

if TYPE_CHECKING:
    from rnca_gui.ui.exporting.exports import Choices, Exports


class ExportMenus(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        menu = window.menus["Export"]
        add = partial(window.command, menu)
        self._items = window.submenu("Export", "&Figures and tables")
        menu.addSeparator()
        self._entries = {
            "sweep": add("λ &sweep as a GIF…", lambda: self.exports.animation("sweep")),
            "training": add("&Training run as a GIF…", lambda: self.exports.animation("training")),
        }
        slides = partial(window.command, window.submenu("Export", "For 16:9 s&lides"))
        self._entries |= {
            f"{kind} slide": slides(words, partial(self._animate_slide, kind))
            for kind, words in (
                ("sweep", "λ &sweep on a slide…"),
                ("training", "&Training run on a slide…"),
            )
        }
        slides("&All files, with figures as slides…", lambda: self.exports.everything(slides=True))
        menu.addSeparator()
        self._entries |= {
            "coordinates": add("&Coordinates of all points…", lambda: self.exports.coordinates()),
            "selection": add(
                "Coordinates of the selectio&n…", lambda: self.exports.coordinates(selected=True)
            ),
            "metric": add(
                "Learned &metric, refitted on all data…", lambda: self.exports.metric(final=True)
            ),
            "metric shown": add("Metric as s&hown…", lambda: self.exports.metric(final=False)),
        }
        menu.addSeparator()
        add("&Report on both papers…", lambda: self.exports.report(), "Ctrl+Shift+E")
        add("&Everything here to a folder…", lambda: self.exports.everything(), "Ctrl+E")
        menu.aboutToShow.connect(self._update)
        window.workspace_shown.connect(self._withdraw)
        window.workspace_built.connect(self._watch)

    @cached_property
    def exports(self) -> "Exports":
        from rnca_gui.ui.exporting.exports import Exports

        return Exports(self._window)

    def _animate_slide(self, kind: str) -> None:
        self.exports.animation(kind, slide=True)

    def _withdraw(self) -> None:
        """Until the menu is next opened, and finds out what this workspace offers."""
        for action in self._entries.values():
            action.setEnabled(False)

    def _update(self) -> None:
        offered = self.exports.offered()
        for name, action in self._entries.items():
            action.setEnabled(name.split()[0] in offered)
        for old in self._items.findChildren(QMenu):
            old.deleteLater()
        self._items.clear()
        for item, ready in self.exports.items():
            submenu = QMenu(item.info.title, self._items)
            submenu.setEnabled(ready)
            self._items.addMenu(submenu)
            _fill(submenu, self.exports.choices(item.info.key))

    def _watch(self, workspace: Workspace[Any, Any]) -> None:
        for panel in workspace.findChildren(Panel):
            self._attach(panel)
        workspace.stage.card_added.connect(self._attach)
        workspace.installEventFilter(self)  # type: ignore[arg-type, unused-ignore]

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """Catches the cards that open over a workspace later."""
        if isinstance(event, QChildEvent) and event.polished():
            card = event.child()
            if isinstance(card, QFrame) and card.objectName() == "panel":
                self._attach(card)
        return False

    def _attach(self, card: QFrame) -> None:
        if card.contextMenuPolicy() != Qt.ContextMenuPolicy.CustomContextMenu:
            card.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            card.customContextMenuRequested.connect(partial(self._pop_up, card))

    def _pop_up(self, card: QFrame, place: QPoint) -> None:
        _release_right_button(card.childAt(place) or card, card.mapToGlobal(place))
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        own = self.exports.choices(card.key) if isinstance(card, Panel) else []
        _fill(menu, [*own, self.exports.screenshots(card)])
        menu.popup(card.mapToGlobal(place))


def _release_right_button(widget: QWidget, where: QPoint) -> None:
    """The menu swallows the real release, and a plot would take its next drag for a right one."""
    event = QMouseEvent(
        QEvent.Type.MouseButtonRelease,
        QPointF(widget.mapFromGlobal(where)),
        QPointF(where),
        Qt.MouseButton.RightButton,
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
    )
    QApplication.sendEvent(widget, event)  # type: ignore[arg-type, unused-ignore]


def _fill(menu: QMenu, groups: "list[Choices]") -> None:
    for group in groups:
        menu.addSeparator()
        for words, handler in group.items():
            menu.addAction(words, handler)


def _passing_data(window: Window) -> str:
    """Makes sure that the data's files can be read, and says if they will not last."""
    name = window.current.kind.name
    data = StudyFile(specs={name: window.current.spec}).data(name)
    for source in data:
        write_held(source)
    if not any(map(store_of, data)):
        return ""
    return " It names a temporary copy of the study's data. For later, save and use “rnca run”."


def add_copying(window: Window) -> None:
    """Edit ▸ Copy as command, and Copy as Python."""

    def copy(text: str, message: str) -> None:
        clipboard = QApplication.clipboard()
        if clipboard is not None:
            clipboard.setText(text)
            window.notices.say_briefly(message + _passing_data(window))

    def command() -> None:
        current = window.current
        text, file = as_command(current.kind.name, current.spec, current.snapshot)
        remark = "" if file is None else f" It reads its settings from {file}."
        copy(text, f"Copied a command that computes these results in a terminal.{remark}")

    def python() -> None:
        text = as_python(window.current.kind.name, window.current.spec)
        copy(text, "Copied a Python script that computes these results.")

    window.menus["Edit"].addSeparator()
    window.command("Edit", "Copy as &command", command)
    window.command("Edit", "Copy as &Python", python)
