"""A photo from outside the data, aligned away from the window's thread for each task on show."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from rnca_gui.data.source import Alignment
from rnca_gui.errors import UserError
from rnca_gui.studies.faces.inspection import NewPhoto, read_new_photo
from rnca_gui.ui.faces.scatter_grid import Shown
from rnca_gui.ui.widgets.banner import Banner
from rnca_gui.ui.widgets.latest_worker import LatestWorker

Crop = tuple[Alignment, tuple[int, int]]


@dataclass(eq=False)
class PlacedPhoto:
    path: Path
    aligned: dict[Crop, NewPhoto] = field(default_factory=dict)
    # It could not be read, and is not tried again.
    failed: bool = False

    def seen_by(self, shown: Shown) -> NewPhoto | None:
        crop = _crop(shown)
        return None if crop is None else self.aligned.get(crop)


Outcome = tuple[PlacedPhoto, dict[Crop, NewPhoto] | UserError]


class PhotoLoader:
    """`arrived` is called when a new photo is ready, and `changed` for an earlier one."""

    def __init__(
        self, banner: Banner, arrived: Callable[[PlacedPhoto], None], changed: Callable[[], None]
    ) -> None:
        self._banner, self._arrived, self._changed = banner, arrived, changed
        self._worker: LatestWorker[Outcome] = LatestWorker(banner, self._receive)

    def take(self, path: Path, columns: list[Shown]) -> None:
        self._worker.cancel()
        if not columns:
            self._banner.say("Wait until the data has loaded, then place the photo again.")
        elif self.prepare(PlacedPhoto(path), columns):
            self._banner.say(f"Aligning {path.name}…", error=False)
        else:
            self._banner.say(
                "A photo can be placed only among images. To train on photos, open their folder."
            )

    def prepare(self, photo: PlacedPhoto, columns: Iterable[Shown]) -> bool:
        """Align it for the columns that it is not ready for. False if nothing is to come."""
        missing = {crop for crop in map(_crop, columns) if crop and crop not in photo.aligned}
        if photo.failed or not missing:
            return False

        def align() -> Outcome:
            try:
                return photo, {crop: read_new_photo(photo.path, *crop) for crop in missing}
            except UserError as error:
                return photo, error

        if not self._worker.busy:
            self._worker.ask(align)
        return True

    def _receive(self, outcome: Outcome) -> None:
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


def _crop(shown: Shown) -> Crop | None:
    shape = shown.task.train.dataset.image_shape
    return None if shape is None else (shown.spec.alignment, shape)
