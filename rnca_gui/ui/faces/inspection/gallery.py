"""The selected samples as a gallery, with the field that finds samples by name."""

from collections.abc import Callable
from pathlib import PurePosixPath

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLineEdit

from rnca_gui.data.task import Task
from rnca_gui.output.faces import PARTS
from rnca_gui.studies.faces.inspection import Positions, Sample
from rnca_gui.ui.faces.inspection.drawer import Drawer
from rnca_gui.ui.faces.inspection.tiles import Tile, Tiles, sample_tile
from rnca_gui.ui.faces.views import FacesViews
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import extend
from rnca_gui.ui.widgets.text import ElidedLabel, describe, label
from rnca_gui.ui.widgets.theme import scaled, theme

SIDE = 48


class Gallery(Drawer):
    def __init__(self, parent: FacesViews, close: Callable[[], object]) -> None:
        super().__init__(parent, "Selection", close)
        self.search = QLineEdit()
        self.search.setPlaceholderText("Find by name")
        self.search.setMaximumWidth(scaled(120))
        describe(self.search, "Find", "Select a subject, or the samples with this in their name.")
        self.taller = IconButton(
            "arrow-expand-vertical", "Taller gallery", "Give the gallery the whole column.",
            checkable=True,
        )  # fmt: skip
        self.caption = ElidedLabel(role="small")
        self.tiles = Tiles("Selected samples", SIDE)
        self.hint = label(role="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        extend(self.tools, self.search, self.taller)
        extend(self.body, self.caption, (self.tiles, 1), (self.hint, 1))
        self.setFocusProxy(self.tiles)  # type: ignore[arg-type, unused-ignore]
        self._look = theme()
        self._shown: tuple[Task, Positions] | None = None

    def draw(self, task: Task, positions: Positions, origin: str) -> None:
        """`origin` says how the samples were chosen or, without any, what to do."""
        count = sum(map(len, positions.values()))
        counts = ", ".join(
            f"{len(found):,} {PARTS[part].lower()}" for part, found in positions.items()
        )
        self.title.setText(f"{count:,} selected" if count else "Nothing selected")
        self.caption.setText(f"{origin.removesuffix('.')}: {counts}." if count else "")
        self.hint.setText(origin)
        self.hint.setVisible(not count)
        self.tiles.setVisible(bool(count))
        if self._shown is None or self._shown[1] is not positions or self._look is not theme():
            self._shown, self._look = (task, positions), theme()
            self.tiles.set_tiles(count, self._tile)
            self.tiles.to_top()

    def sample(self, index: int) -> Sample | None:
        if self._shown is not None and index >= 0:
            task, positions = self._shown
            for part, found in positions.items():
                if index < len(found):
                    return Sample(task, part, int(found[index]))
                index -= len(found)
        return None

    def _tile(self, index: int) -> Tile:
        sample = self.sample(index)
        assert sample is not None
        suffix = "" if sample.pixels is None else PurePosixPath(sample.name).suffix
        return sample_tile(sample, sample.name.removesuffix(suffix))
