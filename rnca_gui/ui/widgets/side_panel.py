"""The settings at the left of a workspace, in sections, with the rarer ones folded away."""

from collections.abc import Collection

from PyQt6.QtCore import QEvent, QObject, QSize, Qt
from PyQt6.QtWidgets import QLabel, QScrollArea, QSizePolicy, QWidget

from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import column, grid, holder, keep_room, row
from rnca_gui.ui.widgets.signals import Signal, timer
from rnca_gui.ui.widgets.text import label, tip
from rnca_gui.ui.widgets.theme import looks, scaled, snug

WIDTH = 250
LABEL_WIDTH = 84


class Section(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.more = IconButton(
            "chevron-down",
            f"More {title} settings",
            "Show or hide the settings that few need.",
            checkable=True,
            size=14,
        )
        self.more.setObjectName("more")
        self.more.setText("More")
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        # Headings are equally tall, with the button or without.
        keep_room(self.more)
        self.more.hide()
        self.more.toggled.connect(self._unfold)
        self._open, self._folded = grid(spacing=4), grid(spacing=4)
        for rows in (self._open, self._folded):
            rows.setVerticalSpacing(snug(5))
            rows.setColumnStretch(1, 1)
        self.drawer = holder(self._folded)
        self.drawer.hide()
        self.heading = holder(row(label(title.upper(), "section"), None, self.more))
        self.setLayout(column(self.heading, self._open, self.drawer, spacing=snug(4)))

    def add(self, widget: QWidget, name: QLabel | None, order: int, folded: bool) -> None:
        rows = self._folded if folded else self._open
        if folded:
            self.more.show()
        if name is None:
            rows.addWidget(widget, order, 0, 1, 2)
        else:
            rows.addWidget(name, order, 0)
            rows.addWidget(widget, order, 1)

    def set_bare(self, bare: bool) -> None:
        """Only the rows, with none folded away."""
        self.heading.setVisible(not bare)
        self.drawer.setVisible(bare or self.more.isChecked())

    def _unfold(self, shown: bool) -> None:
        self.drawer.setVisible(shown)
        self.more.set_icon("chevron-up" if shown else "chevron-down")


class SidePanel(QScrollArea):
    limits_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sections: dict[str, Section] = {}
        self.rows: dict[str, tuple[QWidget, QLabel | None]] = {}
        self._unwanted: set[str] = set()
        self._limits: dict[str, Collection[str]] = {}
        self.notes = label(role="note", wrap=True)
        # Even an empty label takes a line, which could make the panel scroll.
        self.notes.hide()
        self._sections = column(spacing=snug(12))
        layout = column(self._sections, self.notes, None, spacing=12)
        layout.setContentsMargins(*map(snug, (12, 10, 6, 8)))
        self._content = holder(layout)
        self.setWidget(self._content)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._measure_soon = timer(self, self.updateGeometry, once=True)
        looks.follow(self._restyle)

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
        if visible == (key in self._unwanted):
            self._unwanted ^= {key}
            self._arrange()

    def limit_to(self, owner: str, keys: Collection[str] | None) -> None:
        """Show only the rows that some owner, such as a lesson, asks for. None lifts its limit."""
        self._limits.pop(owner, None)
        if keys is not None:
            self._limits[owner] = keys
        self._arrange()
        self.limits_changed.emit()

    def limit_of(self, owner: str) -> Collection[str] | None:
        return self._limits.get(owner)

    @property
    def limited(self) -> bool:
        return bool(self._limits)

    def sizeHint(self) -> QSize:
        return QSize(scaled(WIDTH), max(0, self._content.heightForWidth(self.width())))

    def minimumSizeHint(self) -> QSize:
        return QSize(scaled(WIDTH), 0)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        # QScrollArea watches its content, but does not pass on a new height.
        if event is not None and event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().eventFilter(watched, event)

    def reveal(self, key: str) -> None:
        """Unfold and scroll so that a row can be seen."""
        widget, _ = self.rows[key]
        for section in self.sections.values():
            if section.drawer.isAncestorOf(widget):
                section.more.setChecked(True)
        self.ensureWidgetVisible(widget)

    def _arrange(self) -> None:
        limited = self.limited
        kept = {key for keys in self._limits.values() for key in keys} if limited else self.rows
        shown = [self.rows[key][0] for key in (self.rows.keys() - self._unwanted) & set(kept)]
        for widget, name in self.rows.values():
            for part in (widget, name or widget):
                part.setVisible(widget in shown)
        for section in self.sections.values():
            section.set_bare(limited)
            section.setVisible(any(QWidget.isAncestorOf(section, each) for each in shown))
        # Room for the ring that a lesson draws around a row.
        self._content.setContentsMargins(6 * limited, 0, 6 * limited, 0)
        self.setHidden(not shown)
        # Rows that changed while it was hidden have their height only once the layouts have run.
        self._measure_soon.start(0)

    def _restyle(self) -> None:
        self.updateGeometry()
        for _, name in self.rows.values():
            if name is not None:
                name.setFixedWidth(scaled(LABEL_WIDTH))
