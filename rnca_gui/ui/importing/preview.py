"""The import dialog's picture of the data: samples, classes, and what was left out."""

from functools import partial
from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractListModel, QModelIndex, QSize, QStringListModel, Qt
from PyQt6.QtGui import QIcon, QPainter, QPalette, QPixmap, QResizeEvent
from PyQt6.QtWidgets import QCheckBox, QFormLayout, QListView, QScrollArea, QStackedWidget, QWidget

from rnca_gui.arrays import Array
from rnca_gui.data.corrections import with_found_eyes
from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.data.labels import match_names
from rnca_gui.data.pairing import ClassMap, match_classes
from rnca_gui.render.direction import isolated
from rnca_gui.render.table import Cell, Column, Table, count_cell
from rnca_gui.settings import Setting
from rnca_gui.studies.preview import Comparison, PreviewSnapshot
from rnca_gui.ui.importing.eye_editor import EyeEditor
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.controls import Choice
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.painting import picture_image
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.table_view import TableView
from rnca_gui.ui.widgets.text import describe, label, tip
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

# Beyond this the classes are people's names, which no one matches by hand.
MOST_CLASSES = 50
FIRST_ROWS, FIRST_COLUMNS, MOST_LISTED = 100, 40, 2000
Role = Qt.ItemDataRole
THUMBNAIL = 64


class ClassMatcher(QScrollArea):
    """Lets the user say which training class each test class is."""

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
            partner = "" if code == MISSING else ours[code]
            choice.set_value(None if name in unmatched else partner)
            choice.edited.connect(partial(self._match, name))
            form.addRow(label(f"{isolated(name[:24])}  →"), choice)
            self.choices[name] = choice
        body.setBackgroundRole(QPalette.ColorRole.Base)
        self.setWidget(body)

    def _match(self, test: str, train: str) -> None:
        self.class_map = tuple({**dict(self.class_map), test: train}.items())
        self.changed.emit()


def first_rows(dataset: Dataset) -> Table:
    """The values as they were understood, not as they were typed."""
    roles = {dataset.default_label: "Label"} if dataset.default_label else {}
    if dataset.question is not None:
        roles |= dict.fromkeys(dataset.candidates[:FIRST_COLUMNS], "Label?")
    if dataset.subject_column is not None:
        roles.setdefault(dataset.subject_column, "Subject")
    roles |= {name: "Other" for name in dataset.labels if name in dataset.columns.keys() - roles}
    roles |= dict.fromkeys(dataset.feature_columns[:FIRST_COLUMNS], "Features")
    roles |= dict.fromkeys(dataset.ignored_columns[:FIRST_COLUMNS], "Ignored")
    columns = {**dataset.columns, **dataset.labels}

    def cell(name: str, row: int) -> Cell:
        column = columns[name]
        if isinstance(column, Labels):
            text = column.text(row)
        else:
            text = "" if column[row] != column[row] else f"{column[row]:.10g}"
        faint = not text or roles[name] == "Ignored"
        return Cell(text or "missing", strong=roles[name] == "Label", faint=faint)

    return Table(
        "rows",
        "First rows",
        tuple(Column(n, role, not isinstance(columns[n], Labels)) for n, role in roles.items()),
        tuple(tuple(cell(n, row) for n in roles) for row in range(min(len(dataset), FIRST_ROWS))),
    )


def class_counts(dataset: Dataset) -> Table:
    rows = []
    labels = dataset.labels.get(dataset.default_label)
    if labels is not None:
        counts = list(labels.counts().items())
        rows = [(Cell(name), count_cell(count)) for name, count in counts[:MOST_LISTED]]
        rest = sum(count for _, count in counts[MOST_LISTED:])
        if rest:
            rows.append((Cell("other classes", faint=True), count_cell(rest, faint=True)))
        gaps = int((labels.codes == MISSING).sum())
        if gaps:
            rows.append((Cell("no label", faint=True), count_cell(gaps, faint=True)))
    columns = (Column(dataset.default_label, numeric=False), Column("Samples"))
    return Table("classes", "Classes", columns, tuple(rows))


