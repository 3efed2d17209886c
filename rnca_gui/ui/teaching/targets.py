"""The parts of a workspace that a lesson can point at or cover, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PyQt6.QtCore import QMargins, QPoint, QRect
from PyQt6.QtWidgets import QWidget

from rnca_gui.ui.faces.filter_grid import FOOTER
from rnca_gui.ui.faces.workspace import FacesWorkspace
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.theme import scaled


@dataclass(frozen=True)
class Target:
    # Some widgets come and go with the results, so they are asked for each time.
    widgets: Callable[[], list[QWidget]]
    # From the box around the widgets to the box that is meant.
    shape: Callable[[QRect], QRect] = QRect

    def area(self, within: QWidget) -> QRect:
        """Empty while none of it is on screen."""
        box = QRect()
        for widget in self.widgets():
            if widget.isVisible():
                box |= _unclipped(widget, within)
        return box if box.isEmpty() else self.shape(box)


def targets_of(workspace: Workspace[Any, Any]) -> dict[str, list[Target]]:
    found = {key: [_fixed(panel)] for key, panel in workspace.panels().items()}
    for key, (control, name) in workspace.side.rows.items():
        # A setting may share its name with the panel that shows its result.
        row = _fixed(control, name or control, margins=QMargins(9, 4, 9, 4))
        found.setdefault(key, []).append(row)
    if workspace.slider is not None:
        typed = workspace.controls["lam"]
        found["lam"] = [_fixed(typed, workspace.slider, margins=QMargins(3, -2, 0, 2))]
    if isinstance(workspace, FacesWorkspace):
        for part in ("train", "test"):
            found[f"{part}_scatters"] = [Target(partial(_scatters, workspace, part), _widened)]
        footer = Target(lambda: [workspace.filters], _footer)
        tables = (*found["errors"], *found["by_lambda"])
        found["test_results"] = [*found["test_scatters"], footer, *tables]
    return found


def _fixed(*widgets: QWidget, margins: QMargins | None = None) -> Target:
    return Target(lambda: list(widgets), lambda box: box.marginsAdded(margins or QMargins()))


def _scatters(workspace: FacesWorkspace, part: str) -> list[QWidget]:
    return [column.scatters[part] for column in workspace.scatters.columns]


def _widened(box: QRect) -> QRect:
    return box.adjusted(-2, -2, 2, 2)


def _footer(box: QRect) -> QRect:
    return box.adjusted(0, box.height() - scaled(FOOTER) - 1, 0, 0)


def _unclipped(widget: QWidget, within: QWidget) -> QRect:
    """What its ancestors, such as a scrolled panel, leave of a widget."""
    box = within.rect()
    part: QWidget | None = widget
    while part is not None and part is not within:
        box &= QRect(part.mapTo(within, QPoint()), part.size())
        part = part.parentWidget()
    return box
