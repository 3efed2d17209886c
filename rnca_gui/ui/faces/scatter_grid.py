"""The paper's Figure 2: training and test scatters, a column for each method."""

from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from rnca_gui.data.task import Task
from rnca_gui.learners.registry import method_info
from rnca_gui.render.style import RIDGES_FROM
from rnca_gui.studies.faces.inspection.planes import Plane, plane_of
from rnca_gui.studies.faces.panels.pins import pin_detail, pin_title
from rnca_gui.studies.faces.panels.planes import plane_remark
from rnca_gui.studies.faces.panels.tables import PARTS
from rnca_gui.studies.faces.shapes import flatness, view_bounds
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.ui.faces.inspection.colouring import ByClass
from rnca_gui.ui.faces.scatter import Scatter
from rnca_gui.ui.widgets.layouts import grid
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import ElidedLabel, tip
from rnca_gui.ui.widgets.theme import colour, font, looks, scaled, theme

RANK_ONE = "rank 1\nridges: density"
NEARLY_RANK_ONE = f"nearly {RANK_ONE}"
ONE_COMPONENT = "heights are random"
OUTLIERS = "outliers out of view"
_LINE = (
    "The filters have become multiples of one, so the samples lie on a line. Each ridge shows how "
    "densely one class lies along it; its height is not a coordinate."
)
REMARKS = {
    RANK_ONE: _LINE,
    NEARLY_RANK_ONE: _LINE,
    ONE_COMPONENT: "There is one component. The samples are spread upwards only to be seen.",
}


@dataclass(frozen=True, eq=False)
class Shown:
    """What one column shows."""

    title: str
    spec: FacesSpec
    task: Task
    fit: Fit
    detail: str = ""
    # Above the column, in place of the title, which also stands in sentences.
    heading: str = ""
    # Where its samples are drawn. None: it has no picture, or the column is not on screen.
    plane: Plane | None = None


class ScatterColumn:
    def __init__(self) -> None:
        self.heading = ElidedLabel(role="title")
        self.heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.scatters = {part: Scatter(f"{words} samples") for part, words in PARTS.items()}
        self.shown: Shown | None = None
        self.components = (0, 1)
        self._drawn: tuple[object, ...] = ()
        self._remark = self._layout = ""
        # The parts that have outliers out of view.
        self._cut: set[str] = set()

    @property
    def widgets(self) -> list[QWidget]:
        return [self.heading, *self.scatters.values()]

    def put_away(self, shown: Shown | None) -> None:
        """For a column that is not on screen."""
        self.shown = shown
        if self._drawn:
            self._drawn = ()
            for scatter in self.scatters.values():
                scatter.clear()

    def draw(self, shown: Shown, components: tuple[int, int], colouring: ByClass) -> None:
        layout = shown.plane.layout if shown.plane else self._layout
        moved = (self.components, self._layout) != (components, layout)
        if self.shown and (self.shown.task is not shown.task or moved):
            # A zoom into other points would show nothing in particular, or nothing at all.
            for scatter in self.scatters.values():
                if scatter.camera.held:
                    scatter.camera.release()
        self.shown, self.components, fit = shown, components, shown.fit
        self._layout = layout
        drawn = (shown.plane, shown.task, colouring, colouring.depends_on(fit))
        if drawn != self._drawn:
            self._drawn = drawn
            self._place(shown, colouring)
        self.heading.setText(shown.heading or shown.title)
        about = (method_info(fit.method).about, shown.detail, REMARKS.get(self._remark))
        self.heading.setToolTip(tip(" ".join(filter(None, about))))
        message = "Collapsed: every sample lies on one point." if fit.collapsed else ""
        for part, scatter in self.scatters.items():
            error = fit.error("train" if part == "train" else "test")
            pending = "provisional" if fit.state == "blended" else ""
            caption = pending if np.isnan(error) else f"{100 * error:.1f} %"
            caption += "" if fit.converged else " (step limit)"
            remark = self._remark or OUTLIERS * (part in self._cut)
            # The share of variance is that of the training samples.
            about_plane = shown.plane and (part == "train" or shown.plane.share is None)
            aside = plane_remark(shown.plane) if shown.plane and about_plane else ""
            scatter.set_words(caption, remark, message, fit.done, aside)
            scatter.setAccessibleName(f"{shown.title}, {PARTS[part]} samples")

    def _place(self, shown: Shown, colouring: ByClass) -> None:
        projection, self._remark, self._cut = shown.fit.projection, "", set()
        if projection is None or (plane := shown.plane) is None:
            for scatter in self.scatters.values():
                scatter.clear()
            return
        thinness = 0.0 if plane.layout == "tsne" else flatness(shown.fit)
        if flat := thinness >= RIDGES_FROM:
            self._remark = RANK_ONE if thinness == 1 else NEARLY_RANK_ONE
        elif len(projection.filters) == 1:
            self._remark = ONE_COMPONENT
        planes = plane.train, plane.test
        bounds, outliers = view_bounds(planes)
        self._cut = {part for part, cut in zip(PARTS, outliers, strict=True) if cut}
        for (part, scatter), embedding in zip(self.scatters.items(), planes, strict=True):
            scatter.set_points(embedding, *colouring.kinds(shown.task, shown.fit, part), flat)
            scatter.to_scale = plane.layout != "tsne"
            scatter.camera.frame(bounds)


