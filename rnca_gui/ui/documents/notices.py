"""Messages about the whole study. A workspace's own banner is cleared by its next run."""

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QBoxLayout

from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.widgets.banner import Banner, Offers

BRIEF_MILLISECONDS = 6000


class Notices(Banner):
    def __init__(self, window: Window) -> None:
        super().__init__()
        layout = window.layout()
        assert isinstance(layout, QBoxLayout)
        layout.insertWidget(layout.indexOf(window.top_bar) + 1, self)
        self._fading = QTimer(self)
        self._fading.setSingleShot(True)
        self._fading.timeout.connect(self.hide)

    def say(self, text: str, offers: Offers | None = None, *, error: bool = True) -> None:
        self._fading.stop()
        super().say(text, offers, error=error)

    def say_briefly(self, text: str) -> None:
        self.say(text, error=False)
        self._fading.start(BRIEF_MILLISECONDS)