class _Faces(QAbstractListModel):
    dataset: Dataset | None = None
    # The rows of the data set that are on show.
    rows: Array = np.empty(0, int)
    cropped: Array = np.empty(0, bool)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        dataset, row = self.dataset, int(self.rows[index.row()])
        assert dataset is not None and dataset.pictures is not None
        if role == Role.DisplayRole:
            labels = dataset.labels.get(dataset.default_label)
            return (labels.text(row) or "–") if labels else "?"
        if role == Role.DecorationRole:
            return self._icon(dataset.pictures[row], self.cropped[row])
        if role in (Role.ToolTipRole, Role.AccessibleTextRole):
            facts = [f"{name}: {labels.text(row)}" for name, labels in dataset.labels.items()]
            lines = [dataset.names[row], *facts[:8]]
            if self.cropped[row]:
                lines.append("Centre-cropped")
            text = "\n".join(lines)
            return tip(text) if role == Role.ToolTipRole else text
        return None

    def _icon(self, pixels: Array, marked: bool) -> QIcon:
        side = scaled(THUMBNAIL)
        picture: QPixmap = QPixmap.fromImage(picture_image(pixels)).scaled(
            side, side, Qt.AspectRatioMode.KeepAspectRatio
        )
        if marked:
            painter = QPainter(picture)
            painter.fillRect(0, picture.height() - 3, side, 3, colour(theme().warning))
            painter.end()
        icon = QIcon(picture)
        icon.addPixmap(picture, QIcon.Mode.Selected)
        return icon


