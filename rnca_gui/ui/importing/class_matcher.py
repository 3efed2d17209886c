"""Lets the user say which training class each test class is."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPalette
from PyQt6.QtWidgets import QFormLayout, QScrollArea, QWidget

from rnca_gui.data.dataset import MISSING
from rnca_gui.data.labels import match_names
from rnca_gui.data.pairing import ClassMap, match_classes
from rnca_gui.render.direction import isolated
from rnca_gui.settings import Setting
from rnca_gui.studies.preview import Comparison
from rnca_gui.ui.widgets.controls import Choice
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import label

# Beyond this the classes are people's names, which no one matches by hand.
MOST_CLASSES = 50


class ClassMatcher(QScrollArea):
    changed = Signal()

    def __init__(self, class_map: ClassMap) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.class_map = class_map
        self.choices: dict[str, Choice] = {}
        self._comparison = Comparison()

    @property
    def unmatched(self) -> list[str]:
        """The test classes that have no partner, and that the user did not leave out."""
        theirs, ours = self._comparison.test_classes, self._comparison.training_classes
        left_out = match_names([test for test, train in self.class_map if not train], theirs)
        matches = enumerate(match_classes(theirs, ours, self.class_map))
        return [theirs[at] for at, code in matches if code == MISSING and at not in left_out]

    def show_classes(self, comparison: Comparison) -> None:
        if comparison == self._comparison:
            return
        self._comparison, self.choices = comparison, {}
        theirs, ours = comparison.test_classes, comparison.training_classes
        if max(len(theirs), len(ours)) > MOST_CLASSES:
            return
        body = QWidget()
        form = QFormLayout(body)
        form.setContentsMargins(0, 4, 4, 0)
        unmatched = self.unmatched
        for name, code in zip(theirs, match_classes(theirs, ours, self.class_map), strict=True):
            declared = Setting(f"Match {name}", f"The training class that {name!r} stands for.")
            choice = Choice(declared, {**{each: each for each in ours}, "": "(leave out)"})
            choice.field.setPlaceholderText("Choose…")
            choice.set_value(None if name in unmatched else "" if code == MISSING else ours[code])
            choice.edited.connect(partial(self._match, name))
            form.addRow(label(f"{isolated(name[:24])}  →"), choice)
            self.choices[name] = choice
        body.setBackgroundRole(QPalette.ColorRole.Base)
        self.setWidget(body)

    def _match(self, test: str, train: str) -> None:
        self.class_map = tuple({**dict(self.class_map), test: train}.items())
        self.changed.emit()
