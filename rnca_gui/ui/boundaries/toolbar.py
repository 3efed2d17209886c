"""The tools above the maps, and the classes, which are both the legend and the paint."""

from dataclasses import dataclass
from functools import partial

from PyQt6.QtCore import QPointF, QSize, Qt
from PyQt6.QtGui import QIcon, QKeySequence, QPixmap, QResizeEvent, QShortcut
from PyQt6.QtWidgets import QButtonGroup, QCheckBox, QComboBox, QToolButton, QWidget

from rnca_gui.ui.plots.markers import class_marker, paint_marker
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import row
from rnca_gui.ui.widgets.painting import blank_image, smooth_painter
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import ElidedLabel, describe
from rnca_gui.ui.widgets.theme import looks, scaled

# More classes than this are offered in a list.
MOST_CHIPS = 4
CHIP_TEXT_WIDTH = 90


@dataclass(frozen=True)
class Tool:
    title: str
    icon: str
    key: str
    advice: str


TOOLS = {
    "move": Tool(
        "Explore", "cursor-default-outline", "V",
        "Hover to see a place's neighbours. Drag a point. Scroll to zoom.",
    ),
    "paint": Tool("Paint", "brush", "B", "Click or drag to add points. The right button erases."),
    "relabel": Tool("Relabel", "swap-horizontal", "L", "Sweep points into the chosen class."),
    "erase": Tool("Erase", "eraser", "E", "Sweep over points to remove them."),
}  # fmt: skip


class Toolbar(QWidget):
    # The tool, the class or the choice of test points has changed.
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("tools")
        self.tool = "move"
        self.label = 0
        self._classes: tuple[str, ...] = ()
        self.buttons = {name: self._tool_button(name, tool) for name, tool in TOOLS.items()}
        self.chips = [QToolButton() for _ in range(MOST_CHIPS)]
        group = QButtonGroup(self)
        for index, chip in enumerate(self.chips):
            chip.setCheckable(True)
            chip.setIcon(_icon(index))
            chip.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            chip.hide()
            group.addButton(chip, index)
        group.idClicked.connect(self.choose_class)
        self.class_list = QComboBox()
        self.class_list.setMaximumWidth(2 * CHIP_TEXT_WIDTH)
        self.class_list.activated.connect(self.choose_class)
        self.class_list.hide()
        describe(self.class_list, "Class", "The class to paint with.")
        self.advice = ElidedLabel(role="muted")
        self.test_points = QCheckBox("Test points")
        describe(self.test_points, "Test points", "Also show the points that no method has seen.")
        self.test_points.toggled.connect(self.changed)
        self.revert = IconButton(
            "backup-restore", "Remove all edits", "Go back to the task's own points."
        )
        self.zoom_out = IconButton(
            "fit-to-screen-outline", "Show everything", "Undo the zoom (Home)."
        )
        tools = row(*self.buttons.values(), spacing=2)
        classes = row(*self.chips, self.class_list, spacing=2)
        last = row(self.test_points, self.revert, self.zoom_out, spacing=4)
        self.setLayout(row(tools, classes, (self.advice, 1), last, spacing=14))
        looks.follow(self._restyle)
        self.choose_tool("move")

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def choose_tool(self, name: str) -> None:
        self.tool = name
        for other, button in self.buttons.items():
            button.setChecked(other == name)
        self.advice.setText(TOOLS[name].advice)
        self.changed.emit()

    def choose_class(self, label: int) -> None:
        """Choosing a class switches to the Paint tool, unless Relabel is in use."""
        self.label = label
        self.choose_tool(self.tool if self.tool == "relabel" else "paint")

    def set_classes(self, classes: tuple[str, ...]) -> None:
        if classes == self._classes:
            return
        self._classes = classes
        self.label = min(self.label, len(classes) - 1)
        listed = len(classes) > MOST_CHIPS
        self.class_list.clear()
        for code, name in enumerate(classes):
            self.class_list.addItem(_icon(code), name)
        self.class_list.setCurrentIndex(self.label)
        self.class_list.setVisible(listed)
        for index, chip in enumerate(self.chips):
            chip.setVisible(not listed and index < len(classes))
            chip.setChecked(index == self.label)
        for chip, name in zip(self.chips, classes, strict=False):
            short = self.fontMetrics().elidedText(
                name, Qt.TextElideMode.ElideRight, CHIP_TEXT_WIDTH
            )
            chip.setText(short.replace("&", "&&"))
            describe(chip, f"Class {name}", f"Paint with the class {name}.")
        self._fit_words()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit_words()

    def _restyle(self) -> None:
        size = QSize(scaled(16), scaled(16))
        self.class_list.setIconSize(size)
        for chip in self.chips:
            chip.setIconSize(size)

    def _fit_words(self) -> None:
        """Where the tools' names do not fit, their icons stand alone."""
        styles = Qt.ToolButtonStyle
        for style in (styles.ToolButtonTextBesideIcon, styles.ToolButtonIconOnly):
            for button in self.buttons.values():
                button.setToolButtonStyle(style)
            if super().minimumSizeHint().width() <= self.width():
                break

    def _tool_button(self, name: str, tool: Tool) -> IconButton:
        choose = partial(self.choose_tool, name)
        words = f"{tool.title} ({tool.key}). {tool.advice}"
        button = IconButton(tool.icon, tool.title, words, choose, checkable=True)
        button.setText(tool.title)
        QShortcut(QKeySequence(tool.key), self).activated.connect(button.click)
        return button


def _icon(code: int) -> QIcon:
    picture = blank_image(64, 64)
    with smooth_painter(picture) as painter:
        paint_marker(painter, class_marker(code), QPointF(32, 34), 42)
    return QIcon(QPixmap.fromImage(picture))
