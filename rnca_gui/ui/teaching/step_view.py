"""One step on screen: its text, its question, and then the answer and what the run made of it."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QSize
from PyQt6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from rnca_gui.files.lesson.visit import FAILED, Visit
from rnca_gui.ui.teaching.prose import ProseLabel
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.text import describe, label
from rnca_gui.ui.widgets.theme import scaled, set_look

CHOICE_HELP = "Make this prediction, and see the answer (Alt+{})."
GOAL_MARGIN = 9
GOAL_WORDS = {
    "waiting": "Checking…",
    "open": "Not yet",
    "reached": "✓ Reached",
    "changed": "Other settings: not checked",
}


class StepView(QWidget):
    def __init__(
        self,
        visit: Visit,
        predict: Callable[[int | None], None],
        solve: Callable[[], None],
        room: Callable[[], int],
    ) -> None:
        super().__init__()
        self.visit, step = visit, visit.step
        self.text, self.question, self.answer = (ProseLabel(room) for _ in range(3))
        self.prompt = label("PREDICT", "section")
        self.cards = [
            LessonCard(str(i + 1), each.words, "", CHOICE_HELP.format(i + 1), partial(predict, i))
            for i, each in enumerate(step.choices)
        ]
        if step.question and not step.choices:
            words = "I have a prediction: show the answer"
            self.cards = [LessonCard("1", words, "", CHOICE_HELP.format(1), partial(predict, None))]
        self.verdict = label(role="title", wrap=True)
        self.failures = label(wrap=True)
        self.failures.setObjectName("failedClaims")
        self.goal = GoalCard(visit, solve, room)
        self._choices = column(*self.cards, self.verdict, spacing=5)
        asked = column(self.prompt, self.question, self._choices, spacing=5)
        told = column(self.failures, self.answer, self.goal, spacing=8)
        title = label(step.title, "large", wrap=True)
        self.setLayout(column(title, self.text, asked, told, None, spacing=10))
        self.prompt.setVisible(bool(step.question))

    def refresh(self) -> None:
        visit, step = self.visit, self.visit.step
        asking = partial(visit.read, in_answer=False)
        self.text.set_prose(step.text, asking)
        self.question.set_prose(step.question, asking, bold=True)
        self.answer.set_prose(step.answer if visit.answered else (), visit.read)
        failures = visit.failures()
        self.failures.setText("\n• ".join([FAILED, *failures]))
        self.failures.setVisible(bool(failures))
        self.verdict.setText(self._mark_choices() if visit.answered else "")
        self.verdict.setVisible(bool(self.verdict.text()))
        self.goal.refresh()

    def _mark_choices(self) -> str:
        """Only the prediction and what came true stay. Gives the verdict."""
        visit = self.visit
        right = [index for index, each in enumerate(visit.step.choices) if visit.holds(each)]
        for index, card in enumerate(self.cards):
            card.setDisabled(True)
            card.setVisible(index in right or index == visit.prediction)
            if index in right:
                card.set_state("right", "✓")
            else:
                card.set_state(*(("wrong", "✗") if visit.finished else ("chosen", "…")))
        if visit.prediction is None or not visit.finished:
            return ""
        # The verdict stands under the prediction, and above the right choice if that is another.
        for place, widget in enumerate((self.cards[visit.prediction], self.verdict)):
            if self._choices.indexOf(widget) != place:
                self._choices.removeWidget(widget)
                self._choices.insertWidget(place, widget)
        if not right:
            return "None of the choices fits this run."
        return "You predicted it." if visit.prediction in right else "The run says otherwise:"


class GoalCard(QFrame):
    def __init__(self, visit: Visit, solve: Callable[[], None], room: Callable[[], int]) -> None:
        super().__init__()
        self.setObjectName("goal")
        self._visit = visit
        self.text, self.answer = (ProseLabel(lambda: room() - 2 * GOAL_MARGIN) for _ in range(2))
        self.state = label(role="title")
        self.solve = button("Show me", "Use settings that reach the goal.", solve)
        heading = row(label("GOAL", "section"), None, self.state)
        layout = column(heading, self.text, self.answer, row(None, self.solve), spacing=6)
        layout.setContentsMargins(*[GOAL_MARGIN] * 4)
        self.setLayout(layout)

    def refresh(self) -> None:
        visit, goal = self._visit, self._visit.step.goal
        self.setVisible(goal is not None and visit.answered)
        if goal is None:
            return
        state = visit.goal_state
        earlier = state == "open" and visit.has_reached
        self.state.setText("Reached earlier" if earlier else GOAL_WORDS[state])
        self.text.set_prose(goal.text, visit.read_goal)
        self.answer.set_prose(goal.answer if visit.has_reached else (), visit.read_reached)
        self.solve.setVisible(goal.spec != visit.step.answer_spec and not visit.has_reached)
        if (state == "reached") != bool(self.property("reached")):
            set_look(self, "reached", state == "reached")


class LessonCard(QPushButton):
    """A button whose words wrap: a lesson in the list, or one of a question's choices."""

    def __init__(
        self, mark: str, words: str, detail: str, help_text: str, on_click: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.mark = label(mark, "section")
        if detail:
            # The titles of a list line up, whether their number has one digit or two.
            self.mark.setFixedWidth(scaled(16))
        self.words = label(words, "title" if detail else "", wrap=True)
        lines = column(self.words, spacing=1)
        if detail:
            lines.addWidget(label(detail, "muted", wrap=True))
        self._layout = row(self.mark, (lines, 1), spacing=9)
        self._layout.setContentsMargins(10, 6, 8, 6)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        describe(self, words, help_text)
        self.clicked.connect(lambda: on_click())

    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._layout.minimumSize()

    def set_state(self, state: str, mark: str) -> None:
        """States: "", chosen, right, wrong."""
        self.mark.setText(mark)
        if state != self.property("state"):
            set_look(self, "state", state)
            self.setAccessibleName(f"{self.words.text()} ({state})" if state else self.words.text())
