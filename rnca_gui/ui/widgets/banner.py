"""A message inside the window, with the mend as a button when there is one."""

from collections.abc import Callable, Mapping

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QFrame

from rnca_gui.ui.widgets.buttons import IconButton, button
from rnca_gui.ui.widgets.layouts import clear, row
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.text import label
from rnca_gui.ui.widgets.theme import set_look

Offers = Mapping[str, Callable[[], object]]
RELEASE_POLL_MILLISECONDS = 100
BRIEF_MILLISECONDS = 6000


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._offers = row()
        dismiss = IconButton("close", "Dismiss", "Hide this message.", self.hide)
        layout = row((self.message, 1), self._offers, dismiss)
        layout.setContentsMargins(12, 6, 6, 6)
        self.setLayout(layout)
        self._withdrawing = timer(self, self.withdraw)
        self._fading = timer(self, self.hide, BRIEF_MILLISECONDS, once=True)
        self.hide()

    def say(self, text: str, offers: Offers | None = None, *, error: bool = True) -> None:
        """Show plain text, and a button for each offer."""
        self._withdrawing.stop()
        self._fading.stop()
        self.message.setText(text)
        self.setAccessibleName(text)
        clear(self._offers)
        for title, action in (offers or {}).items():
            offer = button(title, title, self.hide)
            offer.clicked.connect(lambda _, action=action: action())
            self._offers.addWidget(offer)
        set_look(self, "error", error)
        self.show()

    def say_briefly(self, text: str) -> None:
        self.say(text, error=False)
        self._fading.start()

    def withdraw(self) -> None:
        """Hide, but not in the middle of a drag: what lies below would jump under the pointer."""
        if self.isVisible() and QApplication.mouseButtons():
            self._withdrawing.start(RELEASE_POLL_MILLISECONDS)
        else:
            self._withdrawing.stop()
            self.hide()
