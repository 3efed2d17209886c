"""A fixture that fails the test that leaves Qt in a state that later tests would inherit."""

import gc
import signal

import pytest
from PyQt6.QtCore import QEvent, QEventLoop, QLocale, Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QWidget

from rnca_gui.ui.widgets.theme import looks

# The reader and the writer of each setting that holds for the whole process.
SETTINGS = {
    "the locale": (QLocale, QLocale.setDefault),
    "the layout direction": (QApplication.layoutDirection, QApplication.setLayoutDirection),
    "quitting with the last window": (
        QApplication.quitOnLastWindowClosed,
        QApplication.setQuitOnLastWindowClosed,
    ),
    "the handler of Ctrl+C": (
        lambda: signal.getsignal(signal.SIGINT),
        lambda handler: signal.signal(signal.SIGINT, handler),
    ),
    "garbage collection": (gc.isenabled, lambda on: gc.enable() if on else gc.disable()),
}


@pytest.fixture(autouse=True)
def clean_qt(qapp):
    """Each fault is also repaired, so that only the test that caused it fails.

    What tests change in the ordinary way is reset for the next: the theme, the scale, the
    clipboard, and the modifiers, which Qt keeps after a simulated Shift+click.
    """
    looks.apply("light", 1.0)
    qapp.clipboard().clear()
    before = {name: read() for name, (read, _) in SETTINGS.items()}
    yield
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    faults = [*_release_input(), *_close_windows(), *_restore(before), *_revive_event_loops()]
    if faults:
        pytest.fail(f"The test left {', '.join(faults)}.", pytrace=False)


def _release_input():
    if QWidget.mouseGrabber() is not None:
        QWidget.mouseGrabber().releaseMouse()
        yield "the mouse grabbed"
    if QWidget.keyboardGrabber() is not None:
        QWidget.keyboardGrabber().releaseKeyboard()
        yield "the keyboard grabbed"
    while QApplication.overrideCursor() is not None:
        QApplication.restoreOverrideCursor()
        yield "an override cursor"
    buttons = QApplication.mouseButtons()
    if buttons or QApplication.keyboardModifiers():
        # Qt takes both from the last event.
        widget = QWidget()
        widget.winId()
        for button in buttons or Qt.MouseButton.LeftButton:
            QTest.mouseRelease(widget.windowHandle(), button)
            QTest.mouseRelease(widget, button)
    if buttons:
        yield "a mouse button held"


def _close_windows():
    for widget in QApplication.topLevelWidgets():
        if widget.isVisible():
            widget.hide()
            # A tooltip goes by itself, some time after the pointer.
            if widget.windowType() != Qt.WindowType.ToolTip:
                yield f"a {type(widget).__name__} open"


def _restore(before):
    for name, (read, write) in SETTINGS.items():
        if read() != before[name]:
            write(before[name])
            yield f"{name} changed"


def _revive_event_loops():
    application = QApplication.instance()
    application.sendPostedEvents(application, QEvent.Type.Quit)
    loop = QEventLoop()
    QTimer.singleShot(0, loop.quit)
    if loop.exec() == -1:
        # Only the main loop makes Qt forget that it was told to quit.
        QTimer.singleShot(0, application.exit)
        application.exec()
        yield "event loops that return at once"
