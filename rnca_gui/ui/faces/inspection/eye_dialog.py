"""The dialog in which the user clicks the eyes of a placed photo."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPixmap
from PyQt6.QtWidgets import QDialog, QLabel, QWidget

from rnca_gui.arrays import Array
from rnca_gui.data.source import Eyes
from rnca_gui.errors import UserError
from rnca_gui.studies.faces.inspection import NewPhoto
from rnca_gui.ui.importing.eye_editor import EyeEditor
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.painting import grey_image
from rnca_gui.ui.widgets.text import describe, label
from rnca_gui.ui.widgets.theme import scaled

SIDE = 128


class EyeDialog(QDialog):
    """`example` is a training image, to compare the aligned photo with."""

    def __init__(
        self, parent: QWidget, photo: NewPhoto, example: Array, place: Callable[[Eyes], None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"The eyes in {photo.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._photo, self._place = photo, place
        self._eyes: Eyes | None = None
        self.editor, self.prompt = EyeEditor(), label("Click one eye, then the other.", "title")
        self.editor.show_photo(photo.original, photo.eyes)
        self.editor.prompted.connect(self._wait)
        self.editor.placed.connect(self._align)
        self.aligned, trained = QLabel(), QLabel()
        describe(self.aligned, "Aligned photo", "The photo as the methods see it.")
        describe(trained, "Training image", "The eyes should be at the same places in both.")
        _show(self.aligned, photo.pixels)
        _show(trained, example)
        self.place_button = button(
            "&Place", "Place the photo by these eyes.", self.accept, primary=True
        )
        self.place_button.setEnabled(False)
        self.place_button.setDefault(True)
        cancel = button("Cancel", "Leave the photo as it is.", self.reject)
        cancel.setAutoDefault(False)
        previews = column(
            label("This photo", "small"), self.aligned, label("A training image", "small"), trained,
            None,
        )  # fmt: skip
        pictures = row((self.editor, 1), previews, spacing=16)
        buttons = row(None, cancel, self.place_button)
        self.setLayout(column(self.prompt, (pictures, 1), buttons, margin=16, spacing=12))
        self.resize(scaled(680), scaled(560))
        self.editor.setFocus()

    def accept(self) -> None:
        if self._eyes is not None:
            self._place(self._eyes)
            super().accept()

    def _wait(self, words: str) -> None:
        self._eyes = None
        self.prompt.setText(words)
        self.place_button.setEnabled(False)

    def _align(self, eyes: Eyes) -> None:
        try:
            _show(self.aligned, self._photo.aligned_by(eyes))
        except UserError as error:
            self._wait(str(error))
            return
        self._eyes = eyes
        self.prompt.setText("Place it, or click the eyes again.")
        self.place_button.setEnabled(True)
        self.place_button.setFocus()


def _show(frame: QLabel, pixels: Array) -> None:
    picture = QPixmap.fromImage(grey_image(pixels))
    frame.setPixmap(picture.scaled(scaled(SIDE), scaled(SIDE), Qt.AspectRatioMode.KeepAspectRatio))
