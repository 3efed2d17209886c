"""One filter, enlarged over the mean face, and the mean face walked along it."""

from collections.abc import Callable, Sequence

import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QCheckBox, QWidget

from rnca_gui.arrays import Floats, ImageShape, channels_of
from rnca_gui.data.task import Task
from rnca_gui.render.image_grid import stretched
from rnca_gui.render.table import Cell, Column, Table
from rnca_gui.settings import Setting
from rnca_gui.studies.faces.inspection.samples import as_values, mean_of, walk
from rnca_gui.studies.faces.snapshot import Fit
from rnca_gui.ui.faces.tiles import Tile, Tiles, bars_image, paint_picture
from rnca_gui.ui.faces.views import Drawer, FacesViews
from rnca_gui.ui.plots.grid_view import image_of
from rnca_gui.ui.widgets.controls import Choice, Slider
from rnca_gui.ui.widgets.layouts import extend, row
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.table_view import TableView
from rnca_gui.ui.widgets.text import describe, label
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

Align = Qt.AlignmentFlag
# In standard deviations, with this many stops of the slider to each.
STRIP, STOPS = (-3, -2, -1, 0, 1, 2, 3), 10
MOST_FEATURES = 200
_BAR_STEPS = 255
WALK = "Move the mean along the filter, in standard deviations of the training set."


