"""The three buttons above the scatters that lead to all of inspection."""

from functools import partial

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QMenu, QToolButton, QWidget

from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection.groupings import grouping, label_names
from rnca_gui.studies.faces.panels.scatters import ByClass, ByLabel, ByOutcome
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import row
from rnca_gui.ui.widgets.signals import Signal

MOST_LABELS = 40


class Tools(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.lasso = IconButton(
            "lasso", "Lasso",
            "Draw round samples to select them. A drag with Shift does so too, and one with Ctrl "
            "adds to the selection.", checkable=True,
        )  # fmt: skip
        self.finder = IconButton(
            "magnify", "Find", "Find a file, a subject or a label's value (Ctrl+F)."
        )
        self.more = IconButton("eye-outline", "Show", "Colours, pictures, regions and a new photo.")
        self.menu = QMenu(self)
        self.more.setMenu(self.menu)
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.colours = QMenu("&Colour by", self)
        self.menu.addMenu(self.colours)
        self.portraits, self.regions = QAction(self), QAction(self)
        for switch in (self.portraits, self.regions):
            switch.setCheckable(True)
            self.menu.addAction(switch)
        for toggled in (self.portraits.toggled, self.regions.toggled, self.lasso.toggled):
            toggled.connect(self.changed)
        self.menu.addSeparator()
        self.enlarge = QAction("&Enlarge a filter", self)
        self.photo = QAction("Place a &photo…", self)
        self.menu.addActions([self.enlarge, self.photo])
        self.setLayout(row(self.lasso, self.finder, self.more, spacing=2))
        self.colouring = ByClass()
        self._group = QActionGroup(self)
        self._task: Task | None = None
        self._soft = False
        # The label to colour by, which lasts through other tasks of the same data.
        self._label: str | None = None

    def offer(self, task: Task, components: int, soft: bool) -> None:
        """The soft vote's probabilities are shaded from the moment that it is chosen."""
        if soft != self._soft:
            self._soft = soft
            with QSignalBlocker(self.regions):
                self.regions.setChecked(soft)
        pictures = task.train.dataset.pictures is not None
        self.portraits.setText(f"{'P&ictures' if pictures else 'Row &names'} in place of points")
        self.photo.setEnabled(task.train.dataset.image_shape is not None)
        self.regions.setEnabled(components <= 2)
        limit = " (up to 2 components)" if components > 2 else ""
        self.regions.setText(f"The classifier's &regions{limit}")
        if task is not self._task:
            if self._task is not None and _origin(task) != _origin(self._task):
                self._label, self.colouring = None, ByClass()
            self._task = task
            self._list_colourings(task)

    def _list_colourings(self, task: Task) -> None:
        labels = {name: ByLabel(grouping(task, name)) for name in label_names(task)[:MOST_LABELS]}
        if self.colouring != ByOutcome():
            self.colouring = labels.get(self._label or "", ByClass())
        self.colours.clear()
        choices: list[tuple[str, str | None, ByClass]] = [
            (f"{task.label} (the class)", None, ByClass()),
            *((name, name, colouring) for name, colouring in labels.items()),
            ("right and wrong", None, ByOutcome()),
        ]
        for words, name, colouring in choices:
            action = QAction(words.replace("&", "&&"), self.colours)
            action.setCheckable(True)
            self._group.addAction(action)
            action.setChecked(colouring == self.colouring)
            action.triggered.connect(partial(self._choose, name, colouring))
            self.colours.addAction(action)

    def _choose(self, name: str | None, colouring: ByClass, _: bool = True) -> None:
        self._label, self.colouring = name, colouring
        self.changed.emit()


def _origin(task: Task) -> tuple[str, str]:
    """The training data, whatever its label, size or alignment."""
    return task.train.dataset.source.path, task.train.dataset.name
