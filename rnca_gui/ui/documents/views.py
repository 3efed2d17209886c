"""Takes note of how a workspace is shown, and shows it that way again."""

from typing import Any

from rnca_gui.files.study.contents import SavedView
from rnca_gui.render.view import View
from rnca_gui.ui.shell.workspace import Workspace


def view_of(workspace: Workspace[Any, Any]) -> SavedView:
    view = workspace.view()
    tabs = (key for key, panel in workspace.panels().items() if panel.key == key)
    return SavedView(
        workspace.stage.keys, tuple(tabs), view.components, view.diverging, view.shared_scale,
        view.test_points, view.layout,
    )  # fmt: skip


def show_view(workspace: Workspace[Any, Any], saved: SavedView) -> None:
    """Keys that the workspace does not have are passed over."""
    workspace.set_view(
        View(
            saved.components,
            saved.diverging,
            shared_scale=saved.shared_scale,
            test_points=saved.test_points,
            layout=saved.layout,
        )
    )
    for key, panel in workspace.panels().items():
        if key in saved.tabs:
            panel.turn_to(key)
    workspace.stage.show(saved.stage)
