"""A photo from outside the data: aligned for each task on show, or by eyes that the user clicks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPixmap
from PyQt6.QtWidgets import QDialog, QLabel, QWidget

from rnca_gui.arrays import Array
from rnca_gui.data.input_format import ImageFormat
from rnca_gui.data.source import Eyes
from rnca_gui.errors import UserError
from rnca_gui.studies.faces.inspection.samples import NewPhoto, Sample, read_new_photo
from rnca_gui.studies.faces.panels.scatters import Shown
from rnca_gui.ui.importing.eye_editor import EyeEditor
from rnca_gui.ui.widgets.background import LatestWorker
from rnca_gui.ui.widgets.banner import Banner
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.painting import picture_image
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
            label("This photo", "small"),
            self.aligned,
            label("A training image", "small"),
            trained,
            None,
        )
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
    picture = QPixmap.fromImage(picture_image(pixels))
    frame.setPixmap(picture.scaled(scaled(SIDE), scaled(SIDE), Qt.AspectRatioMode.KeepAspectRatio))


@dataclass(eq=False)
class PlacedPhoto:
    path: Path
    # The eyes that the user clicked.
    eyes: Eyes | None = None
    aligned: dict[ImageFormat, NewPhoto] = field(default_factory=dict)
    # It could not be read, and is not tried again.
    failed: bool = False

    def seen_by(self, shown: Shown) -> NewPhoto | None:
        images = _format(shown)
        return None if images is None else self.aligned.get(images)


_Aligned = tuple[PlacedPhoto, dict[ImageFormat, NewPhoto] | UserError]


class PhotoLoader:
    """`arrived` is called when a new photo is ready, and `changed` for an earlier one."""

    def __init__(
        self, banner: Banner, arrived: Callable[[PlacedPhoto], None], changed: Callable[[], None]
    ) -> None:
        self._banner, self._arrived, self._changed = banner, arrived, changed
        self._worker: LatestWorker[_Aligned] = LatestWorker(banner, self._receive)

    def take(self, path: Path, columns: list[Shown], eyes: Eyes | None = None) -> None:
        self._worker.cancel()
        if not columns:
            self._banner.say("Wait until the data has loaded, then place the photo again.")
        elif self.prepare(PlacedPhoto(path, eyes), columns):
            self._banner.say(f"Aligning {path.name}…", error=False)
        elif columns[0].task.train.dataset.thumbnails is not None:
            self._banner.say(
                "The methods learn on your own features, which a new photo lacks. Export the "
                "learned metric, and give the photo's features to rnca apply."
            )
        else:
            self._banner.say(
                "A photo can be placed only among images. To train on photos, open their folder."
            )

    def ask_for_eyes(
        self, photo: PlacedPhoto, seen: NewPhoto, columns: Callable[[], list[Shown]]
    ) -> None:
        """Let the user click the eyes, and then place the photo again."""
        task = next((shown.task for shown in columns() if photo.seen_by(shown) is seen), None)
        example = None if task is None else Sample(task, "train", 0).pixels
        if example is not None:
            EyeDialog(
                self._banner, seen, example, lambda eyes: self.take(photo.path, columns(), eyes)
            ).open()

    def prepare(self, photo: PlacedPhoto, columns: Iterable[Shown]) -> bool:
        """Align it for the columns that it is not ready for. False if nothing is to come."""
        missing = {
            images for images in map(_format, columns) if images and images not in photo.aligned
        }
        if photo.failed or not missing:
            return False

        def align() -> _Aligned:
            try:
                return photo, {
                    images: read_new_photo(photo.path, images, photo.eyes) for images in missing
                }
            except UserError as error:
                return photo, error

        if not self._worker.busy:
            self._worker.ask(align)
        return True

    def _receive(self, outcome: _Aligned) -> None:
        photo, found = outcome
        if isinstance(found, UserError):
            photo.failed = True
            self._banner.say(str(found))
        elif photo.aligned:
            photo.aligned |= found
        else:
            photo.aligned = found
            self._banner.hide()
            self._arrived(photo)
        self._changed()


def _format(shown: Shown) -> ImageFormat | None:
    return shown.task.train.dataset.format.images
