"""The settings at the left of a workspace, in sections, with the rarer ones folded away."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from rnca_gui.ui.theme import looks, scaled
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.text import label, tip

WIDTH = 250
LABEL_WIDTH = 84


class Section(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.more = IconButton(
            "chevron-down", f"More {title} settings", "Show or hide the settings that few need.",
            checkable=True, size=14,
        )  # fmt: skip
        self.more.setObjectName("more")
        self.more.setText("More")
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.hide()
        self.more.toggled.connect(self._unfold)
        self._open, self._folded = _grid(), _grid()
        self.drawer = holder(self._folded)
        self.drawer.hide()
        heading = row(label(title.upper(), "section"), None, self.more)
        self.setLayout(column(heading, self._open, self.drawer, spacing=4))

    def add(self, widget: QWidget, name: QLabel | None, order: int, folded: bool) -> None:
        grid = self._folded if folded else self._open
        if folded:
            self.more.show()
        if name is None:
            grid.addWidget(widget, order, 0, 1, 2)
        else:
            grid.addWidget(name, order, 0)
            grid.addWidget(widget, order, 1)

    def _unfold(self, shown: bool) -> None:
        self.drawer.setVisible(shown)
        self.more.set_icon("chevron-up" if shown else "chevron-down")


class SidePanel(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.sections: dict[str, Section] = {}
        self.rows: dict[str, tuple[QWidget, QLabel | None]] = {}
        self.notes = label(role="note", wrap=True)
        self._sections = column(spacing=12)
        layout = column(self._sections, self.notes, None, spacing=12)
        layout.setContentsMargins(12, 10, 6, 8)
        self.setWidget(holder(layout))
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        looks.changed.connect(self._restyle)
        self._restyle()

    def add(
        self,
        section: str,
        key: str,
        widget: QWidget,
        title: str = "",
        help_text: str = "",
        *,
        folded: bool = False,
    ) -> None:
        """Append a row. Without a title, the widget takes the whole width."""
        if section not in self.sections:
            self.sections[section] = Section(section)
            self._sections.addWidget(self.sections[section])
        name = None
        if title:
            name = label(title, wrap=True)
            name.setToolTip(tip(help_text))
            name.setBuddy(widget)
            name.setFixedWidth(scaled(LABEL_WIDTH))
        self.sections[section].add(widget, name, len(self.rows), folded)
        self.rows[key] = (widget, name)

    def set_row_visible(self, key: str, visible: bool) -> None:
        for part in self.rows[key]:
            if part is not None:
                part.setVisible(visible)

    def reveal(self, key: str) -> None:
        """Unfold and scroll so that a row can be seen."""
        widget, _ = self.rows[key]
        for section in self.sections.values():
            if section.drawer.isAncestorOf(widget):
                section.more.setChecked(True)
        self.ensureWidgetVisible(widget)

    def _restyle(self) -> None:
        self.setFixedWidth(scaled(WIDTH))
        for _, name in self.rows.values():
            if name is not None:
                name.setFixedWidth(scaled(LABEL_WIDTH))


def _grid() -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setHorizontalSpacing(4)
    grid.setVerticalSpacing(5)
    grid.setColumnStretch(1, 1)
    return grid
