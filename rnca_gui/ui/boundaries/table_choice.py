"""The side panel's rows for a table: which one, and its two columns."""

from collections.abc import Callable

from rnca_gui.data.samples import TABLE_SAMPLES, title_of
from rnca_gui.data.source import Source
from rnca_gui.settings import settings_of
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.boundaries.spec import TABLE, BoundariesSpec
from rnca_gui.ui.widgets.controls import Choice
from rnca_gui.ui.widgets.side_panel import SidePanel

# Among the tables on offer, the entry that asks for a file.
OPEN = "open"


class TableChoice:
    def __init__(
        self, side: SidePanel, change: Callable[..., None], browse: Callable[[], None]
    ) -> None:
        self._side = side
        self._sources = {Source(path): sample.title for path, sample in TABLE_SAMPLES.items()}
        declared = settings_of(BoundariesSpec)
        self.choices = {name: Choice(declared[name]) for name in ("source", "x", "y")}
        for name, choice in self.choices.items():
            side.add("Data", name, choice, declared[name].label, declared[name].help)
        self.choices["source"].edited.connect(
            lambda source: browse() if source == OPEN else change(source=source)
        )
        self.choices["x"].edited.connect(lambda column: change(x=column))
        self.choices["y"].edited.connect(lambda column: change(y=column))

    def show_spec(self, spec: BoundariesSpec) -> None:
        for name in self.choices:
            self._side.set_row_visible(name, spec.task == TABLE)
        others = {
            each: title for each, title in self._sources.items() if each.path != spec.source.path
        }
        plain = spec.source.replace(without=())
        if plain not in self._sources and spec.source not in self._sources:
            self._sources = {**others, spec.source: title_of(spec.source)}
        # A table that is read without some corrections stands in for the same table on offer.
        offered = {
            spec.source if each == plain else each: title for each, title in self._sources.items()
        }
        self.choices["source"].set_choices({**offered, OPEN: "Open a file…"})
        self.choices["source"].set_value(spec.source)

    def show_snapshot(self, snapshot: BoundariesSnapshot, spec: BoundariesSpec) -> None:
        scene = snapshot.scene
        # Until the chosen table has been read, the columns on offer are another's.
        is_read = bool(scene.columns) and snapshot.spec.source == spec.source
        for name in ("x", "y"):
            self.choices[name].setEnabled(is_read)
        for name, axis in zip(("x", "y"), scene.axes or (), strict=False):
            self.choices[name].set_choices({column: column for column in scene.columns})
            self.choices[name].set_value(axis.name)
