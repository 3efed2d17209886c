"""The numbers beside the maps: the errors, the error against λ, and the histograms of d."""

from collections.abc import Callable
from dataclasses import dataclass

from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from rnca_gui.output.boundaries import scoring_words
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.ui.shell.listed_panel import ListedPanel
from rnca_gui.ui.widgets.layouts import grid
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.text import tip
from rnca_gui.ui.widgets.theme import scaled

WAITING = "This fills in once the maps have a boundary."


@dataclass(frozen=True)
class _Plan:
    """Each panel's (row, column, rows, columns), and the shares of the rows and of the columns."""

    cells: tuple[tuple[int, int, int, int], ...]
    heights: tuple[int, int, int]
    widths: tuple[int, int, int]


THROTTLE_MILLISECONDS = 100
ROOMY_HEIGHT = 420
_IN_A_ROW = _Plan(((0, 0, 1, 1), (0, 1, 1, 1), (0, 2, 1, 1)), (1, 0, 0), (4, 5, 5))
_ROOMY = _Plan(((0, 0, 1, 1), (0, 1, 2, 1), (1, 0, 1, 1)), (4, 6, 0), (1, 1, 0))
_STACKED = _Plan(((0, 0, 1, 1), (1, 0, 1, 1), (2, 0, 1, 1)), (1, 1, 1), (1, 0, 0))


class ResultPanels(QWidget):
    def __init__(self, change: Callable[..., None]) -> None:
        super().__init__()
        self._snapshot: BoundariesSnapshot | None = None
        self._lam = 0.0
        self._throttle = timer(self, self._show, THROTTLE_MILLISECONDS)
        self.panels = [
            ListedPanel("boundaries", place, change) for place in ("tables", "curves", "pairs")
        ]
        self.errors_panel, self.curve_panel, self.pairs_panel = self.panels
        self._curve = self.curve_panel.chart_view("by_lambda")
        for panel in self.panels:
            panel.tabs.currentChanged.connect(self._show)
            panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            panel.set_hint(WAITING)
        self._grid = grid(self)
        self._plan: _Plan | None = None
        self._arrange()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _arrange(self) -> None:
        plan = _IN_A_ROW if self.height() < scaled(ROOMY_HEIGHT) else _ROOMY
        if self.height() > self.width():
            plan = _STACKED
        if plan is self._plan:
            return
        self._plan = plan
        for panel, cell in zip(self.panels, plan.cells, strict=True):
            self._grid.removeWidget(panel)
            self._grid.addWidget(panel, *cell)
        for index, (height, width) in enumerate(zip(plan.heights, plan.widths, strict=True)):
            self._grid.setRowStretch(index, height)
            self._grid.setColumnStretch(index, width)

    def set_snapshot(self, snapshot: BoundariesSnapshot) -> None:
        """Plots are slow to repaint, so during a run they follow the maps less often."""
        self._snapshot = snapshot
        if snapshot.final:
            self._show()
        elif not self._throttle.isActive():
            self._throttle.start()

    def show_lam(self, lam: float) -> None:
        """The cursor follows the slider at once, ahead of the results."""
        self._lam = lam
        self._curve.show_lam(lam)

    def _show(self) -> None:
        self._throttle.stop()
        if (snapshot := self._snapshot) is None:
            return
        for panel in self.panels:
            panel.set_hint(WAITING if snapshot.hint else "")
            remark = panel.draw(snapshot)
            panel.set_caption("" if panel is self.errors_panel else remark)
        self.errors_panel.title.setToolTip(tip(scoring_words(snapshot)))
        self._curve.show_lam(self._lam)
