"""The selected samples as a gallery, with the field that finds samples."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QActionGroup, QHideEvent
from PyQt6.QtWidgets import QLineEdit, QMenu, QToolButton

from rnca_gui.arrays import Ints
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection.samples import Sample
from rnca_gui.studies.faces.inspection.selections import Positions
from rnca_gui.studies.faces.notes import PARTS
from rnca_gui.studies.faces.panels.selections import ORDERS, ScoredMethod, Verdicts, verdicts_of
from rnca_gui.ui.faces.tiles import Tile, Tiles, sample_tile
from rnca_gui.ui.faces.views import Drawer, FacesViews
from rnca_gui.ui.widgets.background import LatestWorker
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.layouts import extend
from rnca_gui.ui.widgets.text import ElidedLabel, describe, label
from rnca_gui.ui.widgets.theme import scaled, theme

SIDE, BESIDE = 48, 80
# Up to this many mistakes times voters, how sure they were is counted without a thread.
MOST_PAIRS_IN_A_FRAME = 500_000
# By whether it is a share of the vote.
CONFIDENCE_TIPS = {
    True: "the share of the class that it was given.",
    False: "its nearest neighbour is that much nearer than the nearest one of its own class.",
}
FINDING = (
    "Select the samples with this name, subject or label value. “glasses = yes” looks in one "
    "label, and terms that commas separate must all hold."
)


class Gallery(Drawer):
    def __init__(self, parent: FacesViews, close: Callable[[], object]) -> None:
        super().__init__(parent, "Selection", close)
        self.search = QLineEdit()
        self.search.setPlaceholderText("Name or label")
        self.search.setMaximumWidth(scaled(120))
        describe(self.search, "Find", FINDING)
        self.taller = IconButton(
            "arrow-expand-vertical",
            "Taller gallery",
            "Give the gallery the whole column.",
            checkable=True,
        )
        self.order = next(iter(ORDERS))
        self.sorter = IconButton("sort-variant", "Order", "Sort by how sure each mistake was.")
        self.orders, group = QMenu(self), QActionGroup(self)
        for order, words in ORDERS.items():
            action = QAction(words, group)
            action.setCheckable(True)
            action.setChecked(order == self.order)
            action.triggered.connect(lambda _, order=order: self.sort_by(order))
        self.orders.addActions(group.actions())
        self.sorter.setMenu(self.orders)
        self.sorter.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.caption = ElidedLabel(role="small")
        self.tiles = Tiles("Selected samples", SIDE, beside=BESIDE)
        self.hint = label(role="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        extend(self.tools, self.search, self.sorter, self.taller)
        extend(self.body, self.caption, (self.tiles, 1), (self.hint, 1))
        self.setFocusProxy(self.tiles)  # type: ignore[arg-type, unused-ignore]
        self._look = theme()
        self._shown: tuple[Task, Positions] | None = None
        self._scored: ScoredMethod | None = None
        self._verdicts: Verdicts | None = None
        # For each tile, its sample's place in the selection.
        self._order: Ints = np.empty(0, np.intp)
        self._words = ""
        self.worker: LatestWorker[tuple[object, Verdicts]] = LatestWorker(self, self._receive)
        self._asked: object = None

    def draw(
        self, task: Task, positions: Positions, origin: str, scored: ScoredMethod | None
    ) -> None:
        """`origin` says how the samples were chosen or, without any, what to do.

        Without a method that is `scored` on this task, the samples have no verdicts.
        """
        count = sum(map(len, positions.values()))
        counts = ", ".join(
            f"{len(found):,} {PARTS[part].lower()}" for part, found in positions.items()
        )
        self.title.setText(f"{count:,} selected" if count else "Nothing selected")
        self._words = f"{origin.removesuffix('.')}: {counts}." if count else ""
        self.hint.setText(origin)
        self.hint.setVisible(not count)
        self.tiles.setVisible(bool(count))
        scored = scored if scored and scored.task is task else ScoredMethod("", task, None)
        new = self._shown is None or self._shown[1] is not positions
        if new or scored != self._scored:
            self._shown, self._scored = (task, positions), scored
            self.tiles.fit_captions(f"✗ says {max(task.classes, key=len)}")
            self._score_samples(scored, positions, keep_order=not new)
        elif self._look is not theme():
            self._arrange(keep_order=True)
        if new:
            self.tiles.to_top()
        self._write_caption()

    def sample(self, index: int) -> Sample | None:
        if self._shown is not None and 0 <= index < len(self._order):
            (task, positions), index = self._shown, int(self._order[index])
            for part, found in positions.items():
                if index < len(found):
                    return Sample(task, part, int(found[index]))
                index -= len(found)
        return None

    def sort_by(self, order: str) -> None:
        self.order = order
        self._arrange(keep_order=False)
        self.tiles.to_top()

    def hideEvent(self, event: QHideEvent | None) -> None:
        if self.worker.busy:
            # It is asked for again when the gallery is next drawn.
            self.worker.cancel()
            self._asked = self._scored = None

    def _score_samples(self, scored: ScoredMethod, positions: Positions, keep_order: bool) -> None:
        """While the fit moves, or a long count runs, the tiles stay where they are."""
        self.worker.cancel()
        self._asked = asked = object()
        self._verdicts = verdicts_of(scored, positions, measured=False)
        voters = max(len(scored.task.train.y), len(scored.task.test.y))
        if scored.fit and self._verdicts.wrong.sum() * voters <= MOST_PAIRS_IN_A_FRAME:
            self._verdicts, keep_order = verdicts_of(scored, positions, measured=True), False
        elif scored.fit:
            self.worker.ask(lambda: (asked, verdicts_of(scored, positions, measured=True)))
        self._arrange(keep_order=keep_order)

    def _receive(self, answer: tuple[object, Verdicts]) -> None:
        if answer[0] is self._asked:
            self._verdicts = answer[1]
            self._arrange(keep_order=False)

    def _arrange(self, *, keep_order: bool) -> None:
        if self._verdicts is not None:
            self._look = theme()
            self._order = self._order if keep_order else self._verdicts.order(self.order)
            self.tiles.set_tiles(len(self._order), self._tile)
            self._write_caption()

    def _write_caption(self) -> None:
        scored, verdicts, words = self._scored, self._verdicts, self._words
        if words and scored and scored.scores and verdicts:
            # As whole words, since "λ = 1" is also the start of "λ = 1/3".
            named = any(f" {scored.title}{end}" in words for end in " :")
            if not named:
                words += f" Verdicts of {scored.title}."
            if self.worker.busy:
                words = f"Sorting… {words}"
            elif verdicts.wrong.any() and self.order != "data" and scored.fit is None:
                words += " How sure it was is not known."
        self.caption.setText(words)

    def _tile(self, index: int) -> Tile:
        sample, scored, verdicts = self.sample(index), self._scored, self._verdicts
        assert sample is not None and scored is not None and verdicts is not None
        suffix = "" if sample.pixels is None else PurePosixPath(sample.name).suffix
        tile = sample_tile(sample, sample.name.removesuffix(suffix))
        place, classes = int(self._order[index]), sample.task.classes
        said, wrong = int(verdicts.said[place]), bool(verdicts.wrong[place])
        verdict = "" if said < 0 else f"✗ says {classes[said]}" if wrong else "✓ right"
        sure = verdicts.words(place, scored.by_share)

        def words() -> str:
            lines = [
                tile.words(),
                f"{PARTS[sample.part]} set",
                verdict and f"{scored.title}: {verdict}",
            ]
            return "\n".join(
                filter(None, [*lines, sure and f"{sure}: {CONFIDENCE_TIPS[scored.by_share]}"])
            )

        lines = (classes[sample.code], verdict, sure)
        return replace(tile, words=words, name="", lines=lines, alarm=1 if wrong else None)
