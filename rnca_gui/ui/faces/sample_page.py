"""One sample under each method: its nearest neighbours, and the pixels that put it there."""

from collections.abc import Callable
from itertools import zip_longest

import numpy as np
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtWidgets import QScrollArea, QWidget

from rnca_gui.arrays import Floats, ImageShape
from rnca_gui.data.task import Task
from rnca_gui.studies.faces.inspection.planes import ScatterPlane
from rnca_gui.studies.faces.inspection.samples import (
    Account,
    NewPhoto,
    Sample,
    account,
    unlike_reason,
)
from rnca_gui.studies.faces.inspection.selections import Marked, Positions
from rnca_gui.studies.faces.notes import PARTS
from rnca_gui.studies.faces.panels.compared import NOT_SCORED, Shown
from rnca_gui.studies.faces.panels.labels import probability_text
from rnca_gui.ui.faces.card import Card, fact_lines, picture_of, sample_card, values_image
from rnca_gui.ui.faces.cards import Strip
from rnca_gui.ui.faces.drawer import Drawer
from rnca_gui.ui.faces.label_editor import CorrectButton
from rnca_gui.ui.faces.marked_plot import Focus, Marks
from rnca_gui.ui.faces.photo import PlacedPhoto
from rnca_gui.ui.faces.pointing import Pointing
from rnca_gui.ui.faces.views import FacesViews
from rnca_gui.ui.plots.grid_view import image_of
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, extend, holder, row
from rnca_gui.ui.widgets.signals import Watcher, timer
from rnca_gui.ui.widgets.text import ElidedLabel, label, tip
from rnca_gui.ui.widgets.theme import SCROLL_BAR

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
SHARES = "The soft vote for a class is the sum of p over its samples. The k-NN vote can disagree."
PRODUCTS = (
    "The sample less the mean, times the filter of each axis. It adds up to the coordinate under "
    "it: red pixels and upward bars raise it. For kernel RNCA this is only an approximation."
)


# What one column of the scatters makes of the sample, which may not be in its data.
Placement = tuple[Shown, Sample | NewPhoto | None, Account | None]


class _Method(QWidget):
    def __init__(self, pointing: Pointing) -> None:
        super().__init__()
        self.title, self.verdict = label(role="title"), ElidedLabel()
        self.strongest = ElidedLabel(role="small")
        self.neighbours = Strip("Nearest neighbours", pointing, SIDE, NEIGHBOURS)
        self.neighbours.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.neighbours.clicked.connect(self.neighbours.inspect)
        self.products = Strip("The sample times each filter", pointing, SIDE, 2)
        pictures = row((self.neighbours, NEIGHBOURS), (self.products, 2), spacing=APART)
        pictures.setAlignment(self.products, Qt.AlignmentFlag.AlignTop)
        self.setLayout(
            column(row(self.title, (self.verdict, 1)), pictures, self.strongest, spacing=0)
        )

    def draw(self, placement: Placement) -> None:
        shown, _, found = placement
        data, plane = shown.task.train.dataset, shown.plane
        self.title.setText(shown.title)
        self.verdict.setText(_verdict(*placement))
        self.verdict.setToolTip(tip(f"{self.verdict.text()}\n{SHARES}"))
        self.strongest.setVisible(bool(found and data.feature_names))
        neighbours, products = [], []
        if found is not None:
            for sample, weight in zip(found.neighbours, found.weights, strict=True):
                # A row's bars, unlike a face, do not say which it is.
                names = [sample.name] if data.pictures is None else []
                neighbours.append(sample_card(sample, probability_text(weight), *names))
            # A column that is not on screen has no plane.
            axes = plane.axes if plane else np.eye(len(found.place))[:2]
            titles = ("PC1", "PC2") if plane and plane.layout == "tsne" else ("x", "y")
            terms = axes @ found.contributions
            for title, own, total in zip(titles, terms, axes @ found.place, strict=False):
                words = f"{title} {round(total, 3):+.3g}"
                products.append(_product_card(own, data.image_shape, words))
            if data.feature_names:
                order = np.argsort(-np.abs(terms[0]))[:STRONGEST]
                listed = ", ".join(f"{data.feature_names[at]} {terms[0, at]:+.2g}" for at in order)
                self.strongest.setText(f"{titles[0]} is moved most by {listed}")
        self.neighbours.list_cards(neighbours)
        self.products.list_cards(products)


def _product_card(terms: Floats, shape: ImageShape | None, words: str) -> Card:
    if shape is None:
        image = values_image(terms)
    else:
        image = image_of(terms.reshape(*shape[:2], -1).sum(axis=2), shape[:2], diverging=True)
    return Card(image, [words.replace("-", "−")], about=PRODUCTS, smooth=False)


