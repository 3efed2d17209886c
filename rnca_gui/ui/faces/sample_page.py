"""One sample under each method: its nearest neighbours, and the pixels that put it there."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QScrollArea, QWidget

from rnca_gui.arrays import channels_of
from rnca_gui.studies.faces.inspection.samples import Account, NewPhoto, Sample, unlike_reason
from rnca_gui.studies.faces.inspection.selections import Marked
from rnca_gui.studies.faces.notes import PARTS
from rnca_gui.studies.faces.panels.labels import probability_text
from rnca_gui.studies.faces.panels.scatters import Shown
from rnca_gui.studies.faces.panels.selections import NOT_SCORED
from rnca_gui.ui.faces.label_editor import CorrectButton, LabelEditor
from rnca_gui.ui.faces.tiles import Tile, Tiles, bars_image, fact_lines, picture_of, sample_tile
from rnca_gui.ui.faces.views import Drawer, FacesViews
from rnca_gui.ui.plots.grid_view import image_of
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.signals import Signal, timer
from rnca_gui.ui.widgets.text import ElidedLabel, label, tip

NEIGHBOURS, SIDE, APART = 5, 96, 10
STRONGEST = 3
# While the fits move, the page changes this seldom: it could not be read otherwise.
THROTTLE_MILLISECONDS = 200
# How many characters of the labels and values are written out, and how many the tooltip lists.
BRIEF, ALL_FACTS = 150, 120
WEIGHTS = (
    "p is the chance that this sample picks that one as its neighbour: exp(−distance²), as a share "
    "of the sum over all of them. Click a neighbour to inspect it."
)
SHARES = "p of a class is the soft vote: the sum of p over its samples. The k-NN vote can disagree."
PRODUCTS = (
    "The sample less the mean, times the filter of each axis. It adds up to the coordinate under "
    "it: red pixels and upward bars raise it. For kernel RNCA this is only an approximation."
)


@dataclass(frozen=True, eq=False)
class Placement:
    """What one column of the scatters makes of the sample."""

    shown: Shown
    # None: the sample is not in this column's data.
    who: Sample | NewPhoto | None
    account: Account | None


class _Method(QWidget):
    chosen = Signal(object)
    pointed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.title, self.verdict = label(role="title"), ElidedLabel()
        self.strongest = ElidedLabel(role="small")
        self.neighbours = Tiles("Nearest neighbours", SIDE, NEIGHBOURS)
        self.products = Tiles("The sample times each filter", SIDE, 2)
        self.products.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._samples: tuple[Sample, ...] = ()
        self.neighbours.chosen.connect(lambda index: self.chosen.emit(self._samples[index]))
        self.neighbours.pointed.connect(
            lambda index: self.pointed.emit(self._samples[index] if index >= 0 else None)
        )
        pictures = row((self.neighbours, NEIGHBOURS), (self.products, 2), spacing=APART)
        self.setLayout(
            column(row(self.title, (self.verdict, 1)), pictures, self.strongest, spacing=0)
        )

    def draw(self, finding: Placement) -> None:
        shown, found = finding.shown, finding.account
        self.title.setText(shown.title)
        self.verdict.setText(_verdict(finding))
        self.verdict.setToolTip(tip(f"{self.verdict.text()}\n{SHARES}"))
        self._samples = found.neighbours if found else ()
        names = shown.task.train.dataset.feature_names
        self.strongest.setVisible(bool(found and names))
        if found is None:
            for tiles in (self.neighbours, self.products):
                tiles.clear()
            return
        self.neighbours.set_tiles(
            len(found.neighbours),
            lambda index: sample_tile(
                found.neighbours[index], probability_text(found.weights[index])
            ),
        )
        # A column that is not on screen has no plane.
        axes = shown.plane.axes if shown.plane else np.eye(len(found.place))[:2]
        tsne = shown.plane is not None and shown.plane.layout == "tsne"
        titles = ("PC1", "PC2") if tsne else ("x", "y")
        place, contributions = axes @ found.place, axes @ found.contributions
        shape = shown.task.train.dataset.image_shape

        def product(index: int) -> Tile:
            terms = contributions[index]
            if shape is None:
                image = bars_image(terms)
            else:
                by_pixel = terms.reshape(-1, channels_of(shape)).sum(axis=1)
                image = image_of(by_pixel, shape[:2], diverging=True)
            total = f"{place[index]:+.3g}".replace("-", "−")
            return Tile(image, f"{titles[index]} {total}", lambda: PRODUCTS)

        self.products.set_tiles(len(axes), product)
        if names:
            terms = contributions[0]
            order = np.argsort(-np.abs(terms))[:STRONGEST]
            listed = ", ".join(f"{names[index]} {terms[index]:+.2g}" for index in order)
            self.strongest.setText(f"{titles[0]} is moved most by {listed}")


class SamplePage(Drawer):
    # With the NewPhoto on show.
    eyes_wanted = Signal(object)
    chosen = Signal(object)
    pointed = Signal(object)

    def __init__(
        self, parent: FacesViews, editor: LabelEditor, close: Callable[[], object]
    ) -> None:
        super().__init__(parent, "Sample", close)
        self.picture = Tiles("The sample", 56, 1)
        self.picture.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.facts = label(wrap=True)
        self.facts.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.eyes_button = button(
            "Click the eyes…",
            "Show where the eyes are, so that the photo is aligned as the training photos were.",
            lambda: self.eyes_wanted.emit(self._who),
        )
        self.tools.addWidget(self.eyes_button)
        self.headings = ElidedLabel(role="small"), ElidedLabel(role="small")
        self.methods: list[_Method] = []
        self._methods = column(spacing=6)
        head = row((self.picture, 1), (self.facts, NEIGHBOURS + 1), spacing=APART)
        headings = row((self.headings[0], NEIGHBOURS), (self.headings[1], 2), spacing=APART)
        page, scroll = holder(column(head, headings, self._methods, None, spacing=3)), QScrollArea()
        scroll.setWidget(page)
        scroll.setWidgetResizable(True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for widget in (page, scroll.viewport()):
            if widget is not None:
                widget.setAutoFillBackground(False)
        self.body.addWidget(scroll, 1)
        self.correct = CorrectButton(editor, self._marked)
        self.correct.setText("Correct")
        self.correct.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.tools.addWidget(self.correct)
        self._who: Sample | NewPhoto | None = None
        self._waiting: Callable[[], None] | None = None
        self._throttle = timer(self, self._catch_up, once=True)

    def follow(self, who: Sample | NewPhoto, findings: list[Placement]) -> None:
        """Another sample, or a finished result, is shown at once."""
        self._waiting = lambda: self._draw(who, findings)
        moving = not all(each.shown.fit.done for each in findings)
        if who != self._who or not (moving and self._throttle.isActive()):
            self._who = who
            self._catch_up()

    def _marked(self) -> Marked | None:
        return Marked.of(self._who) if isinstance(self._who, Sample) else None

    def _catch_up(self) -> None:
        draw = self._waiting
        if draw is not None:
            self._waiting = None
            draw()
            self._throttle.start(THROTTLE_MILLISECONDS)

    def _draw(self, who: Sample | NewPhoto, findings: list[Placement]) -> None:
        self.title.setText(who.name)
        self.correct.setVisible(isinstance(who, Sample))
        if isinstance(who, Sample):
            tile = replace(sample_tile(who, PARTS[who.part].lower()), name="")
            facts = fact_lines(who, ALL_FACTS)
        else:
            tile = Tile(picture_of(who), "new", lambda: who.name)
            facts = [f"⚠ {who.note}" if who.flag else who.note]
            task = next(each.shown.task for each in findings if each.who is who)
            reason = unlike_reason(task, who)
            if reason:
                facts = [f"⚠ This photo is unlike anything in training. {reason}"]
        self.picture.set_tiles(1, lambda _: tile)
        text = "  ·  ".join(facts)
        new = isinstance(who, NewPhoto)
        self.eyes_button.setVisible(isinstance(who, NewPhoto) and who.images.uses_eyes)
        self.facts.setText(text if new or len(text) <= BRIEF else f"{text[:BRIEF]}…")
        self.facts.setToolTip(tip(text))
        source = next((f.account.neighbours[0].part for f in findings if f.account), "train")
        noun = "row" if who.pixels is None else "image"
        self.headings[0].setText(f"Nearest {PARTS[source].lower()} {noun}s, with p")
        own = isinstance(who, Sample) and who.among.dataset.thumbnails is not None
        self.headings[1].setText(f"{'Features' if own else noun.title()} × filter")
        for heading, words in zip(self.headings, (WEIGHTS, PRODUCTS), strict=True):
            heading.setToolTip(tip(words))
            heading.setVisible(not new or any(each.account for each in findings))
        while len(self.methods) < len(findings):
            method = _Method()
            self.methods.append(method)
            method.chosen.connect(self.chosen)
            method.pointed.connect(self.pointed)
            self._methods.addWidget(method)
        for index, method in enumerate(self.methods):
            method.setVisible(index < len(findings))
            if index < len(findings):
                method.draw(findings[index])


def _verdict(finding: Placement) -> str:
    who, found, classes = finding.who, finding.account, finding.shown.task.classes
    if who is None:
        return "does not have this sample."
    if found is None and isinstance(who, NewPhoto) and unlike_reason(finding.shown.task, who):
        return "gives no prediction."
    if found is None:
        collapsed = finding.shown.fit.collapsed
        return "has collapsed: nothing is nearest." if collapsed else "has no place for it yet."
    code, mark = found.predicted, ""
    if isinstance(who, Sample):
        scores = finding.shown.fit.scores
        if scores and not getattr(scores, who.part).counted[who.position]:
            return NOT_SCORED
        code, mark = who.code, " ✓" if who.code == found.predicted else " ✗"
    share = probability_text(found.shares[code])
    spec, says = finding.shown.spec, f"says {classes[found.predicted]}{mark}"
    if spec.vote == "soft":
        return f"soft vote {says}  ·  p({classes[code]}) {share}"
    return f"{spec.n_neighbors}-NN {says}  ·  soft vote: p({classes[code]}) {share}"