class Thumbnails(QListView):
    """Faces as the methods will see them. A bar marks one that had no eyes to go by."""

    # The name of the sample.
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        describe(self, "Aligned faces", "")
        self._faces = _Faces(self)
        self.setModel(self._faces)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(2000)
        self.setUniformItemSizes(True)
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setFont(font(0.9))
        self.setIconSize(QSize(scaled(THUMBNAIL), scaled(THUMBNAIL)))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        # The columns share all the room that a scroll bar leaves.
        room = self.width() - scaled(20)
        columns = max(1, room // scaled(THUMBNAIL + 6))
        self.setGridSize(QSize(room // columns, scaled(THUMBNAIL + 24)))
        super().resizeEvent(event)

    @property
    def n_cropped(self) -> int:
        return int(self._faces.cropped.sum())

    def show_faces(self, dataset: Dataset, only_cropped: bool) -> None:
        faces = self._faces
        cropped = (
            np.zeros(len(dataset), bool) if dataset.eyes is None else np.isnan(dataset.eyes[:, 0])
        )
        rows = (
            np.flatnonzero(cropped) if only_cropped and cropped.any() else np.arange(len(dataset))
        )
        if (
            faces.dataset
            and faces.dataset.names == dataset.names
            and np.array_equal(rows, faces.rows)
        ):
            # The same faces, aligned anew: the user keeps their place among them.
            faces.dataset, faces.cropped = dataset, cropped
            viewport = self.viewport()
            if viewport is not None:
                viewport.update()
            return
        faces.beginResetModel()
        faces.dataset, faces.cropped, faces.rows = dataset, cropped, rows
        faces.endResetModel()
        self.setCurrentIndex(faces.index(0))

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self._faces.dataset is not None:
            self.chosen.emit(self._faces.dataset.names[self._faces.rows[current.row()]])


class SkippedList(QListView):
    def __init__(self) -> None:
        super().__init__()
        describe(self, "Skipped", "What was left out, and why.")
        self.lines = QStringListModel(self)
        self.setModel(self.lines)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setWordWrap(True)
        self.setSpacing(3)

    def show_skipped(self, dataset: Dataset) -> None:
        self.lines.setStringList(f"{entry.name}  —  {entry.reason}" for entry in dataset.skipped)


class Preview(QWidget):
    # A sample's name, and its eyes or None to take a correction back.
    corrected = Signal(str, object)

    def __init__(self, class_map: ClassMap) -> None:
        super().__init__()
        self.thumbnails, self.rows = Thumbnails(), TableView("First rows")
        self.skipped, self.counts = SkippedList(), TableView("Class counts")
        self.editor, self.matcher = EyeEditor(), ClassMatcher(class_map)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.thumbnails)
        self._pages.addWidget(self.rows)
        self.samples = Panel("samples", "Samples", self._pages, "The data as it was understood.")
        self.samples.add_page("skipped", "Skipped", self.skipped, "What was left out, and why.")
        self.samples.show_tabs(False)
        self.only_cropped = QCheckBox()
        describe(
            self.only_cropped, "Only without eyes", "Show only the faces that need their eyes set."
        )
        self.only_cropped.clicked.connect(self._show_faces)
        self.samples.tools.addWidget(self.only_cropped)
        prompt = label(role="small", wrap=True)
        self.editor.prompted.connect(prompt.setText)
        self.editor.placed.connect(lambda eyes: self.corrected.emit(self._photo, eyes))
        self.undo = IconButton(
            "undo",
            "Undo the correction",
            "Forget the eyes that you set on this photo.",
            lambda: self.corrected.emit(self._photo, None),
        )
        self.eyes = Panel("eyes", "Eyes", holder(column((self.editor, 1), prompt)))
        self.eyes.tools.addWidget(self.undo)
        self.classes = Panel("classes", "Classes", self.counts)
        self.matching = Panel("matching", "Test class → training class", self.matcher)
        self._beside = holder(column((self.eyes, 3), (self.classes, 2), (self.matching, 2)))
        self._beside.setFixedWidth(scaled(250))
        self.setLayout(row((self.samples, 1), self._beside))
        self._dataset: Dataset | None = None
        self._photo: str | None = None
        for part in (self._beside, self.only_cropped):
            part.hide()

    def show_snapshot(self, snapshot: PreviewSnapshot) -> None:
        dataset = snapshot.dataset
        self._show_photo(snapshot)
        if dataset is self._dataset:
            return
        self._dataset = dataset
        self.samples.set_hint("")
        self.samples.tabs.setTabText(1, f"Skipped ({len(dataset.skipped):,})")
        self.samples.show_tabs(bool(dataset.skipped))
        self.skipped.show_skipped(dataset)
        self.counts.set_table(class_counts(dataset))
        lacking = "Choose the label above." if dataset.candidates else "No labels were found."
        self.classes.set_hint("" if dataset.default_label else lacking)
        self.matcher.show_classes(snapshot.comparison)
        self.matching.setVisible(bool(self.matcher.choices))
        self.eyes.setVisible(dataset.eyes is not None)
        self._beside.show()
        if dataset.pictures is None:
            self.rows.set_table(first_rows(dataset))
            self._pages.setCurrentWidget(self.rows)
            self.only_cropped.hide()
        else:
            self._pages.setCurrentWidget(self.thumbnails)
            self._show_faces()

    def _show_faces(self) -> None:
        assert self._dataset is not None
        self.thumbnails.show_faces(self._dataset, self.only_cropped.isChecked())
        count = self.thumbnails.n_cropped
        self.only_cropped.setText(f"Only the {count:,} without eyes")
        self.only_cropped.setVisible(0 < count < len(self._dataset))

    def _show_photo(self, snapshot: PreviewSnapshot) -> None:
        dataset, name = snapshot.dataset, snapshot.spec.photo
        self._photo = name
        self.eyes.set_caption(name or "")
        corrected = with_found_eyes(snapshot.spec.source, dataset).corrected_eyes
        self.undo.setVisible(name in dict(corrected))
        if isinstance(snapshot.photo, str) or dataset.eyes is None or name not in dataset.names:
            reason = snapshot.photo if isinstance(snapshot.photo, str) else ""
            self.eyes.set_hint(reason or "Choose a face to see its photo.")
            return
        eyes = dataset.eyes[dataset.names.index(name)]
        self.editor.show_photo(snapshot.photo, None if np.isnan(eyes[0]) else tuple(eyes.tolist()))
        self.eyes.set_hint("")