class _Enlargement(QWidget):
    """The filter and its colour bar, beside the walked face."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The enlarged filter")
        self.filter = self.bar = self.walked = QImage()
        self.beneath: QImage | None = None
        self.reach = 0.0

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.filter.isNull():
            return
        painter, bar_room, line = QPainter(self), scaled(66), scaled(14)
        side = min((self.width() - bar_room) / 2, self.height())
        left = (self.width() - bar_room) / 2 - side
        box = QRectF(left, (self.height() - side) / 2, side, side)
        if self.beneath is not None:
            paint_picture(painter, box, self.beneath)
        place = paint_picture(painter, box, self.filter, smooth=False)
        bar = QRectF(place.right() + 5, place.top(), scaled(9), place.height())
        painter.fillRect(bar, colour("#a0a0a0"))
        painter.drawImage(bar, self.bar)
        painter.setFont(font(0.8))
        painter.setPen(colour(theme().muted))
        numbers = QRectF(bar.right() + 3, bar.top() - 2, bar_room, max(bar.height() + 4, 3 * line))
        heights = (Align.AlignTop, Align.AlignVCenter, Align.AlignBottom)
        for value, height in zip((self.reach, 0, -self.reach), heights, strict=True):
            painter.drawText(numbers, height, f"{value:+.2g}".replace("-", "−") if value else "0")
        paint_picture(painter, box.translated(side + bar_room, 0), self.walked)


class FilterPage(Drawer):
    changed = Signal()

    def __init__(self, parent: FacesViews, close: Callable[[], object]) -> None:
        super().__init__(parent, "Filter", close)
        # Which of the filter grid's columns and rows is shown.
        self.cell = (0, 0)
        # The walked mean's features, and its picture.
        self.walked: tuple[Floats, QImage] | None = None
        self.method = Choice(Setting("Fit", "The fit whose filter is shown."))
        self.component = Choice(Setting("Component", "The filter's row in the learned matrix."))
        self.method.edited.connect(lambda index: self.turn_to(index, self.cell[1]))
        self.component.edited.connect(lambda index: self.turn_to(self.cell[0], index))
        self.underlay = QCheckBox("Mean image")
        self.underlay.setChecked(True)
        describe(
            self.underlay, "Mean image beneath", "Let the mean image show through small weights."
        )
        self.enlargement, self.table = _Enlargement(), TableView("The filter's weights")
        self.strip = Tiles("The walk", 72, len(STRIP))
        self.strip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider, self.distance = Slider("Walk", WALK), label(role="muted")
        self.slider.setRange(STRIP[0] * STOPS, STRIP[-1] * STOPS)
        self.slider.setValue(2 * STOPS)
        self.strip.chosen.connect(lambda index: self.slider.setValue(STRIP[index] * STOPS))
        self.slider.valueChanged.connect(self.changed)
        self.underlay.toggled.connect(self.changed)
        self.note = label(role="small", wrap=True)
        choices = row((self.method, 1), (self.component, 1), self.underlay)
        extend(self.body, choices, (self.enlargement, 1), (self.table, 1), self.note, self.strip)
        self.body.addLayout(row(label("Walk"), (self.slider, 1), self.distance))

    def turn_to(self, column: int, component: int) -> None:
        self.cell = (column, component)
        self.changed.emit()

    def draw(self, task: Task, fits: Sequence[Fit], current: int, diverging: bool) -> None:
        """`current` is the column of the current λ."""
        column = self.cell[0] if self.cell[0] < len(fits) else current
        fit, shape = fits[column], task.train.dataset.image_shape
        blank = np.zeros((1, task.train.X.shape[1]))
        filters = blank if fit.projection is None else fit.projection.filters
        component = min(self.cell[1], len(filters) - 1)
        titles = {index: each.title for index, each in enumerate(fits)} | {current: "Current λ"}
        self.method.set_choices(titles)
        self.method.set_value(column)
        self.component.set_choices({index: f"Filter {index + 1}" for index in range(len(filters))})
        self.component.set_value(component)
        weights, far = filters[component], self.slider.value() / STOPS
        self.title.setText(
            f"{fit.title}, filter {component + 1}, norm {np.linalg.norm(weights):.3g}"
        )
        self.distance.setText(f"{far:+.1f} σ")
        self.distance.setMinimumWidth(scaled(42))
        self.note.setText(_note(fit, shape is not None))
        for widget in (self.enlargement, self.strip, self.underlay):
            widget.setVisible(shape is not None)
        self.table.setVisible(shape is None)
        walked = walk(task, weights, np.array([*STRIP, far]))
        if shape is None:
            self.table.set_table(_weights_table(task, weights, walked[-1]))
            self.walked = (walked[-1], bars_image(walked[-1] - mean_of(task)))
            return
        # One scale for the whole walk, so that only the face changes.
        channels = channels_of(shape)
        pictures = stretched(as_values(task, walked), colour=channels > 1)
        faces = [image_of(each, shape, 1) for each in pictures]
        self.strip.set_tiles(
            len(STRIP), lambda index: Tile(faces[index], _sigma(STRIP[index]), lambda: WALK)
        )
        self.walked = (walked[-1], faces[-1])
        view, bar_shape = self.enlargement, (_BAR_STEPS, 1, *shape[2:])
        ramp = np.linspace(1, -1, _BAR_STEPS).repeat(channels)
        view.walked, view.reach = faces[-1], float(np.abs(weights).max())
        if self.underlay.isChecked():
            # In grey, so that every colour is the filter's.
            mean = as_values(task, mean_of(task)).reshape(-1, channels).mean(axis=1)
            view.beneath = image_of(stretched(mean), shape[:2])
            view.filter, view.bar = _translucent(weights, shape), _translucent(ramp, bar_shape)
        else:
            view.beneath, view.filter = None, image_of(weights, shape, diverging=diverging)
            view.bar = image_of(ramp, bar_shape, diverging=diverging)
        view.update()


def _sigma(count: int) -> str:
    return f"{count:+d} σ".replace("-", "−") if count else "mean"


def _translucent(weights: Floats, shape: ImageShape) -> QImage:
    image = image_of(weights, shape, diverging=True).convertToFormat(QImage.Format.Format_ARGB32)
    strongest = np.abs(weights).reshape(shape[0] * shape[1], -1).max(axis=1)
    image.setAlphaChannel(image_of(4 * strongest / (strongest.max() or 1) - 0.76, shape[:2], 1))
    return image


def _note(fit: Fit, pictures: bool) -> str:
    if fit.projection is None:
        return "This fit has not begun."
    if fit.collapsed:
        return "This fit has collapsed: every weight is zero, so there is nowhere to walk."
    what = "sensitivities" if fit.method == "kernel_rnca" else "weights"
    if pictures:
        return f"The filter's {what}, and the mean image moved along them."
    return f"The filter's {what}, strongest first, and the mean row moved along them."


def _weights_table(task: Task, weights: Floats, walked: Floats) -> Table:
    names = task.train.dataset.feature_names
    numbers = np.column_stack([weights, as_values(task, mean_of(task)), as_values(task, walked)])
    rows = tuple(
        (Cell(names[index]), *(Cell(f"{value:.3g}", value) for value in numbers[index].tolist()))
        for index in np.argsort(-np.abs(weights), kind="stable")[:MOST_FEATURES]
    )
    columns = (Column("Feature", numeric=False), *map(Column, ("Weight", "Mean", "Walked")))
    return Table("filter", "Filter", columns, rows)
