"""The frame of the lesson panel: a heading, a page that scrolls, and the way onward."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QFrame, QLayout, QPushButton, QScrollArea, QSizePolicy, QWidget

from rnca_gui.ui.shell.workspace import LESSON, AnyWorkspace
from rnca_gui.ui.widgets.background import progress_bar
from rnca_gui.ui.widgets.buttons import IconButton, button
from rnca_gui.ui.widgets.layouts import GAP, column, holder, row
from rnca_gui.ui.widgets.marks import LessonMarks
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.text import ElidedLabel, Remark, describe, label
from rnca_gui.ui.widgets.theme import SCROLL_BAR, looks, scaled, set_look

if TYPE_CHECKING:
    from rnca_gui.ui.teaching.guide import Guide

WIDTH = 332
MARGIN = 12


def text_width() -> int:
    return scaled(WIDTH) - GAP - 2 * MARGIN - SCROLL_BAR


class LessonCard(QPushButton):
    """A button whose words wrap: a lesson in the list, or one of a question's choices."""

    def __init__(
        self, mark: str, words: str, detail: str, help_text: str, on_click: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.mark, self.words = label(mark, "section"), words
        lines = column(label(words, "title" if detail else "", wrap=True), spacing=1)
        if detail:
            # The titles of a list line up, whether their number has one digit or two.
            self.mark.setMinimumWidth(scaled(16))
            lines.addWidget(label(detail, "muted", wrap=True))
        self._layout = row(self.mark, (lines, 1), margin=(10, 6, 8, 6), spacing=9)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        describe(self, words, help_text)
        self.clicked.connect(lambda: on_click())

    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._layout.minimumSize()

    def set_state(self, state: str, mark: str) -> None:
        """States: chosen, right, wrong, done."""
        self.mark.setText(mark)
        set_look(self, "state", state)
        self.setAccessibleName(f"{self.words} ({state})")


class PageFrame(QWidget):
    """A page that scrolls, between a header and a footer."""

    def build(self, name: str, header: QLayout, footer: QWidget) -> None:
        """A subclass calls it once it has made these."""
        self.scroller = describe(QScrollArea(), name, "")
        self.scroller.setObjectName("lessonPage")
        self.scroller.setWidgetResizable(True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        bar = self.scroller.verticalScrollBar()
        assert bar is not None
        self.bar = bar
        header.setContentsMargins(MARGIN, 6, 8, 0)
        footer.setContentsMargins(MARGIN, 0, MARGIN, 8)
        card = QFrame()
        card.setObjectName("panel")
        card.setLayout(column(header, (self.scroller, 1), footer, margin=1))
        self.setLayout(column(card))
        looks.follow(self._restyle)

    def set_page(self, page: QWidget) -> None:
        old = self.scroller.takeWidget()
        if old is not None:
            # It may hold the button whose click is still being handled.
            old.setParent(self)  # type: ignore[call-overload, unused-ignore]
            old.hide()
            old.deleteLater()
        page.setContentsMargins(MARGIN, 2, MARGIN - 4, 4)
        self.scroller.setWidget(page)
        page.setAutoFillBackground(False)

    def scroll_to(self, widget: QWidget) -> None:
        """Bring a part of the page as near to the top as the page's length allows."""

        def scroll() -> None:
            if widget.isVisible():
                self.bar.setValue(widget.y() - 4)

        # The page has its new length only once the layouts have run.
        timer(widget, scroll, once=True).start(30)

    def _restyle(self) -> None:
        self.setFixedWidth(scaled(WIDTH))


class LessonPanel(PageFrame):
    """It stands in a workspace, in the place of the settings that a step does not need."""

    def __init__(self, guide: "Guide") -> None:
        super().__init__()
        self.setAccessibleName("Lesson")
        # None while the panel is closed.
        self.host: AnyWorkspace | None = None
        self.marks = LessonMarks(self)
        self.heading = ElidedLabel(role="section")
        help_text = "Is it luck? Run this step on another random draw."
        self.dice = IconButton("dice-5-outline", "Another seed", help_text, guide.reseed)
        help_text = "Show every setting, not only this step's."
        self.all_settings = IconButton(
            "tune", "All settings", help_text, guide.arrange, checkable=True
        )
        self.all_lessons = IconButton(
            "format-list-bulleted", "All lessons", "List the lessons.", guide.show_lessons
        )
        leave = IconButton("close", "Leave the lesson", "Close this panel (Ctrl+L).", guide.leave)
        self.progress = progress_bar("Steps done")
        self.status = Remark("note")
        help_text = "Run this step's own settings again."
        self.resume = IconButton(
            "backup-restore", "Run this step's settings", help_text, guide.resume
        )
        self.back = button("Back", "The step before (Alt+Left).", guide.back)
        self.place = label(role="muted")
        self.next = button("Next", "The next step (Alt+Right).", guide.advance)
        self.rename = IconButton(
            "account-edit-outline", "Your name", "Give or change your name.", guide.rename
        )
        self.name = ElidedLabel(role="muted")
        self.hand_in = button(
            "Save hand-in…", "Save your work as a file to hand in.", guide.save_hand_in
        )
        self.student = holder(row(self.rename, (self.name, 1), self.hand_in, spacing=2))
        onward = row(self.back, None, self.place, None, self.next)
        footer = holder(column(row((self.status, 1), self.resume), onward, self.student))
        tools = row(self.dice, self.all_settings, self.all_lessons, leave, spacing=0)
        header = column(row((self.heading, 1), tools), self.progress, spacing=3)
        self.build("Lesson text", header, footer)
        self.setContentsMargins(GAP, GAP, 0, GAP)
        self._in_lesson = (self.progress, footer, self.dice, self.all_settings, self.all_lessons)

    def show_page(self, page: QWidget, *, in_lesson: bool) -> None:
        self.set_page(page)
        for part in self._in_lesson:
            part.setVisible(in_lesson)

    def move_to(self, host: AnyWorkspace | None) -> None:
        old, self.host = self.host, host
        if host is old:
            return
        if old is not None:
            self.marks.clear()
            self.hide()
            old.conceal(False)
            old.left.removeWidget(self)
            old.left.setStretchFactor(old.side, 0)
            old.side.limit_to(LESSON, None)
        if host is not None:
            host.left.insertWidget(0, self, 1)
            self.show()

    def arrange(self, point: Sequence[str], cover: Sequence[str], *, staged: bool) -> None:
        """`staged`: the step chose its panels, and the captions must not tell what they hide."""
        host = self.host
        if host is None:
            return
        all_settings = self.all_settings.isChecked() and not self.all_settings.isHidden()
        host.side.limit_to(LESSON, None if all_settings else point)
        host.left.setStretchFactor(host.side, int(all_settings))
        panels, targets = host.panels(), host.targets()
        for name in (*cover, *point):
            if name in panels:
                panels[name].turn_to(name)
            elif all_settings and name in host.side.rows:
                host.side.reveal(name)
        rings, covers = ([t for name in names for t in targets[name]] for names in (point, cover))
        self.marks.show(host, rings, covers)
        host.conceal(staged or bool(cover), test_covered="test_results" in cover)