class _RowTitle(QWidget):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text
        looks.follow(self._restyle)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.setFont(font(0.95))
        painter.setPen(colour(theme().muted))
        painter.translate(0, self.height())
        painter.rotate(-90)
        painter.drawText(self.rect().transposed(), Qt.AlignmentFlag.AlignCenter, self._text)

    def _restyle(self) -> None:
        self.setFixedWidth(scaled(15))


class ScatterGrid(QWidget):
    column_added = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.columns: list[ScatterColumn] = []
        # RNCA's, whose two scatters only the stage shows.
        self.single = ScatterColumn()
        self.colouring = ByClass()
        self._grid = grid(self, spacing=4)
        self._grid.setContentsMargins(0, 0, 0, 2)
        for row, words in enumerate(PARTS.values(), 1):
            self._grid.addWidget(_RowTitle(words), row, 0)
            self._grid.setRowStretch(row, 1)

    def provide_columns(self, count: int) -> None:
        """New ones are hidden until they are drawn."""
        while len(self.columns) < count:
            self.columns.append(ScatterColumn())
            for row, widget in enumerate(self.columns[-1].widgets):
                self._grid.addWidget(widget, row, len(self.columns))
                widget.hide()
            self.column_added.emit(self.columns[-1])

    def draw(
        self,
        snapshot: FacesSnapshot,
        layout: str,
        components: tuple[int, int],
        *,
        whole: bool,
        single: bool,
    ) -> list[Shown]:
        """`whole` and `single` say which are on screen: the grid, and RNCA's own scatters.

        Returns what is on screen.
        """
        wanted = [
            Shown(fit.title, snapshot.spec_for(fit), snapshot.task, fit)
            for fit in snapshot.scattered
        ]
        for number, pin in enumerate(snapshot.pins, 1):
            heading, detail = pin_title(number, pin, snapshot), pin_detail(pin, snapshot)
            wanted.append(Shown(f"Pin {number}", pin.spec, pin.task, pin.fit, detail, heading))
        seen = []
        for index, each in enumerate(wanted):
            if whole or (single and each.fit is snapshot.rnca):
                wanted[index] = replace(
                    each, plane=plane_of(snapshot, each.fit, layout, components)
                )
                seen.append(wanted[index])
        self.provide_columns(len(wanted))
        for index, column in enumerate(self.columns):
            used = index < len(wanted)
            if self._grid.columnStretch(index + 1) != used:
                self._grid.setColumnStretch(index + 1, int(used))
                for widget in column.widgets:
                    widget.setVisible(used)
            if used and whole:
                column.draw(wanted[index], components, self.colouring)
            else:
                column.put_away(wanted[index] if used else None)
        if single:
            rnca = next(each for each in wanted if each.fit is snapshot.rnca)
            self.single.draw(rnca, components, self.colouring)
        else:
            self.single.put_away(None)
        return seen
