"""The import dialog's picture of the data: samples, classes, and what was left out."""

import numpy as np
from PyQt6.QtWidgets import QCheckBox, QStackedWidget, QWidget

from rnca_gui.data.corrected_eyes import with_found_eyes
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.pairing import ClassMap
from rnca_gui.studies.preview import PreviewSnapshot
from rnca_gui.ui.importing.class_matcher import ClassMatcher
from rnca_gui.ui.importing.eye_editor import EyeEditor
from rnca_gui.ui.importing.lists import SkippedList, Thumbnails
from rnca_gui.ui.importing.tables import class_counts, first_rows
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.panel import Panel
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.table_view import TableView
from rnca_gui.ui.widgets.text import describe, label
from rnca_gui.ui.widgets.theme import scaled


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
            "undo", "Undo the correction", "Forget the eyes that you set on this photo.",
            lambda: self.corrected.emit(self._photo, None),
        )  # fmt: skip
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
        self.classes.set_hint("" if dataset.labels else "No labels were found.")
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