class SamplePage(Drawer):
    def __init__(
        self,
        home: FacesViews,
        close: Callable[[], object],
        ask_for_eyes: Callable[[NewPhoto, Task], None],
    ) -> None:
        super().__init__(home, "Sample", close)
        self._who: Sample | NewPhoto | None = None
        self._placements: list[Placement] = []
        self._ask_for_eyes = ask_for_eyes
        self._throttle = timer(self, self._draw, THROTTLE_MILLISECONDS, once=True)
        self.picture = Strip("The sample", home.pointing, 60, 1)
        self.facts = label(wrap=True)
        self.facts.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.eyes_button = button(
            "Click the eyes…",
            "Show where the eyes are, so that the photo is aligned as the training photos were.",
            self._click_eyes,
        )
        self.correct = CorrectButton(home, self._positions, "Correct")
        extend(self.tools, self.eyes_button, self.correct)
        self.headings = ElidedLabel(role="small"), ElidedLabel(role="small")
        self.methods: list[_Method] = []
        self._methods = column(spacing=6)
        head = row((self.picture, 1), (self.facts, NEIGHBOURS + 1), spacing=APART)
        headings = row((self.headings[0], NEIGHBOURS), (self.headings[1], 2), spacing=APART)
        page, scroll = holder(column(head, headings, self._methods, None, spacing=3)), QScrollArea()
        scroll.setViewport(QWidget())
        scroll.setWidget(page)
        page.setAutoFillBackground(False)
        scroll.setWidgetResizable(True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Room for the bar stays free. Narrower pictures are lower, so a bar that took its room
        # could make itself needless, and come and go without end.
        Watcher(
            scroll,
            lambda: page.setFixedWidth(max(0, scroll.width() - SCROLL_BAR)),
            QEvent.Type.Resize,
        )
        self.body.addWidget(scroll, 1)

    def follow(self, subject: Marked | PlacedPhoto) -> Marks:
        """Some column must have it. Another sample, or a finished result, is shown at once."""
        before, columns = self._who, self._home.scatters.shown
        marks: Marks = {}
        self._who, self._placements = None, []
        for shown in columns:
            who, found = subject.first(shown.task), None
            if who is not None:
                found = account(shown.spec, shown.task, shown.fit, who, NEIGHBOURS)
                if self._who is None:
                    self._who, self._task = who, shown.task
            self._placements.append((shown, who, found))
            if who and found and shown.plane:
                marks[shown] = _focus(shown.plane, who, found)
        if self._who != before or all(shown.fit.done for shown in columns):
            self._draw()
        elif not self._throttle.isActive():
            self._throttle.start()
        return marks

    def _positions(self) -> Positions:
        """In the present task. A pin's data cannot be corrected."""
        shown = self._home.shown
        return (
            Marked.of(self._who).within(shown.task)
            if shown and isinstance(self._who, Sample)
            else {}
        )

    def _click_eyes(self) -> None:
        if isinstance(self._who, NewPhoto):
            self._ask_for_eyes(self._who, self._task)

    def _draw(self) -> None:
        who, placements, data = self._who, self._placements, self._task.train.dataset
        assert who is not None
        self.title.setText(who.name)
        self.correct.setVisible(isinstance(who, Sample))
        self.eyes_button.setVisible(isinstance(who, NewPhoto) and who.images.uses_eyes)
        if isinstance(who, Sample):
            card = sample_card(who, PARTS[who.part].lower())
            facts = "  ·  ".join(fact_lines(who, ALL_FACTS))
            self.facts.setText(facts if len(facts) <= BRIEF else f"{facts[:BRIEF]}…")
        else:
            card, reason = Card(picture_of(who), ["new"]), unlike_reason(self._task, who)
            facts = f"⚠ {who.note}" if who.flag else who.note
            if reason:
                facts = f"⚠ This photo is unlike anything in training. {reason}"
            self.facts.setText(facts)
        self.facts.setToolTip(tip(facts))
        self.picture.list_cards([card])
        sources = [PARTS[found.neighbours[0].part] for _, _, found in placements if found]
        noun = "row" if who.pixels is None else "image"
        texts = {
            f"Nearest {next(iter(sources), '').lower()} {noun}s, with p": WEIGHTS,
            f"{noun.title() if data.thumbnails is None else 'Features'} × filter": PRODUCTS,
        }
        for heading, (text, about) in zip(self.headings, texts.items(), strict=True):
            heading.setText(text if sources else "")
            heading.setToolTip(tip(about))
        while len(self.methods) < len(placements):
            self.methods.append(_Method(self._home.pointing))
            self._methods.addWidget(self.methods[-1])
        for method, placement in zip_longest(self.methods, placements):
            method.setVisible(placement is not None)
            if placement is not None:
                method.draw(placement)


def _focus(plane: ScatterPlane, who: Sample | NewPhoto, found: Account) -> Focus:
    if isinstance(who, Sample):
        return Focus(getattr(plane, who.part)[who.position], (*found.neighbours, who))
    return Focus(plane.point_of(found.place), found.neighbours, picture_of(who))


def _verdict(shown: Shown, who: Sample | NewPhoto | None, found: Account | None) -> str:
    spec, classes = shown.spec, shown.task.classes
    if who is None:
        return "does not have this sample."
    if found is None:
        if isinstance(who, NewPhoto) and unlike_reason(shown.task, who):
            return "gives no prediction."
        collapsed = shown.fit.collapsed
        return "has collapsed: nothing is nearest." if collapsed else "has no place for it yet."
    code, says = found.predicted, f"says {classes[found.predicted]}"
    if isinstance(who, Sample):
        if shown.verdict(who) == NOT_SCORED:
            return NOT_SCORED
        code, says = who.code, f"{says} {'✓' if who.code == code else '✗'}"
    # The number comes first, since a narrow page cuts the end.
    share = f"{probability_text(found.shares[code])} for {classes[code]}"
    if spec.vote == "soft":
        return f"soft vote {says}  ·  {share}"
    return f"{spec.n_neighbors}-NN {says}  ·  soft vote: {share}"
