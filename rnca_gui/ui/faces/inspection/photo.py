"""A photo from outside the data, aligned away from the window's thread for each task on show."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from rnca_gui.data.source import Eyes
from rnca_gui.data.unlabelled.input_format import ImageFormat, image_format
from rnca_gui.errors import UserError
from rnca_gui.studies.faces.inspection import NewPhoto, Sample, read_new_photo
from rnca_gui.studies.faces.panels.scatters import Shown
from rnca_gui.ui.faces.inspection.eye_dialog import EyeDialog
from rnca_gui.ui.widgets.background import LatestWorker
from rnca_gui.ui.widgets.banner import Banner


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
    return image_format(shown.task.train.dataset, shown.spec.alignment)
