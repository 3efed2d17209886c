"""The card that opens over the results at the right, with one page of inspection at a time."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PyQt6.QtWidgets import QFrame, QWidget

from rnca_gui.ui.faces.views import FacesViews
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.focus import mark_as_cover
from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.text import ElidedLabel

_MOVES = (QEvent.Type.Move, QEvent.Type.Resize, QEvent.Type.Show)


class Drawer(QFrame):
    """It lies over the panels, so that the layout, and the sizes that the user chose, stay put."""

    def __init__(self, parent: FacesViews, name: str, close: Callable[[], object]) -> None:
        super().__init__(parent)  # type: ignore[arg-type, unused-ignore]
        self.setObjectName("panel")
        self.setAccessibleName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._home = parent
        self._covered: Sequence[QWidget] = (parent.tables, parent.curves)
        self.title = ElidedLabel(role="title")
        self.tools = row(spacing=2)
        self.closer = IconButton("close", f"Close: {name}", "Close this (Esc).", close)
        self.body = column(row((self.title, 1), self.tools, self.closer, spacing=2), spacing=4)
        self.body.setContentsMargins(10, 6, 8, 6)
        self.body.setSizeConstraint(self.body.SizeConstraint.SetNoConstraint)
        self.setLayout(self.body)
        mark_as_cover(self)
        self.hide()
        for panel in (*self._covered, parent.stage.aside):
            watched: QWidget | None = panel
            while watched is not None and watched is not parent:
                watched.installEventFilter(self)
                watched = watched.parentWidget()

    @property
    def covered(self) -> Sequence[QWidget]:
        return () if self.isHidden() else self._covered

    def cover(self, panels: Sequence[QWidget]) -> None:
        """Cover only these of its panels."""
        self._covered = panels
        self._place()

    def setVisible(self, visible: bool) -> None:
        if visible:
            self._place()
            self.raise_()
        super().setVisible(visible)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event is not None and event.type() in _MOVES:
            self._place()
        return False

    def _place(self) -> None:
        area, stage = QRect(), self._home.stage
        for panel in [stage.aside] if stage.active else self._covered:
            area = area.united(QRect(panel.mapTo(self._home, QPoint()), panel.size()))
        self.setGeometry(area)
