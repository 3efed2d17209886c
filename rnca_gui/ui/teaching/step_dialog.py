"""Writes what is on screen to a lesson file, as its last step."""

from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPlainTextEdit

from rnca_gui.checkpoint import Cancelled
from rnca_gui.errors import UserError
from rnca_gui.files.lesson.reading import SUFFIX
from rnca_gui.files.lesson.writing import NewStep, add_step
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.places import store_of
from rnca_gui.ui.preferences import preferences
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.widgets.asking import CheckBoxes, last_folder
from rnca_gui.ui.widgets.background import wait_for
from rnca_gui.ui.widgets.banner import Banner
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.text import ElidedLabel, describe, label
from rnca_gui.ui.widgets.theme import scaled

FOLDER = "lesson_folder"
MOST_ERROR_LINES = 4
UNPACKED = (
    "This data came from inside a study file, so a lesson cannot point to it. Open the data from "
    "a file or a folder first."
)


class StepDialog(QDialog):
    """It stays open after a failure, so that what was typed is not lost."""

    def __init__(self, window: Window, path: Path | None) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self.setWindowTitle("Add this view as a step")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace = window.current
        self.path, self.number = path, 0
        self.title, self.text = QLineEdit(), QPlainTextEdit()
        describe(self.title, "Title", "The heading of the step.")
        describe(self.text, "Text", "What the student reads. Each line is a paragraph.")
        self.text.setTabChangesFocus(True)
        stage = self._workspace.stage
        titles = dict(sorted(stage.offered().items(), key=lambda each: each[1].lower()))
        self.panels = CheckBoxes(titles, stage.keys, "Show this panel in the step.")
        self.file = ElidedLabel(mode=Qt.TextElideMode.ElideLeft)
        self.file.setText(str(path or "None chosen yet"))
        self.banner = Banner()
        choose = button("Choose…", "Pick a lesson to extend, or name a new one.", self._choose)
        cancel = button("Cancel", "Close this, and write nothing.", self.reject)
        self.add = button("Add the step", "Write it at the lesson's end.", self._add, primary=True)
        self.add.setDefault(True)
        self.add.setEnabled(False)
        self.title.textChanged.connect(lambda title: self.add.setEnabled(bool(title.strip())))
        note = "The step gets the settings on screen. With no panel ticked, it shows them all."
        self.setLayout(
            column(
                column(label("TITLE", "section"), self.title, spacing=4),
                (column(label("TEXT", "section"), self.text, spacing=4), 1),
                column(label("PANELS", "section"), self.panels, label(note, "small"), spacing=4),
                column(label("LESSON FILE", "section"), row((self.file, 1), choose), spacing=0),
                self.banner,
                row(None, cancel, self.add),
                margin=16,
                spacing=12,
            )
        )
        self.resize(scaled(540), scaled(460))

    def _choose(self) -> bool:
        typed, _ = QFileDialog.getSaveFileName(
            self,
            "Pick a lesson to extend, or name a new one",
            str(self.path or Path(last_folder(FOLDER), f"My lesson{SUFFIX}")),
            f"Lessons (*{SUFFIX})",
            "",
            QFileDialog.Option.DontConfirmOverwrite,
        )
        if typed:
            name = typed if typed.lower().endswith(SUFFIX) else typed + SUFFIX
            self.path = Path(name).absolute()
            self.file.setText(str(self.path))
            preferences().setValue(FOLDER, str(self.path.parent))
        return bool(typed)

    def _add(self) -> None:
        name, spec = self._workspace.kind.name, self._workspace.spec
        if any(map(store_of, StudyFile(specs={name: spec}).data(name))):
            self.banner.say(UNPACKED)
            return
        if self.path is None and not self._choose():
            return
        path = self.path
        assert path is not None
        # Those on the stage keep their order.
        ticked = self.panels.ticked
        keys = dict.fromkeys((*self._workspace.stage.keys, *ticked))
        panels = [key for key in keys if key in ticked]
        step = NewStep(self.title.text(), self.text.toPlainText(), name, spec, panels)
        try:
            self.number = wait_for(self, "Adding the step", lambda: add_step(path, step))
        except Cancelled:
            return
        except UserError as error:
            lines = str(error).split("\n")[:MOST_ERROR_LINES]
            self.banner.say("\n".join(["The step was not added.", *lines]))
            return
        self.accept()
