"""A photo from outside the data, aligned away from the window's thread for each task on show."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from rnca_gui.data.source import Alignment
from rnca_gui.errors import UserError
from rnca_gui.studies.faces.inspection import Newcomer, read_newcomer
from rnca_gui.ui.faces.inspection.errand import Errand
from rnca_gui.ui.faces.scatter_grid import Shown

Cut = tuple[Alignment, tuple[int, int]]
Aligned = dict[Cut, Newcomer]


class Photo:
    def __init__(
        self, owner: QWidget, path: Path, arrived: Callable[[], None], failed: Callable[[str], None]
    ) -> None:
        self._path, self._arrived, self._failed = path, arrived, failed
        self._aligned: Aligned = {}
        self.errand: Errand[Aligned | UserError] = Errand(owner, self._receive)

    def seen_by(self, shown: Shown) -> Newcomer | None:
        cut = _cut(shown)
        return None if cut is None else self._aligned.get(cut)

    def prepare(self, columns: Iterable[Shown]) -> None:
        """Align it for the columns that it is not ready for."""
        missing = {cut for cut in map(_cut, columns) if cut and cut not in self._aligned}

        def align() -> Aligned | UserError:
            try:
                return {cut: read_newcomer(self._path, *cut) for cut in missing}
            except UserError as error:
                return error

        if missing and not self.errand.busy:
            self.errand.ask(align)

    def _receive(self, outcome: Aligned | UserError) -> None:
        if isinstance(outcome, UserError):
            self._failed(str(outcome))
        else:
            self._aligned |= outcome
            self._arrived()


def _cut(shown: Shown) -> Cut | None:
    shape = shown.task.train.dataset.image_shape
    return None if shape is None else (shown.spec.alignment, shape)
