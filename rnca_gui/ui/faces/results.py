"""The two panels at the right: the error tables, and the small plots."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QStackedWidget, QWidget

from rnca_gui.output import faces
from rnca_gui.output.table import Table
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.table_view import TableView
from rnca_gui.ui.widgets.text import label, tip

if TYPE_CHECKING:
    from rnca_gui.ui.faces.curves import ErrorByComponents, ErrorByLambda, ObjectiveByStep

DEFAULT_REPEATS = 10
PlotT = TypeVar("PlotT", bound=QWidget)


class OnRequest(QStackedWidget):
    """A view of something costly, which shows an invitation until it is asked for."""

    def __init__(self, view: QWidget, words: str, action: str, ask: Callable[[], object]) -> None:
        super().__init__()
        invitation = label(words, "muted", wrap=True)
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.button = button(action, words, ask)
        self.addWidget(holder(column(None, invitation, row(None, self.button, None), None)))
        self.addWidget(view)

    def set_asked(self, asked: bool) -> None:
        self.setCurrentIndex(int(asked))


class TablesPanel(Panel):
    def __init__(self, change: Callable[..., None]) -> None:
        self.errors, self.by_class = TableView("Errors"), TableView("Errors by class")
        super().__init__("errors", "Errors", self.errors, "How often each method is wrong.")
        self.repeats = TableView("Errors over seeds")
        self.repeating = OnRequest(
            self.repeats,
            "Is the difference real?",
            f"Repeat over {DEFAULT_REPEATS} seeds",
            lambda: change(repeats=DEFAULT_REPEATS),
        )
        self.add_page("errors_by_class", "By class", self.by_class, "Each class's error rate.")
        self.add_page("repeats", "Over seeds", self.repeating, "Mean errors, with intervals.")

    def draw(self, snapshot: FacesSnapshot) -> None:
        asked = snapshot.spec.repeats > 0
        self.repeating.set_asked(asked)
        view, make = {
            "errors": (self.errors, faces.error_table),
            "errors_by_class": (self.by_class, faces.per_class_table),
            "repeats": (self.repeats, faces.repeats_table),
        }[self.key]
        table = make(snapshot) or Table("", "", (), (), "The first seed is running…" * asked)
        view.set_table(table)
        self.tabs.setTabToolTip(self.tabs.currentIndex(), tip(table.caption))
        soft = snapshot.spec.vote == "soft" and self.key == "errors"
        remark = f"Baselines: {snapshot.spec.n_neighbors}-NN" * soft
        self.set_caption(remark if table.rows else table.caption)


class CurvesPanel(Panel):
    """Each plot is built when it is first needed, so the window need not wait for pyqtgraph."""

    def __init__(self, change: Callable[..., None]) -> None:
        self._change = change
        self._places = {key: column() for key in ("by_lambda", "by_components", "steps")}
        by_lambda, by_components, steps = map(holder, self._places.values())
        super().__init__("by_lambda", "Error by λ", by_lambda, "Balanced error at each λ.")
        self.surveying = OnRequest(
            by_components,
            "Do more components help? Train RCA, NCA and RNCA with 1 to 64 of them.",
            "Train them all",
            lambda: change(by_components=True),
        )
        self.add_page("by_components", "By components", self.surveying, "The paper's Figure 3.")
        self.add_page("steps", "Steps", steps, "The objective at each step, in its parts.")

    @cached_property
    def by_lambda(self) -> "ErrorByLambda":
        from rnca_gui.ui.faces.curves import ErrorByLambda

        made = self._place("by_lambda", ErrorByLambda())
        made.plot.lam_chosen.connect(lambda lam: self._change(lam=lam))
        return made

    @cached_property
    def by_components(self) -> "ErrorByComponents":
        from rnca_gui.ui.faces.curves import ErrorByComponents

        return self._place("by_components", ErrorByComponents())

    @cached_property
    def by_step(self) -> "ObjectiveByStep":
        from rnca_gui.ui.faces.curves import ObjectiveByStep

        return self._place("steps", ObjectiveByStep())

    def _place(self, key: str, plot: PlotT) -> PlotT:
        self._places[key].addWidget(plot)
        return plot

    def draw(self, snapshot: FacesSnapshot) -> None:
        self.surveying.set_asked(snapshot.spec.by_components)
        if self.key == "by_lambda":
            self.by_lambda.draw(snapshot)
        elif self.key == "by_components":
            self.by_components.draw(snapshot)
        else:
            self.by_step.draw(snapshot)
