"""Shows a few pages of a workspace's panels, large, in place of all of them."""

import math
from collections.abc import Collection, Iterable

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtWidgets import QApplication, QWidget

from rnca_gui.ui.widgets.layouts import clear, column, holder, row
from rnca_gui.ui.widgets.panel import Panel, panel_around
from rnca_gui.ui.widgets.signals import Signal

MOST_IN_A_ROW = 3


class Stage(QObject):
    """A view, not a setting. Each page moves into a card here, and its panel stays in place."""

    changed = Signal()

    keys: tuple[str, ...] = ()
    # What one click shows.
    usual: tuple[str, ...] = ()
    # The stage that `fill` left.
    _before: tuple[str, ...] = ()

    def __init__(self) -> None:
        super().__init__()
        self._rows = column()
        # Empty room at the right, for whatever would otherwise open over the cards.
        self.aside = QWidget()
        self.widget = holder(row((self._rows, 5), (self.aside, 3)))
        self.aside.hide()
        self.widget.hide()
        # What the stage replaces, and the panels in it.
        self.body = QWidget()
        self.panels: list[Panel] = []
        self._cards: dict[str, Panel] = {}

    @property
    def active(self) -> bool:
        return bool(self._cards)

    def homes(self) -> dict[str, Panel]:
        """Every key that can be staged, with the panel that it belongs to."""
        return {key: panel for panel in self.panels for key in panel.titles}

    def offered(self) -> dict[str, str]:
        """The titles of the pages that are not withdrawn, in panels that are not hidden."""
        on_purpose = Qt.WidgetAttribute.WA_WState_ExplicitShowHide
        return {
            key: home.titles[key]
            for key, home in self.homes().items()
            if key not in home.withdrawn
            and not (home.isHidden() and home.testAttribute(on_purpose))
        }

    def card(self, key: str) -> Panel | None:
        """None unless that page is on the stage."""
        return self._cards.get(key)

    def show(self, keys: Iterable[str], before: tuple[str, ...] = ()) -> None:
        """In this order. A key waits while the settings have no such panel, such as RNCA's map."""
        self.keys, self._before = tuple(dict.fromkeys(keys)), before
        self.refresh()

    def set_usual(self, keys: tuple[str, ...]) -> None:
        """Choose what one click shows. A stage that shows that follows, at the next `refresh`."""
        self.keys, self._before = (
            keys if staged and staged == self.usual else staged
            for staged in (self.keys, self._before)
        )
        self.usual = keys

    def remove(self, keys: Collection[str]) -> None:
        """Take these pages off the stage. If none is left, the usual ones come on."""

        def without(staged: tuple[str, ...]) -> tuple[str, ...]:
            kept = tuple(key for key in staged if key not in keys)
            return self.usual if staged and not kept else kept

        self.show(without(self.keys), without(self._before))

    def clear(self) -> None:
        self.show(())

    def fill(self, key: str) -> None:
        """Show this page alone. If it is alone already, go back."""
        if list(self._cards) == [key]:
            self.back()
        else:
            self.show([key], self.keys)

    def back(self) -> None:
        """To the stage that `fill` left, or else to all panels."""
        self.show(self._before)

    def refresh(self) -> None:
        """Call it when panels may have come or gone."""
        self.panels = self.body.findChildren(Panel)
        offered = self.offered()
        wanted = [key for key in self.keys if key in offered]
        for panel in self.panels:
            panel.offstage, panel.on_fill = bool(wanted), self.fill
        if wanted == list(self._cards):
            return
        focused = QApplication.focusWidget()
        is_ours = self.body.isAncestorOf(focused) or self.widget.isAncestorOf(focused)
        around = panel_around(focused) if is_ours else None
        self._move(wanted)
        # The focus follows its widget, or else goes to the button of the same or the first page.
        if focused is not None and around is not None:
            if not focused.isVisible():
                shown = wanted or list(offered)
                key = around.key if around.key in shown else shown[0]
                focused = (self._cards or self.homes())[key].filler
            focused.setFocus()
        self.changed.emit()

    def _move(self, keys: list[str]) -> None:
        """A wide page has a row of its own, above the others."""
        homes = self.homes()
        self.widget.hide()
        self.body.hide()
        for key in self._cards:
            homes[key].take_back(key)
        clear(self._rows)
        self._cards = {key: homes[key].lend(key) for key in keys}
        rows, narrow = [], []
        for key, card in self._cards.items():
            if len(keys) == 1:
                card.filler.set_icon("arrow-collapse")
            if card.page(key).property("wide"):
                rows.append([(card, 1)])
            else:
                narrow.append((card, 1))
        across = math.ceil(len(narrow) / math.ceil(len(narrow) / MOST_IN_A_ROW)) if narrow else 1
        rows += [narrow[start : start + across] for start in range(0, len(narrow), across)]
        for cards in rows:
            self._rows.addWidget(holder(row(*cards)), 1)
        (self.widget if keys else self.body).show()
