"""The import dialog's picture of the data: samples, classes, and what was left out."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QModelIndex, QSize, Qt
from PyQt6.QtGui import QPalette
from PyQt6.QtWidgets import (
    QFormLayout,
    QPlainTextEdit,
    QScrollArea,
    QStackedWidget,
    QWidget,
)

from rnca_gui.arrays import Ints
from rnca_gui.data.corrections import with_found_eyes
from rnca_gui.data.dataset import MISSING, Dataset, Labels
from rnca_gui.data.labels import number_text
from rnca_gui.data.pairing import ClassMap
from rnca_gui.render.direction import isolated
from rnca_gui.render.plot import TEXT
from rnca_gui.render.style import Marker
from rnca_gui.render.table import Cell, Column, Table, count_cell
from rnca_gui.settings import Setting
from rnca_gui.studies.preview import Comparison, PreviewSnapshot
from rnca_gui.ui.faces.card import Card
from rnca_gui.ui.faces.cards import Cards
from rnca_gui.ui.faces.pointing import Pointing
from rnca_gui.ui.importing.eye_editor import EyeEditor
from rnca_gui.ui.widgets.buttons import IconButton, check_box
from rnca_gui.ui.widgets.controls import Choice
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.painting import picture_image
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.table_view import TableView
from rnca_gui.ui.widgets.text import describe, label
from rnca_gui.ui.widgets.theme import scaled, theme

# Beyond this the classes are people's names, which no one matches by hand.
MOST_CLASSES = 50
FIRST_ROWS, FIRST_COLUMNS, MOST_LISTED = 100, 40, 2000
THUMBNAIL = 64


class ClassMatcher(QScrollArea):
    """Lets the user say which training class each test class is."""

    # A test class and its training class, which is empty if it is to be left out.
    matched = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.choices: dict[str, Choice] = {}
        self._comparison = Comparison()

    def show_classes(self, comparison: Comparison, class_map: ClassMap) -> None:
        if comparison == self._comparison:
            return
        self._comparison, self.choices = comparison, {}
        ours = {name: name for name in comparison.training_classes}
        if max(len(comparison.test_classes), len(ours)) > MOST_CLASSES:
            return
        form = QFormLayout()
        form.setContentsMargins(0, 4, 4, 0)
        for name, partner in comparison.partners(class_map).items():
            declared = Setting(f"Match {name}", f"The training class that {name!r} stands for.")
            choice = self.choices[name] = Choice(declared, {**ours, "": "(leave out)"})
            choice.field.setPlaceholderText("Choose…")
            choice.set_value(partner)
            choice.edited.connect(partial(self.matched.emit, name))
            form.addRow(label(f"{isolated(name[:24])}  →"), choice)
        self.setWidget(holder(form))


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
            text = number_text(column[row], 6 if abs(column[row]) < 1000 else 10)
        faint = not text or roles[name] == "Ignored"
        return Cell(text or "missing", strong=roles[name] == "Label", faint=faint)

    return Table(
        "rows",
        "First rows",
        tuple(Column(n, role, not isinstance(columns[n], Labels)) for n, role in roles.items()),
        tuple(tuple(cell(n, row) for n in roles) for row in range(min(len(dataset), FIRST_ROWS))),
    )


def class_counts(label: str, labels: Labels) -> Table:
    counts = list(labels.counts().items())[:MOST_LISTED]
    rows = [(Cell(name), count_cell(count)) for name, count in counts]
    others = {"other classes": labels.codes >= MOST_LISTED, "no label": labels.codes == MISSING}
    for words, marked in others.items():
        if marked.any():
            rows.append((Cell(words, faint=True), count_cell(marked.sum(), faint=True)))
    return Table(
        "classes", "Classes", (Column(label, numeric=False), Column("Samples")), tuple(rows)
    )


class Thumbnails(Cards):
    """Faces as the methods will see them. A mark shows one that had no eyes to go by."""

    # The name of the sample.
    moved_to = Signal(str)

    def __init__(self) -> None:
        super().__init__("Aligned faces", Pointing())
        self.keys = {}
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.selection.currentChanged.connect(self._report)
        self._names: list[str] = []

    def show_faces(self, dataset: Dataset, rows: Ints) -> None:
        """The user keeps their place among the same faces, if these are aligned anew."""
        names, self._names = self._names, [dataset.names[row] for row in rows.tolist()]
        if names != self._names:
            self.reset()
        self.set_cards(len(rows), lambda index: _face_card(dataset, rows[index]))
        if names != self._names:
            self.go_to(0)

    def _report(self, current: QModelIndex) -> None:
        if current.isValid():
            self.moved_to.emit(self._names[current.row()])

    def _card_size(self) -> QSize:
        # The columns share all the room that a scroll bar leaves.
        room = self.width() - scaled(20)
        return QSize(room // max(1, room // scaled(THUMBNAIL + 8)), scaled(THUMBNAIL + 20))


def _face_card(dataset: Dataset, row: int) -> Card:
    assert dataset.pictures is not None
    labels = dataset.labels.get(dataset.default_label)
    facts = [dataset.names[row], *(f"{n}: {c.text(row)}" for n, c in dataset.labels.items())][:9]
    marker = None
    if dataset.cropped[row]:
        facts.append("Centre-cropped")
        marker = Marker(theme().warning, "square")
    caption = (labels.text(row) or "–") if labels else "?"
    picture = picture_image(dataset.pictures[row])
    return Card(picture, [caption], [TEXT], "\n".join(facts), marker=marker, smooth=False)


class Preview(QWidget):
    # The eyes of the photo on show, or None to take a correction back.
    corrected = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.thumbnails, self.rows = Thumbnails(), TableView("First rows")
        self.counts = TableView("Class counts")
        self.skipped = describe(QPlainTextEdit(), "Skipped", "What was left out, and why.")
        self.skipped.setReadOnly(True)
        self.editor, self.matcher = EyeEditor(), ClassMatcher()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.thumbnails)
        self._pages.addWidget(self.rows)
        self.samples = Panel("samples", "Samples", self._pages, "The data as it was understood.")
        self.samples.add_page("skipped", "Skipped", self.skipped, "What was left out, and why.")
        self.samples.show_tabs(False)
        self.only_cropped = check_box(
            "Only without eyes", "Show only the faces that need their eyes set."
        )
        self.only_cropped.clicked.connect(self._show_faces)
        self.samples.tools.addWidget(self.only_cropped)
        prompt = label(role="small", wrap=True)
        self.editor.prompted.connect(prompt.setText)
        self.editor.placed.connect(self.corrected)
        self.undo = IconButton(
            "undo",
            "Undo the correction",
            "Forget the eyes that you set on this photo.",
            lambda: self.corrected.emit(None),
        )
        self.eyes = Panel("eyes", "Eyes", holder(column((self.editor, 1), prompt)))
        self.eyes.tools.addWidget(self.undo)
        self.classes = Panel("classes", "Classes", self.counts)
        self.matching = Panel("matching", "Test class → training class", self.matcher)
        self._beside = holder(column((self.eyes, 3), (self.classes, 2), (self.matching, 2)))
        self._beside.setFixedWidth(scaled(250))
        self.setLayout(row((self.samples, 1), self._beside))
        self._beside.hide()
        self.only_cropped.hide()

    def show_data(self, snapshot: PreviewSnapshot) -> None:
        dataset = self._dataset = snapshot.dataset
        label, cropped = dataset.default_label, dataset.cropped.sum()
        self.samples.set_hint("")
        self.samples.tabs.setTabText(1, f"Skipped ({len(dataset.skipped):,})")
        self.samples.show_tabs(bool(dataset.skipped))
        self.skipped.setPlainText("\n".join(f"{s.name}  —  {s.reason}" for s in dataset.skipped))
        if label:
            self.counts.set_table(class_counts(label, dataset.labels[label]))
        lacking = "Choose the label above." if dataset.candidates else "No labels were found."
        self.classes.set_hint("" if label else lacking)
        self.matcher.show_classes(snapshot.comparison, snapshot.spec.class_map)
        self.matching.setVisible(bool(self.matcher.choices))
        self.eyes.setVisible(dataset.eyes is not None)
        self._beside.show()
        self.only_cropped.setText(f"Only the {cropped:,} without eyes")
        self.only_cropped.setVisible(bool(0 < cropped < len(dataset)))
        if dataset.pictures is None:
            self.rows.set_table(first_rows(dataset))
            self._pages.setCurrentWidget(self.rows)
        else:
            self._pages.setCurrentWidget(self.thumbnails)
            self._show_faces()

    def _show_faces(self) -> None:
        rows = np.flatnonzero(self._dataset.cropped)
        if not (self.only_cropped.isChecked() and len(rows)):
            rows = np.arange(len(self._dataset))
        self.thumbnails.show_faces(self._dataset, rows)

    def show_photo(self, snapshot: PreviewSnapshot) -> None:
        dataset, name = snapshot.dataset, snapshot.spec.photo
        self.eyes.set_caption(name or "")
        corrected = with_found_eyes(snapshot.spec.source, dataset).corrected_eyes
        self.undo.setVisible(name in dict(corrected))
        if isinstance(snapshot.photo, str) or dataset.eyes is None or name not in dataset.names:
            reason = snapshot.photo if isinstance(snapshot.photo, str) else ""
            self.eyes.set_hint(reason or "Choose a face to see its photo.")
            return
        row = dataset.names.index(name)
        self.editor.show_photo(
            snapshot.photo, None if dataset.cropped[row] else tuple(dataset.eyes[row])
        )
        self.eyes.set_hint("")
