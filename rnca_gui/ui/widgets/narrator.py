"""The lines that say what a run is doing: its task at the top, and the rest above the slider."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSizePolicy

from rnca_gui.output.narration import OVERFITS, UNDERFITS, Narration
from rnca_gui.ui.widgets.lambda_slider import LambdaSlider
from rnca_gui.ui.widgets.layouts import holder, row
from rnca_gui.ui.widgets.text import ElidedLabel, tip


class Narrator:
    def __init__(self, slider: LambdaSlider) -> None:
        self._slider = slider
        # An empty label is lower, and its first text would shift the pictures.
        self.question, self.setting = ElidedLabel(" ", "large"), ElidedLabel(role="muted")
        self.objective, self.caption = ElidedLabel(role="muted"), ElidedLabel()
        self.setting.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for each in (self.objective, self.caption, self.setting):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.heading = holder(row(self.question, (self.setting, 1), spacing=10))
        self.heading.setContentsMargins(4, 0, 0, 0)
        self.footing = row((self.objective, 23), (self.caption, 77), spacing=8)
        self._shown: Narration | None = None
        self._concealed = False

    def show(self, narration: Narration) -> None:
        self._shown = narration
        self.question.setText(narration.question)
        self.setting.setText(narration.setting)
        objective = narration.objective.split(" = ")[0] if self._concealed else narration.objective
        self.objective.setText(objective)
        self.objective.setToolTip(tip(f"{objective}\n{narration.objective_help}"))
        self.caption.setText("" if self._concealed else narration.caption)
        # While the curve is unfinished, the ends keep their words and so do not flicker.
        if (verdicts := frozenset() if self._concealed else narration.verdicts) is not None:
            self._slider.set_ends(*(word * (word in verdicts) for word in (OVERFITS, UNDERFITS)))

    def conceal(self, concealed: bool) -> None:
        """Say nothing of the results, for they are what a lesson asks about."""
        self._concealed = concealed
        if self._shown is not None:
            self.show(self._shown)
